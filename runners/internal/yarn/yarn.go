// Package yarn is what Flink and Spark have in common on YARN: one application for
// each runner, with a container for each worker. Yarn.java, among the helpers, is the other half.
package yarn

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gradbeam/gradbeam/internal/base/hadoop"
	"github.com/gradbeam/gradbeam/internal/base/memory"
	"github.com/gradbeam/gradbeam/runners/internal/engine"
	"github.com/gradbeam/gradbeam/runners/internal/jvm"
)

// Master is the master that stands for YARN.
const Master = "yarn"

const (
	defaultWorkers  = 2
	defaultCores    = 2
	defaultMemoryMB = 2048
)

// An Application is what a runner asks of YARN.
type Application struct {
	Queue string // empty for the cluster's choice
	// Workers is the number of containers. Each has Cores, and MemoryMB for the worker beside its JVM's.
	Workers, Cores, MemoryMB int

	confDir string
}

// Plan takes the options queue and worker_memory_mb from c. Workers and cores are the engine's defaults, or 0.
func Plan(c engine.Config, workers, cores int) (a Application, err error) {
	threads, _ := strconv.Atoi(c.Env["GRADBEAM_THREADS"]) // 0 if it is not set
	a.Queue = c.Options.Take("queue", "")
	a.Workers, a.Cores = cmp.Or(c.Parallelism, workers, defaultWorkers), cmp.Or(threads, cores, defaultCores)
	if a.MemoryMB, err = c.Options.TakeCount("worker_memory_mb", defaultMemoryMB); err != nil {
		return a, err
	}
	a.confDir, err = findSettings()
	return a, err
}

func findSettings() (string, error) {
	home := os.Getenv("HADOOP_HOME")
	for _, dir := range []string{os.Getenv(hadoop.ConfVariable), os.Getenv("YARN_CONF_DIR"), home + "/etc/hadoop", "/etc/hadoop/conf"} {
		if _, err := os.Stat(filepath.Join(dir, "yarn-site.xml")); dir != "" && err == nil {
			return filepath.Abs(dir)
		}
	}
	return "", engine.Refusef("the master is yarn, but there is no yarn-site.xml: set %s to the folder of the cluster's settings", hadoop.ConfVariable)
}

// WorkerEnv adds to the workers' variables those that keep each within its container, which YARN may not enforce.
func (a Application) WorkerEnv(given map[string]string) map[string]string {
	env := map[string]string{
		"GOMAXPROCS": strconv.Itoa(a.Cores), "GOMEMLIMIT": fmt.Sprint(a.MemoryMB/4*3, "MiB"), memory.ShareVariable: strconv.Itoa(a.MemoryMB),
	}
	maps.Copy(env, given)
	return env
}

// Submit has a job server, which must have a Prepare, submit the application. It stages the jars in carried, and those of the engine's class path.
func (a Application) Submit(c jvm.Command, carried []string, engineClassPath string) (jvm.Command, error) {
	keytab, err := hadoop.FindKeytab()
	if err != nil {
		return c, fmt.Errorf("no Kerberos login: %w", err)
	}
	if keytab != nil {
		c.Flags = append(c.Flags, "-Dgradbeam.keytab="+keytab.Path, "-Dgradbeam.principal="+keytab.Name+"@"+keytab.Realm)
	}
	if settings := filepath.SplitList(os.Getenv("KRB5_CONFIG")); len(settings) > 0 {
		c.Flags = append(c.Flags, "-Djava.security.krb5.conf="+settings[0])
	}
	carried = slices.DeleteFunc(slices.Clone(carried), func(jar string) bool { return jar == "" })
	c.Flags = append(c.Flags, "-Dgradbeam.carried="+strings.Join(carried, ":"), "-Dgradbeam.engine="+engineClassPath,
		"-Dgradbeam.slots="+strconv.Itoa(a.Workers), "--add-opens=java.security.jgss/sun.security.krb5=ALL-UNNAMED")
	c.ClassPath += ":" + a.confDir
	c.Env = append(c.Env, hadoop.ConfVariable+"="+jvm.Dir+"/hadoop", "YARN_CONF_DIR="+jvm.Dir+"/hadoop")
	prepare := c.Prepare
	c.Prepare = func(dir string) error { return errors.Join(prepare(dir), a.linkSettings(dir+"/hadoop")) }
	c.Grace = time.Minute // to end the application, and remove its files
	return c, nil
}

// linkSettings makes a folder like that of the settings, less any keytab or tickets: Spark sends all of it to the nodes.
func (a Application) linkSettings(folder string) error {
	const kerberosMagic = "\x05" // begins both kinds of file
	entries, err := os.ReadDir(a.confDir)
	err = errors.Join(err, os.Mkdir(folder, 0o700))
	for _, entry := range entries {
		path := filepath.Join(a.confDir, entry.Name())
		text, _ := os.ReadFile(path) // what cannot be read cannot be sent
		if !bytes.HasPrefix(text, []byte(kerberosMagic)) {
			err = errors.Join(err, os.Symlink(path, filepath.Join(folder, entry.Name())))
		}
	}
	return err
}

// Stale says that any failure calls for a new application, since the old one may be gone, or its tokens past renewing.
func Stale(error) bool { return true }
