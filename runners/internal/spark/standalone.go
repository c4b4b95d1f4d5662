package spark

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/gradbeam/gradbeam/runners/internal/jvm"
)

// Standalone describes a cluster whose workers have one core each. It asks for the secret in SecretVariable, if there is one.
func Standalone(ctx context.Context, notices io.Writer) (jvm.Cluster, error) {
	classPath, err := installation{}.fetch(ctx, "", false, notices)
	if err != nil {
		return jvm.Cluster{}, err
	}
	port, err1 := jvm.FreePort()
	webPort, err2 := jvm.FreePort()
	address := "spark://" + jvm.Loopback(port)
	local := []string{"SPARK_LOCAL_IP=127.0.0.1"}

	settings := []string{"-Dspark.ui.killEnabled=false"} // the web interfaces cannot be turned off
	if secret := os.Getenv(SecretVariable); secret != "" {
		settings = append(settings, "-D"+authenticate+"=true", "-D"+secretSetting+"="+secret)
	}

	master := jvm.Command{Name: "Spark's master", ClassPath: classPath, Main: "org.apache.spark.deploy.master.Master"}.WithLog4j(false)
	master.Args = []string{"--host", "127.0.0.1", "--port", fmt.Sprint(port), "--webui-port", fmt.Sprint(webPort)}
	master.Env, master.Hidden = local, settings

	// A worker starts executors from the jars of a Spark installation, so its folder poses as one.
	worker := jvm.Command{Name: "a Spark worker", ClassPath: classPath, Main: "org.apache.spark.deploy.worker.Worker"}
	worker.Args = []string{"--host", "127.0.0.1", "--webui-port", "0", "--cores", "1", "--memory", "2g", "--work-dir", jvm.Dir + "/work", address}
	worker.Env = append(local, "SPARK_HOME="+jvm.Dir, "SPARK_SCALA_VERSION=2.12",
		"JAVA_TOOL_OPTIONS=-XX:-UsePerfData -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -Djava.io.tmpdir="+jvm.Dir)
	worker.Hidden = settings
	worker.Prepare = func(dir string) error { return linkSpark(classPath, filepath.Join(dir, "jars")) }
	worker = worker.WithLog4j(false)

	ready := func(ctx context.Context, workers int) error { return hasWorkers(ctx, jvm.Loopback(webPort), workers) }
	return jvm.Cluster{Address: address, Master: master, Worker: worker, Ready: ready}, errors.Join(err1, err2)
}

// linkSpark makes a folder with the jars on classPath, less Beam's and the helpers, which a job brings.
func linkSpark(classPath, dir string) error {
	err := os.Mkdir(dir, 0o700)
	for _, jar := range jvm.WithoutBeam(classPath) {
		err = cmp.Or(err, os.Symlink(jar, filepath.Join(dir, filepath.Base(jar))))
	}
	return err
}

func hasWorkers(ctx context.Context, web string, want int) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+web+"/json/", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var state struct{ AliveWorkers int }
	if err := json.NewDecoder(response.Body).Decode(&state); err != nil {
		return err
	}
	if state.AliveWorkers < want {
		return fmt.Errorf("%d of %d workers have joined", state.AliveWorkers, want)
	}
	return nil
}
