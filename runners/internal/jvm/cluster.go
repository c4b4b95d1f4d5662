package jvm

import (
	"context"
	"slices"
)

// A Cluster describes a master and its workers, all on this machine.
type Cluster struct {
	Address string // the master's
	Master  Command
	Worker  Command
	// Ready returns nil once the master is up and has the given number of workers.
	Ready func(ctx context.Context, workers int) error
}

// Start starts the master and n workers, and returns them in that order.
func (c Cluster) Start(ctx context.Context, n int) (processes []*Process, err error) {
	defer func() {
		if err != nil {
			StopAll(processes)
		}
	}()
	for i := range n + 1 {
		command := c.Worker
		if i == 0 {
			command = c.Master
		}
		p, err := Start(command)
		if err != nil {
			return processes, err
		}
		processes = append(processes, p)
		// A worker that finds no master waits ten seconds before it tries again.
		if i == 0 || i == n {
			if err := p.Await(ctx, func(ctx context.Context) error { return c.Ready(ctx, i) }); err != nil {
				return processes, err
			}
		}
	}
	return processes, nil
}

// StopAll stops processes, the last first.
func StopAll(processes []*Process) {
	for _, p := range slices.Backward(processes) {
		p.Stop()
	}
}
