package nn

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// RunRows is Run for any number of rows, whatever batch the model was exported for.
// The first axis of every input and output is the row.
//
// It is the fastest way to run many: they go through in the batches that suit the
// model, one on each thread. A row's result has the same bits whatever other rows
// come with it. Rows go one at a time through a model that cannot take more, as when
// a Reshape has a 1 written into it, or that takes the least or largest of a whole tensor.
func (m *Model) RunRows(inputs ...Tensor) ([]Tensor, error) {
	rows, err := countRows(inputs)
	if err != nil {
		return nil, err
	}
	defer kernels.Occupy()()
	batching := m.batchingOf(inputs)
	batches := batching.cut(rows)
	results, errs := make([][]Tensor, len(batches)), make([]error, len(batches))
	run := func(i int) {
		defer running.enter()()
		results[i], errs[i] = m.runBatch(inputs, batches[i])
	}
	// Each thread takes whole batches while there are enough. Then they share the work of each.
	alone := rows / batching.most / kernels.Threads() * kernels.Threads()
	if m.session != nil || m.resident != nil {
		alone = 0 // it has threads of its own
	}
	kernels.Parallel(alone, run)
	for i := alone; i < len(batches); i++ {
		run(i)
	}
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return m.join(results)
}

// BestBatch returns how many rows like the first of inputs [Model.RunRows] gives a thread at once.
func (m *Model) BestBatch(inputs ...Tensor) int {
	if _, err := countRows(inputs); err != nil {
		return 1
	}
	return m.batchingOf(inputs).most
}

func countRows(inputs []Tensor) (int, error) {
	if len(inputs) == 0 || len(inputs[0].Shape) == 0 || inputs[0].Shape[0] <= 0 {
		return 0, errors.New("the batch has no rows")
	}
	rows := inputs[0].Shape[0]
	for i, x := range inputs {
		if count := tensor.Tensor(x).Len(); !hasRows(x.Shape, rows) || count != tensor.Size(x.Shape) {
			return 0, fmt.Errorf("input %d, with shape %v and %d elements, is not %d rows", i+1, x.Shape, count, rows)
		}
	}
	return rows, nil
}

func hasRows(shape []int, rows int) bool { return len(shape) > 0 && shape[0] == rows }

// A batch is the rows from first up to end, filled up to size with copies of the last.
type batch struct{ first, end, size int }

// runBatch returns the outputs for the batch's own rows.
func (m *Model) runBatch(inputs []Tensor, b batch) ([]Tensor, error) {
	part, err := m.take(inputs, b)
	if err != nil {
		return nil, err
	}
	outputs, err := m.Run(part...)
	for i, y := range outputs {
		if !hasRows(y.Shape, b.size) {
			return nil, fmt.Errorf("output %q has shape %v, which is not %d rows", m.graph.Outputs[i].Name, y.Shape, b.size)
		}
		outputs[i] = y.Rows(0, b.end-b.first)
	}
	return outputs, err
}

func (m *Model) take(inputs []Tensor, b batch) ([]Tensor, error) {
	part := make([]Tensor, len(inputs))
	for i, x := range inputs {
		if err := tensor.CheckShape(slices.Concat([]int{b.size}, x.Shape[1:])); err != nil {
			return nil, err
		}
		part[i] = x.Rows(b.first, b.end)
		if part[i].Shape[0] == b.size {
			continue
		}
		filler := x.Rows(b.end-1, b.end)
		if i < len(m.graph.Inputs) && m.graph.Inputs[i].Name == m.settings.Mask { // an empty sequence costs little
			filler = Tensor(tensor.New(tensor.Tensor(x).DType(), filler.Shape...))
		}
		part[i] = joined(append(part[i:i+1:i+1], slices.Repeat([]Tensor{filler}, b.size-part[i].Shape[0])...))
	}
	return part, nil
}

// join puts the outputs of the batches together.
func (m *Model) join(results [][]Tensor) ([]Tensor, error) {
	outputs := results[0]
	for i := 0; len(results) > 1 && i < len(outputs); i++ {
		parts := make([]Tensor, len(results))
		for j, result := range results {
			if parts[j] = result[i]; !slices.Equal(parts[j].Shape[1:], parts[0].Shape[1:]) {
				return nil, fmt.Errorf("output %q has rows of different shapes", m.graph.Outputs[i].Name)
			}
		}
		outputs[i] = joined(parts)
	}
	return outputs, nil
}

// Rows returns the rows of t from first up to end, without copying them.
func (t Tensor) Rows(first, end int) Tensor {
	all := t.Shape[0]
	shape := slices.Concat([]int{end - first}, t.Shape[1:])
	return Tensor{shape, cutRows(t.Floats, first, end, all), cutRows(t.Ints, first, end, all), cutRows(t.Bools, first, end, all)}
}

func cutRows[T any](elements []T, first, end, all int) []T {
	width := len(elements) / all
	return elements[first*width : end*width]
}

// joined returns a new tensor with the rows of each part in turn.
func joined(parts []Tensor) Tensor {
	shape := slices.Concat([]int{0}, parts[0].Shape[1:])
	for _, part := range parts {
		shape[0] += part.Shape[0]
	}
	whole, at := tensor.New(tensor.Tensor(parts[0]).DType(), shape...), 0
	for _, part := range parts {
		at += copy(whole.Floats[min(at, len(whole.Floats)):], part.Floats) +
			copy(whole.Ints[min(at, len(whole.Ints)):], part.Ints) +
			copy(whole.Bools[min(at, len(whole.Bools)):], part.Bools)
	}
	return Tensor(whole)
}
