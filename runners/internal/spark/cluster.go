package spark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gradbeam/gradbeam/runners/internal/cargo"
	"github.com/gradbeam/gradbeam/runners/internal/engine"
	"github.com/gradbeam/gradbeam/runners/internal/failure"
	"github.com/gradbeam/gradbeam/runners/internal/jobserver"
	"github.com/gradbeam/gradbeam/runners/internal/jvm"
	"github.com/gradbeam/gradbeam/runners/internal/jvm/helpers"
	"github.com/gradbeam/gradbeam/runners/internal/yarn"
)

var localMaster = regexp.MustCompile(`^local(\[.*\])?$`)

// clusterSettings go over an installation's defaults, and under the user's options.
var clusterSettings = settings{
	"spark.submit.deployMode": "client",
	"spark.ui.enabled":        "false",
	// A round has one task for each slot. They must start at once, and find their workers where they left them.
	"spark.locality.wait":                  "0",
	"spark.shuffle.reduceLocality.enabled": "false",
	"spark.speculation":                    "false",
	"spark.dynamicAllocation.enabled":      "false",
	"spark.shuffle.service.enabled":        "false",
}

// A cluster is one application on some master, which SparkServer.java holds for all of a runner's jobs.
type cluster struct {
	config       engine.Config
	master       string
	settings     settings
	installation installation
	application  *yarn.Application // nil unless the master is YARN
	jars         string
	ownWorkers   bool           // whether executors start their workers themselves
	options      map[string]any // the jobs'
}

func openCluster(ctx context.Context, c engine.Config, spec jobserver.Spec) (_ engine.Engine, err error) {
	cl := cluster{settings: settings{}, jars: c.Options.Take("jars", ""), options: spec.Options}
	cl.ownWorkers = jobserver.WorkerMode(c) == "process"
	if spec.Carries, err = c.Options.TakeSwitch("send_jars", true); err != nil {
		return nil, err
	}
	if spec.Carries {
		if cl.installation, err = findInstallation(); err != nil {
			return nil, err
		}
	}
	master, route, err := reachMaster(ctx, c.Master)
	if err != nil {
		return nil, err
	}
	maps.Copy(cl.settings, cl.installation.defaults)
	maps.Copy(cl.settings, clusterSettings)
	delete(cl.settings, "spark.default.parallelism") // a site's is meant for many small tasks
	cl.settings.take(c)
	cl.settings["spark.master"] = master
	cl.settings.guardPorts(master, route, c.Notices)
	spec.Stale = func(err error) bool { return !errors.Is(err, failure.ErrDoFn) }
	if master == yarn.Master {
		if !spec.Carries {
			return nil, engine.Refusef("on YARN the jars are staged once, and need no installing: leave out the engine option send_jars")
		}
		if cl.application, err = cl.settings.sizeContainers(c); err != nil {
			return nil, err
		}
		c.Env, spec.Slots, spec.Stale = cl.application.WorkerEnv(c.Env), cl.application.Workers, yarn.Stale
	}
	cl.config, cl.master = c, master
	if spec.Command = cl.installedServer; spec.Carries {
		spec.Command = cl.carryingServer
	}
	return jobserver.Open(ctx, c, spec)
}

// reachMaster completes HOST:PORT to a URL. Spark takes minutes to give up on a
// standalone master that is not there, so that is tried first. Route is the
// address from which this machine reached it.
func reachMaster(ctx context.Context, master string) (url, route string, err error) {
	if !strings.Contains(master, "://") && strings.Contains(master, ":") {
		master = "spark://" + master
	}
	addresses, standalone := strings.CutPrefix(master, "spark://")
	if !standalone {
		return master, "", nil
	}
	for address := range strings.SplitSeq(addresses, ",") {
		var conn net.Conn
		if conn, err = (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, "tcp", address); err == nil {
			own := conn.LocalAddr().String() // an IPv6 host keeps its brackets, as Spark wants
			return master, own[:strings.LastIndexByte(own, ':')], conn.Close()
		}
	}
	return "", "", fmt.Errorf("no Spark master answers at %s: %w", master, err)
}

