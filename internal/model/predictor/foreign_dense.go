package predictor

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn"
)

// inPlace gives the model's inputs as they lie in the record, if they are whole matrices of float32 with no gap.
func (r *columnFeed) inPlace() (tensors []nn.Tensor) {
	rows := int(r.record.NumRows())
	for i, in := range r.inputs {
		lists, ok := r.record.Column(r.sources[i][0]).(array.ListLike)
		if !ok || in.varies || in.DType != nn.Float32 || len(r.sources[i]) > 1 || lists.NullN() > 0 || r.cells.HasSentinels() {
			return nil
		}
		first, _ := lists.ValueOffsets(0)
		floats, ok := lists.ListValues().(*array.Float32)
		if !ok || floats.NullN() > 0 || !isMatrix(lists, in.width) {
			return nil
		}
		values := floats.Float32Values()[first:][:rows*in.width]
		if math.IsNaN(kernels.Sum(values)) {
			return nil
		}
		tensors = append(tensors, nn.Tensor{Shape: slices.Concat([]int{rows}, in.Shape[1:]), Floats: values})
	}
	return tensors
}

// isMatrix reports whether the lists have one length, and follow each other.
func isMatrix(lists array.ListLike, width int) bool {
	next, _ := lists.ValueOffsets(0)
	for row := range lists.Len() {
		start, end := lists.ValueOffsets(row)
		if start != next || end-start != int64(width) {
			return false
		}
		next = end
	}
	return true
}

// runInPlace answers the whole batch with no copy of it, or else reports false. The usual way then finds the rows at fault.
func (r *foreignRun) runInPlace() bool {
	columns, ok := r.feed.(*columnFeed)
	if !ok {
		return false
	}
	inputs := columns.inPlace()
	if inputs == nil {
		return false
	}
	results, err := r.runs.RunRows(inputs...)
	if err != nil {
		return false
	}
	rows, outputs := r.batch.Len(), slices.Clone(r.answers.Outputs)
	for i, result := range results {
		out := &outputs[i]
		if out.varies || size(result) != rows*out.width {
			return false
		}
		out.values, out.ends = nn.Tensor{Floats: result.Floats, Ints: result.Ints, Bools: result.Bools}, make([]int, rows)
		for row := range out.ends {
			out.ends[row] = (row + 1) * out.width
		}
	}
	r.answers.Outputs, r.answers.Rows = outputs, make([]int, rows)
	for row := range r.answers.Rows {
		r.answers.Rows[row] = row
	}
	return true
}
