package flink

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/url"

	"github.com/gradbeam/gradbeam/runners/internal/jvm"
)

//go:embed standalone.yaml
var standaloneConfig string

// Standalone describes a session cluster whose TaskManagers have one slot each.
func Standalone(ctx context.Context, version string, withBeam bool, notices io.Writer) (jvm.Cluster, error) {
	classPath, err := classPath(ctx, "", version, notices)
	if err != nil {
		return jvm.Cluster{}, err
	}
	rpcPort, err1 := jvm.FreePort()
	restPort, err2 := jvm.FreePort()
	k, err3 := newKey()
	ports := fmt.Sprintf("jobmanager.rpc.port: %d\nrest.port: %d\n", rpcPort, restPort)
	config := standaloneConfig + lockInternal + ports
	if withBeam {
		config += "classloader.resolve-order: parent-first\n"
	} else {
		classPath = jvm.JoinClassPath(jvm.WithoutBeam(classPath)...)
	}
	prepare := k.configure(config)
	command := func(name, main string) jvm.Command {
		return jvm.Command{Name: name, ClassPath: classPath, Main: main, Args: []string{"--configDir", jvm.Dir}, Prepare: prepare}
	}
	address := jvm.Loopback(restPort)
	return jvm.Cluster{
		Address: address,
		Master:  command("Flink's JobManager", "org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint"),
		Worker:  command("a Flink TaskManager", "org.apache.flink.runtime.taskexecutor.TaskManagerRunner"),
		Ready: func(ctx context.Context, workers int) error {
			o, err := (&rest{URL: url.URL{Scheme: "http", Host: address}}).overview(ctx)
			if err == nil && o.Slots < workers {
				return fmt.Errorf("%d of %d TaskManagers have joined", o.Slots, workers)
			}
			return err
		},
	}, errors.Join(err1, err2, err3)
}
