package learn

import (
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
)

// An Aimer is a learner whose targets are its own, and no columns of the data.
type Aimer interface {
	// Targets gives the features of the job's model, from the profile's or from its own result.
	Targets(job.Job, *features.Spec) (*features.Spec, error)
}
