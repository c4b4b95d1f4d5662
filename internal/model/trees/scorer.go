package trees

import (
	"fmt"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model"
)

// A Link says what the sums of the leaves are.
type Link string

// The links.
const (
	// Plain sums are logits, or a regression's value.
	Plain Link = ""
	// Shares are in proportion to the probability of each class, also where there are two.
	Shares Link = "shares"
	// Log and Logit sums are those of a regression's value.
	Log   Link = "log"
	Logit Link = "logit"
)

// A Scorer is an ensemble whose inputs are the fields of a raw spec's records.
type Scorer struct {
	*Ensemble
	Link Link
	// ZeroIsMissing is set, if it is not nil, for the inputs in which another program takes 0 as no value.
	ZeroIsMissing []bool

	spec   *features.Spec
	fields []features.Field
}

// New checks that an ensemble is sound, and fits its features.
func New(e *Ensemble, link Link, spec *features.Spec) (*Scorer, error) {
	s := &Scorer{Ensemble: e, Link: link, spec: spec, fields: spec.Fields()}
	outputs := spec.Scores()
	if link == Shares {
		outputs = len(spec.Label.Classes)
	}
	if !spec.Raw || e.Inputs != len(s.fields) || len(e.Base) != outputs {
		return nil, fmt.Errorf("its trees have %d inputs and %d outputs, and its features need %d and %d", e.Inputs, len(e.Base), len(s.fields), outputs)
	}
	return s, e.Check()
}

// Spec implements [model.Scorer].
func (s *Scorer) Spec() *features.Spec { return s.spec }

// Shifted implements [model.Shifter].
func (s *Scorer) Shifted(by []float32) (model.Scorer, error) {
	base := slices.Clone(s.Base)
	for i, shift := range by {
		base[i] += shift
	}
	return New(&Ensemble{Inputs: s.Inputs, Base: base, Trees: s.Trees}, s.Link, s.spec)
}

// Rows implements [model.Scorer].
func (s *Scorer) Rows() int { return blockRows }

// FLOPs implements [model.Scorer]. It counts the arithmetic that would take as long.
func (s *Scorer) FLOPs() int64 { return 300 * int64(1+len(s.Trees)) }

// Records is the source of the rows of records.
func Records(fields []features.Field, records [][]byte) Source {
	return func(dst []float32, input, first int) { fields[input].Read(dst, records[first:]) }
}

func (s *Scorer) source(records [][]byte) Source {
	read := Records(s.fields, records)
	if s.ZeroIsMissing == nil {
		return read
	}
	return func(dst []float32, input, first int) {
		read(dst, input, first)
		for i, x := range dst {
			if x == 0 && s.ZeroIsMissing[input] {
				dst[i] = float32(math.NaN())
			}
		}
	}
}

// Score implements [model.Scorer].
func (s *Scorer) Score(records [][]byte, visit func(i int, scores []float32)) error {
	outputs := len(s.Base)
	for first := 0; first < len(records); first += blockRows {
		part := records[first:min(first+blockRows, len(records))]
		sums := s.Ensemble.Score(len(part), s.source(part))
		for i := range part {
			visit(first+i, s.Link.Scores(sums[i*outputs:][:outputs]))
		}
	}
	return nil
}

// Scores turns a row's sums into the scores of a [model.Scorer], in place.
func (l Link) Scores(sums []float32) []float32 {
	// leastShare keeps the logit of a class that no tree votes for finite.
	const leastShare = 1e-9
	switch l {
	case Plain:
	case Log:
		sums[0] = float32(math.Exp(float64(sums[0])))
	case Logit:
		sums[0] = float32(1 / (1 + math.Exp(-float64(sums[0]))))
	case Shares:
		for i, share := range sums {
			sums[i] = float32(math.Log(max(float64(share), leastShare)))
		}
		if len(sums) == 2 {
			return append(sums[:0], sums[1]-sums[0])
		}
	}
	return sums
}

// Explain implements [model.Explainer]. The effects are on the sum of the leaves.
func (s *Scorer) Explain(effects []float64, record []byte, score int) error {
	if s.Link == Shares && len(s.Base) == 2 {
		score = 1
	}
	x, byInput, source := make([]float32, s.Inputs), make([]float64, s.Inputs), s.source([][]byte{record})
	for input := range x {
		source(x[input:input+1], input, 0)
	}
	s.Ensemble.Explain(byInput, x, score)
	for input, effect := range byInput {
		effects[s.fields[input].Column] += effect
	}
	return nil
}
