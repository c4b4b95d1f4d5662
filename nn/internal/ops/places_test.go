package ops

import (
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

func oneOf[T any](c *testCase, options ...T) T { return options[c.IntN(len(options))] }

// distinctPlaces draws indices below n, of shape [count, 1], that differ.
func distinctPlaces(c *testCase, n, count int) *graph.Value {
	places := c.ints(c.Perm(n)[:count]...)
	places.Const.Shape = []int{count, 1}
	return places
}

func init() {
	addCase("Pad", func(c *testCase) *graph.Value {
		op := Pad{oneOf(c, PadConstant, PadEdge, PadReflect, PadWrap)}
		return c.apply(op, c.floats(3, 2, 4), c.ints(c.between(-1, 5), c.between(-1, 5), c.between(-1, 2), 1), c.floats(), c.ints(-1, 0))
	})
	addCase("CumSum", func(c *testCase) *graph.Value {
		return c.apply(CumSum{c.coin(), c.coin()}, c.floats(c.shape(3)...), c.ints(c.between(-3, 2)))
	})
	addCase("GatherElements", func(c *testCase) *graph.Value {
		return c.apply(GatherElements{c.between(-3, 2)}, c.floats(4, 4, 4), c.indices(4, c.shape(3)...))
	})
	addCase("GatherND", func(c *testCase) *graph.Value {
		return c.apply(GatherND{c.IntN(2)}, c.floats(3, 3, 3, 2), c.indices(3, 3, 4, c.between(1, 2)))
	})
	addCase("ScatterElements", func(c *testCase) *graph.Value {
		return c.apply(ScatterElements{0, []BinaryFn{"", Add}[c.IntN(2)]}, c.floats(4, 2), distinctPlaces(c, 4, 3), c.floats(3, 1))
	})
	addCase("TopK", func(c *testCase) *graph.Value {
		return c.apply(TopK{c.between(-2, 1), c.coin()}, c.floats(3, 4), c.ints(c.between(1, 3)))
	})
	addCase("ScatterND", func(c *testCase) *graph.Value {
		return c.apply(ScatterND{[]BinaryFn{"", Add}[c.IntN(2)]}, c.floats(4, 2), distinctPlaces(c, 4, 3), c.floats(3, 2))
	})
	addCase("Einsum", func(c *testCase) *graph.Value {
		equation := oneOf(c, "bij,bjk->bki", "...ij,...kj", "bii,bij->j", "abc,ade->", "bij,bij->bi")
		return c.apply(Einsum{equation}, c.floats(2, 3, 3), c.floats(2, 3, 3))
	})
	addCase("Resize", func(c *testCase) *graph.Value {
		op := Resize{
			Mode: oneOf(c, "nearest", "linear", "cubic"), Coordinates: oneOf(c, "half_pixel", "align_corners", "asymmetric"),
			Aspect: "stretch", Axes: []int{1, 2}, CubicA: -0.75, Antialias: c.coin(), ExcludeOutside: c.coin(),
		}
		return c.apply(op, c.floats(2, 4, 5), nil, c.ints(c.between(1, 7), c.between(1, 7)))
	})
}

func TestEinsumFollowsItsDefinition(t *testing.T) {
	sizes := map[rune]int{'a': 2, 'b': 3, 'c': 4, 'd': 5}
	for _, equation := range []string{"ab,bc,cd->da", "abb,cb->bca", "abc,cad->db", "ab,cd->ca", "aab->", "ab,ab,ab->b"} {
		left, result, _ := strings.Cut(equation, "->")
		terms := strings.Split(left, ",")
		c := newCase(t, 1, func(c *testCase) *graph.Value {
			in := make([]*graph.Value, len(terms))
			for i, term := range terms {
				var shape []int
				for _, letter := range term {
					shape = append(shape, sizes[letter])
				}
				in[i] = c.input(shape...)
			}
			return c.apply(Einsum{equation}, in...)
		})
		got := c.infer(c.graph.Bind)
		want := make([]float32, got.Len())
		for n := range 2 * 3 * 4 * 5 {
			at := map[rune]int{'a': n % 2, 'b': n / 2 % 3, 'c': n / 6 % 4, 'd': n / 24}
			if slices.ContainsFunc([]rune("abcd"), func(l rune) bool { return at[l] > 0 && !strings.ContainsRune(left, l) }) {
				continue
			}
			offset := func(term string) (i int) {
				for _, letter := range term {
					i = i*sizes[letter] + at[letter]
				}
				return i
			}
			product := float32(1)
			for i, term := range terms {
				product *= c.inputs[i].Floats[offset(term)]
			}
			want[offset(result)] += product
		}
		requireClose(t, equation, got.Floats, want, 1e-5)
	}
}

func TestPadRemovesElementsBeforeItAddsAny(t *testing.T) {
	for mode, want := range map[PadMode][]int64{
		PadConstant: {2, 3, 4, 0, 0, 0}, PadEdge: {2, 3, 4, 4, 4, 4}, PadReflect: {2, 3, 4, 3, 2, 3}, PadWrap: {2, 3, 4, 2, 3, 4},
	} {
		c := newCase(t, 1, func(c *testCase) *graph.Value { return c.apply(Pad{mode}, c.ints(1, 2, 3, 4), c.ints(-1, 3)) })
		if got := c.infer(c.graph.Bind).Ints; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", mode, got, want)
		}
	}
}

func TestPlacesThatDoNotFitAreRefused(t *testing.T) {
	places := func(values ...int64) *graph.Value {
		return graph.Constant(tensor.Tensor{Shape: []int{1, len(values)}, Ints: values})
	}
	for want, build := range map[string]caseFunc{
		"index 3 is out of range":  func(c *testCase) *graph.Value { return c.apply(GatherElements{1}, c.input(2, 3), places(3)) },
		"index -4 is out of range": func(c *testCase) *graph.Value { return c.apply(GatherND{}, c.input(2, 3), places(1, -4)) },
		"do not suit shape":        func(c *testCase) *graph.Value { return c.apply(GatherND{}, c.input(2), places(0, 0)) },
		"the updates have shape":   func(c *testCase) *graph.Value { return c.apply(ScatterND{}, c.input(2, 3), places(1), c.input(2)) },
		"cannot pad":               func(c *testCase) *graph.Value { return c.apply(Pad{PadEdge}, c.input(2), c.ints(-2, 1)) },
		"cannot resize":            func(c *testCase) *graph.Value { return c.apply(Resize{}, c.input(2), nil, c.ints(1<<40)) },
		"repeats a letter":         func(c *testCase) *graph.Value { return c.apply(Einsum{"i->ii"}, c.input(2)) },
		"no diagonal":              func(c *testCase) *graph.Value { return c.apply(Einsum{"ii"}, c.input(2, 3)) },
	} {
		c := newCase(t, 1, build)
		if _, err := plan.NewCache(nil, false, c.graph.Bind).Run(plan.Env{Inputs: c.inputs}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
