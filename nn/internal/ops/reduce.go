package ops

import (
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Reduce (x, [axes]) combines the elements along axes. No axes means all of
// them, or none if NoopWithoutAxes.
type Reduce struct {
	Fn              ReduceFn
	KeepDims        bool // leave the axes, with size 1
	NoopWithoutAxes bool
}

// Types implements graph.Op.
func (Reduce) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "N|i", 'N') }

// ReduceFn is a way to combine elements, under its name in ONNX.
type ReduceFn string

// The functions of Reduce.
const (
	ReduceSum  ReduceFn = "ReduceSum"
	ReduceMean ReduceFn = "ReduceMean"
	ReduceMax  ReduceFn = "ReduceMax"
	ReduceMin  ReduceFn = "ReduceMin"
	ReduceProd ReduceFn = "ReduceProd"
)

// String returns the function's name.
func (op Reduce) String() string { return string(op.Fn) }

func init() {
	for _, fn := range []ReduceFn{ReduceSum, ReduceMean, ReduceMax, ReduceMin, ReduceProd} {
		register(Reduce{Fn: fn})
	}
}

// Lower implements graph.Op.
func (op Reduce) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x := in[0]
	reduced := slices.Repeat([]bool{!op.NoopWithoutAxes}, x.Rank())
	if axes := optional(in, 1); axes != nil && axes.Size() > 0 {
		reduced = axisSet(b.Ints(axes), x.Rank())
	}
	shape := slices.Clone(x.Shape)
	for i := range shape {
		if reduced[i] {
			shape[i] = 1
		}
	}
	var y *plan.Var
	if op.Fn == ReduceMax {
		y = maxByPooling(b, x, shape)
	}
	if y == nil {
		y = reduce(b, op.Fn, x, shape)
	}
	if !op.KeepDims {
		y = b.Reshape(y, withoutAxes(shape, reduced)...)
	}
	return vars(y)
}

// reduce combines x along the axes where shape has a 1.
func reduce(b *plan.Builder, fn ReduceFn, x *plan.Var, shape []int) *plan.Var {
	if slices.Equal(shape, x.Shape) {
		return x
	}
	return b.Emit(reduction{fn}, plan.Type{DType: x.DType, Shape: shape}, x)
}

// reduction is the kernel of reduce.
type reduction struct{ Fn ReduceFn }

func (k reduction) Bind(in, out []*plan.Buffer) func() {
	x, y := in[0], out[0]
	w := newWalk(x.Shape, broadcastStrides(y.Shape, len(y.Shape)))
	if x.DType() == tensor.Int64 {
		return combineLines[int64](k.Fn, w, x, y, math.MinInt64, math.MaxInt64)
	}
	// Sums over one run of axes have vector kernels.
	if (k.Fn == ReduceSum || k.Fn == ReduceMean) && tensor.Size(x.Shape) > 0 {
		switch across := w.line.stride[0] == 1; {
		case !across && len(w.outer) == 1:
			return k.sumRows(x, y, w.line.n)
		case across && len(w.outer) <= 2:
			return k.sumColumns(x, y, w.outer[len(w.outer)-1].n, w.line.n)
		}
	}
	if n := w.line.n; k.Fn == ReduceMax && w.line.stride[0] == 0 && len(w.outer) == 1 && n >= shortLine {
		return inRanges(tensor.Size(y.Shape), n, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				y.Floats[i] = kernels.Largest(x.Floats[i*n:][:n])
			}
		})
	}
	return combineLines(k.Fn, w, x, y, float32(math.Inf(-1)), float32(math.Inf(1)))
}

// sumRows reduces x [len(y), n].
func (k reduction) sumRows(x, y *plan.Buffer, n int) func() {
	divisor := either(k.Fn == ReduceMean, float64(n), 1)
	return inRanges(tensor.Size(y.Shape), n, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			y.Floats[i] = float32(kernels.Sum(x.Floats[i*n:][:n]) / divisor)
		}
	})
}

// sumColumns reduces x [batch, rows, cols] to y [batch, cols].
func (k reduction) sumColumns(x, y *plan.Buffer, rows, cols int) func() {
	if k.Fn == ReduceMean {
		return func() { kernels.GlobalAveragePool(y.Floats, x.Floats, cols) }
	}
	return inRanges(tensor.Size(y.Shape)/cols, rows*cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			kernels.ColumnSums(y.Floats[i*cols:][:cols], x.Floats[i*rows*cols:][:rows*cols])
		}
	})
}

func combineLines[T number](fn ReduceFn, w walk, in, out *plan.Buffer, lowest, highest T) func() {
	start := map[ReduceFn]T{ReduceMax: lowest, ReduceMin: highest, ReduceProd: 1}[fn]
	f := arithmetic[T](map[ReduceFn]BinaryFn{ReduceSum: Add, ReduceMean: Add, ReduceMax: Max, ReduceMin: Min, ReduceProd: Mul}[fn], nil, nil)
	xs, ys := elements[T](in), elements[T](out)
	combine := func(first int, at offsets) {
		y, stride := (*ys)[at[0]:], w.line.stride[0]
		for i, x := range (*xs)[first:][:w.line.n] {
			y[i*stride] = f(y[i*stride], x)
		}
	}
	return func() {
		y := *ys
		for i := range y {
			y[i] = start
		}
		w.visit(0, w.lines, combine)
		if count := len(*xs) / len(y); fn == ReduceMean && count > 0 {
			for i := range y {
				y[i] /= T(count)
			}
		}
	}
}

func (k reduction) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	x, y, dy := call.In[0], call.Out[0], dOut[0]
	switch k.Fn {
	case ReduceSum:
		return vars(expand(b, dy, x.Shape))
	case ReduceMean:
		return vars(expand(b, binary(b, Mul, dy, scalar(b, float32(y.Size())/float32(x.Size()))), x.Shape))
	case ReduceProd:
		return vars(binary(b, Mul, dy, productOfOthers(b, x, y.Shape)))
	default: // ties share the gradient
		won := apply(b, Cast{tensor.Float32}, binary(b, Equal, x, y))
		return vars(binary(b, Mul, won, binary(b, Div, dy, reduce(b, ReduceSum, won, y.Shape))))
	}
}

// productOfOthers gives each element the product of those that it is reduced
// with. Zeros are counted apart, as they cannot be divided out.
func productOfOthers(b *plan.Builder, x *plan.Var, shape []int) *plan.Var {
	zero := apply(b, Cast{tensor.Float32}, binary(b, Equal, x, scalar(b, 0)))
	rest := binary(b, Add, x, zero)
	noOtherZero := binary(b, Equal, reduce(b, ReduceSum, zero, shape), zero)
	return apply(b, Where{}, noOtherZero, binary(b, Div, reduce(b, ReduceProd, rest, shape), rest), scalar(b, 0))
}
