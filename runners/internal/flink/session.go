package flink

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gradbeam/gradbeam/runners/internal/cargo"
	"github.com/gradbeam/gradbeam/runners/internal/engine"
	"github.com/gradbeam/gradbeam/runners/internal/jvm"
	"github.com/gradbeam/gradbeam/runners/internal/yarn"
)

//go:embed hadoop.xml
var hadoopPom []byte

// startSession has the job server start a session on YARN, which only the holder of its key can use.
func (s *server) startSession() error {
	in, err := findInstallation()
	if err != nil {
		return err
	}
	application, err := yarn.Plan(s.config, 0, 0)
	if err != nil {
		return err
	}
	if s.version != "" && s.version != in.version {
		return engine.Refusef("on YARN the version is that of FLINK_HOME, %s: leave out the engine option version", in.version)
	}
	settings := sessionSettings(application, s.config.Options.TakePrefixed("flink."))
	s.config.Env = application.WorkerEnv(s.config.Env)
	s.spec.Slots, s.spec.Carries, s.spec.Stale = application.Workers, true, yarn.Stale
	s.spec.Command = func(ctx context.Context, worker cargo.Worker) (c jvm.Command, err error) {
		fetched, err := classPath(ctx, s.jars, in.version, s.config.Notices)
		if err != nil {
			return c, err
		}
		beam, err1 := cargo.Beam(fetched, s.ownWorkers)
		hadoop, err2 := hadoopClassPath(ctx, s.config.Notices)
		k, err3 := newKey()
		if err := cmp.Or(err1, err2, err3); err != nil {
			return c, err
		}
		c = s.command(jvm.JoinClassPath(beam, in.jars(), hadoop), "FlinkServer")
		c.Flags = []string{"-Dgradbeam.site=" + in.confDir(), "-Dgradbeam.worker.memory=" + strconv.Itoa(application.MemoryMB)}
		// Flink would upload these folders with every session.
		c.Env = []string{"FLINK_LIB_DIR=" + jvm.Dir + "/none", "FLINK_PLUGINS_DIR=" + jvm.Dir + "/none"}
		c.Patient, c.Prepare = true, func(dir string) error {
			return cmp.Or(k.configure(settings+lockRest+lockInternal)(dir), os.Mkdir(dir+"/none", 0o700))
		}
		return application.Submit(c.WithLog4j(s.config.Debug != nil), []string{beam, worker.Jar}, in.jars())
	}
	return nil
}

func hadoopClassPath(ctx context.Context, notices io.Writer) (string, error) {
	if own := os.Getenv("HADOOP_CLASSPATH"); own != "" {
		return own, nil
	}
	return jvm.ClassPath(ctx, "", "hadoop-client", hadoopPom, notices)
}

// sessionSettings go over those of the installation.
func sessionSettings(a yarn.Application, users map[string]string) string {
	settings := map[string]string{
		"execution.target":                "yarn-session",
		"yarn.application.name":           "gradbeam",
		"yarn.containers.vcores":          strconv.Itoa(a.Cores),
		"taskmanager.numberOfTaskSlots":   "1",
		"slotmanager.number-of-slots.min": strconv.Itoa(a.Workers),
		"env.java.opts.taskmanager":       "-Djava.io.tmpdir=.", // YARN clears the container's folder
		"high-availability.type":          "NONE",               // the driver starts another session
		"security.ssl.verify-hostname":    "false",
		"pekko.ask.timeout":               "120s", // a busy node can take longer than Flink's 10 seconds to answer
	}
	if a.Queue != "" {
		settings["yarn.application.queue"] = a.Queue
	}
	maps.Copy(settings, users)
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		fmt.Fprintf(&text, "%s: %q\n", name, settings[name])
	}
	return text.String()
}
