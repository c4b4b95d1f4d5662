package pipelines

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/predictor"
	"github.com/gradbeam/gradbeam/internal/prepare"
	"github.com/gradbeam/gradbeam/internal/rounds"
	"github.com/gradbeam/gradbeam/internal/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/nn"
)

// TrainParams says what [Train] does.
type TrainParams struct {
	Job Job
	// Out is the run folder.
	Out string
	// Overwrite replaces the run that Out holds.
	Overwrite bool
	// DryRun only profiles the data and prints what a run would do.
	DryRun  bool
	Console Console
}

// TrainResult describes the model that a run ended with. A dry run leaves it zero.
type TrainResult struct {
	// Model is the path of model.onnx.
	Model string
	// Epoch is when its weights were reached.
	Epoch float64
	// Validation has its figures on the held-out rows, by name, if there were any.
	Validation map[string]float64
}

// Train trains a model into a run folder. If the folder holds the same run it
// goes on from the last checkpoint, and if that run is finished it does nothing.
func Train(ctx context.Context, p TrainParams) (result TrainResult, err error) {
	settings, err := p.Job.checked()
	if err != nil {
		return result, err
	}
	data, err := describeTrainingData(ctx, settings.Data)
	if err != nil {
		return result, err
	}
	settings.Data = data.settings
	if p.Out == "" && !p.DryRun {
		return result, usage(errors.New("no run folder: give --out DIR"))
	}
	if err := makeAbsolute(&p.Out); err != nil {
		return result, err
	}
	if err := checkOut(ctx, p.Out, data); err != nil {
		return result, err
	}
	request := runfolder.Request{Job: settings, Overwrite: p.Overwrite, Remedy: "--overwrite"}
	if request.Fingerprint, err = data.fingerprint(ctx); err != nil {
		return result, err
	}

	runner, err := openRunner(ctx, settings.Platform, p.Console)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, runner.Close()) }()
	request.Slots = runner.Slots()
	if p.DryRun {
		if p.Out == "" && !isLocal(runner) {
			return result, usage(errors.New("a dry run on a cluster needs --out, for a scratch folder that the workers can reach"))
		}
		var remove func()
		p.Out, remove = scratchDir(ctx, runner, p.Out)
		defer remove()
	}
	d, err := newDriver(ctx, runner, p.Out, settings.Platform, p.Console)
	if err != nil {
		return result, err
	}
	defer d.close()
	return (&training{driver: d, data: data, dryRun: p.DryRun}).run(request)
}

func checkOut(ctx context.Context, out string, data trainingData) error {
	if out == "" {
		return nil
	}
	if _, err := storage.Stat(ctx, out); err == nil {
		return usage(fmt.Errorf("--out %s is a file; a run needs a folder", out))
	}
	return checkApart(out, data.settings.Path, nil)
}

// training is the course of one train command.
type training struct {
	*driver
	data   trainingData
	dryRun bool
	state  runfolder.Run
	start  *predictor.Predictor
}

func (t *training) run(request runfolder.Request) (result TrainResult, err error) {
	began := time.Now()
	if t.state, err = t.folder.Begin(t.ctx, request); err != nil {
		return result, err
	}
	if t.state.State == runfolder.Finished {
		t.console.result("%s is finished already; more --epochs would continue it.", t.folder.Dir)
		return t.summarise()
	}
	if err := t.learn(); err != nil {
		return result, t.giveUp(err)
	}
	if t.dryRun {
		return result, nil
	}
	t.console.notice("Trained in %s.", time.Since(began).Round(100*time.Millisecond))
	if !t.platform.KeepBlocks {
		if err := t.folder.RemoveBlocks(t.ctx); err != nil {
			return result, err
		}
	}
	return t.summarise()
}

func (t *training) learn() (err error) {
	if t.state.State == runfolder.Profiling {
		err := t.runJob("Profiling the data", func(s beam.Scope, folder runfolder.Folder) {
			prepare.Profile(s, folder, beam.Create(s, folder.Dir), t.data.inputs(s))
		})
		if err != nil {
			return err
		}
	}
	if t.start, err = predictor.Open(t.ctx, t.folder.StartPath()); err != nil {
		return err
	}
	for first := true; ; first = false {
		if t.state, err = t.folder.ReadRun(t.ctx); err != nil || t.state.State == runfolder.Finished {
			return err
		}
		latest, damaged, err := t.folder.Latest(t.ctx)
		if err != nil {
			return err
		}
		for _, fault := range damaged {
			t.console.warn(fmt.Sprintf("%v; going back to an earlier round", fault))
		}
		schedule := rounds.NewSchedule(t.state, latest, t.start.Network.FLOPs())
		if first {
			t.announce(schedule, latest)
		}
		if t.dryRun {
			return nil
		}
		if err := t.runRounds(min(schedule.SlotsLeft(latest), t.runner.RoundsPerJob())); err != nil {
			return err
		}
	}
}

// runRounds runs a job of so many slots, which first makes the blocks if they are missing.
func (t *training) runRounds(slots int) error {
	_, encoded, err := t.folder.ReadIndex(t.ctx)
	if err != nil {
		return err
	}
	title := "Training"
	if !encoded {
		title = "Encoding and shuffling the data"
	}
	return t.runJob(title, func(s beam.Scope, folder runfolder.Folder) {
		ready := beam.Create(s, folder.Dir)
		if !encoded {
			ready = prepare.Encode(s, folder, ready, t.data.inputs(s))
		}
		rounds.Train(s, folder, ready, slots)
	})
}

func (t *training) announce(schedule rounds.Schedule, latest runfolder.Checkpoint) {
	printPlan(t.console, t.data, t.state, t.start, schedule)
	if latest.Round == 0 {
		return
	}
	t.console.notice("Resuming after round %d (epoch %.4g).", latest.Round, schedule.Epoch(latest.Examples))
	if tier := nn.KernelTier(); isLocal(t.runner) && tier != t.state.KernelTier {
		t.console.warn(fmt.Sprintf("this run began on %s kernels and goes on with %s, so its last bits may differ from an unbroken run's", t.state.KernelTier, tier))
	}
}

// giveUp leaves the folder ready to resume or, if nothing was learned, as it was found.
func (t *training) giveUp(cause error) error {
	ctx := context.WithoutCancel(t.ctx)
	if t.folder.CheckClaim(ctx) != nil {
		return cause
	}
	if latest, _, err := t.folder.Latest(ctx); err == nil && latest.Round > 0 && t.ctx.Err() != nil {
		return fmt.Errorf("%w after round %d; the same command resumes from there", cause, latest.Round)
	}
	_ = t.folder.Abandon(ctx) // the cause is the error to tell
	return cause
}

func (t *training) summarise() (TrainResult, error) {
	last, _, err := t.folder.Latest(t.ctx)
	if err != nil {
		return TrainResult{}, err
	}
	result := TrainResult{
		Model: t.folder.ModelPath(), Validation: last.Best.Figures,
		Epoch: float64(last.Best.Examples) / float64(t.state.Counts.Training),
	}
	printOutcome(t.console, t.folder, t.state, last, result)
	return result, nil
}
