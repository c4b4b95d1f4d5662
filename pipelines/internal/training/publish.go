package training

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/amount"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/paths"
)

// ErrBelowFloor matches the error for a model that was trained, and was not good enough to publish.
var ErrBelowFloor = errors.New("the model is not published")

// checkPublish also turns a folder into the file in it.
func (o *Order) checkPublish(ctx context.Context) error {
	if o.Publish == "" {
		if len(o.Floors) > 0 {
			return console.Usage(errors.New("`Floors` decides whether to publish, so it needs `Publish` PATH"))
		}
		return nil
	}
	for name, floor := range o.Floors {
		if math.IsNaN(floor) {
			return console.Usage(fmt.Errorf("`Floors` %s is not a number", name))
		}
	}
	if !strings.HasSuffix(strings.ToLower(o.Publish), ".onnx") {
		if _, err := storage.Stat(ctx, o.Publish); err == nil {
			return console.Usage(fmt.Errorf("`Publish` %s is a file that is no model: name an .onnx file or a folder", o.Publish))
		}
		o.Publish = runfolder.Folder{Dir: o.Publish}.ModelPath()
	}
	beside := runfolder.Folder{Dir: storage.Dir(o.Publish)}
	_, noRun := beside.ReadRun(ctx)
	isRunsModel := o.Publish == beside.ModelPath() && (noRun == nil || paths.Same(beside.Dir, o.Out))
	if isRunsModel || paths.Same(o.Publish, runfolder.Folder{Dir: o.Out}.StartPath()) {
		return console.Usage(fmt.Errorf("`Publish` %s is a run's own model: publish outside the run folders", o.Publish))
	}
	return o.Data.checkApart(ctx, o.Publish)
}

// checkFloors fails, before any training, on a floor that could never be met.
func (o *Order) checkFloors(run runfolder.Run, spec *features.Spec) error {
	known := predictor.FigureNames(spec)
	for _, name := range slices.Sorted(maps.Keys(o.Floors)) {
		switch {
		case !slices.Contains(known, name):
			return console.Usage(fmt.Errorf("`Floors` %s: the figures of this model are %s", name, strings.Join(known, ", ")))
		case !run.Validates():
			return console.Usage(fmt.Errorf("`Floors` %s needs held-out rows, and there are none: set data.validation", name))
		}
	}
	return nil
}

func (o *Order) publish(ctx context.Context, result Result) error {
	if o.Publish == "" {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(o.Floors)) {
		figure, measured := result.Validation[name]
		floor, higher := o.Floors[name], metrics.HigherIsBetter(name)
		if !measured {
			return fmt.Errorf("%w: the held-out rows give no %s. %s is unchanged", ErrBelowFloor, name, o.Publish)
		}
		if higher && figure < floor || !higher && figure > floor {
			return fmt.Errorf("%w: its %s, %s, is worse than the floor of %s. %s is unchanged",
				ErrBelowFloor, name, amount.Format(figure, 6), amount.Format(floor, 15), o.Publish)
		}
	}
	if result.FailsBaseline {
		return fmt.Errorf("%w: it does not beat the baseline. %s is unchanged", ErrBelowFloor, o.Publish)
	}
	if len(result.Validation) == 0 {
		o.Console.Notice("No rows were held out, so the model has not been compared with the baseline.")
	}
	model, err := storage.ReadFile(ctx, result.Model)
	if err != nil {
		return err
	}
	if current, err := storage.ReadFile(ctx, o.Publish); err != nil || !bytes.Equal(current, model) {
		if err := storage.WriteFile(ctx, o.Publish, model); err != nil {
			return err
		}
	}
	o.Console.Result("Published as %s", o.Publish)
	return nil
}
