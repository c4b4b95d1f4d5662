package ops

import (
	"cmp"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// TopK (x, k) gives the k largest or smallest elements along Axis, in order, and
// their indices. Of equal elements the first comes first.
type TopK struct {
	Axis    int
	Largest bool
}

func init() { register(TopK{}) }

// Types implements graph.Op.
func (TopK) Types(in []*graph.Value) ([]tensor.DType, error) {
	types, err := signature(in, "Ni", 'N')
	return append(types, tensor.Int64), err
}

// Lower implements graph.Op.
func (op TopK) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x, k := in[0], b.Ints(b.Reshape(in[1]))[0]
	indices := alongLast(b, x, op.Axis, func(x *plan.Var) *plan.Var {
		if k < 0 || k > lastDim(x.Shape) {
			plan.Failf("cannot take %d of %d elements", k, lastDim(x.Shape))
		}
		return narrow(b, b.Emit(argSort{op.Largest}, plan.Type{DType: tensor.Int64, Shape: x.Shape}, x), x.Rank()-1, 0, k)
	})
	return vars(apply(b, GatherElements{op.Axis}, x, indices), indices)
}

// argSort (x) gives the indices that put each row in order.
type argSort struct{ Descending bool }

func (k argSort) Bind(in, out []*plan.Buffer) func() {
	if in[0].DType() == tensor.Int64 {
		return sortRows[int64](k, in[0], out[0])
	}
	return sortRows[float32](k, in[0], out[0])
}

func sortRows[T number](k argSort, in, out *plan.Buffer) func() {
	xs, n := elements[T](in), lastDim(in.Shape)
	return inRanges(tensor.Size(in.Shape)/n, n, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			x, order := (*xs)[row*n:][:n], out.Ints[row*n:][:n]
			for i := range order {
				order[i] = int64(i)
			}
			slices.SortFunc(order, func(i, j int64) int {
				if k.Descending {
					return cmp.Or(cmp.Compare(x[j], x[i]), cmp.Compare(i, j))
				}
				return cmp.Or(cmp.Compare(x[i], x[j]), cmp.Compare(i, j))
			})
		}
	})
}
