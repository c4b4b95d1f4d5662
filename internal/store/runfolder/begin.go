package runfolder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/jsonfile"
	"github.com/gradbeam/gradbeam/internal/store/reportfile"
	"github.com/gradbeam/gradbeam/io/storage"
)

// Request is what a train command asks of a folder.
type Request struct {
	Job job.Job
	// Fingerprint identifies the data, and BaseFingerprint the model to fine-tune.
	Fingerprint, BaseFingerprint string
	Snapshots                    map[string]string // as in [Run]
	// Slots is the most workers if the job names none.
	Slots     int
	Overwrite bool
	// Remedy tells the user how to ask for Overwrite.
	Remedy string
}

// Begin starts a run, or takes up the one in the folder if it is the same but
// for more epochs or trees, or other workers. Any other run is replaced only on Overwrite,
// or if it never finished a round.
func (f Folder) Begin(ctx context.Context, r Request) (Run, error) {
	r.Job = r.Job.Training()
	run, err := f.ReadRun(ctx)
	switch {
	case missing(err):
		if err := f.checkUnused(ctx); err != nil {
			return run, err
		}
		return f.start(ctx, r)
	case r.Overwrite && (err == nil || errors.Is(err, jsonfile.ErrDamaged)):
		return f.start(ctx, r)
	case errors.Is(err, jsonfile.ErrDamaged):
		return run, fmt.Errorf("%w\nRestore it, or start again with %s", err, r.Remedy)
	case err != nil:
		return run, err
	}
	switch learned, err := f.HasResults(ctx); {
	case err != nil:
		return run, err
	case learned:
		if conflict := r.conflict(run); conflict != "" {
			return run, fmt.Errorf("%s holds another run: %s.\nChoose another folder, or replace that run with %s", f.Dir, conflict, r.Remedy)
		}
	case run.State == Profiling || r.conflict(run) != "" || !r.sameExtent(run.Requested):
		return f.start(ctx, r)
	}
	return f.resume(ctx, run, r)
}

// Done gives the folder's run if it is finished and r asks for no more. It only reads.
func (f Folder) Done(ctx context.Context, r Request) (run Run, done bool) {
	run, err := f.ReadRun(ctx)
	if err != nil || r.Overwrite || run.State != Finished || r.extends(run.Job) || r.conflict(run) != "" {
		return run, false
	}
	_, err = storage.Stat(ctx, f.ModelPath())
	return run, err == nil
}

// Adopt takes the profile that the same request got in another folder.
func (f Folder) Adopt(ctx context.Context, other Folder) (Run, error) {
	run, err := other.ReadRun(ctx)
	if err != nil {
		return run, err
	}
	start, err := storage.ReadFile(ctx, other.StartPath())
	if err != nil {
		return run, err
	}
	if err := storage.WriteFile(ctx, f.StartPath(), start); err != nil {
		return run, err
	}
	return run, f.WriteRun(ctx, run)
}

// sameExtent compares the settings that may change while a run goes on.
func (r Request) sameExtent(j job.Job) bool {
	return r.Job.Train.Epochs == j.Train.Epochs && r.Job.Model.Trees == j.Model.Trees && r.Job.Train.Workers == j.Train.Workers
}

func (r Request) extends(j job.Job) bool {
	return r.Job.Train.Epochs > j.Train.Epochs || r.Job.Model.Trees > j.Model.Trees
}

func (r Request) conflict(run Run) string {
	asked, askedUnit := r.Job.Length()
	length, unit := run.Job.Length()
	switch {
	case r.Fingerprint != run.Fingerprint:
		return "it was trained on other data"
	case r.BaseFingerprint != run.BaseFingerprint && r.Job.Model.From != "" && run.Job.Model.From != "":
		return "it started from another model"
	case r.Job.Train.Engine != "" && run.Job.FirstSet(job.NetworkKeys...) == "":
		return fmt.Sprintf("its model, %s, is no network, as `train.engine` needs", run.Job.Model.Preset)
	case asked != 0 && length != 0 && askedUnit != unit:
		return fmt.Sprintf("its model, %s, is trained in %ss and not in %ss", run.Job.Model.Preset, unit, askedUnit)
	case asked != 0 && asked < length:
		return fmt.Sprintf("it has %d %ss, which cannot become %d", length, unit, asked)
	}
	return r.Job.Difference(run.Requested, run.Job)
}

