package worker

import (
	"fmt"
	"os"
	"runtime/debug"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime"
)

// buildOption is the Go pipeline option that names the driver's build.
const buildOption = "gradbeam_build"

// Options returns this process's Go pipeline options, for a job's workers.
func Options() runtime.RawOptions {
	options := beam.PipelineOptions.Export()
	options.Options[buildOption] = build()
	return options
}

// build names this program and its version, which go build takes from version
// control. It is the same for every platform, and empty if it is not known.
func build() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "" || info.Main.Version == "(devel)" {
		return ""
	}
	return info.Path + "@" + info.Main.Version
}

// checkBuild refuses a stale copy on a cluster, which could compute something else without failing.
func checkBuild(driver, own string) error {
	if driver == "" || own == "" || driver == own {
		return nil
	}
	host, _ := os.Hostname() // only for the message
	return fmt.Errorf("the worker %s on %s is %s, but the driver is %s: install the same build on every machine", os.Args[0], host, own, driver)
}
