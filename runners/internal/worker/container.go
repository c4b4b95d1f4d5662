package worker

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"syscall"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness/init" // serves --worker=true

	"github.com/gradbeam/gradbeam/internal/base/rebalance"
)

// envOption prefixes the Go pipeline options that become a contained worker's variables.
const envOption = "gradbeam_env_"

// ContainerOptions returns the Go pipeline options for workers that Beam's own
// container starts. They name the build, set env, and send beam/log to the engine.
func ContainerOptions(env map[string]string) map[string]string {
	options := map[string]string{buildOption: build()}
	for name, value := range env {
		options[envOption+name] = value
	}
	// Package hooks can write these only to this process's options, where they
	// would make later workers in this process take over its logging.
	if beam.PipelineOptions.Get("hookOrder") == "" {
		options["hookOrder"] = fmt.Sprintf("[%q]", harness.DefaultRemoteLoggingHook)
		options["hooks"] = fmt.Sprintf("{%q:null}", harness.DefaultRemoteLoggingHook)
	}
	return options
}

// serveInContainer hands over to Beam's own start-up, for which its container has prepared.
func serveInContainer() error {
	options, err := readContainerOptions()
	if err != nil {
		return fmt.Errorf("reading the job's options: %w", err)
	}
	if err := checkBuild(options[buildOption], build()); err != nil {
		return err
	}
	if err := restartWith(withPrefix(options, envOption)); err != nil {
		return fmt.Errorf("setting the job's variables: %w", err)
	}
	rebalance.Dynamic.Store(true)
	flag.Parse()
	beam.Init()
	return nil
}

func readContainerOptions() (map[string]string, error) {
	path := os.Getenv("PIPELINE_OPTIONS_FILE")
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var options runtime.RawOptionsWrapper
	err = json.Unmarshal(text, &options)
	return options.Options.Options, err
}

// restartWith starts this program over with env, unless it has that already.
// Go's runtime and the kernels have read their variables before main begins.
func restartWith(env map[string]string) error {
	maps.DeleteFunc(env, func(name, value string) bool {
		now, set := os.LookupEnv(name)
		return set && now == value
	})
	if len(env) == 0 {
		return nil
	}
	if _, err := setenv(env); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(self, os.Args, os.Environ())
}
