// Package standalone starts small Flink and Spark clusters on this machine, with
// a JVM for the master and for each worker. Tests use them through package enginetest;
// this package is its plumbing, and may change in any release.
//
// A cluster stops with this process, however that ends. It listens on loopback only.
// Flink's REST port serves every user of the machine, and so do Spark's ports unless [SparkSecret] is set.
package standalone

import (
	"context"
	"fmt"
	"io"

	"github.com/gradbeam/gradbeam/runners/internal/flink"
	"github.com/gradbeam/gradbeam/runners/internal/jvm"
	"github.com/gradbeam/gradbeam/runners/internal/spark"
)

// SparkSecret names the variable from which a Spark cluster, and each driver for it, takes its secret.
const SparkSecret = spark.SecretVariable

// A Cluster is a running master and its workers, each of which has one slot.
type Cluster struct {
	master    string
	processes []*jvm.Process
}

// StartFlink starts a cluster of Flink 1.20, 2.0 or 2.1 that has Beam's jars. Notices go to log.
func StartFlink(ctx context.Context, version string, workers int, log io.Writer) (*Cluster, error) {
	return startFlink(ctx, version, true, workers, log)
}

// StartBareFlink is StartFlink without Beam's jars.
func StartBareFlink(ctx context.Context, version string, workers int, log io.Writer) (*Cluster, error) {
	return startFlink(ctx, version, false, workers, log)
}

func startFlink(ctx context.Context, version string, withBeam bool, workers int, log io.Writer) (*Cluster, error) {
	c, err := flink.Standalone(ctx, version, withBeam, log)
	if err != nil {
		return nil, err
	}
	return start(ctx, c, workers, log)
}

// StartSpark starts a cluster of Spark 3.5. Notices go to log.
func StartSpark(ctx context.Context, workers int, log io.Writer) (*Cluster, error) {
	c, err := spark.Standalone(ctx, log)
	if err != nil {
		return nil, err
	}
	return start(ctx, c, workers, log)
}

// FetchJars gets what the named runner needs for the cluster of SPARK_HOME or FLINK_HOME, for tests that then leave the network.
func FetchJars(ctx context.Context, runner string, onYARN bool, log io.Writer) error {
	if runner == "flink" {
		return flink.Fetch(ctx, onYARN, log)
	}
	return spark.Fetch(ctx, onYARN, log)
}

func start(ctx context.Context, c jvm.Cluster, workers int, log io.Writer) (*Cluster, error) {
	if workers < 1 {
		return nil, fmt.Errorf("a cluster needs at least one worker, not %d", workers)
	}
	fmt.Fprintf(log, "Starting %s and %d workers.\n", c.Master.Name, workers)
	processes, err := c.Start(ctx, workers)
	if err != nil {
		return nil, err
	}
	return &Cluster{c.Address, processes}, nil
}

// Master is the cluster's address, for runners.Options.
func (c *Cluster) Master() string { return c.master }

// KillWorker kills worker i, counted from 0, and every process that it started,
// as the loss of its machine would.
func (c *Cluster) KillWorker(i int) { c.processes[1:][i].Stop() }

// Stop kills the cluster and removes its files.
func (c *Cluster) Stop() { jvm.StopAll(c.processes) }
