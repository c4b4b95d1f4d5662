package learners

import (
	"context"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn/ensemble"
	"github.com/gradbeam/gradbeam/internal/learn/neural"
	"github.com/gradbeam/gradbeam/internal/model"
)

// usual takes the jobs that name no other learner. It hands a table to boosted trees,
// unless the job has a key that only networks have, and is otherwise the learner of networks.
type usual struct{ neural.Learner }

func (u usual) Features(ctx context.Context, j job.Job) (features.Options, *features.Spec, error) {
	if base, err := ensemble.Base(ctx, j); base != nil || err != nil {
		return ensemble.Boost{}.Features(ctx, j)
	}
	options, like, err := u.Learner.Features(ctx, j)
	options.Sparse = j.Model.From == "" && j.FirstSet(job.TreeKeys...) == ""
	return options, like, err
}

func (u usual) Resolve(ctx context.Context, j job.Job, spec *features.Spec) (job.Job, error) {
	base, err := ensemble.Base(ctx, j)
	if err != nil {
		return j, err
	}
	open := j.Model.Preset == "" && j.Model.From == ""
	suits := j.FirstSet(job.NetworkKeys...) == "" && ensemble.Suits(spec)
	if base != nil || open && (suits || j.FirstSet(job.TreeKeys...) != "") {
		return ensemble.Boost{}.Resolve(ctx, j, spec)
	}
	if err := neural.RefuseOtherKeys(j); err != nil {
		return j, err
	}
	if j, err = u.Learner.Resolve(ctx, j, spec); err != nil {
		return j, err
	}
	// The workers may have come from the engine, after the first check.
	return j, j.Train.ResolveSync()
}

func (u usual) Start(ctx context.Context, j job.Job, spec *features.Spec) (model.Scorer, error) {
	return u.Learner.Start(ctx, j, spec.WithRaw(false)) // a search may have profiled the data for trees
}
