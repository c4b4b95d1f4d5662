package predictor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
)

// maxRowValues bounds one row of a foreign model's inputs.
const maxRowValues = 1 << 22

// foreign runs a network that came with no preprocessing. The first axis of
// each input counts rows.
type foreign struct {
	network *nn.Model
	inputs  []foreignInput
	outputs []Output // with no values
	runRows int      // see the function of that name
}

type foreignInput struct {
	nn.ValueInfo
	width int // values a row
}

func newForeign(network *nn.Model) (*foreign, error) {
	f := &foreign{network: network}
	fixedRows, rowValues := 0, 0
	for _, in := range network.Inputs() {
		width, ok := rowWidth(in.Shape)
		if !ok {
			return nil, fmt.Errorf("input %q has shape %v, but needs a first axis for rows and then up to %d values in axes of fixed size (export the model that way)",
				in.Name, in.Shape, maxRowValues)
		}
		f.inputs = append(f.inputs, foreignInput{in, width})
		fixedRows, rowValues = max(fixedRows, in.Shape[0]), rowValues+width
	}
	switch {
	case len(f.inputs) == 0:
		return nil, errors.New("it has no inputs")
	case fixedRows > 1 && fixedRows > maxRowValues/rowValues:
		return nil, fmt.Errorf("it takes a fixed %d rows at once, which is too many (export it with a free first axis)", fixedRows)
	case fixedRows > 0:
		return f, f.probe(fixedRows)
	case f.probe(runRows(network.FLOPs(), 4*rowValues)) == nil:
		return f, nil
	}
	// Exporters often call the axis free, yet fix it at 1 inside a Reshape.
	return f, f.probe(1)
}

func rowWidth(shape []int) (width int, ok bool) {
	if len(shape) == 0 {
		return 0, false
	}
	width = 1
	for _, size := range shape[1:] {
		if size <= 0 || size > maxRowValues/width {
			return 0, false
		}
		width *= size
	}
	return width, true
}

// probe runs the network on rows of zeros, to learn whether it takes that many
// and how wide its outputs are.
func (f *foreign) probe(rows int) error {
	f.runRows, f.outputs = rows, nil
	results, err := f.network.Run(f.newInputs()...)
	if err != nil {
		return fmt.Errorf("it does not run: %w", err)
	}
	for i, info := range f.network.Outputs() {
		shape := results[i].Shape
		if rows > 1 && (len(shape) == 0 || shape[0] != rows) {
			return fmt.Errorf("output %q has shape %v for %d rows, and so no result for each row", info.Name, shape, rows)
		}
		f.outputs = append(f.outputs, Output{Name: info.Name, dtype: info.DType, width: size(results[i]) / rows})
	}
	return nil
}

func size(t nn.Tensor) int { return len(t.Floats) + len(t.Ints) + len(t.Bools) }

func (f *foreign) newInputs() []nn.Tensor {
	tensors := make([]nn.Tensor, len(f.inputs))
	for i, in := range f.inputs {
		t := &tensors[i]
		t.Shape = append([]int{f.runRows}, in.Shape[1:]...)
		switch n := f.runRows * in.width; in.DType {
		case nn.Float32:
			t.Floats = make([]float32, n)
		case nn.Int64:
			t.Ints = make([]int64, n)
		case nn.Bool:
			t.Bools = make([]bool, n)
		}
	}
	return tensors
}

func (f *foreign) answer(b table.Batch, keep []string) (Answers, error) {
	a := Answers{Outputs: slices.Clone(f.outputs)}
	if b.Len() == 0 {
		return a, nil
	}
	reader, err := f.newRowReader(b.Record, keep)
	if err != nil {
		return a, err
	}
	inputs := f.newInputs()
	for row := 0; row < b.Len(); {
		filled := 0 // later slots keep old rows, whose results are dropped
		for ; row < b.Len() && filled < f.runRows; row++ {
			if err := reader.read(inputs, filled, row); err != nil {
				a.Rejects = append(a.Rejects, b.Reject(row, err.Error()))
				continue
			}
			a.Rows = append(a.Rows, row)
			filled++
		}
		if err := f.run(inputs, filled, a.Outputs); err != nil {
			return a, err
		}
	}
	return a, nil
}

// run appends the results of the first rows of inputs to outputs.
func (f *foreign) run(inputs []nn.Tensor, rows int, outputs []Output) error {
	if rows == 0 {
		return nil
	}
	results, err := f.network.Run(inputs...)
	if err != nil {
		return fmt.Errorf("running the model: %w", err)
	}
	for i, result := range results {
		if size(result) != f.runRows*outputs[i].width {
			return fmt.Errorf("the size of the model's output %q depends on the data, which a column cannot hold", outputs[i].Name)
		}
		outputs[i].take(result, rows)
	}
	return nil
}
