package worker

import (
	"context"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime"

	"github.com/gradbeam/gradbeam/runners/internal/heartbeat"
)

// The Go pipeline options that name the driver's build, and say where workers beat.
const (
	buildOption     = "gradbeam_build"
	heartbeatOption = "gradbeam_heartbeat"
)

// Options returns this process's Go pipeline options, for the workers of the job that has ctx.
func Options(ctx context.Context) runtime.RawOptions {
	options := beam.PipelineOptions.Export()
	beats, _ := json.Marshal(heartbeat.FromContext(ctx)) // plain data
	options.Options[buildOption], options.Options[heartbeatOption] = build(), string(beats)
	return options
}

// build names this program and its version, which go build takes from version
// control. It is the same for every platform, and empty if it is not known.
func build() string {
	info, _ := debug.ReadBuildInfo()
	return buildName(info)
}

func buildName(info *debug.BuildInfo) string {
	if info == nil || info.Main.Version == "" || info.Main.Version == "(devel)" {
		return ""
	}
	return info.Path + "@" + info.Main.Version
}

// checkFile refuses a program that is known to be another build than this one.
func checkFile(path string) error {
	info, _ := buildinfo.ReadFile(path) // nil if it does not say
	return checkBinary(path, buildName(info), build())
}

func checkBinary(path, theirs, own string) error {
	if !differ(theirs, own) {
		return nil
	}
	return fmt.Errorf("%s is %s, but the driver is %s: build both from the same commit", path, theirs, own)
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }

// checkBuild refuses a stale copy on a cluster, which could compute something else without failing.
func checkBuild(driver, own string) error {
	if !differ(driver, own) {
		return nil
	}
	host, _ := os.Hostname() // only for the message
	return fmt.Errorf("the worker %s on %s is %s, but the driver is %s: install the same build on every machine", os.Args[0], host, own, driver)
}
