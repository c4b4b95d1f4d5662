package rounds

import (
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
)

func init() {
	register.DoFn3x2[context.Context, int64, func(*result) bool, string, error](&publishFn{})
}

// publishFn commits the last slot and, if that ends the run, writes the best model.
type publishFn struct{ Folder runfolder.Folder }

func (fn *publishFn) ProcessElement(ctx context.Context, _ int64, results func(*result) bool) (string, error) {
	s, err := loadSetup(ctx, fn.Folder)
	if err != nil {
		return "", err
	}
	c, err := s.commit(ctx, results)
	if err == nil && s.run.State != runfolder.Finished && s.schedule(c).SlotsLeft(c) == 0 {
		err = s.publish(ctx, c.Best.Round)
	}
	return fn.Folder.Dir, err
}

func (s *setup) publish(ctx context.Context, round int) error {
	best, err := s.folder.ReadCheckpoint(ctx, round)
	if err != nil {
		return err
	}
	weights := slices.Clone(s.start.Network.Weights())
	if err := s.restore(ctx, best, weights, nil); err != nil {
		return err
	}
	model, err := s.predictorWith(weights).Marshal()
	if err != nil {
		return err
	}
	if err := s.folder.CheckClaim(ctx); err != nil {
		return err
	}
	if err := storage.WriteFile(ctx, s.folder.ModelPath(), model); err != nil {
		return err
	}
	run := s.run
	run.State = runfolder.Finished
	return s.folder.WriteRun(ctx, run)
}
