package prepare

import (
	"context"
	"fmt"
	"math"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/architecture"
	"github.com/gradbeam/gradbeam/internal/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/parallel"
	"github.com/gradbeam/gradbeam/internal/predictor"
	"github.com/gradbeam/gradbeam/internal/runfolder"
	"github.com/gradbeam/gradbeam/internal/wire"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
)

func init() {
	wire.Register[profile]()
	register.DoFn3x0[context.Context, input, func(profile)](&profileFn{})
	register.Function2x1(mergeProfiles)
	register.DoFn3x2[context.Context, string, func(*profile) bool, string, error](&resolveFn{})
	register.Emitter1[profile]()
	register.Iter1[profile]()
}

type profile struct {
	Training features.Profile
	HeldOut  int64
	// Unread are the rows lost before any feature was looked at.
	Unread rejects
}

type profileFn struct {
	Folder runfolder.Folder
	bundle parallel.Bundle[profile]
}

func (fn *profileFn) ProcessElement(ctx context.Context, in input, emit func(profile)) {
	fn.bundle.Go(ctx, func(ctx context.Context) (p profile, err error) {
		run, err := fn.Folder.ReadRun(ctx)
		if err != nil {
			return p, err
		}
		err = read(ctx, fn.Folder, in, func(b table.Batch) error {
			training, held, err := run.Holdout.Split(run.Job, b)
			if err != nil {
				return err
			}
			p.HeldOut += int64(len(held))
			p.Unread.add(training.Rejects)
			return p.Training.Add(run.Job.Data.Features(), training)
		})
		return p, err
	})
	fn.bundle.Drain(emit)
}

func (fn *profileFn) FinishBundle(emit func(profile)) error { return fn.bundle.Finish(emit) }

func mergeProfiles(a, b profile) profile {
	a.Training.Merge(&b.Training)
	a.HeldOut += b.HeldOut
	a.Unread.merge(b.Unread)
	return a
}

// resolveFn settles the features and the job, and makes the first weights.
type resolveFn struct{ Folder runfolder.Folder }

func (fn *resolveFn) ProcessElement(ctx context.Context, signal string, merged func(*profile) bool) (string, error) {
	run, due, err := isDue(ctx, fn.Folder, profilePass)
	if err != nil || !due {
		return signal, err
	}
	var p profile
	merged(&p)
	spec, err := p.Training.Spec(run.Job.Data.Features())
	if err != nil {
		if p.Unread.Count > 0 {
			err = fmt.Errorf("%w\n%d rows could not be read, such as %s", err, p.Unread.Count, p.Unread.First)
		}
		return signal, err
	}
	if run.Job, err = run.Job.Resolve(spec); err != nil {
		return signal, err
	}
	start, err := untrained(run.Job, spec)
	if err != nil {
		return signal, err
	}
	if err := fn.Folder.CheckClaim(ctx); err != nil {
		return signal, err
	}
	if err := storage.WriteFile(ctx, fn.Folder.StartPath(), start); err != nil {
		return signal, err
	}
	run.State, run.KernelTier = runfolder.Training, nn.KernelTier()
	run.Counts = runfolder.Counts{Training: spec.Rows, Validation: p.HeldOut}
	return signal, fn.Folder.WriteRun(ctx, run)
}

func untrained(j job.Job, spec *features.Spec) ([]byte, error) {
	classWeights, err := j.Train.ClassWeights.For(spec.Label)
	if err != nil {
		return nil, err
	}
	network, err := architecture.Build(j.Model.Design(), spec.Inputs(), priorHead(spec.Label, classWeights), uint64(j.Train.Seed))
	if err != nil {
		return nil, err
	}
	return (&predictor.Predictor{Network: network, Spec: spec, ClassWeights: classWeights}).Marshal()
}

// priorHead starts a classifier at the classes' shares, so that the first rounds
// are not spent learning that a class is rare.
func priorHead(label features.Label, classWeights []float32) architecture.Head {
	bias := make([]float32, len(label.Classes))
	for i, share := range label.Shares {
		if classWeights != nil {
			share *= float64(classWeights[i])
		}
		bias[i] = float32(math.Log(max(share*float64(len(bias)), 1e-9)))
	}
	switch len(bias) {
	case 0:
		return architecture.Head{Outputs: 1}
	case 2:
		return architecture.Head{Outputs: 1, Bias: []float32{bias[1] - bias[0]}}
	default:
		return architecture.Head{Outputs: len(bias), Bias: bias}
	}
}
