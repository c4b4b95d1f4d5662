package pipelines

import "github.com/gradbeam/gradbeam/internal/job"

// Keys lists the sections and keys of a job file, as [Job.Set] takes them.
func Keys() []string { return job.Keys() }
