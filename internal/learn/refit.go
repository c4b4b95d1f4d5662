package learn

import (
	"slices"

	"github.com/gradbeam/gradbeam/internal/job"
)

// WithHeldOut gives a run that trains on the held-out rows too, for a last fit once they have
// settled its length. It is nil if the rows are more than so many, or the user chose which to hold out.
func (r *Run) WithHeldOut(mostRows int64) *Run {
	counts := r.Record.Counts
	if r.Record.Requested.Data.Validation != (job.Validation{}) || counts.Validation == 0 || counts.Training > mostRows {
		return nil
	}
	all := *r
	all.Index.Training, all.Index.Validation = slices.Concat(r.Index.Training, r.Index.Validation), nil
	all.Record.Counts.Training, all.Record.Counts.Validation = counts.Training+counts.Validation, 0
	return &all
}
