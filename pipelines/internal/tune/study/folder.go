package study

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/jsonfile"
	"github.com/gradbeam/gradbeam/internal/store/reportfile"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
)

// Format is the version of the folder's layout.
const Format = 1

// The files of a search's folder.
const (
	RecordFile = "tune.json"
	TableFile  = "trials.csv"
	BestFile   = "best.yaml"
	ModelFile  = "model.onnx"
	ReportFile = reportfile.Name

	trialsDir, decodedDir = "trials", "decoded"
)

var (
	resultFiles = []string{TableFile, BestFile, ModelFile, ReportFile}
	// runFolders matches the start of a name that lies in a trial's run folder, or in one of decoded data.
	runFolders = regexp.MustCompile(`^(trials/\d{4,}|decoded/[0-9a-f]{16})/`)
)

// Folder is a search's folder, as the attempt that has claimed it sees it.
// A trial is recorded before its files are tidied, so it is valid whenever its writer dies.
type Folder struct{ claim runfolder.Folder }

// FolderOf gives the search's view of a claimed folder. Reading needs no claim.
func FolderOf(claim runfolder.Folder) Folder { return Folder{claim} }

// Path locates a file of the folder.
func (f Folder) Path(name string) string { return storage.Join(f.claim.Dir, name) }

// TrialName names a trial's run folder.
func TrialName(number int) string { return fmt.Sprintf("%s/%04d", trialsDir, number) }

// DecodedName names the run folder with the blocks of j, and of all jobs that would make the same.
func DecodedName(j job.Job) string {
	text, _ := json.Marshal([]any{j.Data, j.Train.Seed, j.Model.From}) // a job holds nothing that JSON lacks
	return fmt.Sprintf("%s/%016x", decodedDir, mix.Bytes(text))
}

// FromTrial gives the way from any trial's folder to another of the search's.
func FromTrial(name string) string { return path.Join("../..", name) }

// Run gives one of the run folders, to read.
func (f Folder) Run(name string) runfolder.Folder { return runfolder.Folder{Dir: f.Path(name)} }

// Read reads the record. The error matches fs.ErrNotExist if the folder holds no search.
func (f Folder) Read(ctx context.Context) (*Record, error) {
	r, err := jsonfile.ReadVersioned[Record](ctx, f.Path(RecordFile), "search", Format)
	if err != nil {
		return nil, err
	}
	if err := r.check(); err != nil {
		return nil, fmt.Errorf("%s %w: %w", f.Path(RecordFile), jsonfile.ErrDamaged, err)
	}
	return &r, nil
}

// check refuses a record that the search could not go on from.
func (r *Record) check() (err error) {
	if r.Job.Tune, err = r.Job.Tune.Resolve(r.Job.Train.Seed); err != nil {
		return err
	}
	points := []Point{r.Start}
	for i, t := range r.Trials {
		if t.Number != i+1 || len(r.Space) == 0 || !slices.Contains([]State{Finished, Stopped, Failed}, t.State) && (t.State != Running || t.Number < len(r.Trials)) {
			return fmt.Errorf("trial %d is out of place", i+1)
		}
		points = append(points, t.Values)
	}
	axes := axesOf(r.Space)
	for _, p := range points {
		for i, place := range placesOf(axes, p, r.Start) {
			if !(place >= 0 && place <= 1) {
				return fmt.Errorf("a value of %s lies outside the space", axes[i].Key)
			}
		}
	}
	return nil
}

// Begin starts the search that asked describes, or takes up the folder's if that
// differs only in its budget. Another gives way on overwrite, or if no trial of it
// has finished, but stays until Launch: a mistake in the new one then costs nothing.
func (f Folder) Begin(ctx context.Context, asked Record, overwrite bool) (*Record, error) {
	asked.Format = Format
	asked.AnyModel = !slices.ContainsFunc(asked.Job.Tune.Space, func(d job.Dimension) bool { return isUnder(d.Key, job.NetworkKeys...) })
	r, err := f.Read(ctx)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err := f.checkUnused(ctx); err != nil {
			return nil, err
		}
		return &asked, f.Write(ctx, &asked)
	case errors.Is(err, jsonfile.ErrDamaged) && !overwrite:
		return nil, fmt.Errorf("%w\nRestore it, or start again with `Overwrite`", err)
	case err != nil && !errors.Is(err, jsonfile.ErrDamaged):
		return nil, err
	case overwrite:
	case r.conflict(asked) == "" && len(r.Trials) > 0:
		r.Job = asked.Job
		return r, nil
	case len(r.In(Finished)) > 0:
		return nil, fmt.Errorf("%s holds another search: %s.\nChoose another folder, or replace that search with `Overwrite`", f.claim.Dir, r.conflict(asked))
	}
	return &asked, f.eraseRuns(ctx, decodedDir)
}

