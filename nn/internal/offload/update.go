package offload

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/hlo"
)

// An Update is an optimiser's step.
type Update struct {
	// Params are all that training changes.
	Params []graph.Param
	// Slots counts the vectors of the optimiser's state.
	Slots int
	// Step replaces the Vectors of each part.
	Step func(parts []Part, extra []*hlo.Value)
}

// A Part is a dense parameter, or the rows of an embedding that a batch has read.
type Part struct {
	Param graph.Param
	// Vectors are its weights, and then the optimiser's state.
	Vectors  []*hlo.Value
	Gradient *hlo.Value
}

// vectors counts the buffers that a parameter has.
func (u *Update) vectors(p graph.Param) int {
	if p.Kind == graph.Statistic {
		return 1
	}
	return 1 + u.Slots
}

// held is a parameter that stays on the device.
type held struct {
	graph.Param
	vectors  []*hlo.Value
	gradient *hlo.Value
	// indices and rows are the parts of an embedding's gradient.
	indices, rows []*hlo.Value
}

func (f *function) holdWeights() {
	f.held = map[int]*held{}
	result := 0
	for _, p := range f.task.Update.Params {
		h := &held{Param: p}
		for range f.task.Update.vectors(p) {
			h.vectors = append(h.vectors, f.Donated(hlo.Type{Element: hlo.F32, Shape: p.Shape}, result))
			result++
		}
		f.held[p.Offset] = h
	}
}

// update returns every held vector as the step leaves it.
func (f *function) update() (vectors []*hlo.Value) {
	var parts []Part
	places := map[int]*hlo.Value{}
	for _, p := range f.task.Update.Params {
		switch h := f.held[p.Offset]; {
		case p.Kind == graph.Dense && h.gradient == nil:
			parts = append(parts, Part{p, h.vectors, f.Zeros(h.vectors[0].Type)})
		case p.Kind == graph.Dense:
			parts = append(parts, Part{p, h.vectors, h.gradient.Reshape(p.Shape...)})
		case h.rows != nil:
			part, touched := h.touchedRows()
			parts, places[p.Offset] = append(parts, part), touched
		}
	}
	f.task.Update.Step(parts, f.extraValues())
	for _, part := range parts {
		h := f.held[part.Param.Offset]
		for i, v := range part.Vectors {
			if touched := places[h.Offset]; touched != nil {
				v = h.vectors[i].Put("", 0, touched, v)
			}
			h.vectors[i] = v
		}
	}
	for _, p := range f.task.Update.Params {
		vectors = append(vectors, f.held[p.Offset].vectors...)
	}
	return vectors
}

// addRows takes a part of an embedding's gradient, as plan.RowGradient describes it.
func (h *held) addRows(indices, rows, scales *hlo.Value) {
	height := h.Shape[0]
	if indices == nil {
		indices = rows.Iota(hlo.I64, 0, height)
	}
	if scales != nil {
		rows = rows.Reshape(scales.Shape[0], 1, -1).Mul(scales.Reshape(scales.Shape[0], -1, 1))
	}
	indices = indices.Reshape(-1)
	h.indices = append(h.indices, indices.Less(0).Select(indices.Add(height), indices))
	h.rows = append(h.rows, rows.Reshape(append([]int{indices.Size()}, h.Shape[1:]...)...))
}

// touchedRows has a row for each index, so that a step's cost follows the batch and not the table. The first of
// equal indices gets all their gradient. The places of the others, and of rows with no gradient, are out of range.
func (h *held) touchedRows() (part Part, places *hlo.Value) {
	indices, rows, height := hlo.Concat(0, h.indices...), hlo.Concat(0, h.rows...), h.Shape[0]
	n := indices.Size()
	first := rows.Scalar(hlo.I32, n).Broadcast(height).Put("minimum", 0, indices, rows.Iota(hlo.I32, 0, n)).Take(0, indices)
	part = Part{Param: h.Param, Gradient: rows.Zeros(rows.Type).Put("add", 0, first, rows)}
	for _, v := range h.vectors {
		part.Vectors = append(part.Vectors, v.Take(0, indices))
	}
	touched := part.Gradient.NotEqual(0).Reshape(n, -1).Reduce("or", 1).Reshape(n)
	return part, touched.Select(indices, height)
}
