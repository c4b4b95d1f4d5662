package predictor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/clusters"
	"github.com/gradbeam/gradbeam/nn"
)

// Options shape the output of prediction. They are plain data.
type Options struct {
	// Keep names the input columns to pass on, in order. Nil passes on all.
	Keep []string `json:"keep"`
	// Inputs names, in order, the columns that fill a foreign model's one input.
	Inputs []string `json:"inputs,omitempty"`
	// AllProbabilities adds the probability of every class.
	AllProbabilities bool `json:"probabilities,omitempty"`
	// Threshold is the least probability at which the positive one of two
	// classes is predicted. Nil means 0.5.
	Threshold *float64 `json:"threshold,omitempty"`
	// Top adds so many of the likeliest classes, with their probabilities.
	Top int `json:"top,omitempty"`
	// Explain adds so many of the columns that moved the answer most, with their effects.
	Explain int `json:"explain,omitempty"`
}

// Check reports an option that is wrong whatever the model.
func (o Options) Check() error {
	if t := o.Threshold; t != nil && !(*t >= 0 && *t <= 1) {
		return fmt.Errorf("the threshold is %v, but must be a probability from 0 to 1", *t)
	}
	if o.Top < 0 {
		return fmt.Errorf("the number of top classes is %d, but cannot be negative", o.Top)
	}
	return nil
}

func (o Options) needClasses() bool { return o.Threshold != nil || o.AllProbabilities || o.Top > 0 }

// A head says what a network's outputs are made into: classes if it has labels,
// else columns of tensors if it has those, else a regression's values.
type head struct {
	Options
	labels  []string
	tensors []Output // with no values
	// targets take the place of those for a model that is not plain. Each has its target.
	targets []head
	target  *features.Label

	// For a foreign classifier: which output holds its scores, and whether they are probabilities.
	scores     int
	normalised bool
	// clusters is set if the labels are theirs.
	clusters *clusters.Scorer
	// independent is set if each score needs a sigmoid, and noPositive if two classes are like any more.
	independent, noPositive bool

	entities bool // in place of all the above
	windows  bool // each row is answered for each window of its text
}

// rowHeadFor is for a caller that needs one answer a row.
func (p *Predictor) rowHeadFor(o Options) (head, error) {
	h, err := p.headFor(o)
	if err == nil && h.windows {
		err = errWindows
	}
	return h, err
}

func (p *Predictor) headFor(o Options) (h head, err error) {
	h = head{Options: o}
	switch {
	case p.Spec == nil:
		h, err = p.foreign.headFor(o, p.named)
		h.windows = p.foreign.setup.Text.Chunk > 0
	case p.tensors != nil:
		h.tensors, err = p.widths()
	case !p.Spec.IsPlain() && len(o.Inputs) == 0:
		h.targets, err = targetHeads(p.Spec, o)
		return h, err
	default:
		h.labels = p.Classes()
	}
	if err == nil {
		err = p.extendHead(&h)
	}
	const remedy = "(leave out the threshold, the top classes and the probabilities)"
	switch classes := len(h.labels); {
	case err != nil:
		return h, err
	case p.Spec != nil && len(o.Inputs) > 0 && p.imported == nil:
		return h, errors.New("gradbeam trained this model, so it finds its columns by name (leave the inputs out)")
	case h.tensors != nil && o.needClasses():
		return h, errors.New("tensors are written as they are, and have no classes " + remedy)
	case classes == 0 && o.needClasses() && p.Spec == nil:
		return h, errors.New("this model's answer is not one of some classes " + remedy)
	case h.noPositive && o.Threshold != nil:
		return h, errors.New("a threshold needs a positive class, and this model has none (leave it out)")
	case classes == 0 && o.needClasses():
		return h, fmt.Errorf("this model is a regression on %q and has no probabilities %s", p.Spec.Label.Name, remedy)
	case classes > 2 && o.Threshold != nil:
		return h, fmt.Errorf("a threshold needs two classes, and this model has %d (leave it out)", classes)
	}
	h.Top = min(h.Top, len(h.labels))
	return h, o.Check()
}

