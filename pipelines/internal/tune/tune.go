// Package tune is the course of a tune command: it trains the trials that package study proposes.
package tune

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/training"
	"github.com/gradbeam/gradbeam/pipelines/internal/tune/study"
)

// Result is pipelines.TuneResult.
type Result struct {
	Model, JobFile       string
	Trial, Trials        int
	Values               map[string]string
	Validation           map[string]float64
	Seconds, CoreSeconds float64
}

// Run is pipelines.Tune, whose parameters are some of those of training.
func Run(ctx context.Context, p training.Params) (result Result, err error) {
	began := time.Now()
	order, err := checkTuning(ctx, p)
	if err != nil {
		return result, err
	}
	lease, err := runfolder.Acquire(ctx, runfolder.Folder{Dir: order.Out})
	if err != nil {
		return result, err
	}
	defer func() { _ = lease.Close(nil) }() // whatever fails here is done by the next command
	s := &search{ctx: lease.Context(), order: order, console: p.Console, folder: study.FolderOf(lease.Folder())}
	asked := study.Record{Job: order.Request.Job, Fingerprint: order.Request.Fingerprint, BaseFingerprint: order.Request.BaseFingerprint}
	asked.Snapshots = order.Request.Snapshots
	if s.record, err = s.folder.Begin(s.ctx, asked, p.Overwrite); err != nil {
		return result, err
	}
	s.began = began.Add(-time.Duration(s.record.Seconds * float64(time.Second)))
	if err := s.close(s.run()); err != nil {
		return result, err
	}
	return s.conclude()
}

func checkTuning(ctx context.Context, p training.Params) (_ *training.Order, err error) {
	j := &p.Job
	if j.Tune, err = j.Tune.Resolve(j.Train.Seed); err != nil {
		return nil, console.Usage(err)
	}
	if err := study.CheckKeys(*j); err != nil {
		return nil, console.Usage(err)
	}
	if metric, _, _ := j.Tune.QualityFloor(); metric != "" {
		if j.Train.Metric != "" && j.Train.Metric != metric {
			return nil, console.Usage(fmt.Errorf("tune.floor is about %s and train.metric is %s: trials are judged by one figure", metric, j.Train.Metric))
		}
		j.Train.Metric = metric
	}
	if p.Out != "" && !p.Overwrite {
		if earlier, err := study.FolderOf(runfolder.Folder{Dir: p.Out}).Read(ctx); err == nil { // Begin tells what is wrong with it
			p.Snapshots = earlier.Snapshots
		}
	}
	return training.Check(ctx, p)
}

// conclude tells what the search came to.
func (s *search) conclude() (Result, error) {
	r := s.record
	best, ok := r.Best()
	if !ok {
		return Result{}, fmt.Errorf("every trial failed, as %s lists; the last: %s", s.folder.Path(study.TableFile), r.Trials[len(r.Trials)-1].Error)
	}
	result := Result{
		Model: s.folder.Path(study.ModelFile), JobFile: s.folder.Path(study.BestFile), Trial: best.Number, Trials: len(r.Trials),
		Values: maps.Clone(best.Values), Validation: best.Validation, Seconds: best.Seconds, CoreSeconds: best.CoreSeconds(),
	}
	s.printBest(best)
	// A trial's folder that was removed takes only this remark with it.
	if run, err := s.folder.Run(study.TrialName(best.Number)).ReadRun(s.ctx); err == nil && run.FailsBaseline() {
		s.console.Result("The best model does not beat the baseline, so it is no better than guessing: %s.", run.CompareWithBaseline())
	}
	if !r.MeetsFloor(best) {
		return result, errors.New("no trial reached the floor, so the nearest was kept; lower it, or give more `tune.trials`")
	}
	return result, nil
}
