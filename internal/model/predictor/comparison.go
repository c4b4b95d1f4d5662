package predictor

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
)

const (
	costlySample, cheapSample = 16, 256

	// Beyond these, a lower precision does not suit the model.
	mostMovedProbability = 0.15
	mostRelativeError    = 0.2 // which is a cosine of 0.98
	mostOtherEntities    = 0.3
)

// A Comparison scores a sample in the model's own precision and in float32. It belongs to one goroutine.
type Comparison struct {
	rounded, exact *Predictor
	options        Options

	rows int
	// Of answers: how many, how many with another class or other entities, and how much probability moved.
	answers, changed int
	moved            float64
	classes          bool
	// Of numbers: the sums of the squares of their errors, and of their sizes.
	errors, sizes float64
}

// Compare returns nil for a model in float32.
func (p *Predictor) Compare(o Options) *Comparison {
	if p.precision == nn.FullPrecision {
		return nil
	}
	return &Comparison{rounded: p, exact: p.in(nn.FullPrecision), options: o}
}

// Wants returns how many rows the sample still lacks.
func (c *Comparison) Wants() int {
	if c.rounded.Costly() {
		return costlySample - c.rows
	}
	return cheapSample - c.rows
}

// Add takes as many of b's first rows as the sample lacks.
func (c *Comparison) Add(b table.Batch) error {
	rows := make([]int, min(b.Len(), c.Wants()))
	for i := range rows {
		rows[i] = i
	}
	h, err := c.rounded.headFor(c.options)
	if err != nil || len(rows) == 0 {
		return err
	}
	h.AllProbabilities, b = len(h.labels) > 0, b.Keep(rows)
	got, err := c.rounded.answer(b, h)
	if err != nil {
		return err
	}
	want, err := c.exact.answer(b, h)
	if err != nil {
		return err
	}
	if !slices.Equal(got.Rows, want.Rows) {
		return c.unsuited("some rows can be scored in only one of the two")
	}
	c.rows, c.answers = c.rows+len(rows), c.answers+len(want.Rows)
	c.addClasses(got, want)
	c.addNumbers(got, want)
	for i, target := range want.Targets {
		c.addNumbers(got.Targets[i], target)
		for row, p := range target.Probability {
			c.errors += math.Pow(float64(got.Targets[i].Probability[row]-p), 2)
			c.sizes++
		}
		for row, tags := range target.Tags {
			c.changed += bit(!slices.Equal(got.Targets[i].Tags[row], tags))
		}
	}
	return nil
}

func (c *Comparison) addClasses(got, want Answers) {
	for i, class := range want.Classes {
		c.changed, c.classes = c.changed+bit(got.Classes[i] != class), true
	}
	for i, p := range want.Probabilities {
		c.moved += math.Abs(float64(got.Probabilities[i]-p)) / 2
	}
	for i, entities := range want.Entities {
		same := slices.EqualFunc(got.Entities[i], entities, func(a, b Entity) bool {
			return a.Label == b.Label && a.Start == b.Start && a.End == b.End
		})
		c.changed += bit(!same)
	}
}

func (c *Comparison) addNumbers(got, want Answers) {
	add := func(got, want, size float64) {
		if got != want && !math.IsNaN(want) {
			c.errors += (got - want) * (got - want)
		}
		if !math.IsInf(size, 0) && !math.IsNaN(size) {
			c.sizes += size * size
		}
	}
	for i, value := range want.Values {
		size := value
		if spec := c.exact.Spec; spec != nil { // the label's spread, since its mean may hide any error
			size = cmp.Or(want.Target, &spec.Label).Scale
		}
		add(got.Values[i], value, size)
	}
	for i, out := range want.Outputs {
		for j, value := range out.values.Floats {
			add(float64(got.Outputs[i].values.Floats[j]), float64(value), float64(value))
		}
	}
}

// Verdict says in a line how the sample differs. It is an error if that is much.
func (c *Comparison) Verdict() (string, error) {
	var difference string
	var tooMuch bool
	switch answers := float64(max(c.answers, 1)); {
	case c.classes:
		difference = fmt.Sprintf("%d of %d rows get another class, and probabilities move by %.2g on average", c.changed, c.answers, c.moved/answers)
		tooMuch = !(c.moved/answers <= mostMovedProbability)
	case c.errors != 0 || c.sizes > 0:
		share := math.Sqrt(c.errors / c.sizes)
		difference = fmt.Sprintf("the outputs of %d rows differ by %.2g%%", c.answers, 100*share)
		tooMuch = !(share <= mostRelativeError)
	default:
		difference = fmt.Sprintf("%d of %d rows get another answer", c.changed, c.answers)
		tooMuch = float64(c.changed) > max(1, mostOtherEntities*answers)
	}
	if tooMuch {
		return "", c.unsuited(difference)
	}
	line := fmt.Sprintf("%v; beside float32, %s", c.rounded.precision, difference)
	if !c.rounded.precision.Fast() && !c.rounded.onDevice {
		line += fmt.Sprintf(". This CPU has no fast %v, so it gains no speed here", c.rounded.precision)
	}
	return line, nil
}

func (c *Comparison) unsuited(difference string) error {
	remedy := "leave `predict.precision` out"
	if c.rounded.precision == nn.Int8 {
		remedy = "try `predict.precision=bf16`, or leave it out"
	}
	return fmt.Errorf("%v does not suit this model and data: beside float32, %s (%s)", c.rounded.precision, difference, remedy)
}
