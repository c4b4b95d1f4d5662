package ops

import (
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Einsum (x, ...) sums products as Equation says, such as "bij,bjk->bik".
type Einsum struct{ Equation string }

func init() { register(Einsum{}) }

// Types implements graph.Op.
func (Einsum) Types(in []*graph.Value) ([]tensor.DType, error) {
	return signature(in, strings.Repeat("f", max(len(in), 1)), 'f')
}

// Lower implements graph.Op. It multiplies from left to right.
func (op Einsum) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	labels, result := op.parse(in)
	neededAfter := func(i int) []label { return slices.Concat(result, slices.Concat(labels[i+1:]...)) }
	t := diagonal(b, in[0], labels[0])
	for i := 1; i < len(in); i++ {
		t = t.times(b, diagonal(b, in[i], labels[i]), neededAfter(i))
	}
	return vars(t.sumExcept(b, result).arrange(b, result))
}

// A label is a letter, or a negative number for an axis under an ellipsis: -1
// for the last.
type label int

// parse returns the labels of each input and of the result.
func (op Einsum) parse(in []*plan.Var) (labels [][]label, result []label) {
	left, right, explicit := strings.Cut(strings.ReplaceAll(op.Equation, " ", ""), "->")
	terms := strings.Split(left, ",")
	if len(terms) != len(in) {
		plan.Failf("%q does not have %d inputs", op.Equation, len(in))
	}
	dots := 0
	for i, term := range terms {
		hidden := in[i].Rank() - len(strings.Replace(term, "...", "", 1))
		labels, dots = append(labels, spell(term, hidden)), max(dots, hidden)
		if len(labels[i]) != in[i].Rank() {
			plan.Failf("%q does not suit shape %v", term, in[i].Shape)
		}
	}
	all := slices.Sorted(slices.Values(slices.Concat(labels...)))
	if !explicit { // the ellipsis, then the letters that appear once
		return labels, slices.DeleteFunc(slices.Compact(all), func(l label) bool { return l > 0 && strings.Count(left, string(rune(l))) > 1 })
	}
	result = spell(right, dots)
	if len(among(slices.Compact(all), result, true)) != len(result) {
		plan.Failf("the result of %q repeats a letter, or has one that no input has", op.Equation)
	}
	return labels, result
}

// spell returns the labels of a term whose ellipsis stands for dots axes.
func spell(term string, dots int) (labels []label) {
	for _, letter := range []byte(strings.Replace(term, "...", "\x00", 1)) {
		if letter != 0 {
			labels = append(labels, label(letter))
			continue
		}
		for axis := -dots; axis < 0; axis++ {
			labels = append(labels, label(axis))
		}
	}
	return labels
}

// among returns the labels that are, or are not, in set.
func among(labels, set []label, want bool) []label {
	return slices.DeleteFunc(slices.Clone(labels), func(l label) bool { return slices.Contains(set, l) != want })
}

// A labelled variable has a different label on each axis.
type labelled struct {
	*plan.Var
	labels []label
}

// diagonal merges the axes of x that have the same label.
func diagonal(b *plan.Builder, x *plan.Var, labels []label) labelled {
	var distinct []label
	var shape, strides []int
	for axis, stride := range tensor.Strides(x.Shape) {
		switch i := slices.Index(distinct, labels[axis]); {
		case i < 0:
			distinct, shape, strides = append(distinct, labels[axis]), append(shape, x.Shape[axis]), append(strides, stride)
		case shape[i] == x.Shape[axis]:
			strides[i] += stride
		default:
			plan.Failf("shape %v has no diagonal along %c", x.Shape, labels[axis])
		}
	}
	if len(distinct) < len(labels) {
		x = b.Emit(strided{Strides: strides}, plan.Floats(shape...), x)
	}
	return labelled{x, distinct}
}

func (t labelled) axes(labels []label) []int {
	axes := make([]int, len(labels))
	for i, l := range labels {
		axes[i] = slices.Index(t.labels, l)
	}
	return axes
}

func (t labelled) sizes(labels []label) []int { return permuted(t.Shape, t.axes(labels)) }

func (t labelled) arrange(b *plan.Builder, order []label) *plan.Var {
	return transpose(b, t.Var, t.axes(order))
}

// sumExcept sums over the axes whose labels are not needed.
func (t labelled) sumExcept(b *plan.Builder, needed []label) labelled {
	kept, shape := among(t.labels, needed, true), slices.Clone(t.Shape)
	for _, axis := range t.axes(among(t.labels, needed, false)) {
		shape[axis] = 1
	}
	return labelled{b.Reshape(reduce(b, ReduceSum, t.Var, shape), t.sizes(kept)...), kept}
}

// times is a batch of matrix products, which sum over the labels that t and u
// share and that are not needed.
func (t labelled) times(b *plan.Builder, u labelled, needed []label) labelled {
	t, u = t.sumExcept(b, slices.Concat(needed, u.labels)), u.sumExcept(b, slices.Concat(needed, t.labels))
	shared, rows, cols := among(t.labels, u.labels, true), among(t.labels, u.labels, false), among(u.labels, t.labels, false)
	batch, inner := among(shared, needed, true), among(shared, needed, false)
	if !slices.Equal(t.sizes(inner), u.sizes(inner)) {
		plan.Failf("cannot sum over sizes %v and %v together", t.sizes(inner), u.sizes(inner))
	}
	asMatrices := func(v labelled, down, across []label) *plan.Var {
		shape := append(v.sizes(batch), tensor.Size(v.sizes(down)), tensor.Size(v.sizes(across)))
		return b.Reshape(v.arrange(b, slices.Concat(batch, down, across)), shape...)
	}
	z := apply(b, MatMul{}, asMatrices(t, rows, inner), asMatrices(u, inner, cols))
	return labelled{b.Reshape(z, slices.Concat(z.Shape[:len(batch)], t.sizes(rows), u.sizes(cols))...), slices.Concat(batch, rows, cols)}
}
