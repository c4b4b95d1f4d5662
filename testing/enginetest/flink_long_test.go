//go:build linux && long

package enginetest_test

import (
	"os"
	"testing"

	"github.com/gradbeam/gradbeam/testing/enginetest"
)

var flink = distribution{"flink", "FLINK_HOME", "GRADBEAM_FLINK_HOME", startFlink}

// startFlink changes only the addresses in Flink's own settings, and its patience with a busy machine.
func startFlink(t *testing.T, env [3][]string) (string, []*host) {
	start := func(name, script string, env []string) *host {
		command := "/opt/flink/bin/" + script + " start-foreground -D jobmanager.rpc.address=master -D jobmanager.bind-host=0.0.0.0" +
			" -D pekko.ask.timeout=120s -D heartbeat.timeout=120000"
		for _, key := range []string{"rest.address", "rest.bind-address", "taskmanager.host", "taskmanager.bind-host"} {
			command += " -D " + key + "=" + name
		}
		software := map[string]string{"flink": os.Getenv("FLINK_HOME")}
		return startHost(t, name, machine{software: software, env: append(env, "FLINK_LOG_DIR=/tmp"), command: command})
	}
	master := start("master", "jobmanager.sh", nil)
	master.await(t, "Rest endpoint listening", 1)
	var workers []*host
	for i, name := range hostNames[2:] {
		workers = append(workers, start(name, "taskmanager.sh", env[i]))
	}
	master.await(t, "Registering task executor", len(workers))
	return "master:8081", workers
}

func TestFlinkWithNothingInstalled(t *testing.T) { checkBareCluster(t, flink) }

func TestAClusterOfFlink1KeepsBeam(t *testing.T) { checkResidentBeam(t, enginetest.Flink1) }
