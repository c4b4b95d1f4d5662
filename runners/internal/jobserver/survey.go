package jobserver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/fault"
	"github.com/gradbeam/gradbeam/runners/internal/worker"
)

// survey runs a cluster's first job, from which its workers' agreement follows.
func (r *runner) survey(ctx context.Context) error {
	id, err := r.run(ctx, worker.Survey(r.spec.Slots))
	if err != nil && !fault.IsCoded(err) && ctx.Err() == nil { // any job may meet a machine that has just failed
		id, err = r.run(ctx, worker.Survey(r.spec.Slots))
	}
	if err != nil {
		return err
	}
	answers, err := r.service().Counters(ctx, id, worker.SurveyNamespace)
	if err != nil || len(answers) == 0 {
		fmt.Fprintln(r.config.Notices, "warning: the engine reports no metrics, so its workers cannot agree on their kernels and cores")
		return context.Cause(ctx)
	}
	var lowered []string
	if r.workers.agreement, lowered = worker.Agree(answers); len(lowered) > 0 {
		fmt.Fprintf(r.config.Notices, "All workers use %s kernels, which are the best on %s.\n", r.workers.agreement.Tier, strings.Join(lowered, ", "))
	}
	return nil
}

// learnFrom acts on a job's failure that is due to its workers' machines, and adds what follows from it.
func (w *workers) learnFrom(failure error) error {
	switch {
	case errors.Is(failure, fault.LowerTier):
		w.agreement.Lower()
		return fmt.Errorf("%w: from now on all use %s, which changes the last bits of results", failure, w.agreement.Tier)
	case errors.Is(failure, fault.UnfitWorker) && w.binary.Path != "":
		return fmt.Errorf("%w\n(%s does not suit the workers' machines: %s)", failure, w.binary.Path, worker.HowToBuild("amd64 or arm64"))
	case errors.Is(failure, fault.UnfitWorker):
		return fmt.Errorf("%w\n(leave out the engine option worker_command, and the job carries its worker)", failure)
	}
	return failure
}
