package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/gradbeam/gradbeam/internal/base/fault"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn/learners"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/console/progress"
	"github.com/gradbeam/gradbeam/pipelines/internal/training"
	"github.com/gradbeam/gradbeam/pipelines/internal/tune/study"
)

// inRun begins or resumes the run of j in one of the search's run folders, on j's engine. checked is the order for j's data.
func (s *search) inRun(ctx context.Context, name string, checked *training.Order, j job.Job, c console.Console, work func(*training.Session) error) error {
	if err := s.engine.use(ctx, j.Platform, s.console); err != nil {
		return err
	}
	order := *checked
	j.Data, j.Model.From = checked.Request.Job.Data, checked.Request.Job.Model.From
	order.Request.Job, order.Console = j, c
	t, err := order.Begin(ctx, s.engine.runner, s.folder.Path(name))
	if err != nil {
		return err
	}
	defer t.Close()
	return work(t)
}

// try takes a trial to its end. An error is the search's, and leaves the trial to be resumed.
func (s *search) try(trial study.Trial) (study.Trial, error) {
	err := s.train(&trial)
	if errors.Is(err, fault.BlocksDamaged) && s.ctx.Err() == nil {
		// The trial is not at fault.
		if err = s.folder.RemoveBlocks(s.ctx, nil); err == nil {
			err = s.train(&trial)
		}
	}
	switch {
	case err != nil && s.ctx.Err() != nil:
		return trial, err
	case err != nil:
		// The remedy on a second line is for a train command.
		trial.State, trial.Diverged = study.Failed, errors.Is(err, fault.Diverged)
		trial.Error, _, _ = strings.Cut(err.Error(), "\n")
	}
	return trial, nil
}

func (s *search) train(trial *study.Trial) error {
	j, err := s.record.JobAt(trial.Values)
	if err != nil {
		return err
	}
	data, err := s.decode(j)
	if err != nil {
		return err
	}
	if held := data.run.Record.Counts.Validation; held != s.record.HeldOut {
		return fmt.Errorf("its data settings leave %s held out, and the other trials are judged on %s", console.Count(held, "row"), console.Number(s.record.HeldOut))
	}
	// A trial that fell back on other settings would be scored for the wrong ones.
	j.Platform.Peers.Fallback = cmp.Or(j.Platform.Peers.Fallback, job.FallbackFail)
	var c console.Console
	if s.console.Verbose {
		c = console.Console{Results: s.console.Progress, Progress: s.console.Progress}
	}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	return s.inRun(ctx, study.TrialName(trial.Number), data.order, j, c, func(t *training.Session) (err error) {
		if err := learners.Derive(t.Ctx, t.Folder, data.run); err != nil {
			return err
		}
		if err := t.Folder.ShareBlocks(t.Ctx, data.run.Index, study.FromTrial(data.name)); err != nil {
			return err
		}
		if t.State, err = t.Folder.ReadRun(t.Ctx); err != nil {
			return err
		}
		if err := s.engine.warmUp(t.Driver); err != nil {
			return err
		}
		return s.learn(t, trial, cancel)
	})
}

// learn trains a trial whose folder is ready, unless it is stopped on the way.
func (s *search) learn(t *training.Session, trial *study.Trial, cancel func()) error {
	trial.Workers = t.State.Job.Train.Workers
	trial.Cores = s.engine.cores(trial.Workers)
	r := monitor{search: s, trial: trial, folder: t.Folder, run: t.State, began: time.Now()}
	earlier, err := t.Folder.Metrics(t.Ctx, 1)
	if err != nil {
		return err
	}
	for _, round := range earlier {
		r.began = r.began.Add(-time.Duration(round.Seconds * float64(time.Second)))
	}

	following, ended := context.WithCancel(s.ctx)
	var follower sync.WaitGroup
	stopped, lease, local := false, t.Lease, t.Runner.Traits().InProcess
	follower.Go(func() {
		// Cancelling a job takes its JVM along. One that has lost its claim fails by itself when its round ends.
		if stopped = r.follow(following); stopped && (local || lease.NextAttempt() != nil) {
			cancel()
		}
	})
	err = t.Learn()
	ended()
	follower.Wait()
	_, hopeless := r.observe(s.ctx)

	switch run, unread := r.folder.ReadRun(s.ctx); {
	case hopeless && (err == nil || stopped):
		trial.State = study.Stopped
		return nil
	case unread == nil && run.State == runfolder.Finished:
		trial.State, trial.Progress, trial.Validation = study.Finished, 1, run.Outcome.Validation
		if _, ok := s.record.Quality(*trial); !ok {
			return fmt.Errorf("the held-out rows give no %s", s.record.Metric)
		}
		return nil
	case stopped:
		trial.State = study.Stopped
		return nil
	default:
		return cmp.Or(err, unread, errors.New("its run did not finish"))
	}
}

// monitor follows a trial through its run folder.
type monitor struct {
	*search
	trial  *study.Trial
	folder runfolder.Folder
	run    runfolder.Run
	began  time.Time
}

// follow shows the trial's progress until ctx ends, or reports that it should be stopped.
func (r monitor) follow(ctx context.Context) (stop bool) {
	every := 100 * time.Millisecond
	if !storage.IsLocal(r.folder.Dir) {
		every = 2 * time.Second
	}
	out := r.console.Progress
	if r.console.Verbose {
		out = nil // the trial shows its own
	}
	display := console.Console{Progress: out}.Display()
	epochs, unit := r.run.Job.Length()
	display.Stage(fmt.Sprintf("Trial %d", r.trial.Number))
	defer display.Clear()
	for ticks := time.Tick(every); ; {
		select {
		case <-ctx.Done():
			return false
		case <-ticks:
		}
		loss, hopeless := r.observe(ctx)
		if hopeless || r.isOverdue() && len(r.record.In(study.Finished)) > 0 {
			return true
		}
		display.Update(progress.Status{Epoch: r.trial.Progress * float64(epochs), Epochs: epochs, Unit: unit, Rows: float64(r.run.Counts.Training), Loss: loss})
	}
}

// observe updates the trial, and gives its last round's loss. It passes over a file that it cannot read just now.
func (r monitor) observe(ctx context.Context) (loss float64, hopeless bool) {
	r.trial.Seconds = time.Since(r.began).Seconds()
	rounds, err := r.folder.Metrics(ctx, 1)
	if err != nil {
		return 0, false
	}
	if len(rounds) > 0 {
		loss = rounds[len(rounds)-1].Loss
	}
	length, _ := r.run.Job.Length()
	return loss, r.record.Judge(r.trial, rounds, length)
}
