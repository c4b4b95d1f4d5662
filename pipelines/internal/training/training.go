package training

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/base/fault"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/learn/learners"
	"github.com/gradbeam/gradbeam/internal/model/backends"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/driver"
	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/transforms/train/stages"
)

// A Session is the course of a train command in one folder.
type Session struct {
	*driver.Driver
	order *Order
	State runfolder.Run
	// spec and trainer are set once the data is profiled.
	spec    *features.Spec
	trainer learn.Trainer
	// listed is set once this command has put the data's splits in the folder.
	listed bool
	// device is set if the workers have one in this process.
	device nn.Device
}

// Begin claims a folder, and starts or takes up the order's run in it.
func (o *Order) Begin(ctx context.Context, runner *runners.Runner, dir string) (_ *Session, err error) {
	var device nn.Device
	if runner.Traits().InProcess { // a cluster's driver needs none
		if device, err = backends.Device(o.Request.Job.Train.Backend(), 0); err != nil {
			return nil, err
		}
	}
	d, err := driver.New(ctx, runner, dir, o.Request.Job.Platform, o.Console)
	if err != nil {
		return nil, err
	}
	o.Request.Slots = runner.Slots()
	t := &Session{Driver: d, order: o, device: device}
	if t.State, err = t.Folder.Begin(t.Ctx, o.Request); err != nil {
		d.Close()
		return nil, err
	}
	return t, nil
}

// profile settles the job and the untrained model, unless the folder has them.
func (t *Session) profile() error {
	if t.State.State == runfolder.Profiling {
		err := t.ReadData("Profiling the data", func(s beam.Scope, folder runfolder.Folder) {
			stages.Profile(s, folder, stages.List(s, folder))
		})
		if err != nil {
			return err
		}
		t.listed = true
	}
	if err := t.reopen(); err != nil {
		return err
	}
	return t.order.checkFloors(t.State, t.spec)
}

// reopen reads the run as the last job left it.
func (t *Session) reopen() error {
	run, trainer, err := learners.Open(t.Ctx, t.Folder)
	if err == nil {
		t.State, t.spec, t.trainer = run.Record, run.Start.Spec(), trainer
	}
	return err
}

// ReadData runs a job that reads the source. If it fails and the source has changed, that is the cause to tell.
func (t *Session) ReadData(title string, build func(beam.Scope, runfolder.Folder)) error {
	data := t.order.Data
	if err := t.Folder.WriteSources(t.Ctx, changeable(data.training), changeable(data.validation)); err != nil {
		return err
	}
	if err := t.Folder.WriteGroups(t.Ctx, data.groups); err != nil {
		return err
	}
	err := t.RunJob(title, build)
	if _, encoded, _ := t.Folder.ReadIndex(t.Ctx); err != nil && !encoded {
		if changed := t.Folder.CheckSources(t.Ctx); errors.Is(changed, storage.ErrChanged) {
			return changed
		}
	}
	return err
}

// preview prints the plan, and fails on the rows that a run would fail on.
func (t *Session) preview() error {
	if err := t.profile(); err != nil {
		return err
	}
	t.printPlan(t.trainer.Next(runfolder.Checkpoint{}))
	err := t.ReadData("Checking every row", func(s beam.Scope, folder runfolder.Folder) {
		stages.Check(s, folder, beam.Create(s, folder.Dir))
	})
	if err != nil {
		return err
	}
	if t.State, err = t.Folder.ReadRun(t.Ctx); err != nil {
		return err
	}
	warnOfRows(t.Console, t.State.Counts, "such as "+t.State.Counts.FirstReject)
	return nil
}

// Learn takes the run to its end.
func (t *Session) Learn() error {
	began := time.Now()
	if err := t.profile(); err != nil {
		return err
	}
	for first := true; t.State.State != runfolder.Finished; first = false {
		latest, damaged, err := t.Folder.Latest(t.Ctx)
		if err != nil {
			return err
		}
		for _, damage := range damaged {
			t.Console.Warn(fmt.Sprintf("%v; going back to an earlier round", damage))
		}
		next := t.trainer.Next(latest)
		if first {
			t.announce(next, latest)
		}
		if err := t.runRounds(min(next.Left, t.Runner.Traits().RoundsPerJob)); err != nil {
			return err
		}
		if err := t.reopen(); err != nil {
			return err
		}
	}
	t.Console.Notice("Trained in %s.", time.Since(began).Round(100*time.Millisecond))
	if t.Platform.KeepBlocks {
		return nil
	}
	return t.Folder.RemoveBlocks(t.Ctx)
}

// runRounds runs a job of so many slots, which first makes the blocks if they are missing.
func (t *Session) runRounds(slots int) error {
	_, encoded, err := t.Folder.ReadIndex(t.Ctx)
	if err != nil {
		return err
	}
	run, title := t.RunJob, "Training"
	if !encoded {
		run, title = t.ReadData, "Encoding and shuffling the data, then training"
	}
	return run(title, func(s beam.Scope, folder runfolder.Folder) {
		var ready beam.PCollection
		if encoded || t.listed {
			ready = beam.Create(s, folder.Dir)
		} else {
			ready = stages.List(s, folder)
		}
		if !encoded {
			ready = stages.Encode(s, folder, ready)
		}
		stages.Rounds(s, folder, ready, slots, t.Platform.Peers)
	})
}

func (t *Session) announce(next learn.Round, latest runfolder.Checkpoint) {
	t.printPlan(next)
	if latest.Round == 0 {
		return
	}
	_, unit := t.State.Job.Length()
	t.Console.Notice("Resuming after round %d (%s %s).", latest.Round, unit, console.Amount(t.State.Epoch(latest.Position)))
	if tier := nn.KernelTier(); t.Runner.Traits().InProcess && t.device == nil && tier != t.State.KernelTier {
		t.Console.Warn(fmt.Sprintf("this run began on %s kernels and goes on with %s, so its last bits may differ from an unbroken run's", t.State.KernelTier, tier))
	}
}

// giveUp leaves the folder ready to resume or, if nothing was learned, as it was found.
func (t *Session) giveUp(cause error) error {
	ctx := context.WithoutCancel(t.Ctx)
	if t.Folder.CheckClaim(ctx) != nil {
		return cause
	}
	switch latest, _, err := t.Folder.Latest(ctx); {
	case err != nil || latest.Round == 0:
	case t.Ctx.Err() != nil:
		return fmt.Errorf("%w after round %d; the same command resumes from there", cause, latest.Round)
	case !fault.IsCoded(cause) && !errors.Is(cause, storage.ErrChanged): // those say how to go on
		return fmt.Errorf("%w\nOnce that is put right, the same command resumes after round %d", cause, latest.Round)
	}
	_ = t.Folder.Abandon(ctx) // the cause is the error to tell
	return cause
}
