package infer

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/structrows"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/io/table"
)

// A Prediction is a model's answer for one struct. Fields that do not apply to
// the model are zero.
type Prediction struct {
	// Label is the class that a classifier predicts, spelled as in training.
	Label string `json:"label,omitempty"`
	// Probability is that of the positive class if there are two, else that of
	// Label. It is corrected for the class weights used in training.
	Probability float64 `json:"probability"`
	// Probabilities gives every class's, by label, with [AllProbabilities].
	Probabilities map[string]float64 `json:"probabilities,omitempty"`
	// Top lists the likeliest classes, with [Top].
	Top []Class `json:"top,omitempty"`
	// Value is a regression's prediction, in the label's own units.
	Value float64 `json:"value"`
	// Outputs holds tensors by name, flattened: a foreign model's own, or those
	// that [Output] names.
	Outputs map[string][]float64 `json:"outputs,omitempty"`
	// Entities are those that a token classifier has found. It is empty, and not nil, if it found none.
	Entities []Entity `json:"entities,omitzero"`
	// Tags are those that a multilabel model gives, the likeliest first. It is empty, and not nil, if it gives none.
	Tags []string `json:"tags,omitzero"`
	// Quantiles go with Value, in rising order.
	Quantiles []Quantile `json:"quantiles,omitempty"`
	// Targets has the answer for each label, if the model has several.
	Targets map[string]Target `json:"targets,omitempty"`
}

// A Target is the answer for one of several labels. Its fields are those of a [Prediction], which Beam cannot nest.
type Target struct {
	Label         string               `json:"label,omitempty"`
	Probability   float64              `json:"probability"`
	Probabilities map[string]float64   `json:"probabilities,omitempty"`
	Top           []Class              `json:"top,omitempty"`
	Value         float64              `json:"value"`
	Outputs       map[string][]float64 `json:"outputs,omitempty"`
	Tags          []string             `json:"tags,omitzero"`
	Quantiles     []Quantile           `json:"quantiles,omitempty"`
}

func (t Target) alone() Prediction {
	return Prediction{
		Label: t.Label, Probability: t.Probability, Probabilities: t.Probabilities, Top: t.Top,
		Value: t.Value, Outputs: t.Outputs, Tags: t.Tags, Quantiles: t.Quantiles,
	}
}

// A Quantile is the value at or below which the label lies with probability Level.
type Quantile struct {
	Level float64 `json:"level"`
	Value float64 `json:"value"`
}

// An Entity is a stretch of a text. Start and End count characters, not bytes.
type Entity struct {
	Label       string  `json:"label"`
	Text        string  `json:"text"`
	Start       int     `json:"start"`
	End         int     `json:"end"`
	Probability float32 `json:"probability"`
}

// A Class is a label with its probability.
type Class struct {
	Label       string  `json:"label"`
	Probability float64 `json:"probability"`
}

// cells are what a Write makes of p. They have the names that the model's columns have in a batch.
func (p Prediction) cells() (cells []structrows.Cell) {
	add := func(name string, value any) { cells = append(cells, structrows.Cell{Name: name, Value: value}) }
	for _, label := range slices.Sorted(maps.Keys(p.Targets)) {
		for _, cell := range p.Targets[label].alone().cells() {
			add(predictor.Qualified(cell.Name, label), cell.Value)
		}
	}
	switch {
	case len(p.Outputs)+len(p.Targets) > 0:
		for _, name := range slices.Sorted(maps.Keys(p.Outputs)) {
			add(name, p.Outputs[name])
		}
	case p.Tags != nil:
		list, _ := json.Marshal(p.Tags) // strings always can be
		add("prediction", string(list))
	case p.Entities != nil:
		list, _ := json.Marshal(p.Entities) // probabilities are finite
		add("entities", string(list))
	case p.Label == "":
		add("prediction", p.Value)
	default:
		add("prediction", p.Label)
		add("probability", float32(p.Probability)) // which it was to begin with
	}
	for _, q := range p.Quantiles {
		add(predictor.QuantileName(q.Level), q.Value)
	}
	for i, class := range p.Top {
		add(fmt.Sprintf("top%d", i+1), class.Label)
		add(fmt.Sprintf("top%d_probability", i+1), float32(class.Probability))
	}
	for _, label := range slices.Sorted(maps.Keys(p.Probabilities)) {
		add("probability_"+label, float32(p.Probabilities[label]))
	}
	return cells
}

// handOut calls scored or rejected for each row of a batch of structs in turn.
func handOut(a predictor.Answers, b table.Batch, o predictor.Options, scored func(int, Prediction), rejected func(int, table.Reject)) {
	// Rows that share an origin have the same content, and so the same fault.
	rejects := make(map[table.Origin]table.Reject, len(a.Rejects))
	for _, r := range a.Rejects {
		rejects[r.Origin] = r
	}
	var names []string
	if o.AllProbabilities {
		names = predictor.Distinct(a.Labels)
	}
	next := 0
	for row := range b.Len() {
		if next < len(a.Rows) && a.Rows[next] == row {
			scored(row, predictionOf(a, names, next))
			next++
		} else {
			rejected(row, rejects[b.Origins[row]])
		}
	}
}

// predictionOf returns the i'th of some answers, with the probabilities of the named classes.
func predictionOf(a predictor.Answers, names []string, i int) Prediction {
	var p Prediction
	switch {
	case a.Targets != nil:
		return predictionOfTargets(a, i)
	case a.Tags != nil:
		p.Tags = []string{}
		for _, tag := range a.Tags[i] {
			p.Tags = append(p.Tags, a.Labels[tag])
		}
	case a.Outputs != nil:
		p.Outputs = make(map[string][]float64, len(a.Outputs))
		for _, out := range a.Outputs {
			p.Outputs[out.Name] = out.Row(i)
		}
	case a.Entities != nil:
		p.Entities = []Entity{}
		for _, e := range a.Entities[i] {
			p.Entities = append(p.Entities, Entity(e))
		}
	case a.Values != nil:
		p.Value = a.Values[i]
		for k := 0; a.Target != nil && k < len(a.Target.Quantiles); k++ {
			p.Quantiles = append(p.Quantiles, Quantile{a.Target.Quantiles[k], a.Quantiles[i*len(a.Target.Quantiles)+k]})
		}
	default:
		p.Label, p.Probability = a.Labels[a.Classes[i]], float64(a.Probability[i])
	}
	for at := i * a.Top; at < (i+1)*a.Top; at++ {
		p.Top = append(p.Top, Class{a.Labels[a.TopClasses[at]], float64(a.TopProbabilities[at])})
	}
	if names != nil {
		p.Probabilities = make(map[string]float64, len(names))
		for class, name := range names {
			p.Probabilities[name] = float64(a.Probabilities[i*len(names)+class])
		}
	}
	return p
}

// predictionOfTargets gives a lone target's answer as the model's own, and those with no label as Outputs.
func predictionOfTargets(a predictor.Answers, i int) Prediction {
	p := Prediction{Targets: map[string]Target{}, Outputs: map[string][]float64{}}
	for _, target := range a.Targets {
		var names []string
		if target.Probabilities != nil {
			names = target.Labels
		}
		switch own := predictionOf(target, names, i); {
		case len(a.Targets) == 1:
			return own
		case target.Target.Truths() == 0:
			maps.Copy(p.Outputs, own.Outputs)
		default:
			p.Targets[target.Target.Name] = Target{own.Label, own.Probability, own.Probabilities, own.Top, own.Value, own.Outputs, own.Tags, own.Quantiles}
		}
	}
	return p
}
