package predictor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/io/table"
)

// CheckPredict reports whether Predict can take rows of this schema with these
// options, so that a driver need not submit a job to find out.
func (p *Predictor) CheckPredict(schema *arrow.Schema, o Options) (err error) {
	if p.Spec == nil {
		_, err = p.foreign.bind(schema, o)
	} else {
		err = p.checkSchema(schema, o)
	}
	if err != nil {
		return err
	}
	h, err := p.headFor(o)
	if err != nil {
		return err
	}
	_, err = p.passedColumns(schema, h.Keep, h.columns())
	return err
}

// CheckLacking refuses a file that lacks a feature which training never saw
// missing, as when a column was renamed. lacking gives a file for each column of schema that some lack.
func (p *Predictor) CheckLacking(schema *arrow.Schema, lacking map[string]string) error {
	if p.Spec == nil {
		return nil // a missing value rejects its row
	}
	for _, in := range p.ownInputs() {
		at, ok := table.FindColumn(schema, in.Name)
		if !ok || in.Optional {
			continue
		}
		if file, lacks := lacking[schema.Field(at).Name]; lacks {
			return fmt.Errorf("%s has no column %q, which the model needs: it was never missing in training", file, in.Name)
		}
	}
	return nil
}

// AddedColumns counts the model's own columns, for options that [Predictor.CheckPredict] takes.
func (p *Predictor) AddedColumns(o Options) int {
	h, _ := p.headFor(o)
	return len(h.columns())
}

// AddedNames returns the names of those columns, or none for options that it does not take.
func (p *Predictor) AddedNames(o Options) (names []string) {
	h, err := p.headFor(o)
	if err != nil {
		return nil
	}
	for _, c := range h.columns() {
		names = append(names, c.name)
	}
	return names
}

// Predict returns the rows of b that could be scored, with the columns that o
// keeps and then the model's. The other rows join the batch's rejects.
func (p *Predictor) Predict(b table.Batch, o Options) (table.Batch, Remarks, error) {
	if b.Record == nil || b.Len() != len(b.Origins) {
		return b, Remarks{}, errors.New("a batch lacks its record or its origins (make batches with table.NewBatch)")
	}
	h, err := p.headFor(o)
	if err != nil {
		return b, Remarks{}, err
	}
	added := h.columns()
	passed, err := p.passedColumns(b.Record.Schema(), o.Keep, added)
	if err != nil {
		return b, Remarks{}, err
	}
	answers, err := p.answer(b, h)
	if err != nil {
		return b, Remarks{}, err
	}
	// Columns are dropped first, so that Keep copies no images.
	b = b.WithRecord(project(b.Record, passed)).Keep(answers.Rows).WithRejects(answers.Rejects...)
	fields, columns := b.Record.Schema().Fields(), slices.Clone(b.Record.Columns())
	for _, out := range added {
		column, err := out.fill(answers)
		if err != nil {
			return b, Remarks{}, err
		}
		fields = append(fields, arrow.Field{Name: out.name, Type: column.DataType(), Nullable: true})
		columns = append(columns, column)
	}
	record := array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(len(answers.Rows)))
	return b.WithRecord(record), answers.Remarks, nil
}

func project(record arrow.RecordBatch, indices []int) arrow.RecordBatch {
	fields, columns := make([]arrow.Field, len(indices)), make([]arrow.Array, len(indices))
	for i, index := range indices {
		fields[i], columns[i] = record.Schema().Field(index), record.Column(index)
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, record.NumRows())
}

// passedColumns returns the input columns that go to the output.
func (p *Predictor) passedColumns(schema *arrow.Schema, keep []string, added []outputColumn) ([]int, error) {
	passed := p.defaultColumns(schema)
	if keep != nil {
		var err error
		if passed, err = p.keptColumns(schema, keep); err != nil {
			return nil, err
		}
	}
	fields := make([]arrow.Field, len(passed))
	for i, index := range passed {
		fields[i] = schema.Field(index)
	}
	// Spark and Hive ignore case, so names that differ only by it clash too.
	kept := arrow.NewSchema(fields, nil)
	for _, out := range added {
		if i, clash := table.FindColumn(kept, out.name); clash {
			return nil, fmt.Errorf("the input column %q clashes with the model's output %q; list the columns to pass on, without it, with `Keep`",
				fields[i].Name, out.name)
		}
	}
	return passed, nil
}

func (p *Predictor) defaultColumns(schema *arrow.Schema) []int {
	names := features.ColumnNames(schema)
	if slices.Equal(names, []string{"path", "label", "image"}) && table.IsImage(schema.Field(2)) {
		return []int{0} // a folder of class folders: the path tells the label
	}
	var passed []int
	for i := range names {
		isNested := schema.Field(i).Metadata.FindKey(bridge.NestedKey) >= 0 // its struct is passed on
		if !p.isImage(schema, i) && !p.holdsPixels(schema, i) && !p.isChunked(schema, i) && !isNested {
			passed = append(passed, i)
		}
	}
	return passed
}

// holdsPixels reports whether a column of lists is the images of a foreign model, already prepared.
func (p *Predictor) holdsPixels(schema *arrow.Schema, column int) bool {
	if p.foreign == nil || !isList(schema.Field(column)) || !takesImages(p.foreign.network) {
		return false
	}
	sources, _ := p.foreign.namedSources(schema) // binding reports any fault
	return len(sources) == 1 && sources[0][0] == column
}

func (p *Predictor) keptColumns(schema *arrow.Schema, keep []string) ([]int, error) {
	var kept []int
	for _, name := range keep {
		i, ok := table.FindColumn(schema, name)
		switch {
		case !ok:
			return nil, fmt.Errorf("cannot keep column %q: the data has none of that name%s", name, suggest.Hint(name, features.ColumnNames(schema)))
		case p.isImage(schema, i):
			return nil, fmt.Errorf("cannot keep column %q: images are not written out (keep their path or index)", name)
		case !slices.Contains(kept, i):
			kept = append(kept, i)
		}
	}
	return kept, nil
}

// isImage also knows a plain binary column that the model reads as an image.
func (p *Predictor) isImage(schema *arrow.Schema, column int) bool {
	field := schema.Field(column)
	if table.IsImage(field) {
		return true
	}
	if p.Spec == nil {
		return p.foreign.recipe != nil && column == imageColumn(schema)
	}
	return slices.ContainsFunc(p.Spec.Images(), func(name string) bool {
		i, _ := table.FindColumn(schema, name)
		return i == column
	})
}
