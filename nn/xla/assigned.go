//go:build xla

package xla

import (
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// Spark and Flink assign GPUs to a JVM and hide none from it. A worker is that JVM's descendant.

// flinkAssignments is where Flink's script for finding GPUs writes a line "GPU PID" for each that it hands out.
const flinkAssignments = "/var/tmp/flink-gpu-coordination"

type process struct {
	id        int
	arguments []string
}

// ancestors lists this process's, as far as they can be seen.
func ancestors() (all []process) {
	for id := os.Getppid(); id > 0; {
		p, err := procfs.NewProc(id)
		if err != nil {
			break
		}
		arguments, _ := p.CmdLine()
		stat, _ := p.Stat()
		all, id = append(all, process{id, arguments}), stat.PPID
	}
	return all
}

// assignedGPUs returns those of the nearest ancestor that has any.
func assignedGPUs(ancestors []process, flinkFile string) (gpus []string) {
	flink, _ := os.ReadFile(flinkFile) // most hosts have none
	for _, p := range ancestors {
		if i := slices.Index(p.arguments, "--resourcesFile"); i >= 0 && i+1 < len(p.arguments) {
			gpus = sparkGPUs(p.arguments[i+1])
		}
		for line := range strings.Lines(string(flink)) {
			if fields := strings.Fields(line); len(fields) == 2 && fields[1] == strconv.Itoa(p.id) {
				gpus = append(gpus, fields[0])
			}
		}
		if len(gpus) > 0 {
			return gpus
		}
	}
	return nil
}

// sparkGPUs reads the file in which a standalone Spark worker tells an executor of its resources.
func sparkGPUs(path string) []string {
	var resources []struct {
		ID struct {
			Name string `json:"resourceName"`
		} `json:"id"`
		Addresses []string `json:"addresses"`
	}
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &resources) // a file that is not Spark's assigns nothing
	for _, r := range resources {
		if r.ID.Name == "gpu" {
			return r.Addresses
		}
	}
	return nil
}
