package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gradbeam/gradbeam/pipelines"
)

// jobFlags gathers the flags that stand for keys of the job file.
type jobFlags struct {
	command  *cobra.Command
	settings []setting
	verbose  bool
}

// A setting is what one flag says of one key.
type setting struct{ flag, key, value string }

// newJobFlags gives command the flags that every job has.
func newJobFlags(command *cobra.Command) *jobFlags {
	f := &jobFlags{command: command}
	command.Flags().SortFlags = false
	f.text("data", "data.path", "the `PATH` of the rows: a file, folder, glob or table; local, s3://, gs:// or hdfs://")
	if reads(command.Name(), "data.where") {
		f.text("where", "data.where", "take only the rows that meet this `CONDITION`, in SQL: day >= '2026-03-01' and country in ('de','fr')")
	}
	return f
}

// addPlatform adds the flags that say where a job runs. They come last in the help.
func (f *jobFlags) addPlatform() {
	f.text("runner", "platform.runner", "the `ENGINE`: local, flink, spark or dataflow (default local)")
	f.text("master", "platform.master", "the `ADDRESS` of a Flink or Spark cluster, or yarn")
	f.text("endpoint", "platform.endpoint", "the `ADDRESS` of a running Beam job server")
	f.count("parallelism", "platform.parallelism", "use `N` of the engine's slots")
	f.count("threads", "platform.threads", "use `N` threads in each worker process (default: its share of the cores)")
	f.text("queue", "platform.engine.queue", "YARN: the `QUEUE`")

	// These are the engine options that most Dataflow jobs set.
	f.text("project", "platform.engine.project", "Dataflow: the project's `ID`")
	f.text("region", "platform.engine.region", "Dataflow: the `REGION`, such as europe-west1")
	f.text("staging", "platform.engine.staging", "Dataflow: a gs:// `DIR` for the program and its graphs")
	f.text("machine-type", "platform.engine.machine_type", "Dataflow: the workers' machine `TYPE`")
	f.text("accelerator", "platform.engine.accelerator", "Dataflow: the workers' accelerator, as a `SPEC` of worker_accelerator")

	f.addSet()
	f.command.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "show Beam's own logging")
}

func (f *jobFlags) addSet() {
	f.command.Flags().Func("set", "set a key of the job file, as `KEY=VALUE`; may be repeated", func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		if !ok || key == "" {
			return errors.New("it takes KEY=VALUE, such as train.batch_size=64")
		}
		f.settings = append(f.settings, setting{"set", strings.TrimSpace(key), value})
		return nil
	})
	mayRepeat(f.command, "set")
}

func (f *jobFlags) text(name, key, help string) {
	f.command.Flags().Func(name, help, func(value string) error {
		f.settings = append(f.settings, setting{name, key, value})
		return nil
	})
	annotate(f.command, name, keyNote, key)
}

// list adds a flag of comma-separated values that may also be repeated.
func (f *jobFlags) list(name, key, help string) {
	f.command.Flags().Func(name, help, func(value string) error {
		if i := slices.IndexFunc(f.settings, func(s setting) bool { return s.flag == name }); i >= 0 {
			f.settings[i].value += "," + value
		} else {
			f.settings = append(f.settings, setting{name, key, value})
		}
		return nil
	})
	annotate(f.command, name, keyNote, key)
	mayRepeat(f.command, name)
}

func (f *jobFlags) count(name, key, help string) {
	f.command.Flags().Func(name, help, func(value string) error {
		if n, err := strconv.Atoi(value); err != nil || n < 1 {
			return errors.New("it takes a whole number from 1 up")
		}
		f.settings = append(f.settings, setting{name, key, value})
		return nil
	})
	annotate(f.command, name, keyNote, key)
}

// job reads the job file, if the arguments name one, and lays the flags over it.
func (f *jobFlags) job(args []string) (job pipelines.Job, err error) {
	if len(args) > 0 {
		if job, err = pipelines.ReadJob(f.command.Context(), args[0]); err != nil {
			return job, err
		}
	}
	// A section such as model starts afresh, so it goes before the keys in it.
	slices.SortStableFunc(f.settings, func(a, b setting) int { return strings.Count(a.key, ".") - strings.Count(b.key, ".") })
	for i, s := range f.settings {
		if err := cmp.Or(job.Set(s.key, s.value), f.check(s, f.settings[:i])); err != nil {
			return job, err
		}
	}
	return job, nil
}

// check refuses a setting that would have no effect, or would undo an earlier one.
func (f *jobFlags) check(s setting, earlier []setting) error {
	if !reads(f.command.Name(), s.key) {
		return usageError{fmt.Errorf("--%s %s has no effect on %s", s.flag, s.key, f.command.Name())}
	}
	for _, other := range earlier {
		if other.key == s.key && other.value != s.value {
			return usageError{fmt.Errorf("%s is given twice: as %q by --%s, and as %q by --%s", s.key, other.value, other.flag, s.value, s.flag)}
		}
	}
	return nil
}

type usageError struct{ error }

func (usageError) Unwrap() error { return pipelines.ErrUsage }

func (f *jobFlags) console() pipelines.Console {
	return pipelines.Console{Results: f.command.OutOrStdout(), Progress: f.command.ErrOrStderr(), Verbose: f.verbose, Debug: debugLog{}}
}

// repeatable is the annotation of a flag whose values add up.
const repeatable = "repeatable"

func mayRepeat(command *cobra.Command, flag string) { annotate(command, flag, repeatable) }

func annotate(command *cobra.Command, flag, note string, values ...string) {
	_ = command.Flags().SetAnnotation(flag, note, values) // the flag has just been added
}

// refuseRepeats makes it an error to give twice a flag that takes one value.
func refuseRepeats(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		_, repeats := flag.Annotations[repeatable]
		_, isList := flag.Value.(pflag.SliceValue)
		if !repeats && !isList && flag.Value.Type() != "bool" {
			flag.Value = once{flag.Value, flag}
		}
	})
}

type once struct {
	pflag.Value
	flag *pflag.Flag
}

func (o once) Set(text string) error {
	if o.flag.Changed {
		return errors.New("it takes one value, and is given twice")
	}
	return o.Value.Set(text)
}
