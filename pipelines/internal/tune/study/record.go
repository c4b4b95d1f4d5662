// Package study decides what a search tries, and alone knows what it stores.
// It trains nothing: package pipelines runs the trials.
//
// Read record.go, then space.go and rules.go for what may be tried, goal.go for
// how trials compare, and propose.go and stop.go for the search itself.
package study

import (
	"slices"

	"github.com/gradbeam/gradbeam/internal/job"
)

// Record is tune.json: all that a search knows. Its other files follow from this one.
type Record struct {
	Format int `json:"format"`
	// Job is the job as it was given, with the defaults of its tune section filled in.
	Job             job.Job `json:"job"`
	Fingerprint     string  `json:"data_fingerprint"`
	BaseFingerprint string  `json:"base_fingerprint,omitempty"`
	// Snapshots has the version of each table that has a log, by its path.
	Snapshots map[string]string `json:"snapshots,omitempty"`
	// AnyModel lets a job that names no model have the best for its data. Without it, that is a network:
	// the search varies a key that only those have, or began when there were no others.
	AnyModel bool `json:"any_model,omitempty"`

	// These are settled once the data is decoded. Every trial is judged by Metric on the same HeldOut rows.
	Metric  string    `json:"metric,omitempty"`
	HeldOut int64     `json:"held_out,omitempty"`
	Space   job.Space `json:"space,omitempty"`
	// Start is the point that is nearest to the job's own settings.
	Start Point `json:"start,omitempty"`

	// Seconds were spent by all commands so far, in trials and between them.
	Seconds float64 `json:"seconds"`
	Trials  []Trial `json:"trials"`
}

// State is what became of a trial.
type State string

// Only the last trial can be Running. A Stopped one was ended early, as unlikely to win.
const (
	Running  State = "running"
	Finished State = "finished"
	Stopped  State = "stopped"
	Failed   State = "failed"
)

// A Trial is one training run.
type Trial struct {
	Number int   `json:"number"`
	State  State `json:"state"`
	Values Point `json:"values"`
	// Workers is how many it had, which a cluster's slots decide if nothing else does.
	Workers int `json:"workers,omitempty"`
	// Seconds is the time of its training alone, on so many Cores.
	Seconds float64 `json:"seconds"`
	Cores   int     `json:"cores,omitempty"`
	// Progress is the share of its epochs that was done, and 1 once it is Finished.
	Progress float64 `json:"progress"`
	// Validation has the held-out figures of its best weights, and Curve the way there.
	Validation map[string]float64 `json:"validation,omitempty"`
	Curve      []Sample           `json:"curve,omitempty"`
	Error      string             `json:"error,omitempty"`
	// Diverged is set, in the command that ran the trial, if that is the error.
	Diverged bool `json:"-"`
}

// A Sample is the best quality that a trial had reached at some Progress.
type Sample struct {
	Progress float64 `json:"progress"`
	Quality  float64 `json:"quality"`
}

// CoreSeconds is the trial's time on all its cores.
func (t Trial) CoreSeconds() float64 { return t.Seconds * float64(t.Cores) }

// In lists the trials that are in one of these states.
func (r *Record) In(states ...State) []Trial {
	return slices.DeleteFunc(slices.Clone(r.Trials), func(t Trial) bool { return !slices.Contains(states, t.State) })
}

// Ended lists the trials but for a running one.
func (r *Record) Ended() []Trial { return r.In(Finished, Stopped, Failed) }
