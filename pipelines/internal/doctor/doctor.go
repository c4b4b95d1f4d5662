// Package doctor examines this machine, the stores and the workers of an engine.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/driver"
	"github.com/gradbeam/gradbeam/pipelines/internal/paths"
)

// A Diagnosis is pipelines.Diagnosis, which says what its fields are.
type Diagnosis struct {
	Driver  Machine
	Checks  []Check
	Workers []Worker
	Healthy bool
}

// A Worker is a worker process, with its own checks of the paths.
type Worker struct {
	Machine
	Checks []Check
}

// A Check tells whether a path, job server or runner can be used.
type Check struct {
	Subject string
	OK      bool
	Detail  string
}

func newCheck(subject, success string, err error) Check {
	if err != nil {
		return Check{subject, false, strings.Join(strings.Fields(err.Error()), " ")}
	}
	return Check{subject, true, success}
}

// Examine is pipelines.Doctor.
func Examine(ctx context.Context, settings job.Job, inputs []string, out string, c console.Console) (Diagnosis, error) {
	inputs = slices.Clone(inputs)
	if err := settings.Check(); err != nil {
		return Diagnosis{}, console.Usage(err)
	}
	if settings.Data.Path != "" {
		inputs = append(inputs, settings.Data.Path)
	}
	absolute := []*string{&out}
	for i := range inputs {
		absolute = append(absolute, &inputs[i])
	}
	if err := paths.MakeAbsolute(absolute...); err != nil {
		return Diagnosis{}, console.Usage(err)
	}

	driver.UseThreads(settings.Platform)
	checks, read := checkPaths(ctx, inputs)
	d := Diagnosis{Driver: examineMachine(ctx), Checks: append(checks, checkDevices()...), Workers: []Worker{}}
	box, err := openMailbox(ctx, out)
	defer box.remove(context.WithoutCancel(ctx))
	if out != "" {
		d.Checks = append(d.Checks, newCheck(out, "can be written", err))
	}
	if err := d.checkEngine(ctx, settings.Platform, c, probe{read, out, box}); err != nil {
		return d, err
	}
	failed := func(c Check) bool { return !c.OK }
	d.Healthy = !slices.ContainsFunc(d.Checks, failed) &&
		!slices.ContainsFunc(d.Workers, func(w Worker) bool { return slices.ContainsFunc(w.Checks, failed) })
	return d, context.Cause(ctx)
}

func (d *Diagnosis) checkEngine(ctx context.Context, platform job.Platform, c console.Console, p probe) error {
	onlyServer := platform.Runner == "" && platform.Endpoint != ""
	if onlyServer {
		platform.Runner = "spark" // the job servers of all engines answer alike
	} else if platform.Runner == "" && platform.Master == "" {
		return nil
	}
	runner, err := driver.Open(ctx, platform, c)
	if errors.Is(err, console.ErrUsage) {
		return err
	}
	if err == nil {
		if !onlyServer {
			d.Workers, err = p.run(ctx, runner, driver.Timeout(runner, platform))
		}
		err = errors.Join(err, runner.Close())
	}
	if onlyServer {
		d.Checks = append(d.Checks, newCheck(platform.Endpoint, "a job server answers", err))
		return nil
	}
	d.Checks = append(d.Checks, newCheck(platform.Runner, "ran a job", err))
	if slices.ContainsFunc(d.Workers, func(w Worker) bool { return w.KernelTier != d.Workers[0].KernelTier }) {
		d.Checks = append(d.Checks, Check{"kernels", false, "the workers' tiers differ, so runs are not repeatable: set platform.env.GRADBEAM_KERNELS to the lowest"})
	}
	return nil
}

// storePatience cuts short the minute of retries that a job would spend on a store.
const storePatience = 20 * time.Second

func withStorePatience(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, storePatience, fmt.Errorf("the store gave no answer in %s", storePatience))
}

// checkPaths also gives the paths that workers would read. They never ask a catalogue, so for its table that is a file.
func checkPaths(ctx context.Context, paths []string) (checks []Check, read []string) {
	checks = []Check{}
	for _, path := range paths {
		stored, err := findPath(ctx, path)
		checks = append(checks, newCheck(path, "is there", err))
		if stored != "" {
			read = append(read, stored)
		}
	}
	return checks, read
}

func findPath(ctx context.Context, path string) (stored string, err error) {
	ctx, stop := withStorePatience(ctx)
	defer stop()
	if _, notStored := storage.Abs(path); notStored != nil {
		stored, err = firstFile(ctx, path)
	} else {
		stored, err = path, findStored(ctx, path)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return stored, err
}

func findStored(ctx context.Context, path string) error {
	_, err := storage.Stat(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = storage.Match(ctx, path)
	}
	if errors.Is(err, storage.ErrFolder) {
		return nil
	}
	return err
}

// firstFile gives that of a table in a catalogue, if it has any.
func firstFile(ctx context.Context, address string) (string, error) {
	d, err := table.Describe(ctx, table.Source{Path: address})
	if err != nil || d.Files.Len() == 0 {
		return "", err
	}
	return d.Files.At(0).Path, nil
}
