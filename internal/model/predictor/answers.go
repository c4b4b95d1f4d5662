package predictor

import (
	"errors"
	"time"

	"github.com/gradbeam/gradbeam/internal/base/memory"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
)

// Answers are a model's results for one batch. The slices that suit the model
// run parallel to Rows.
type Answers struct {
	Rows    []int          // the batch's rows that were scored, in order
	Rejects []table.Reject // one for each of its other rows
	Remarks

	Labels           []string  // a classifier's classes
	Classes          []int     // indices into Labels
	Probability      []float32 // of the positive class of two, else of the predicted one
	Probabilities    []float32 // with AllProbabilities: one a class for each row
	Top              int
	TopClasses       []int // Top for each row, the likeliest first
	TopProbabilities []float32
	Values           []float64 // a regression's, in the label's units
	Distances        []float32 // to the centre of a k-means cluster
	Reasons          []string  // Explain for each row, the column that moved its answer most first
	Effects          []float32 // of those columns
	Outputs          []Output  // tensors as they are
	Entities         [][]Entity
	Tags             [][]int   // indices into Labels, the likeliest first
	Quantiles        []float64 // one for each of the Target's, for each row

	// Targets take the place of all those for a model that is not plain. Each has its Target, and no Rows.
	Targets []Answers
	Target  *features.Label

	windows []window // if set, a row is in Rows once for each of its windows
}

// Remarks are what scoring has noticed about its input. They are plain data.
type Remarks struct {
	Notices metrics.Notices
	Inputs  features.Tally // for [features.Spec.Drift]
	// Decoding is how long it took to turn the rows into the network's input.
	Decoding time.Duration
}

// Merge adds s to r, in any order.
func (r *Remarks) Merge(s Remarks) {
	r.Notices.Merge(s.Notices)
	r.Inputs.Merge(s.Inputs)
	r.Decoding += s.Decoding
}

const notFinite = "the model gave NaN or infinity for this row"

// Answer scores the rows of b.
func (p *Predictor) Answer(b table.Batch, o Options) (Answers, error) {
	h, err := p.rowHeadFor(o)
	if err != nil {
		return Answers{}, err
	}
	return p.answer(b, h)
}

func (p *Predictor) answer(b table.Batch, h head) (Answers, error) {
	if p.Spec == nil {
		return p.foreign.answerAs(b, h)
	}
	began := time.Now()
	spec, encoded, err := p.encode(b, h.Options)
	if err != nil {
		return Answers{}, err
	}
	a := Answers{Rejects: encoded.Rejects, Remarks: Remarks{noticesOf(encoded), encoded.Tally, time.Since(began)}}
	records := encoded.Records
	if h.tensors != nil {
		a.Rows, a.Outputs = encoded.Rows, append(a.Outputs, h.tensors...)
		err = p.tensors.Run(records, func(_, slot int, results []nn.Tensor) {
			for i, result := range results {
				width := a.Outputs[i].width
				a.Outputs[i].appendRow(result, slot*width, (slot+1)*width)
			}
		})
		return a, err
	}
	if h.clusters != nil {
		h.assign(&a, b, encoded.Rows, records)
		return a, nil
	}
	add := func(logits []float32) { a.Values = append(a.Values, p.Spec.Label.Value(logits[0])) }
	if h.targets != nil {
		add = h.newTargets(&a, len(records))
	} else if len(h.labels) > 0 {
		add = h.newClassifier(&a, len(records)).add
	}
	a.Rows = make([]int, 0, len(records))
	done := 0
	visit := func(_ int, logits []float32) {
		a.addRow(b, encoded.Rows[done], logits, add)
		done++
	}
	err = p.Scorer.Score(records, visit)
	if _, short := errors.AsType[*memory.Shortage](err); err != nil && !short && p.Spec.IsKept() {
		// Such a network fails on an id that is out of range, so the rest go alone, to find the culprits.
		for err = nil; done < len(records); {
			if failure := p.Scorer.Score(records[done:done+1], visit); failure != nil {
				a.Rejects, done = append(a.Rejects, b.Reject(encoded.Rows[done], failure.Error())), done+1
			}
		}
	}
	if err == nil && h.Explain > 0 {
		err = p.explain(&a, spec, h.Explain, encoded.Rows, records)
	}
	return a, err
}

func (a *Answers) addRow(b table.Batch, row int, scores []float32, add func([]float32)) {
	if !metrics.Finite(scores) {
		a.Rejects = append(a.Rejects, b.Reject(row, notFinite))
		return
	}
	a.Rows = append(a.Rows, row)
	add(scores)
}

// classify reads a foreign model's outputs as a classifier's.
func classify(b table.Batch, raw Answers, h head) Answers {
	a, scores := Answers{Rejects: raw.Rejects, Remarks: raw.Remarks}, raw.Outputs[h.scores]
	if h.independent {
		applySigmoid(scores.values.Floats)
	}
	add := h.newClassifier(&a, len(raw.Rows)).add
	for i, row := range raw.Rows {
		start, end := scores.span(i)
		a.addRow(b, row, scores.values.Floats[start:end], add)
	}
	return a
}

func noticesOf(e features.Encoded) metrics.Notices {
	return metrics.Notices{UnseenCategories: e.Unseen, UnparsedCells: e.Unparsed}
}
