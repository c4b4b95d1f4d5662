package rounds

import (
	"context"
	"errors"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/learn/learners"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
)

func init() {
	beam.RegisterDoFn(&publishFn{})
}

// publishFn commits the last slot and, if that ends the run, writes the best model.
type publishFn struct{ Folder runfolder.Folder }

func (fn *publishFn) ProcessElement(ctx context.Context, _ int64, results func(*result) bool) (string, error) {
	s, err := loadSetup(ctx, fn.Folder)
	if err != nil {
		return "", err
	}
	defer fn.Folder.Tracer().Flush()
	c, err := s.commit(ctx, inShardOrder(results))
	if err != nil || s.next(c).Left > 0 {
		return fn.Folder.Dir, err
	}
	s.forget()
	if s.run.Record.State == runfolder.Finished {
		return fn.Folder.Dir, nil
	}
	if s.run.Lean {
		s = &setup{folder: s.folder}
		if s.run, s.trainer, err = learners.Open(ctx, s.folder); err != nil {
			return "", err
		}
	}
	return fn.Folder.Dir, s.publish(ctx, c)
}

func (s *setup) publish(ctx context.Context, last runfolder.Checkpoint) error {
	best, err := s.trainer.Model(ctx, last.Best)
	if err != nil {
		return err
	}
	var importance []runfolder.Importance
	if best, last.Best.Figures, err = s.run.Calibrate(ctx, best, last.Best); err == nil {
		importance, err = s.run.Importance(ctx, best)
	}
	if errors.Is(err, blocks.ErrDamaged) {
		err = s.folder.DiscardBlocks(ctx, err)
	}
	if err != nil {
		return err
	}
	file, err := best.Marshal()
	if err != nil {
		return err
	}
	if err := s.folder.CheckClaim(ctx); err != nil {
		return err
	}
	if err := s.lendWeights(ctx, best); err != nil {
		return err
	}
	if err := storage.WriteFile(ctx, s.folder.ModelPath(), file); err != nil {
		return err
	}
	if err := s.folder.Trim(ctx, last); err != nil {
		return err
	}
	run := s.run.Record
	run.State = runfolder.Finished
	run.Outcome = runfolder.Outcome{
		Epochs: run.Epoch(last.Position), BestEpoch: run.Epoch(last.Best.Position),
		Validation: last.Best.Figures, Baseline: last.Baseline, Importance: importance,
	}
	if teller, ok := best.(model.Teller); ok {
		run.Outcome.Found = teller.Tell()
	}
	return s.folder.WriteRun(ctx, run)
}

// lendWeights writes them for the program that the network came from, if it came from one.
func (s *setup) lendWeights(ctx context.Context, best model.Scorer) error {
	lender, ok := best.(model.Lender)
	if !ok {
		return nil
	}
	file, err := lender.Weights()
	if file == nil {
		return err
	}
	return storage.WriteFile(ctx, s.folder.WeightsPath(), file)
}
