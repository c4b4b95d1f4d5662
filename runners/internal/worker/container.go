package worker

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness/init" // serves --worker=true
)

// envOption prefixes the Go pipeline options that become a contained worker's variables.
const envOption = "gradbeam_env_"

// ContainerOptions returns the Go pipeline options for workers that Beam's own
// container starts. They set env, and send beam/log to the engine.
func ContainerOptions(env map[string]string) map[string]string {
	options := map[string]string{}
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
	if path := os.Getenv("PIPELINE_OPTIONS_FILE"); path != "" {
		if err := setenvFromOptions(path); err != nil {
			return fmt.Errorf("reading the job's options: %w", err)
		}
	}
	flag.Parse()
	beam.Init()
	return nil
}

func setenvFromOptions(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var options runtime.RawOptionsWrapper
	if err := json.Unmarshal(text, &options); err != nil {
		return err
	}
	_, err = Setenv(withPrefix(options.Options.Options, envOption))
	return err
}
