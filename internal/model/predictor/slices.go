package predictor

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/io/table"
)

// Slicing says how an evaluation divides the rows and the classes. It is plain data.
type Slicing struct {
	// By names a column for each of whose values there is a tally too.
	By string
	// Threshold is as in [Options].
	Threshold *float64
}

// CheckSlicing reports whether EvaluateSlices can divide rows of this schema.
func (p *Predictor) CheckSlicing(schema *arrow.Schema, s Slicing) error {
	if _, err := p.headFor(Options{Threshold: s.Threshold}); err != nil || s.By == "" {
		return err
	}
	at, ok := table.FindColumn(schema, s.By)
	switch {
	case !ok:
		return fmt.Errorf("`By`: the data has no column %q%s", s.By, suggest.Hint(s.By, features.ColumnNames(schema)))
	case !cellparse.IsScalar(schema.Field(at).Type) || table.IsImage(schema.Field(at)):
		return fmt.Errorf("`By`: column %q is of type %s, not a single number or word", s.By, schema.Field(at).Type)
	}
	return nil
}

// EvaluateSlices is Evaluate, with the rows and the classes divided as s says.
func (p *Predictor) EvaluateSlices(t *metrics.Tally, b table.Batch, s Slicing, label string, inputs []string) ([]table.Reject, error) {
	if b.Len() > 0 && s != (Slicing{}) {
		if err := p.CheckSlicing(b.Record.Schema(), s); err != nil {
			return nil, err
		}
	}
	if t.DecideAt(s.Threshold); s.By == "" || b.Len() == 0 {
		return p.Evaluate(t, b, label, inputs...)
	}
	addRejects(t, b.Rejects)
	at, _ := b.Column(s.By)
	rejects, rowsOf := slices.Clone(b.Rejects), map[string][]int{}
	for row := range b.Len() {
		value, _ := features.CellText(b.Record.Column(at), row)
		rowsOf[value] = append(rowsOf[value], row)
	}
	b.Rejects = nil
	for value, rows := range rowsOf {
		slice := p.NewTally()
		slice.DecideAt(s.Threshold)
		lost, err := p.Evaluate(slice, b.Keep(rows), label, inputs...)
		if err != nil {
			return nil, err
		}
		if rejects = append(rejects, lost...); t.AddSlice(value, slice) > mostSlices {
			return nil, fmt.Errorf("`By`: column %q has more than %d values; choose one with fewer", s.By, mostSlices)
		}
	}
	slices.SortFunc(rejects, func(a, b table.Reject) int { return a.Origin.Compare(b.Origin) })
	return rejects, nil
}

const mostSlices = 1000
