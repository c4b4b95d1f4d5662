package pipelines

import (
	"context"
	"errors"
	"fmt"

	"github.com/gradbeam/gradbeam/internal/datepath"
	"github.com/gradbeam/gradbeam/internal/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
)

// trainOrder is a train command that has passed every check that needs no job.
// Its paths are absolute.
type trainOrder struct {
	TrainParams
	data    trainingData
	request runfolder.Request
}

func checkTraining(ctx context.Context, p TrainParams) (*trainOrder, error) {
	given := &p.Job.settings
	if err := datepath.Expand(p.Date, &given.Data.Path, &given.Data.Validation.Path, &p.Out, &p.Publish); err != nil {
		return nil, usage(err)
	}
	settings, err := p.Job.checked()
	if err != nil {
		return nil, err
	}
	if err := makeAbsolute(&p.Out, &p.Publish); err != nil {
		return nil, err
	}
	o := &trainOrder{TrainParams: p}
	// The data comes first, so that --data alone lists its columns.
	if o.data, err = describeTrainingData(ctx, settings.Data); err != nil {
		return nil, err
	}
	settings.Data = o.data.settings
	if err := o.checkOut(ctx); err != nil {
		return nil, err
	}
	if err := o.checkPublish(ctx); err != nil {
		return nil, err
	}
	o.request = runfolder.Request{Job: settings, Overwrite: p.Overwrite, Remedy: "--overwrite"}
	o.request.Fingerprint, err = o.data.fingerprint(ctx)
	o.data.dropListings()
	return o, err
}

func (o *trainOrder) checkOut(ctx context.Context) error {
	switch {
	case o.Out == "" && o.DryRun:
		return nil
	case o.Out == "":
		return usage(errors.New("no run folder: give --out DIR"))
	}
	if _, err := storage.Stat(ctx, o.Out); err == nil {
		return usage(fmt.Errorf("--out %s is a file; a run needs a folder", o.Out))
	}
	return o.data.checkApart(o.Out)
}
