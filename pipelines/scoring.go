package pipelines

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/predictor"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/pipelines/internal/progress"
	"github.com/gradbeam/gradbeam/transforms/infer"
)

// scoring is a job that runs a model over data: predict or evaluate.
type scoring struct {
	settings  job.Job
	console   Console
	modelPath string
	model     *predictor.Predictor
	data      table.Description
}

// newScoring opens the model and looks at the data, so that a fault in either shows before any job.
func newScoring(ctx context.Context, j Job, model string, console Console) (s scoring, err error) {
	s = scoring{console: console, modelPath: model}
	if model == "" {
		return s, usage(errors.New("no model: give --model with a run folder or an ONNX file"))
	}
	if s.settings, err = j.checked(); err != nil {
		return s, err
	}
	if err := makeAbsolute(&s.modelPath); err != nil {
		return s, err
	}
	if s.model, err = predictor.Shared(ctx, s.modelPath); err != nil {
		return s, err
	}
	if s.data, err = table.Describe(ctx, s.source()); err != nil {
		return s, err
	}
	for _, note := range s.data.Notes {
		console.notice("%s", note)
	}
	return s, nil
}

func (s scoring) source() table.Source { return s.settings.Data.Source(s.settings.Data.Path) }

// run runs the steps that build puts after the reader. They leave JSON at the
// path that build is given, on a cluster below near, and run decodes it into result.
func (s scoring) run(ctx context.Context, title, near string, result any,
	build func(scope beam.Scope, model infer.Model, rows beam.PCollection, resultPath string) error,
) (err error) {
	runner, err := openRunner(ctx, s.settings.Platform, s.console)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, runner.Close()) }()
	dir, remove := scratchDir(ctx, runner, near)
	defer remove()
	resultPath := storage.Join(dir, "result.json")

	p, scope := beam.NewPipelineWithRoot()
	if err := build(scope, infer.Load(scope, s.modelPath), table.Read(scope, s.source()), resultPath); err != nil {
		return err
	}
	if err := s.showing(title, func() error { return runner.Run(ctx, p) }); err != nil {
		return err
	}
	text, err := storage.ReadFile(context.WithoutCancel(ctx), resultPath)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, result)
}

// showing displays the time that work has taken so far.
func (s scoring) showing(title string, work func() error) error {
	display := progress.New(orDiscard(s.console.Progress))
	display.Stage(title)
	defer display.Clear()
	done := make(chan error)
	go func() { done <- work() }()
	for ticks := time.Tick(time.Second); ; {
		select {
		case err := <-done:
			return err
		case <-ticks:
			display.Update(progress.Status{})
		}
	}
}
