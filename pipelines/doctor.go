package pipelines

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
)

// DoctorParams says what [Doctor] looks at, beside this machine.
type DoctorParams struct {
	// Job gives the platform and, if it has any, the data. If it names a runner, a job examines the workers.
	Job Job
	// Paths are files, folders, globs or Hive tables that should be there.
	Paths []string
	// Out is a run folder, new or not, that driver and workers should be able to write to.
	Out     string
	Console Console
}

// A Diagnosis is what [Doctor] found.
type Diagnosis struct {
	Driver Machine `json:"driver"`
	Checks []Check `json:"checks"`
	// Workers has the processes that took part in the job, by host.
	Workers []Worker `json:"workers"`
	// Healthy is set if all checks passed, those of the workers too.
	Healthy bool `json:"healthy"`
}

// A Worker is a worker process, with its own checks of the paths.
type Worker struct {
	Machine
	Checks []Check `json:"checks"`
}

// A Check tells whether a path, job server or runner can be used.
type Check struct {
	Subject string `json:"subject"`
	OK      bool   `json:"ok"`
	Detail  string `json:"detail"`
}

func newCheck(subject, success string, err error) Check {
	if err != nil {
		return Check{subject, false, strings.Join(strings.Fields(err.Error()), " ")}
	}
	return Check{subject, true, success}
}

// Doctor examines this machine, the stores and the engine. What is wrong with
// them is in the diagnosis: an error means that the question was wrong, or ctx ended.
func Doctor(ctx context.Context, p DoctorParams) (Diagnosis, error) {
	settings, paths := p.Job.settings, slices.Clone(p.Paths)
	if err := settings.Check(); err != nil {
		return Diagnosis{}, usage(err)
	}
	if settings.Data.Path != "" {
		paths = append(paths, settings.Data.Path)
	}
	absolute := []*string{&p.Out}
	for i := range paths {
		absolute = append(absolute, &paths[i])
	}
	if err := makeAbsolute(absolute...); err != nil {
		return Diagnosis{}, usage(err)
	}

	useThreads(settings.Platform)
	d := Diagnosis{Driver: examineMachine(ctx), Checks: checkPaths(ctx, paths), Workers: []Worker{}}
	box, err := openMailbox(ctx, p.Out)
	defer box.remove(context.WithoutCancel(ctx))
	if p.Out != "" {
		d.Checks = append(d.Checks, newCheck(p.Out, "can be written", err))
	}
	if err := d.checkEngine(ctx, settings.Platform, p.Console, probe{paths, p.Out, box}); err != nil {
		return d, err
	}
	failed := func(c Check) bool { return !c.OK }
	d.Healthy = !slices.ContainsFunc(d.Checks, failed) &&
		!slices.ContainsFunc(d.Workers, func(w Worker) bool { return slices.ContainsFunc(w.Checks, failed) })
	return d, context.Cause(ctx)
}

func (d *Diagnosis) checkEngine(ctx context.Context, platform job.Platform, console Console, p probe) error {
	onlyServer := platform.Runner == "" && platform.Endpoint != ""
	if onlyServer {
		platform.Runner = "spark" // the job servers of all engines answer alike
	} else if platform.Runner == "" && platform.Master == "" {
		return nil
	}
	runner, err := openRunner(ctx, platform, console)
	if errors.Is(err, ErrUsage) {
		return err
	}
	if err == nil {
		if !onlyServer {
			d.Workers, err = p.run(ctx, runner, newRecovery(runner, platform, console).timeout)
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

func checkPaths(ctx context.Context, paths []string) []Check {
	checks := []Check{}
	for _, path := range paths {
		checks = append(checks, newCheck(path, "is there", findPath(ctx, path)))
	}
	return checks
}

func findPath(ctx context.Context, path string) error {
	ctx, stop := withStorePatience(ctx)
	defer stop()
	_, err := storage.Stat(ctx, path)
	if _, notStored := storage.Abs(path); notStored != nil { // a table in a metastore
		_, err = table.Describe(ctx, table.Source{Path: path})
	} else if errors.Is(err, fs.ErrNotExist) {
		_, err = storage.Match(ctx, path)
	}
	switch {
	case err == nil || errors.Is(err, storage.ErrFolder):
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return err
	}
}

// String gives the diagnosis for people.
func (d Diagnosis) String() string {
	var w strings.Builder
	section := func(title string, m Machine, checks []Check) {
		fmt.Fprintln(&w, title)
		m.describe(&w)
		for _, c := range checks {
			verdict := "ok"
			if !c.OK {
				verdict = "FAILED"
			}
			fmt.Fprintf(&w, "  %-8s %s: %s\n", verdict, c.Subject, c.Detail)
		}
	}
	section("This machine, "+d.Driver.Host, d.Driver, d.Checks)
	for _, worker := range d.Workers {
		section(fmt.Sprintf("Worker %d on %s", worker.Process, worker.Host), worker.Machine, worker.Checks)
	}
	return strings.TrimSuffix(w.String(), "\n")
}
