package predictor

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
)

// variedRunRows gives rows of varied lengths the chance to share a run.
const variedRunRows = 32

// A Signature says what a model takes and gives, for a caller that has no data yet.
type Signature struct {
	Inputs  []Input
	Outputs []Result
	// Rows is how many rows are worth scoring together.
	Rows int
}

// An Input is a column that a model reads.
type Input struct {
	Name     string
	Type     string   // one of package features' types
	DType    nn.DType // of a number or a vector
	Shape    []int    // of a row's vector; -1 is a free length
	Optional bool     // training saw it missing
}

// A Result is a column that a model adds.
type Result struct {
	Name  string
	Type  arrow.DataType // of one value, also where a row has a list of them
	Shape []int          // of a row's values; at most one axis is -1
}

// Prepare runs the model once. That shows whether it works with these options,
// and spares the first rows the wait for its plan.
func (p *Predictor) Prepare(o Options) (s Signature, err error) {
	h, err := p.rowHeadFor(o)
	if err != nil {
		return s, err
	}
	if p.Spec != nil {
		s.Inputs, s.Rows = p.ownInputs(), p.Scorer.Rows()
		if p.tensors == nil { // else making the head has run it
			err = p.Scorer.Score(p.blankRecord(), func(int, []float32) {})
		}
	} else {
		probe, _ := p.foreign.probed() // making the head has shown any error
		s.Inputs, s.Rows = p.foreign.columns(), probe.rows
		if p.foreign.varies() || probe.fixed {
			s.Rows *= max(1, variedRunRows/s.Rows)
		}
	}
	if err != nil {
		return s, err
	}
	for i, out := range h.columns() {
		column, err := out.fill(Answers{Outputs: h.tensors})
		if err != nil {
			return s, err
		}
		result := Result{Name: out.name, Type: column.DataType()}
		if list, ok := result.Type.(*arrow.ListType); ok {
			result.Type, result.Shape = list.Elem(), []int{-1}
		}
		if h.tensors != nil {
			result.Shape = h.tensors[i].rowShape(p.view.Outputs()[i].Shape)
		}
		s.Outputs = append(s.Outputs, result)
	}
	return s, nil
}

func (p *Predictor) ownInputs() (inputs []Input) {
	for _, c := range p.Spec.Columns {
		in := Input{Name: c.Name, Type: c.Type, DType: nn.Float32, Optional: c.Indicator}
		if shares := c.Usual.Shares; c.Type == features.TypeText && len(shares) > 0 {
			in.Optional = shares[0] > 0 // text has no indicator
		}
		switch {
		case c.IsForLoss():
			continue
		case c.Sparse != nil:
			in.Shape = []int{c.Sparse.Length}
		case c.Type == features.TypeVector:
			in.Shape = []int{len(c.Numbers)}
		case c.Type == features.TypeSequence:
			in.Type, in.Shape = features.TypeVector, []int{-1, len(c.Sequence.Mean)}
		case c.Type == features.TypeTensor && c.Tensor.Size > 1:
			in.Type, in.DType, in.Shape = features.TypeVector, c.Tensor.DType, c.Tensor.Shape
		case c.Type == features.TypeTensor:
			in.Type, in.DType = features.TypeNumber, c.Tensor.DType
		}
		inputs = append(inputs, in)
	}
	return inputs
}

// columns returns the plainest columns that feed the model. [Predictor.Sources] finds others.
func (f *foreign) columns() (inputs []Input) {
	switch {
	case f.recipe != nil:
		return []Input{{Name: "image", Type: features.TypeImage}}
	case f.tokenizer != nil:
		for _, name := range f.textNames() {
			inputs = append(inputs, Input{Name: cmp.Or(name, usualTextColumns[0]), Type: features.TypeText})
		}
		return inputs
	}
	for _, in := range f.inputs {
		column := Input{Name: in.Name, Type: features.TypeNumber, DType: in.DType, Shape: in.Shape[1:]}
		if in.varies || in.width > 1 {
			column.Type = features.TypeVector
		}
		inputs = append(inputs, column)
	}
	return inputs
}

// rowShape gives the declared shape of a row, where that accounts for its values, and else a flat one.
func (o Output) rowShape(declared []int) []int {
	shape := slices.Clone(declared[min(1, len(declared)):])
	free, fixed := 0, 1
	for _, size := range shape {
		free, fixed = free+bit(size < 0), fixed*max(size, 1)
	}
	switch {
	case o.varies && free == 1, !o.varies && free == 0 && fixed == o.width:
		return shape
	case o.varies:
		return []int{-1}
	case free == 1 && o.width%fixed == 0:
		shape[slices.IndexFunc(shape, func(size int) bool { return size < 0 })] = o.width / fixed
		return shape
	}
	return []int{o.width}
}

// A Source is a column that feeds a foreign model.
type Source struct {
	Column int
	Type   string // as in [Input]
	// Name binds it to the same input in a record of the sources alone,
	// whatever the values of that record's rows.
	Name string
}

// Sources returns the columns of record that a foreign model reads, in order.
func (p *Predictor) Sources(record arrow.RecordBatch, o Options) ([]Source, error) {
	f := p.foreign
	newFeed, err := f.bind(record.Schema(), o)
	if err != nil {
		return nil, err
	}
	bound, err := newFeed(record)
	if err != nil {
		return nil, err
	}
	var sources []Source
	switch feed := bound.(type) {
	case *imageFeed:
		sources = []Source{{imageColumn(record.Schema()), features.TypeImage, feed.field.Name}}
	case *textFeed:
		for _, column := range feed.sources {
			sources = append(sources, Source{column, features.TypeText, record.ColumnName(column)})
		}
	case *columnFeed:
		plain := numericColumns(record.Schema()) // any other was asked for
		for i, columns := range feed.sources {
			namesake, _ := table.FindColumn(record.Schema(), f.inputs[i].Name)
			for _, column := range columns {
				source := Source{column, features.TypeNumber, record.ColumnName(column)}
				switch {
				case len(columns) == 1 && (f.inputs[i].varies || f.inputs[i].width > 1 || isList(record.Schema().Field(column))):
					source.Type, source.Name = features.TypeVector, f.inputs[i].Name
				case len(columns) > 1 && (column == namesake || !slices.Contains(plain, column)):
					source.Name = "(" + source.Name + ")" // or a list in another row would make it the whole input
				}
				sources = append(sources, source)
			}
		}
	}
	return sources, nil
}
