package runfolder

import (
	"context"
	"fmt"

	"github.com/gradbeam/gradbeam/internal/base/amount"
	"github.com/gradbeam/gradbeam/internal/data/holdout"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/store/jsonfile"
)

// Format is the version of the folder's layout.
const Format = 1

// State is how far a run has come.
type State string

// The states, in order. More epochs take a finished run back to Training.
const (
	Profiling State = "profiling"
	Training  State = "training"
	Finished  State = "finished"
)

// Run is run.json.
type Run struct {
	Format int   `json:"format"`
	State  State `json:"state"`
	// Job has every default filled in, once the state is past Profiling.
	Job job.Job `json:"job"`
	// Requested is the job as the user gave it, to which later commands are compared.
	Requested       job.Job      `json:"requested"`
	Fingerprint     string       `json:"data_fingerprint"`
	BaseFingerprint string       `json:"base_fingerprint,omitempty"`
	KernelTier      string       `json:"kernel_tier,omitempty"`
	Holdout         holdout.Rule `json:"holdout,omitzero"`
	Counts          Counts       `json:"rows,omitzero"`
	Outcome         Outcome      `json:"outcome,omitzero"`

	// WhyWorkers tells how their number was chosen from the slots, if the user did not give it.
	WhyWorkers string `json:"why_workers,omitempty"`
	// Recount names the categories for whose many values the data is profiled a second time.
	Recount []string `json:"recount,omitempty"`
	// Snapshots has the version of each table that has a log, by its path.
	Snapshots map[string]string `json:"snapshots,omitempty"`
}

// Validates reports whether the run has rows to validate on.
func (r Run) Validates() bool { return r.Counts.Validation > 0 || r.Job.Data.Validation.Path != "" }

// Epoch gives a position in epochs.
func (r Run) Epoch(at Position) float64 { return float64(at.Examples) / float64(r.Counts.Training) }

// Outcome describes model.onnx.
type Outcome struct {
	// Epochs were run in all, and the model has the weights that BestEpoch reached.
	Epochs     float64            `json:"epochs"`
	BestEpoch  float64            `json:"best_epoch"`
	Validation map[string]float64 `json:"validation,omitempty"`
	// Baseline has the figures, on the same rows, of a guess that ignores them.
	Baseline map[string]float64 `json:"baseline,omitempty"`
	// Importance has the most important column first.
	Importance []Importance `json:"importance,omitempty"`
	// Found is what the learner has to tell of the model, in sentences.
	Found []string `json:"found,omitempty"`
}

// Importance is a column's share in what moves the model's answers.
type Importance struct {
	Column string  `json:"column"`
	Share  float64 `json:"share"`
}

// LacksBaseline reports whether the model was validated by the first release, which noted no baseline.
func (o Outcome) LacksBaseline() bool { return o.Validation != nil && o.Baseline == nil }

// FailsBaseline reports whether the held-out rows fail to show that the model is better than a guess.
func (r Run) FailsBaseline() bool {
	o := r.Outcome
	return len(o.Baseline) > 0 && !metrics.Beats(o.Validation, o.Baseline, r.Job.Train.Metric, r.Counts.Validation)
}

// CompareWithBaseline says in a clause how a model that fails the baseline compares with it.
func (r Run) CompareWithBaseline() string {
	name := "loss"
	if _, ok := r.Outcome.Baseline["rmse"]; ok {
		name = "rmse"
	}
	figure, guess := r.Outcome.Validation[name], r.Outcome.Baseline[name]
	text := fmt.Sprintf("its held-out %s is %s, and a guess that ignores the columns gets %s",
		name, amount.Format(figure, 4), amount.Format(guess, 4))
	if figure < guess {
		text += fmt.Sprintf(", a gap that luck could give on %d rows", r.Counts.Validation)
	}
	return text
}

// Counts accounts for every row that was read. Until the data is encoded they
// are the profile's estimates.
type Counts struct {
	Training   int64 `json:"training"`
	Validation int64 `json:"validation"`
	Rejected   int64 `json:"rejected"`
	// FirstReject is set only by a dry run, which keeps no list of rejects.
	FirstReject string `json:"first_reject,omitempty"`
	// Unparsed counts, by column, the words in numeric columns that were taken as missing.
	Unparsed map[string]int64 `json:"unparsed,omitempty"`
}

// ReadRun reads run.json.
func (f Folder) ReadRun(ctx context.Context) (Run, error) {
	return jsonfile.ReadVersioned[Run](ctx, f.path("run.json"), "run", Format)
}

// WriteRun replaces run.json.
func (f Folder) WriteRun(ctx context.Context, run Run) error {
	return f.WriteJSON(ctx, f.path("run.json"), run)
}
