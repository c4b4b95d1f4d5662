package nn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/surgery"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// RunRows is Run for a batch of any number of rows, whatever batch the model was
// exported for. The first axis of every input and output is the row.
//
// If the model fixes its batch, the rows go through that many at a time. If it
// declares the batch free but fails on it, or gives fewer rows, as when a
// Reshape has a 1 written into it, they go through one at a time.
func (m *Model) RunRows(inputs ...Tensor) ([]Tensor, error) {
	rows, err := countRows(inputs)
	if err != nil {
		return nil, err
	}
	batch := surgery.FixedBatch(m.graph)
	if batch == 0 || batch == rows {
		outputs, err := m.runBatch(inputs, rows)
		if err == nil || batch != 0 || rows == 1 {
			return outputs, err
		}
		batch = 1
	}
	return m.runInBatches(inputs, rows, batch)
}

func countRows(inputs []Tensor) (int, error) {
	if len(inputs) == 0 || len(inputs[0].Shape) == 0 || inputs[0].Shape[0] <= 0 {
		return 0, errors.New("the batch has no rows")
	}
	rows := inputs[0].Shape[0]
	for i, x := range inputs {
		if count := tensor.Tensor(x).Len(); !hasRows(x, rows) || count != tensor.Size(x.Shape) {
			return 0, fmt.Errorf("input %d, with shape %v and %d elements, is not %d rows", i+1, x.Shape, count, rows)
		}
	}
	return rows, nil
}

func hasRows(x Tensor, rows int) bool { return len(x.Shape) > 0 && x.Shape[0] == rows }

func (m *Model) runBatch(inputs []Tensor, rows int) ([]Tensor, error) {
	outputs, err := m.Run(inputs...)
	for i, y := range outputs {
		if !hasRows(y, rows) {
			return nil, fmt.Errorf("output %q has shape %v, which is not %d rows", m.graph.Outputs[i].Name, y.Shape, rows)
		}
	}
	return outputs, err
}

// runInBatches fills a short last batch with copies of the last row.
func (m *Model) runInBatches(inputs []Tensor, rows, batch int) ([]Tensor, error) {
	results := make([]Tensor, len(m.graph.Outputs))
	for first := 0; first < rows; first += batch {
		part := make([]Tensor, len(inputs))
		for i, x := range inputs {
			if err := tensor.CheckShape(slices.Concat([]int{batch}, x.Shape[1:])); err != nil {
				return nil, err
			}
			for row := first; row < first+batch; row++ {
				appendRow(&part[i], x, min(row, rows-1))
			}
		}
		outputs, err := m.runBatch(part, batch)
		if err != nil {
			return nil, err
		}
		for i, y := range outputs {
			if first > 0 && !slices.Equal(y.Shape[1:], results[i].Shape[1:]) {
				return nil, fmt.Errorf("output %q has rows of different shapes", m.graph.Outputs[i].Name)
			}
			for row := range min(batch, rows-first) {
				appendRow(&results[i], y, row)
			}
		}
	}
	return results, nil
}

// appendRow adds a row of x to the end of to, which may be the zero value.
func appendRow(to *Tensor, x Tensor, row int) {
	if to.Shape == nil {
		*to = Tensor(tensor.New(tensor.Tensor(x).DType(), slices.Concat([]int{0}, x.Shape[1:])...))
	}
	to.Shape[0]++
	to.Floats = append(to.Floats, rowOf(x.Floats, row, x.Shape[0])...)
	to.Ints = append(to.Ints, rowOf(x.Ints, row, x.Shape[0])...)
	to.Bools = append(to.Bools, rowOf(x.Bools, row, x.Shape[0])...)
}

func rowOf[T any](elements []T, row, rows int) []T {
	width := len(elements) / rows
	return elements[row*width:][:width]
}
