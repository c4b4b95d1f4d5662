// Package training is the course of a train command: checks, the chain of jobs, and publishing.
package training

import (
	"context"
	"errors"
	"fmt"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/driver"
)

// Params are pipelines.TrainParams, which says what they are.
type Params struct {
	Job       job.Job
	Out       string
	Overwrite bool
	DryRun    bool
	Date      string
	Publish   string
	Floors    map[string]float64
	Console   console.Console

	// Snapshots, if set, are the tables' versions on which a search goes on.
	Snapshots map[string]string
}

// Result is pipelines.TrainResult.
type Result struct {
	Model         string
	Epoch         float64
	Validation    map[string]float64
	FailsBaseline bool
}

// Run is pipelines.Train.
func Run(ctx context.Context, p Params) (result Result, err error) {
	order, err := Check(ctx, p)
	if err != nil {
		return result, err
	}
	folder := runfolder.Folder{Dir: order.Out}
	run, done := runfolder.Run{}, false
	if !p.DryRun {
		run, done = folder.Done(ctx, order.Request)
	}
	if done {
		p.Console.Result("%s is finished already%s.", folder.Dir, wayOn(run))
	} else if run, err = order.run(ctx); err != nil || p.DryRun {
		return result, err
	}
	if run.Outcome.LacksBaseline() {
		run.Outcome.Baseline = predictor.Baseline(ctx, folder.ModelPath())
	}
	printOutcome(p.Console, folder, run)
	result = Result{
		Model: folder.ModelPath(), Epoch: run.Outcome.BestEpoch,
		Validation: run.Outcome.Validation, FailsBaseline: run.FailsBaseline(),
	}
	return result, order.publish(ctx, result)
}

// wayOn says what would continue a finished run, if anything would.
func wayOn(run runfolder.Run) string {
	if length, unit := run.Job.Length(); length > 1 || run.Job.Train.LearningRate > 0 {
		return fmt.Sprintf("; more --%ss would continue it", unit)
	}
	return ""
}

// run starts the engine and trains, or for a dry run only prints the plan.
func (o *Order) run(ctx context.Context) (run runfolder.Run, err error) {
	runner, err := driver.OpenThreaded(ctx, o.Request.Job.Platform, o.Console)
	if err != nil {
		return run, err
	}
	defer func() { err = errors.Join(err, runner.Close()) }()
	inFolder := func(dir string, work func(*Session) error) error {
		t, err := o.Begin(ctx, runner, dir)
		if err != nil {
			return err
		}
		defer t.Close()
		if err := work(t); err != nil {
			return t.giveUp(err)
		}
		run = t.State
		return nil
	}

	if o.DryRun && o.Out == "" && !runner.Traits().InProcess {
		return run, console.Usage(errors.New("a dry run on a cluster needs `Out`, for a scratch folder that the workers can reach"))
	}
	if !o.DryRun && !o.replacesResults(ctx) {
		err = inFolder(o.Out, (*Session).Learn)
		return run, err
	}
	// The data is profiled aside, so that a mistake in the job costs no earlier run.
	aside, remove := driver.ScratchDir(ctx, runner, o.Out)
	defer remove()
	if o.DryRun {
		return run, inFolder(aside, (*Session).preview)
	}
	if err := inFolder(aside, (*Session).profile); err != nil {
		return run, err
	}
	err = inFolder(o.Out, func(t *Session) (err error) {
		if t.State, err = t.Folder.Adopt(t.Ctx, runfolder.Folder{Dir: aside}); err != nil {
			return err
		}
		return t.Learn()
	})
	return run, err
}

func (o *Order) replacesResults(ctx context.Context) bool {
	if !o.Overwrite {
		return false
	}
	learned, _ := runfolder.Folder{Dir: o.Out}.HasResults(ctx) // Begin tells what is wrong with the folder
	return learned
}