// count is 0 for a setting that is no number. Spark refuses such a one itself.
func (s settings) count(name string) int {
	n, _ := strconv.Atoi(s[name])
	return n
}

// sizeContainers asks YARN for executors of one slot each, with room for the worker beside the JVM.
func (s settings) sizeContainers(c engine.Config) (*yarn.Application, error) {
	const jvmOverheadMB = 384 // Spark's least
	a, err := yarn.Plan(c, s.count("spark.executor.instances"), s.count("spark.executor.cores"))
	for name, value := range map[string]int{
		"spark.executor.instances": a.Workers, "spark.default.parallelism": a.Workers,
		"spark.executor.cores": a.Cores, "spark.task.cpus": a.Cores,
		"spark.executor.memoryOverhead": max(jvmOverheadMB, mebibytes(s["spark.executor.memoryOverhead"])) + a.MemoryMB,
	} {
		s[name] = strconv.Itoa(value)
	}
	if a.Queue != "" {
		s["spark.yarn.queue"] = a.Queue
	}
	return &a, err
}

// mebibytes reads a size such as 512, 512m or 2g. It is 0 for any other.
func mebibytes(size string) int {
	digits := strings.TrimRight(size, "mMgGbB")
	n, _ := strconv.Atoi(digits)
	if strings.ContainsAny(size[len(digits):], "gG") {
		return n << 10
	}
	return n
}

func (cl cluster) server(classPath string) jvm.Command {
	c := jobServer(classPath, "SparkServer", cl.master, cl.settings, cl.config.Debug != nil)
	c.Patient = true
	return c
}

// carryingServer brings the executors all that they need.
func (cl cluster) carryingServer(ctx context.Context, worker cargo.Worker) (c jvm.Command, err error) {
	fetched, err := cl.installation.fetch(ctx, cl.jars, cl.application != nil, cl.config.Notices)
	if err != nil {
		return c, err
	}
	beam, err := cargo.Beam(fetched, cl.ownWorkers)
	if err != nil {
		return c, err
	}
	cl.options["files_to_stage"] = []string{beam} // or Beam would search its class path before each job
	spark, classPath := jvm.JoinClassPath(jvm.WithoutBeam(fetched)...), fetched
	if cl.installation.home != "" {
		spark = cl.installation.jars()
		classPath = jvm.JoinClassPath(cl.settings["spark.driver.extraClassPath"], spark, os.Getenv("SPARK_DIST_CLASSPATH"), beam)
	}
	if cl.application != nil {
		return cl.application.Submit(cl.server(classPath), []string{beam, worker.Jar}, spark)
	}
	cl.settings.prepend("spark.jars", beam, ",")
	c = cl.server(classPath)
	if worker.Jar != "" {
		c.Flags = append(c.Flags, "-Dgradbeam.worker="+worker.Jar)
	}
	return c, nil
}

// installedServer has executors read the jars from their own disk, ahead of Spark's clashing Guava.
func (cl cluster) installedServer(ctx context.Context, _ cargo.Worker) (jvm.Command, error) {
	classPath, err := cl.installation.fetch(ctx, cl.jars, false, cl.config.Notices)
	if err != nil {
		return jvm.Command{}, err
	}
	helperJar := filepath.Join(filepath.Dir(classPath), helpers.Name)
	if _, err := os.Stat(helperJar); err != nil && cl.settings[executorClassPath] == "" {
		return jvm.Command{}, engine.Refusef("%s is missing, so executors would listen on all interfaces: "+
			"leave out the engine option send_jars, or copy the fetched jars again", helperJar)
	}
	cl.settings[executorClassPath] = cmp.Or(cl.settings[executorClassPath], helperJar+":"+classPath)
	cl.settings.guardExecutors(cl.ownWorkers, cl.config.Notices)
	cl.options["files_to_stage"] = jvm.Jars(classPath)[:1]
	return cl.server(classPath), nil
}
