package features

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/io/table"
)

// binding is where a Spec's columns lie in one schema. Absent ones are at -1.
type binding struct {
	weight           int
	labels           []*Label
	truths, features []int // the columns of the labels, and the others
}

// CheckSchema reports what keeps data with these columns from being encoded.
func (s *Spec) CheckSchema(schema *arrow.Schema, use Use) error {
	_, err := s.bind(schema, use)
	return err
}

func (s *Spec) bind(schema *arrow.Schema, use Use) (binding, error) {
	b := binding{weight: -1}
	var err error
	if b.features, err = s.findFeatures(schema, use); err != nil || use == Predicting {
		return b, err
	}
	b.labels, b.truths = s.Labelled(), b.features[len(b.features):]
	for _, l := range b.labels {
		find := findScalar
		if l.Shape != nil || l.Task == Multilabel {
			find = findLabel
		}
		at, err := find(schema, "the label (`data.label`)", l.Name)
		if err != nil {
			return b, err
		}
		b.truths = append(b.truths, at)
	}
	if s.Weight == nil {
		return b, nil
	}
	if _, ok := table.FindColumn(schema, s.Weight.Name); ok || use == Training {
		b.weight, err = findScalar(schema, "the weight (`data.weight`)", s.Weight.Name)
	}
	return b, err
}

func (s *Spec) findFeatures(schema *arrow.Schema, use Use) ([]int, error) {
	found := make([]int, len(s.Columns), len(s.Columns)+1+len(s.More)) // the labels' columns follow
	var absent []string
	for i := range s.Columns {
		c := &s.Columns[i]
		var ok bool
		switch found[i], ok = table.FindColumn(schema, c.Name); {
		case use == Predicting && c.IsForLoss():
			found[i] = -1
		case !ok:
			absent = append(absent, c.Name)
		case !readsAs(schema.Field(found[i]), c.Type):
			return nil, fmt.Errorf("column %q is of type %s, but the model reads it as %s", c.Name, schema.Field(found[i]).Type, c.Type)
		}
	}
	switch len(absent) {
	case 0:
		return found, nil
	case 1:
		return nil, fmt.Errorf("the data has no column %q, which the model needs%s", absent[0], suggest.Hint(absent[0], s.spareColumns(schema, found)))
	}
	return nil, fmt.Errorf("the data lacks %d columns that the model needs: %s\nits columns are %s",
		len(absent), quoteAll(absent, 8), quoteAll(ColumnNames(schema), 8))
}

// spareColumns returns the names that might be a missing column's, misspelled.
func (s *Spec) spareColumns(schema *arrow.Schema, found []int) []string {
	var spare []string
	for i, name := range ColumnNames(schema) {
		if !slices.Contains(found, i) && !slices.Contains(s.LabelNames(), name) {
			spare = append(spare, name)
		}
	}
	return spare
}
