package runfolder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/internal/holdout"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/storage"
)

// Format is the version of the folder's layout.
const Format = 1

// State is how far a run has come.
type State string

// The states, in order. More epochs take a finished run back to Training.
const (
	Profiling State = "profiling"
	Training  State = "training"
	Finished  State = "finished"
)

// Run is run.json.
type Run struct {
	Format int   `json:"format"`
	State  State `json:"state"`
	// Job has every default filled in, once the state is past Profiling.
	Job job.Job `json:"job"`
	// Requested is the job as the user gave it, to which later commands are compared.
	Requested   job.Job      `json:"requested"`
	Fingerprint string       `json:"data_fingerprint"`
	KernelTier  string       `json:"kernel_tier,omitempty"`
	Holdout     holdout.Rule `json:"holdout,omitzero"`
	Counts      Counts       `json:"rows,omitzero"`
}

// Counts accounts for every row that was read. Until the data is encoded they
// are the profile's estimates.
type Counts struct {
	Training   int64 `json:"training"`
	Validation int64 `json:"validation"`
	Rejected   int64 `json:"rejected"`
	// Unparsed counts, by column, the words in numeric columns that were taken as missing.
	Unparsed map[string]int64 `json:"unparsed,omitempty"`
}

// ReadRun reads run.json.
func (f Folder) ReadRun(ctx context.Context) (Run, error) {
	path := f.path("run.json")
	version, err := readJSON[struct{ Format int }](ctx, path)
	switch {
	case err != nil:
		return Run{}, err
	case version.Format > Format:
		return Run{}, fmt.Errorf("%s has format %d and this gradbeam reads up to %d: use a newer gradbeam", path, version.Format, Format)
	case version.Format < 1:
		return Run{}, fmt.Errorf("%s was not written by gradbeam: choose another folder for the run", path)
	}
	return readJSON[Run](ctx, path)
}

// WriteRun replaces run.json.
func (f Folder) WriteRun(ctx context.Context, run Run) error {
	if err := f.CheckClaim(ctx); err != nil {
		return err
	}
	return writeJSON(ctx, f.path("run.json"), run)
}

// Request is what a train command asks of a folder.
type Request struct {
	Job         job.Job
	Fingerprint string
	// Slots is the number of workers if the job names none.
	Slots     int
	Overwrite bool
	// Remedy tells the user how to ask for Overwrite.
	Remedy string
}

// Begin starts a run, or takes up the one in the folder if it is the same but
// for more epochs or other workers. Any other run is replaced only on Overwrite,
// or if it never finished a round.
func (f Folder) Begin(ctx context.Context, r Request) (Run, error) {
	r.Job.Platform = job.Platform{}
	run, err := f.ReadRun(ctx)
	switch {
	case missing(err):
		if err := f.checkUnused(ctx); err != nil {
			return run, err
		}
		return f.start(ctx, r)
	case r.Overwrite && (err == nil || errors.Is(err, errDamaged)):
		return f.start(ctx, r)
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
	case run.State == Profiling || r.conflict(run) != "" || r.Job.Train.Epochs != run.Requested.Train.Epochs || r.Job.Train.Workers != run.Requested.Train.Workers:
		return f.start(ctx, r)
	}
	return f.resume(ctx, run, r)
}

func (r Request) conflict(run Run) string {
	epochs := r.Job.Train.Epochs
	switch {
	case r.Fingerprint != run.Fingerprint:
		return "it was trained on other data"
	case epochs != 0 && epochs < run.Job.Train.Epochs:
		return fmt.Sprintf("it has %d epochs, which cannot become %d", run.Job.Train.Epochs, epochs)
	}
	return r.Job.Difference(run.Requested)
}

// checkUnused refuses a folder in which a run would replace somebody else's files.
func (f Folder) checkUnused(ctx context.Context) error {
	names, err := f.names(ctx)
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
	run := Run{Format: Format, State: Profiling, Job: r.Job, Requested: r.Job, Fingerprint: r.Fingerprint}
	run.Job.Train.Workers = cmp.Or(r.Job.Train.Workers, r.Slots)
	if err := f.clear(ctx, false); err != nil {
		return run, err
	}
	return run, f.WriteRun(ctx, run)
}

func (f Folder) resume(ctx context.Context, run Run, r Request) (Run, error) {
	train, asked := &run.Job.Train, r.Job.Train
	if run.State == Finished && asked.Epochs <= train.Epochs {
		if _, err := storage.Stat(ctx, f.ModelPath()); !missing(err) {
			return run, err
		}
	}
	if asked.Epochs > train.Epochs {
		train.Epochs, train.Patience = asked.Epochs, cmp.Or(asked.Patience, new(0))
	}
	train.Workers = cmp.Or(asked.Workers, train.Workers)
	run.Job.Data.Path, run.Job.Data.Validation.Path = r.Job.Data.Path, r.Job.Data.Validation.Path
	run.State, run.Requested = Training, r.Job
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
	return f.removeIf(ctx, func(name string) bool {
		return resultFiles.MatchString(name) || checkpointFiles.MatchString(name) ||
			blockFiles.MatchString(name) && !f.isOwnStaged(name) || !keepRejects && rejectFiles.MatchString(name)
	})
}
