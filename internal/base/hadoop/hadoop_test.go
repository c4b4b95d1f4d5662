package hadoop

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
)

func configure(t *testing.T, settings map[string]string) {
	t.Helper()
	text := "<configuration>"
	for key, value := range settings {
		text += "<property><name>" + key + "</name><value>" + value + "</value></property>"
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte(text+"</configuration>"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(ConfVariable, dir)
}

func TestWorkersGetTheDriversSettingsButNoSecret(t *testing.T) {
	t.Setenv(UserVariable, "ada")
	configure(t, map[string]string{"fs.defaultFS": " hdfs://main\n", "dfs.ha.namenodes.main": "a,b", "fs.s3a.secret.key": "made-up"})
	env := WorkerEnv(map[string]string{"TZ": "UTC"})
	if len(env) != 3 || env[UserVariable] != "ada" || env["TZ"] != "UTC" {
		t.Errorf("the variables are %v", env)
	}
	if own := WorkerEnv(map[string]string{ConfVariable: "/etc/theirs", UserVariable: "bob"}); len(own) != 2 || own[UserVariable] != "bob" {
		t.Errorf("with the workers' own settings named, the variables are %v", own)
	}

	configure(t, map[string]string{"fs.defaultFS": "hdfs://other", "dfs.replication": "2"})
	t.Setenv(DriverVariable, env[DriverVariable])
	got, err := Load()
	if want := map[string]string{"fs.defaultFS": "hdfs://main", "dfs.ha.namenodes.main": "a,b", "dfs.replication": "2"}; !maps.Equal(got, want) {
		t.Errorf("a worker has %v, %v", got, err)
	}
}
