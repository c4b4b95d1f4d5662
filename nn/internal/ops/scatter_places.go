package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// ScatterElements (x, indices, updates) is x with updates in the places that
// GatherElements would read.
type ScatterElements struct {
	Axis    int
	Combine BinaryFn // Add, Mul, Min or Max with what is there; by default it is replaced
}

// ScatterND (x, indices, updates) is x with updates in the places that GatherND
// would read.
type ScatterND struct {
	Combine BinaryFn // Add, Mul, Min or Max with what is there; by default it is replaced
}

func init() { register(ScatterElements{}, ScatterND{}) }

// Types implements graph.Op.
func (op ScatterElements) Types(in []*graph.Value) ([]tensor.DType, error) {
	return ScatterND{op.Combine}.Types(in)
}

// Types implements graph.Op.
func (op ScatterND) Types(in []*graph.Value) ([]tensor.DType, error) {
	if op.Combine != "" {
		return signature(in, "NiN", 'N')
	}
	return signature(in, "TiT", 'T')
}

// Lower implements graph.Op.
func (op ScatterElements) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x := in[0]
	y := putRows{op.Combine}.emit(b, b.Reshape(x, x.Size()), elementOffsets(b, x.Shape, in[1], op.Axis), in[2])
	return vars(b.Reshape(y, x.Shape...))
}

// Lower implements graph.Op.
func (op ScatterND) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	rows, offsets := rowOffsets(b, in[0], in[1], 0)
	return vars(b.Reshape(putRows(op).emit(b, rows, offsets, in[2]), in[0].Shape...))
}

// putRows (x, rows, updates) is x with those rows changed, in order.
type putRows struct{ Combine BinaryFn }

func (k putRows) emit(b *plan.Builder, x, rows, updates *plan.Var) *plan.Var {
	if want := slices.Concat(rows.Shape, x.Shape[1:]); !slices.Equal(updates.Shape, want) {
		plan.Failf("the updates have shape %v, not %v", updates.Shape, want)
	}
	return b.Emit(k, x.Type, x, rows, updates)
}

func (k putRows) Bind(in, out []*plan.Buffer) func() {
	switch out[0].DType() {
	case tensor.Bool:
		return changeRows(in, out[0], replaceRow[bool])
	case tensor.Int64:
		return changeRows(in, out[0], rowChange[int64](k.Combine))
	default:
		return changeRows(in, out[0], rowChange[float32](k.Combine))
	}
}

func changeRows[T tensor.Element](in []*plan.Buffer, out *plan.Buffer, change func(row, update []T)) func() {
	xs, updates, ys, width := elements[T](in[0]), elements[T](in[2]), elements[T](out), tensor.Size(out.Shape[1:])
	return func() {
		copy(*ys, *xs)
		for i, row := range in[1].Ints {
			change((*ys)[int(row)*width:][:width], (*updates)[i*width:])
		}
	}
}

func replaceRow[T any](row, update []T) { copy(row, update) }

func rowChange[T number](fn BinaryFn) func(row, update []T) {
	if fn == "" {
		return replaceRow[T]
	}
	combine := arithmetic[T](fn, nil, nil)
	return func(row, update []T) {
		for i := range row {
			row[i] = combine(row[i], update[i])
		}
	}
}

// Gradient takes it that no row is replaced twice, which ONNX forbids.
func (k putRows) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	dx, rows, updates := dOut[0], call.In[1], call.In[2]
	if k.Combine != "" && k.Combine != Add {
		plan.Failf("a scatter that combines by %s cannot be trained", k.Combine)
	}
	if k.Combine == "" {
		dx = k.emit(b, dx, rows, filled(b, 0, updates.Shape...))
	}
	return vars(dx, nil, apply(b, Gather{}, dOut[0], rows))
}
