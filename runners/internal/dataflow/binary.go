package dataflow

import (
	"fmt"
	"os"
	"regexp"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow/dataflowlib"

	"github.com/gradbeam/gradbeam/runners/internal/worker"
)

// Google's Arm machine series end in "a": t2a, c4a, n4a.
var armMachine = regexp.MustCompile(`^[a-z]\d+a-`)

// readWorker reads the worker, if it can run on the job's machines and is of this build.
// The service would find that out only after minutes of starting them.
func readWorker(job dataflowlib.JobOptions) ([]byte, error) {
	binary, err := worker.FindBinary(job.Worker)
	if err != nil {
		return nil, err
	}
	arch := "amd64"
	if armMachine.MatchString(job.MachineType) {
		arch = "arm64"
	}
	// Whoever brings an image knows its C library.
	if binary.Arch != arch || binary.Dynamic && job.ContainerImage == defaultImage {
		return nil, fmt.Errorf("%s cannot run on Dataflow's machines: %s", binary.Path, worker.HowToBuild(arch))
	}
	return os.ReadFile(binary.Path)
}
