package plan

import (
	"slices"
	"strings"
)

// Differentiate adds the backward pass: a call of Env.Loss on the first output,
// then the gradients of the trained weights. Nothing is emitted for variables
// that do not learn. add emits the sum of two variables of one shape.
func (b *Builder) Differentiate(add func(b *Builder, x, y *Var) *Var) {
	b.prune()
	forward := slices.Clone(b.instrs)
	first := b.outputs[0]
	if !first.learns {
		Failf("the first output depends on no weight that can be trained")
	}
	gradients := map[*Var]*Var{first: b.Emit(lossHook{}, first.Type, first)}
	b.outputs = nil
	var lacking []string
	for _, call := range slices.Backward(forward) {
		b.origin = call.origin
		dIn, ok := b.backward(call, gradients)
		if !ok && !slices.Contains(lacking, call.origin) {
			lacking = append(lacking, call.origin)
		}
		for i, d := range dIn {
			if d == nil || call.In[i] == nil || !call.In[i].learns {
				continue
			}
			if earlier := gradients[call.In[i]]; earlier != nil {
				d = add(b, d, earlier)
			}
			gradients[call.In[i]] = d
		}
	}
	if lacking != nil {
		b.origin = ""
		Failf("these nodes have no gradient, so the weights before them cannot be trained: %s", strings.Join(lacking, ", "))
	}
	for _, w := range b.trained {
		switch d := gradients[w]; {
		case w.role == Trained:
			b.EmitAll(gradientHook{offset: w.index, size: w.Size()}, nil, d)
		case d != nil:
			b.AddRowGradient(w, nil, d, nil)
		}
	}
}

// backward emits the gradients of a call's inputs, if the loss depends on it. For a call that has
// none, the inputs stand in for them, so that any such call before it is found too.
func (b *Builder) backward(call *Instr, gradients map[*Var]*Var) (dIn []*Var, ok bool) {
	dOut := make([]*Var, len(call.Out))
	needed := false
	for i, v := range call.Out {
		dOut[i] = gradients[v]
		needed = needed || (dOut[i] != nil && v.learns)
	}
	if !needed {
		return nil, true
	}
	kernel, ok := call.Kernel.(Differentiable)
	if !ok {
		return call.In, false
	}
	return kernel.Gradient(b, call, dOut), true
}

// AddRowGradient hands Env.Rows a part of the gradient of a table that is
// TrainedByRow: one of rows for each of indices, or all rows if that is nil.
// With scales, which has the shape of indices, each of rows serves a whole line of them.
func (b *Builder) AddRowGradient(table, indices, rows, scales *Var) {
	if rows.Size() > 0 {
		b.EmitAll(rowsOf(table), nil, indices, rows, scales)
	}
}

// RowGradient is a part of the gradient of a table that lies at Offset in the
// flat vector and has Height rows of Width.
type RowGradient struct {
	Offset, Height, Width int
	Indices               []int64 // may repeat, or count from the end; nil means each row in turn
	Rows                  []float32
	Scales                []float32 // if set, one for each index, and each of Rows serves an equal run of those
}

// Each visits every row, with where it belongs in the flat vector and what to multiply it by.
func (g RowGradient) Each(visit func(start int, row []float32, scale float32)) {
	rows := len(g.Rows) / g.Width
	run := max(len(g.Scales)/rows, 1)
	for i := range rows * run {
		index, scale := i, float32(1)
		if g.Scales != nil {
			scale = g.Scales[i]
		}
		if scale == 0 {
			continue
		}
		if g.Indices != nil {
			index = (int(g.Indices[i]) + g.Height) % g.Height
		}
		visit(g.Offset+index*g.Width, g.Rows[i/run*g.Width:][:g.Width], scale)
	}
}
