package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// MatMul (x, y) is NumPy's matmul. A dense layer is MatMul and Add; plans fuse
// those, and absorb a Transpose of either operand.
type MatMul struct{}

func init() { register(MatMul{}) }

// Types implements graph.Op.
func (MatMul) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "ff", 'f') }

// Lower implements graph.Op.
func (MatMul) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x, y := in[0], in[1]
	if x.Rank() == 0 || y.Rank() == 0 || lastDim(x.Shape) != y.Shape[max(y.Rank()-2, 0)] {
		plan.Failf("cannot multiply shapes %v and %v", x.Shape, y.Shape)
	}
	if sums := asWeightedRows(b, x, y); sums != nil {
		return vars(sums)
	}
	var matrix []int // the axes of the result that follow the batch
	if x.Rank() > 1 {
		matrix = append(matrix, x.Shape[x.Rank()-2])
	}
	if y.Rank() > 1 {
		matrix = append(matrix, lastDim(y.Shape))
	} else {
		y = b.Reshape(y, y.Shape[0], 1)
	}
	shape := append(broadcastShape(x.Shape[:max(x.Rank()-2, 0)], y.Shape[:y.Rank()-2]), matrix...)
	if y.Rank() == 2 { // one product serves the whole batch
		x = b.Reshape(x, tensor.Size(x.Shape[:x.Rank()-1]), lastDim(x.Shape))
	}
	rank := max(x.Rank(), y.Rank())
	x, y = b.Reshape(x, withRank(x.Shape, rank)...), b.Reshape(y, withRank(y.Shape, rank)...)
	return vars(b.Reshape(matmul(b, x, y), shape...))
}

// matmul multiplies operands of one rank, at least 2. It reads them through
// their transposes where it can.
func matmul(b *plan.Builder, x, y *plan.Var) *plan.Var {
	batch := x.Rank() - 2
	k := product{Depth: lastDim(x.Shape), Z: identityPerm(x.Rank())}
	shape := append(broadcastShape(x.Shape[:batch], y.Shape[:batch]), x.Shape[batch], y.Shape[batch+1])
	if k.Depth == 0 {
		return filled(b, 0, shape...)
	}
	x, k.X = storedMatrices(x)
	y, k.Y = storedMatrices(y)
	return emitCore(b, k, plan.Floats(shape...), x, y)
}

// storedMatrices undoes a transpose that leaves rows or columns contiguous.
func storedMatrices(v *plan.Var) (*plan.Var, []int) {
	if stored, perm := untransposed(v); slices.Index(perm, len(perm)-1) >= len(perm)-2 {
		return stored, perm
	}
	return v, identityPerm(v.Rank())
}

// flipped transposes each matrix of a batch.
func flipped(b *plan.Builder, v *plan.Var) *plan.Var {
	return transpose(b, v, axisLast(v.Rank()-2, v.Rank()))
}

// product (x, y) is the core of MatMul. Transposing the operands by X and Y, and
// the result by Z, gives them as batches of matrices. Z leaves the last axis last.
type product struct {
	Depth     int
	X, Y, Z   []int
	Precision kernels.Precision // of a single product; those of a batch are small
}

func (k product) flops() int { return 2 * k.Depth }

func (k product) bind(in []*plan.Buffer, out *plan.Buffer) func(kernels.Epilogue) {
	x, y, z := matricesOf(in[0].Shape, k.X), matricesOf(in[1].Shape, k.Y), matricesOf(out.Shape, k.Z)
	w := newWalk(z.batch, x.batchStrides, y.batchStrides, z.batchStrides)
	var batch []kernels.Offsets
	w.visit(0, w.lines, func(_ int, first offsets) {
		for i := range w.line.n {
			at := first.plus(w.line.stride, i)
			batch = append(batch, kernels.Offsets{A: at[0], B: at[1], C: at[2]})
		}
	})
	if len(batch) == 1 {
		return func(ep kernels.Epilogue) {
			k.Precision.Gemm(z.rows, z.cols, k.Depth, x.in(in[0]), y.in(in[1]), out.Floats, z.stride, ep)
		}
	}
	return func(ep kernels.Epilogue) {
		kernels.GemmBatch(batch, z.rows, z.cols, k.Depth, x.in(in[0]), y.in(in[1]), out.Floats, z.stride, ep)
	}
}

func (k product) gradient(b *plan.Builder, in []*plan.Var, dz *plan.Var) []*plan.Var {
	x, y, dz := transpose(b, in[0], k.X), transpose(b, in[1], k.Y), transpose(b, dz, k.Z)
	dy := sumTo(b, matmul(b, flipped(b, x), dz), y.Shape)
	dx := sumTo(b, matmul(b, dz, flipped(b, y)), x.Shape)
	return vars(transpose(b, dx, inversePerm(k.X)), transpose(b, dy, inversePerm(k.Y)))
}

// matrices says how a batch of matrices lies in memory.
type matrices struct {
	batch, batchStrides []int
	rows, cols, stride  int
	trans               bool
}

func matricesOf(stored, perm []int) matrices {
	n, shape, strides := len(perm)-2, permuted(stored, perm), permuted(tensor.Strides(stored), perm)
	m := matrices{
		batch: shape[:n], batchStrides: permuted(broadcastStrides(stored, len(stored)), perm[:n]),
		rows: shape[n], cols: shape[n+1], stride: strides[n], trans: perm[n+1] != n+1,
	}
	if m.trans {
		m.stride = strides[n+1]
	}
	return m
}

func (m matrices) in(buffer *plan.Buffer) kernels.Matrix {
	return kernels.Matrix{Data: buffer.Floats, Stride: m.stride, Trans: m.trans}
}
