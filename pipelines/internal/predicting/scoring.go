// Package predicting is the course of the commands that run a model over data: predict and evaluate.
package predicting

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model/backends"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/tables"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/console/progress"
	"github.com/gradbeam/gradbeam/pipelines/internal/datepath"
	"github.com/gradbeam/gradbeam/pipelines/internal/driver"
	"github.com/gradbeam/gradbeam/pipelines/internal/paths"
)

// scoring is a job that runs a model over data: predict or evaluate.
type scoring struct {
	settings job.Job
	console  console.Console
	ref      predictor.Ref
	model    *predictor.Predictor
	source   table.Source
	data     table.Description
}

// newScoring opens the model, so that a fault in it shows before any job. It
// fills the date into the paths of the model and the data, and into the output's, if there is one.
func newScoring(ctx context.Context, j job.Job, model, date string, c console.Console, out ...*string) (s scoring, err error) {
	if model == "" {
		return s, console.Usage(errors.New("no model: give `Model` with a run folder, an ONNX file or hf://ORG/NAME"))
	}
	if err := datepath.Expand(date, append(out, &model, &j.Data.Path, &j.Data.Where, &j.Data.Snapshot)...); err != nil {
		return s, console.Usage(err)
	}
	s.console = c
	if s.settings, err = paths.Checked(j); err != nil {
		return s, err
	}
	near := *append(out, &j.Data.Path)[0]
	if s.ref, err = ModelRef(ctx, s.settings, model, near, c); err != nil {
		return s, err
	}
	driver.UseThreads(s.settings.Platform) // a foreign model is tried out before the runner opens
	here := s.ref
	if backends.Compiles(here.Setup.Backend()) && !driver.Options(s.settings.Platform).Traits().InProcess {
		here.Setup.Engine, here.Setup.Device, here.Setup.MemoryShare = "", "", 0 // a cluster's driver needs no device
	}
	if s.model, err = here.Load(ctx); err != nil {
		return s, err
	}
	s.ref.ID = s.model.ID()
	if line := s.model.Describe(s.ref.Path); line != "" {
		c.Notice("Model: %s", line)
	}
	return s, nil
}

// ModelRef names the model at path, to be fed and read as settings say, in a way that means the same to every worker.
// near is as in [driver.FetchModel].
func ModelRef(ctx context.Context, settings job.Job, path, near string, c console.Console) (ref predictor.Ref, err error) {
	if err := predictor.CheckSetup(settings.Predict); err != nil {
		return ref, console.Usage(err)
	}
	if ref.Setup, err = settings.Predict.Abs(); err != nil {
		return ref, err
	}
	if ref.Setup.Precision == nn.FullPrecision.String() { // a folder's scores are then those of the default
		ref.Setup.Precision = ""
	}
	ref.Spellings = settings.Data.Spellings()
	if path, err = driver.FetchModel(ctx, path, settings.Platform, near, c); err != nil {
		return ref, err
	}
	ref.Path, err = table.Abs(path)
	return ref, err
}

// describe looks at the data. Unless others is nil, a columnar format reads only
// those columns and the model's. More nested fields may be named in fields. Files that done, if set, accepts need not be opened.
func (s *scoring) describe(ctx context.Context, others, fields []string, done func(storage.File) bool) (err error) {
	s.source = s.settings.Data.Source(s.settings.Data.Path)
	s.source.Missing, s.source.Decimals = s.missingWords(), s.decimals()
	s.source.Fields = slices.Concat(s.source.Fields, s.model.Columns(), others, fields, strings.Split(s.settings.Predict.Text.Column, ","))
	if needed := s.model.Columns(); needed != nil && others != nil {
		s.source.Columns = slices.Concat(needed, others)
	}
	if done == nil {
		done = func(storage.File) bool { return false }
	}
	if s.data, err = tables.DescribeRest(ctx, s.source, done); err != nil {
		return err
	}
	if snapshot := s.data.Snapshot; snapshot != nil { // whoever looks again sees the same rows
		s.source.Snapshot = snapshot.Version
	}
	line := "Data: " + console.Count(int64(s.data.Files.Len()), s.data.Format+" file")
	if tables.Format(s.data.Format).RowPerFile {
		line = "Data: " + strings.Join(s.data.Notes, "; ")
	} else if len(s.data.Notes) > 0 {
		line += " (" + strings.Join(s.data.Notes, "; ") + ")"
	}
	s.console.Notice("%s", line)
	return s.model.CheckLacking(s.data.Schema, s.data.Lacking)
}

// showing displays the time that work has taken so far and, unless done is nil, the share of it that is done.
func (s scoring) showing(title string, done func() float64, work func() error) error {
	display := s.console.Display()
	display.Stage(title)
	defer display.Clear()
	ended := make(chan error)
	go func() { ended <- work() }()
	for ticks := time.Tick(time.Second); ; {
		select {
		case err := <-ended:
			return err
		case <-ticks:
			var status progress.Status
			if done != nil {
				status.Done = done()
			}
			display.Update(status)
		}
	}
}