// checkUnused refuses a folder in which a run would replace somebody else's files.
func (f Folder) checkUnused(ctx context.Context) error {
	names, err := f.Names(ctx)
	if i := slices.IndexFunc(names, resultFiles.MatchString); i >= 0 {
		return fmt.Errorf("%s exists and belongs to no gradbeam run: move it, or choose another folder", f.path(names[i]))
	}
	return err
}

// HasResults reports whether removing the run would lose anything that was learned.
func (f Folder) HasResults(ctx context.Context) (bool, error) {
	if _, err := storage.Stat(ctx, f.ModelPath()); !missing(err) {
		return err == nil, err
	}
	rounds, err := f.committedRounds(ctx)
	return len(rounds) > 0, err
}

func (f Folder) start(ctx context.Context, r Request) (Run, error) {
	run := Run{Format: Format, State: Profiling, Job: r.Job, Requested: r.Job, Fingerprint: r.Fingerprint, BaseFingerprint: r.BaseFingerprint}
	run.Job.Train.Workers = cmp.Or(r.Job.Train.Workers, r.Slots)
	run.Snapshots = r.Snapshots
	if err := f.clear(ctx, false); err != nil {
		return run, err
	}
	return run, f.WriteRun(ctx, run)
}

func (f Folder) resume(ctx context.Context, run Run, r Request) (Run, error) {
	if _, done := f.Done(ctx, r); done {
		return run, nil
	}
	if _, err := storage.Stat(ctx, f.StartPath()); missing(err) {
		return run, fmt.Errorf("%s cannot go on, since %s was removed.\nTrain into another folder with this one as the model, or start again with %s",
			f.Dir, f.StartPath(), r.Remedy)
	}
	train, asked := &run.Job.Train, r.Job.Train
	if r.extends(run.Job) {
		train.Epochs, run.Job.Model.Trees, train.Patience = asked.Epochs, r.Job.Model.Trees, cmp.Or(asked.Patience, new(0))
	}
	if asked.Workers != 0 {
		train.Workers, run.WhyWorkers = asked.Workers, ""
	}
	for i, path := range run.Job.Paths() {
		*path = *r.Job.Paths()[i]
	}
	train.SetBackend(asked.Backend())
	run.Requested.Train.SetBackend(asked.Backend())
	run.State = Training
	run.Requested.Train.Epochs, run.Requested.Train.Workers = asked.Epochs, asked.Workers
	run.Requested.Model.Trees = r.Job.Model.Trees
	return run, f.WriteRun(ctx, run)
}

// Abandon removes a run that failed before it learned anything. Its rejects
// stay, since they may explain the failure.
func (f Folder) Abandon(ctx context.Context) error {
	if learned, err := f.HasResults(ctx); learned || err != nil {
		return err
	}
	if err := f.clear(ctx, true); err != nil {
		return err
	}
	return storage.Remove(ctx, f.path("run.json"))
}

func (f Folder) clear(ctx context.Context, keepRejects bool) error {
	if err := reportfile.Remove(ctx, f.path(reportfile.Name)); err != nil {
		return err
	}
	return f.removeIf(ctx, func(name string) bool {
		return resultFiles.MatchString(name) || checkpointFiles.MatchString(name) || traceFiles.MatchString(name) ||
			blockFiles.MatchString(name) && !f.isOwnStaged(name) || !keepRejects && rejectFiles.MatchString(name)
	})
}

// RemoveWeights removes the model, the checkpoints and the blocks. What tells how the run went stays.
func (f Folder) RemoveWeights(ctx context.Context) error {
	return f.removeIf(ctx, func(name string) bool {
		return checkpointFiles.MatchString(name) || blockFiles.MatchString(name) || liveFiles.MatchString(name) ||
			f.path(name) == f.ModelPath() || f.path(name) == f.WeightsPath()
	})
}

// Erase removes all that a run wrote. No job may be running.
func (f Folder) Erase(ctx context.Context) error {
	if err := errors.Join(f.Tidy(ctx), f.clear(ctx, false)); err != nil {
		return err
	}
	if err := f.removeIf(ctx, func(name string) bool { return name == "run.json" || liveFiles.MatchString(name) }); err != nil {
		return err
	}
	return storage.Remove(ctx, f.Dir)
}
