package spark

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/runners/internal/cargo"
	"github.com/gradbeam/gradbeam/runners/internal/engine"
	"github.com/gradbeam/gradbeam/runners/internal/jvm/helpers"
)

func TestTheDriversPortsAreGuarded(t *testing.T) {
	t.Setenv("SPARK_LOCAL_IP", "")
	t.Setenv("SPARK_LOCAL_HOSTNAME", "")
	for _, c := range []struct {
		master, secret string
		given, want    settings
		warns          bool
	}{
		{master: "local[2]", want: settings{driverHost: "127.0.0.1", authenticate: "true"}},
		{master: "yarn", want: settings{authenticate: "true"}},
		{master: "spark://m:7077", secret: "made-up", want: settings{driverHost: "192.0.2.7", authenticate: "true", secretSetting: "made-up"}},
		{master: "spark://m:7077", given: settings{driverHost: "edge"}, want: settings{driverHost: "edge"}, warns: true},
	} {
		t.Setenv(SecretVariable, c.secret)
		got, notices := settings{}, new(strings.Builder)
		maps.Copy(got, c.given)
		got.guardPorts(c.master, "192.0.2.7", notices)
		c.want["spark.ui.enabled"] = "false"
		if !maps.Equal(got, c.want) || (notices.Len() > 0) != c.warns {
			t.Errorf("%s: got %v, and the notices %q", c.master, got, notices)
		}
		if server := jobServer("jars/*", "Main", c.master, got, false); strings.Contains(fmt.Sprint(server.Flags, server.Args), "made-up") {
			t.Errorf("the secret is on the command line: %v", server)
		}
	}
}

func TestInstalledExecutorsGetTheHelpersFirst(t *testing.T) {
	var notices strings.Builder
	t.Setenv("JAVA_HOME", t.TempDir())
	write(t, os.Getenv("JAVA_HOME")+"/bin/java", "")
	cl := cluster{config: engine.Config{Notices: &notices}, jars: t.TempDir(), settings: settings{}, ownWorkers: true, options: map[string]any{}}
	install := func(name string) error {
		write(t, filepath.Join(cl.jars, name), "")
		_, err := cl.installedServer(t.Context(), cargo.Worker{})
		return err
	}
	if err := install("beam-runners-spark-3.jar"); !strings.Contains(fmt.Sprint(err), helpers.Name+" is missing") {
		t.Errorf("a folder without the helpers gave %v", err)
	}
	if err := install(helpers.Name); err != nil {
		t.Fatal(err)
	}
	want := settings{
		executorClassPath:                   cl.jars + "/0-gradbeam.jar:" + cl.jars + "/*",
		"spark.executor.defaultJavaOptions": "-Dgradbeam.sockets=/tmp",
	}
	if !maps.Equal(cl.settings, want) || notices.Len() > 0 {
		t.Errorf("got %v, and the notices %q", cl.settings, &notices)
	}
}
