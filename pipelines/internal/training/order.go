package training

import (
	"context"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/gradbeam/gradbeam/internal/learn/learners"
	"github.com/gradbeam/gradbeam/internal/model/backends"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/datepath"
	"github.com/gradbeam/gradbeam/pipelines/internal/driver"
	"github.com/gradbeam/gradbeam/pipelines/internal/paths"
)

// An Order is a train command that has passed every check that needs no job.
// Its paths are absolute.
type Order struct {
	Params
	Data    Data
	Request runfolder.Request
}

// Check makes every check that needs no job.
func Check(ctx context.Context, p Params) (*Order, error) {
	// A bare word is a preset, or else a folder if there is one.
	if m := &p.Job.Model; m.Preset != "" && !learners.IsPreset(m.Preset) {
		if _, err := storage.Stat(ctx, m.Preset); errors.Is(err, storage.ErrFolder) {
			m.From, m.Preset = m.Preset, ""
		}
	}
	if err := datepath.Expand(p.Date, append(p.Job.Paths(), &p.Out, &p.Publish, &p.Job.Data.Where, &p.Job.Data.Snapshot)...); err != nil {
		return nil, console.Usage(err)
	}
	from, err := driver.FetchModel(ctx, p.Job.Model.From, p.Job.Platform, p.Out, p.Console)
	if err != nil {
		return nil, err
	}
	p.Job.Model.From = from
	settings, err := paths.Checked(p.Job)
	if err != nil {
		return nil, err
	}
	if err := backends.Settle(&settings.Train); err != nil {
		return nil, console.Usage(err)
	}
	if settings, err = learners.Complete(settings); err != nil {
		return nil, console.Usage(err)
	}
	if err := paths.MakeAbsolute(&p.Out, &p.Publish); err != nil {
		return nil, err
	}
	o := &Order{Params: p}
	// The data comes first, so that --data alone lists its columns.
	if o.Data, err = describeTrainingData(ctx, settings.Data, p.pinned(ctx)); err != nil {
		return nil, err
	}
	settings.Data = o.Data.settings
	if err := o.checkOut(ctx); err != nil {
		return nil, err
	}
	if err := o.checkPublish(ctx); err != nil {
		return nil, err
	}
	o.Request = runfolder.Request{Job: settings, Snapshots: o.Data.snapshots(), Overwrite: p.Overwrite, Remedy: "`Overwrite`"}
	if o.Request.BaseFingerprint, err = o.fingerprintBase(ctx, settings.Model.From); err != nil {
		return nil, err
	}
	o.Request.Fingerprint, err = o.Data.fingerprint(ctx)
	return o, err
}

func (o *Order) checkOut(ctx context.Context) error {
	switch {
	case o.Out == "" && o.DryRun:
		return nil
	case o.Out == "":
		return console.Usage(errors.New("no run folder: give `Out` DIR"))
	}
	if _, err := storage.Stat(ctx, o.Out); err == nil {
		return console.Usage(fmt.Errorf("`Out` %s is a file; a run needs a folder", o.Out))
	}
	return o.Data.checkApart(ctx, o.Out)
}

func (o *Order) fingerprintBase(ctx context.Context, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	if _, err := storage.Stat(ctx, path); errors.Is(err, storage.ErrFolder) {
		file, err := predictor.Locate(ctx, path)
		if err != nil {
			return "", fmt.Errorf("the model to start from: %w", err)
		}
		path = file.Path
	}
	digest := xxhash.New()
	switch err := hashFile(ctx, digest, path); {
	case err != nil:
		return "", fmt.Errorf("the model to start from: %w", err)
	case paths.Same(path, runfolder.Folder{Dir: o.Out}.ModelPath()):
		return "", console.Usage(errors.New("a run cannot start from its own model: give another `Out`, or continue it with more `train.epochs`"))
	case paths.Same(path, o.Publish):
		// This run replaces that file, and is still the same run afterwards.
		return "published", nil
	}
	return fmt.Sprintf("%016x", digest.Sum64()), nil
}
