package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gradbeam/gradbeam/pipelines"
)

// jobFlags gathers the flags that stand for keys of the job file.
type jobFlags struct {
	command *cobra.Command
	// settings are in the order given, so the last word on a key wins.
	settings [][2]string
	verbose  bool
}

// newJobFlags gives command the flags that every job has.
func newJobFlags(command *cobra.Command) *jobFlags {
	f := &jobFlags{command: command}
	command.Flags().SortFlags = false
	f.text("data", "data.path", "the `PATH` of the rows: a file, folder or glob; local, gs:// or hdfs://")
	return f
}

// addPlatform adds the flags that say where a job runs. They come last in the help.
func (f *jobFlags) addPlatform() {
	f.text("runner", "platform.runner", "the `ENGINE`: local, flink, spark or dataflow (default local)")
	f.text("master", "platform.master", "the `ADDRESS` of a Flink or Spark cluster")
	f.text("endpoint", "platform.endpoint", "the `ADDRESS` of a running Beam job server")
	f.count("parallelism", "platform.parallelism", "use `N` of the engine's slots")
	f.count("threads", "platform.threads", "use `N` threads in each worker process (default: its cores)")
	f.addDataflow()
	f.addSet()
	f.command.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "show Beam's own logging")
}

func (f *jobFlags) addSet() {
	f.command.Flags().Func("set", "set a key of the job file, as `KEY=VALUE`; may be repeated", func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		if !ok || key == "" {
			return errors.New("it takes KEY=VALUE, such as train.batch_size=64")
		}
		f.settings = append(f.settings, [2]string{strings.TrimSpace(key), value})
		return nil
	})
}

func (f *jobFlags) text(name, key, help string) {
	f.command.Flags().Func(name, help, func(value string) error {
		f.settings = append(f.settings, [2]string{key, value})
		return nil
	})
}

// list adds a flag of comma-separated values that may also be repeated.
func (f *jobFlags) list(name, key, help string) {
	var values []string
	f.command.Flags().Func(name, help, func(value string) error {
		values = append(values, value)
		f.settings = append(f.settings, [2]string{key, strings.Join(values, ",")})
		return nil
	})
}

func (f *jobFlags) count(name, key, help string) {
	f.command.Flags().Func(name, help, func(value string) error {
		if n, err := strconv.Atoi(value); err != nil || n < 1 {
			return errors.New("it takes a whole number from 1 up")
		}
		f.settings = append(f.settings, [2]string{key, value})
		return nil
	})
}

// job reads the job file, if the arguments name one, and lays the flags over it.
func (f *jobFlags) job(args []string) (job pipelines.Job, err error) {
	if len(args) > 0 {
		job, err = pipelines.ReadJob(f.command.Context(), args[0])
	}
	for i := 0; err == nil && i < len(f.settings); i++ {
		err = job.Set(f.settings[i][0], f.settings[i][1])
	}
	return job, err
}

func (f *jobFlags) console() pipelines.Console {
	return pipelines.Console{Results: f.command.OutOrStdout(), Progress: f.command.ErrOrStderr(), Verbose: f.verbose}
}
