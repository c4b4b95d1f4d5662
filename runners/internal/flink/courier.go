package flink

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/fault"
	"github.com/gradbeam/gradbeam/runners/internal/cargo"
)

// residentSettings have the cluster's processes load that class with each job's settings.
const residentSettings = "pipeline.serialization-config: ['gradbeam.ResidentBeam: {type: pojo}']\n"

// A courier says which files go with a job. The machines keep the large ones, so most jobs bring only one small jar.
type courier struct {
	cluster *rest
	slots   int
	small   string
	large   []string
}

func (c *courier) pack(beam string, worker cargo.Worker) (err error) {
	if c.large = []string{beam}; worker.Jar != "" {
		c.large = append(c.large, worker.Jar)
	}
	c.small, err = cargo.Resident(beam)
	return err
}

// deliver runs a job with the list that JobFiles.java reads in dir.
func (c *courier) deliver(ctx context.Context, dir string, run func() error) error {
	send := func(large ...string) error {
		list := strings.Join(append([]string{c.small}, large...), "\n")
		if err := os.WriteFile(filepath.Join(dir, "job-files"), []byte(list), 0o600); err != nil {
			return err
		}
		return run()
	}
	managers := c.cluster.taskManagers(ctx)
	receipt, slots := cargo.ReceiptFor(managers.names(), c.large), managers.slots()
	if c.slots <= slots && receipt.Exists() {
		if err := send(); !errors.Is(err, fault.AbsentWorker) && !errors.Is(err, fault.AbsentBeam) {
			return err
		}
	}
	err := send(c.large...)
	if reachesAll := slots == c.slots; err == nil && reachesAll && slots > 0 {
		receipt.Keep()
	}
	return err
}
