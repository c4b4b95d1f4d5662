package ensemble

import (
	"cmp"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
)

// settings are all that boosting goes by: the job's keys, and what follows from the data's size.
type settings struct {
	leaves, depth int
	rate          float64
	// rowShare of the rows are drawn for each tree, and fieldShare of the fields for each split.
	rowShare, fieldShare float64
	// ridge draws a leaf's value towards 0, as would so much hessian with no gradient.
	ridge float64
	// A leaf has at least so many rows and so much hessian, and at most this value before the rate.
	leastRows, leastHessian, mostStep float64
	// watchEvery is how many trees lie between two validations.
	watchEvery int64
}

// largeRows is where trees stop overfitting, and time begins to matter more.
const largeRows = 200_000

// resolveBoost fills in the job's open keys. Few rows get many small trees, each of which changes little.
func resolveBoost(j *job.Job, spec *features.Spec) {
	m, t := &j.Model, &j.Train
	leaves := int(min(max(math.Sqrt(float64(spec.Rows)*balance(spec.Label))/3, 6), 255))
	if m.Depth > 0 {
		leaves = 1 << min(m.Depth, 12)
	}
	m.Leaves = cmp.Or(m.Leaves, leaves)
	rate := float32(0.1)
	switch work := spec.Rows * int64(scoresEach(spec)); {
	case m.Trees > 0 || work >= largeRows:
	case work >= largeRows/20:
		rate = 0.05
	default:
		rate = 0.025
	}
	t.LearningRate, t.Metric = cmp.Or(t.LearningRate, rate), cmp.Or(t.Metric, lossOf(spec.Label))
	// A user who names the trees gets them all, unless they also ask for patience.
	if m.Trees > 0 {
		return
	}
	// length is the sum of the trees' rates.
	trees := func(length float32) int { return int(min(max(length/t.LearningRate+0.5, 10), 10_000)) }
	if m.Trees = trees(15); !j.Data.Validation.None {
		m.Trees, t.Patience = trees(75), cmp.Or(t.Patience, new(trees(5)))
	}
}

// scoresEach is the most that a label has for one of its values.
func scoresEach(spec *features.Spec) (most int) {
	for _, l := range spec.Targets() {
		most = max(most, min(l.ScoresEach(), max(len(l.Classes), 1)))
	}
	return most
}

// balance is 1 unless one class has nearly all rows. It is then about the share of the rows that tell anything.
func balance(label features.Label) float64 {
	if len(label.Shares) == 0 || label.Task == features.Multilabel {
		return 1
	}
	return min(5*(1-slices.Max(label.Shares)), 1)
}

func lossOf(label features.Label) string {
	if label.Task == features.Regress {
		return "rmse"
	}
	return "loss"
}

func settingsOf(j job.Job, spec *features.Spec) settings {
	rows := float64(spec.Rows)
	s := settings{
		leaves: j.Model.Leaves, depth: mostDepth(j.Model), rate: float64(j.Train.LearningRate),
		rowShare: 0.8, fieldShare: 0.35, ridge: 1,
		leastRows: min(max(math.Sqrt(rows)/20, 2), 20), leastHessian: 1e-3, mostStep: 4,
		watchEvery: int64(min(max(math.Round(0.5/float64(j.Train.LearningRate)), 1), 20)),
	}
	if spec.Label.Task == features.Regress {
		s.mostStep = math.Inf(1)
	} else {
		s.ridge = min(0.25/balance(spec.Label), 10)
	}
	if rows >= largeRows {
		s.rowShare, s.fieldShare, s.watchEvery = 1, 1, 2*s.watchEvery
	}
	return s
}