// Launch stores a search that is ready for its first trial, in place of any other.
func (f Folder) Launch(ctx context.Context, r *Record) error {
	// The record goes first, and has no trials: if the rest is not done, the next command does it.
	if err := f.Write(ctx, r); err != nil {
		return err
	}
	err := f.eraseRuns(ctx, trialsDir)
	for _, name := range resultFiles {
		err = errors.Join(err, storage.Remove(ctx, f.Path(name)))
	}
	return err
}

func (r *Record) conflict(asked Record) string {
	switch {
	case asked.Fingerprint != r.Fingerprint:
		return "it was run on other data"
	case asked.BaseFingerprint != r.BaseFingerprint:
		return "it started from another model"
	}
	return asked.Job.SearchDifference(r.Job)
}

// runs lists the run folders in dir.
func (f Folder) runs(ctx context.Context, dir string) (runs []string, err error) {
	names, err := f.claim.Names(ctx)
	for _, name := range names {
		if found := runFolders.FindStringSubmatch(name); found != nil && strings.HasPrefix(name, dir) {
			runs = append(runs, found[1])
		}
	}
	return slices.Compact(runs), err
}

// checkUnused refuses a folder in which a search would replace somebody else's files.
func (f Folder) checkUnused(ctx context.Context) error {
	names, err := f.claim.Names(ctx)
	if slices.Contains(names, "run.json") {
		return fmt.Errorf("%s holds a training run: choose another folder for the search", f.claim.Dir)
	}
	for _, name := range names {
		if slices.Contains(resultFiles, name) || runFolders.MatchString(name) {
			return fmt.Errorf("%s exists and belongs to no search: move it, or choose another folder", f.Path(name))
		}
	}
	return err
}

func (f Folder) eraseRuns(ctx context.Context, dir string) error {
	runs, err := f.runs(ctx, dir)
	for _, name := range runs {
		err = errors.Join(err, f.Run(name).Erase(ctx))
	}
	return errors.Join(err, storage.Remove(ctx, f.Path(dir)))
}

// Abandon clears up after a search that failed before its first trial. What it was
// to replace stays, and so do its rejects, which may explain the failure.
func (f Folder) Abandon(ctx context.Context) error {
	if err := f.claim.CheckClaim(ctx); err != nil {
		return err
	}
	names, err := f.claim.Names(ctx)
	if err != nil || slices.ContainsFunc(names, func(name string) bool {
		return slices.Contains(resultFiles, name) || strings.HasPrefix(name, trialsDir+"/") || strings.Contains(name, "/_rejects/")
	}) {
		return errors.Join(err, f.RemoveBlocks(ctx, nil))
	}
	return errors.Join(f.eraseRuns(ctx, decodedDir), storage.Remove(ctx, f.Path(RecordFile)))
}

// Write stores the record.
func (f Folder) Write(ctx context.Context, r *Record) error {
	return f.claim.WriteJSON(ctx, f.Path(RecordFile), r)
}

// RemoveBlocks removes the blocks of all decoded data but that in the folders named.
func (f Folder) RemoveBlocks(ctx context.Context, kept []string) error {
	runs, err := f.runs(ctx, decodedDir)
	for _, name := range runs {
		if !slices.Contains(kept, name) {
			err = errors.Join(err, f.Run(name).RemoveBlocks(ctx))
		}
	}
	return err
}

// replace writes a file unless it has that content already, so that whoever watches it sees only real changes.
func (f Folder) replace(ctx context.Context, name string, content []byte) error {
	if current, err := storage.ReadFile(ctx, f.Path(name)); err == nil && bytes.Equal(current, content) {
		return nil
	}
	return storage.WriteFile(ctx, f.Path(name), content)
}
