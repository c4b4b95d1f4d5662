package prepare

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/learn/learners"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/transforms/internal/bundle"
	"github.com/gradbeam/gradbeam/transforms/internal/coder"
)

func init() {
	coder.Register[profile]()
	beam.RegisterDoFn(&profileFn{})
	register.Function2x2(mergeProfiles)
	beam.RegisterDoFn(&resolveFn{})
	register.Emitter1[profile]()
}

type profile struct {
	training *packedProfile
	// Failure says why training could not be encoded.
	Failure string
	HeldOut int64
	// Unread are the rows lost before any feature was looked at.
	Unread losses
}

// profileFn emits one profile for a whole bundle, since a profile can take many megabytes.
type profileFn struct {
	Folder runfolder.Folder
	bundle bundle.Bundle[profile]
	total  *profile
}

func (fn *profileFn) ProcessElement(ctx context.Context, in input, _ func(profile)) {
	fn.bundle.Go(ctx, func(ctx context.Context) (p profile, err error) {
		training := new(features.Profile)
		p.training = &packedProfile{decoded: training}
		run, err := fn.Folder.ReadRun(ctx)
		if err != nil || in.IsBlank() {
			return p, err
		}
		options, _, err := learners.For(run.Job).Features(ctx, run.Job)
		if err != nil {
			return p, err
		}
		options.Recount = run.Recount
		lost := countRejects(fn.Folder, run, profilePass, in)
		err = read(ctx, fn.Folder, trace.Profile, in, func(b table.Batch) error {
			rows, held, err := run.Holdout.Split(run.Job, b)
			if err != nil {
				return err
			}
			p.HeldOut += int64(len(held))
			p.Unread.add(rows.Rejects)
			if err := lost.Add(rows.Rejects); err != nil {
				return err
			}
			return training.Add(options, rows)
		})
		return p, err
	})
	fn.bundle.Drain(fn.add)
}

func (fn *profileFn) add(p profile) {
	if fn.total != nil {
		p, _ = mergeProfiles(*fn.total, p) // neither has been encoded
	}
	fn.total = &p
}

func (fn *profileFn) FinishBundle(emit func(profile)) error {
	err := fn.bundle.Finish(fn.add)
	if err == nil && fn.total != nil {
		emit(*fn.total)
	}
	fn.total = nil
	return err
}

func mergeProfiles(a, b profile) (profile, error) {
	ours, err1 := a.open()
	theirs, err2 := b.open()
	if err := errors.Join(err1, err2); err != nil {
		return a, err
	}
	ours.Merge(theirs)
	a.HeldOut += b.HeldOut
	a.Unread.merge(b.Unread)
	return a, nil
}

// resolveFn settles the features and the job, and makes the untrained model.
type resolveFn struct {
	Folder   runfolder.Folder
	InSearch bool
}

func (fn *resolveFn) ProcessElement(ctx context.Context, p profile) (string, error) {
	signal := fn.Folder.Dir
	run, due, err := isDue(ctx, fn.Folder, profilePass)
	if err != nil || !due {
		return signal, err
	}
	options, like, err := learners.For(run.Job).Features(ctx, run.Job)
	if err != nil {
		return signal, err
	}
	training, err := p.open()
	if err != nil {
		return signal, err
	}
	var spec *features.Spec
	if like != nil {
		spec, err = training.SpecLike(options, like)
	} else {
		spec, err = training.Spec(options)
	}
	if err != nil {
		if p.Unread.Count > 0 {
			err = fmt.Errorf("%w\n%d rows could not be read, such as %s", err, p.Unread.Count, p.Unread.First)
		}
		return signal, err
	}
	if run.Recount == nil && spec.Undercounted != nil && learners.Embeds(ctx, run.Job, spec) {
		run.Recount = spec.Undercounted
		return signal, fn.Folder.WriteRun(ctx, run)
	}
	if err := learners.CheckEffect(run.Job, spec); err != nil && !fn.InSearch {
		return signal, err
	}
	run.Counts = runfolder.Counts{Training: spec.Rows, Validation: p.HeldOut}
	return signal, learners.Settle(ctx, fn.Folder, run, spec)
}
