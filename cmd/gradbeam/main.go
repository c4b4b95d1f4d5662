// Command gradbeam trains neural networks and runs them over large data as Apache Beam pipelines.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/golang/glog"
	"github.com/spf13/cobra"

	"github.com/gradbeam/gradbeam/pipelines"
	"github.com/gradbeam/gradbeam/runners"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	limitGarbage()
	runners.Init()
	guardMemory()
	os.Exit(run(interruptible(), os.Args[1:], os.Stdout, os.Stderr))
}

// interruptible ends at the first signal, so that a job can clear up. A second kills the process.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		signal.Stop(signals)
		cancel(errors.New("interrupted"))
	}()
	return ctx
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (exitCode int) {
	// Whatever fails before a command begins is cobra's complaint about the arguments.
	begun := false
	root := &cobra.Command{
		Use:              "gradbeam",
		Short:            "Train neural networks and run them over large data as Apache Beam pipelines",
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { begun = true },
	}
	root.CompletionOptions.HiddenDefaultCmd = true
	root.AddCommand(trainCommand(), predictCommand(), evaluateCommand(), serveCommand(), tuneCommand(), reportCommand(), doctorCommand(), settingsCommand())
	for _, command := range root.Commands() {
		refuseRepeats(command)
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil && len(args) == 0:
		return exitUsage
	case err == nil:
		return 0
	case !begun:
		_, _ = fmt.Fprintf(stderr, "gradbeam: %s\nSee '%s --help'.\n", oneLine(err), command.CommandPath())
		return exitUsage
	case errors.Is(err, context.Canceled) && ctx.Err() != nil:
		err = context.Cause(ctx)
	}
	_, _ = fmt.Fprintf(stderr, "gradbeam: %s\n", withFlags(err.Error(), command))
	if errors.Is(err, pipelines.ErrUsage) {
		return exitUsage
	}
	return exitFailed
}

// oneLine joins the several lines in which cobra suggests a command.
func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }

// glog writes files unless it is told not to. flag.Set would also mark the flag
// as given, and Beam copies such flags into a job's options.
func init() {
	_ = flag.Lookup("logtostderr").Value.Set("true") // a valid value
}

// debugLog takes what -v shows.
type debugLog struct{}

func (debugLog) Write(text []byte) (int, error) {
	for line := range strings.Lines(string(text)) {
		glog.Info(line)
	}
	return len(text), nil
}