func (f *foreign) headFor(o Options, named []string) (head, error) {
	p, err := f.probed()
	if err := cmp.Or(err, f.checkTask()); err != nil {
		return head{Options: o}, err
	}
	if h, ok := f.taskHead(o, p.outputs); ok {
		return h, nil
	}
	h := head{Options: o, labels: f.labels}
	if f.task == asTheyAre && f.labels == nil && f.setup.Scores == "" && !o.needClasses() {
		h.tensors = p.outputs
		return h, nil
	}
	h.scores = slices.IndexFunc(p.outputs, func(out Output) bool {
		return out.dtype == nn.Float32 && !out.varies && (f.labels == nil || len(f.labels) == max(out.width, 2))
	})
	switch first := p.outputs[0]; {
	case h.scores < 0 && f.labels != nil:
		return h, fmt.Errorf("%s names %d classes, but the model's output %q has %d values a row", cmp.Or(f.setup.Labels, "config.json"), len(f.labels), first.Name, first.width)
	case h.scores < 0:
		return h, fmt.Errorf("the model's output %q does not hold a score for each class (choose another with `predict.output`)", first.Name)
	}
	out := p.outputs[h.scores]
	if out.width == 1 && f.setup.Scores == "" {
		return h, fmt.Errorf("the model's output %q is one number a row; say what it is with `predict.scores=%s` or %s", out.Name, logitScores, probabilityScores)
	}
	h.normalised = f.setup.Scores == probabilityScores || f.setup.Scores == "" && out.distribution
	if f.card.Independent && f.setup.Scores == "" {
		h.independent, h.normalised, h.noPositive = true, true, true
	}
	if h.labels == nil && len(named) == out.width {
		h.labels = named
	}
	for class := len(h.labels); class < max(out.width, 2); class++ {
		h.labels = append(h.labels, strconv.Itoa(class))
	}
	return h, nil
}

// A classifier turns rows of scores into answers.
type classifier struct {
	head
	answers       *Answers
	probabilities []float32
	ranking       []int
}

func (h head) newClassifier(a *Answers, rows int) *classifier {
	a.Labels, a.Top = h.labels, h.Top
	a.Classes, a.Probability = make([]int, 0, rows), make([]float32, 0, rows)
	return &classifier{head: h, answers: a, probabilities: make([]float32, len(h.labels)), ranking: make([]int, 0, h.Top+1)}
}

// add takes a row's score for each class or, with two, perhaps only the second's.
func (c *classifier) add(scores []float32) {
	a, p := c.answers, c.probabilities
	switch {
	case len(scores) == 1 && c.normalised:
		p[0], p[1] = 1-scores[0], scores[0]
	case c.normalised:
		copy(p, scores)
	case len(scores) == 1 && !c.AllProbabilities && c.Top == 0:
		p[1] = sigmoid(scores[0])
	default:
		softmax(p, scores)
	}
	var class, shown int
	if len(p) == 2 && !c.noPositive {
		class, shown = bit(p[1] >= float32(c.threshold())), 1
	} else {
		class = slices.Index(scores, slices.Max(scores))
		shown = class
	}
	a.Classes, a.Probability = append(a.Classes, class), append(a.Probability, p[shown])
	c.addDetails()
}

// addDetails adds what the options ask for of the row's probabilities.
func (c *classifier) addDetails() {
	a, p := c.answers, c.probabilities
	if c.AllProbabilities {
		a.Probabilities = append(a.Probabilities, p...)
	}
	for _, class := range c.rank() {
		a.TopClasses, a.TopProbabilities = append(a.TopClasses, class), append(a.TopProbabilities, p[class])
	}
}

func (o Options) threshold() float64 {
	if o.Threshold == nil {
		return defaultThreshold
	}
	return *o.Threshold
}

// rank returns the Top likeliest classes; of equals, the first.
func (c *classifier) rank() []int {
	best, p := c.ranking[:0], c.probabilities
	if c.Top == 0 {
		return best
	}
	for class := range p {
		if len(best) == c.Top && p[class] <= p[best[c.Top-1]] {
			continue
		}
		at, _ := slices.BinarySearchFunc(best, class, func(held, class int) int { return cmp.Or(cmp.Compare(p[class], p[held]), -1) })
		best = slices.Insert(best, at, class)
		best = best[:min(len(best), c.Top)]
	}
	return best
}
