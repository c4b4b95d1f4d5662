package spark

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/runners/internal/engine"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func TestSparkHomeTellsItsVersionAndDefaults(t *testing.T) {
	t.Setenv("SPARK_CONF_DIR", "")
	for jar, want := range map[string]string{
		"spark-core_2.12-3.5.1-amzn-0.jar": "3 map[spark.a:${env:A} b spark.c:d] <nil>",
		"spark-core_2.13-4.0.2.jar":        "4 map[spark.a:${env:A} b spark.c:d] <nil>",
		"spark-core_2.13-3.5.1.jar":        "is Spark 3.5 with Scala 2.13",
		"spark-core_2.11-2.4.8.jar":        "is Spark 2.4 with Scala 2.11",
		"other.jar":                        "has no jars/spark-core_*.jar",
	} {
		home := t.TempDir()
		t.Setenv("SPARK_HOME", home)
		write(t, home+"/jars/"+jar, "")
		write(t, home+"/conf/spark-defaults.conf", "# comment\r\nspark.a   ${env:A} \\\r\n  b \r\nother 1\nspark.c=d")
		in, err := findInstallation()
		if got := fmt.Sprint(in.major, " ", in.defaults, " ", err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", jar, got)
		}
	}
}

func TestContainersHaveRoomForTheWorker(t *testing.T) {
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	write(t, os.Getenv("HADOOP_CONF_DIR")+"/yarn-site.xml", "")
	s := settings{"spark.executor.instances": "5", "spark.executor.cores": "8", "spark.executor.memoryOverhead": "1g"}
	c := engine.Config{Options: engine.Options{"queue": "ml", "worker_memory_mb": "4000"}, Env: map[string]string{"GRADBEAM_THREADS": "4"}}
	a, err := s.sizeContainers(c)
	want := settings{
		"spark.executor.instances": "5", "spark.default.parallelism": "5", "spark.executor.cores": "4", "spark.task.cpus": "4",
		"spark.executor.memoryOverhead": "5024", "spark.yarn.queue": "ml",
	}
	if env := a.WorkerEnv(nil); err != nil || !maps.Equal(s, want) || env["GOMAXPROCS"] != "4" || env["GOMEMLIMIT"] != "3000MiB" {
		t.Errorf("got %v and %v, %v", s, env, err)
	}
}
