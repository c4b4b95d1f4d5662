package ops

import (
	"math"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

const testWidth = 6

// encoderLayer has two heads, and hides keys in the way that hide says.
func (c *testCase) encoderLayer(x *graph.Value, hide func(scores *graph.Value) *graph.Value) *graph.Value {
	dense := func(x *graph.Value) *graph.Value { return c.dense(x, testWidth, testWidth) }
	heads := func(perm ...int) *graph.Value {
		return c.apply(Transpose{perm}, c.apply(Reshape{}, dense(x), c.ints(0, 0, 2, -1)))
	}
	norm := func(x, y *graph.Value) *graph.Value {
		return c.apply(LayerNorm{-1, 1e-3}, c.apply(Binary{Add}, x, y), c.floats(testWidth), c.floats(testWidth))
	}
	scores := c.with(Mul, c.apply(MatMul{}, heads(0, 2, 1, 3), heads(0, 2, 3, 1)), 0.1)
	mixed := c.apply(MatMul{}, c.apply(Softmax{Axis: -1}, hide(scores)), heads(0, 2, 1, 3))
	x = norm(x, dense(c.apply(Reshape{}, c.apply(Transpose{[]int{0, 2, 1, 3}}, mixed), c.ints(0, 0, -1))))
	return norm(x, dense(c.apply(Unary{Fn: Gelu}, dense(x))))
}

// encoder has two layers, and a mask that is the input "x2". It returns the sequences' lengths.
func (c *testCase) encoder() (tokens *graph.Value, lengths []int) {
	batch, length := c.between(1, 3), c.between(2, 9)
	tokens, mask := c.input(batch, length, testWidth), c.input(batch, length)
	for row := range slices.Chunk(c.inputs[1].Floats, length) {
		lengths = append(lengths, c.between(1, length))
		clear(row[copy(row, slices.Repeat([]float32{1}, lengths[len(lengths)-1])):])
	}
	keys := c.apply(Reshape{}, mask, c.ints(0, 1, 1, -1))
	added, never := c.with(Mul, c.with(Sub, keys, 1), 1e4), graph.Constant(tensor.Scalar(float32(math.Inf(-1))))
	hide := []func(*graph.Value) *graph.Value{
		func(s *graph.Value) *graph.Value { return c.apply(Binary{Add}, s, added) },
		func(s *graph.Value) *graph.Value {
			return c.apply(Binary{Add}, added, c.apply(Binary{Add}, s, c.floats(2, length, length)))
		},
		func(s *graph.Value) *graph.Value { return c.apply(Where{}, c.with(Equal, keys, 0), never, s) },
	}[c.IntN(3)]
	return c.encoderLayer(c.encoderLayer(tokens, hide), hide), lengths
}

func (c *testCase) steps(s Settings) (names []string, steps []plan.Step) {
	outline, err := plan.NewCache(c.weights, false, InferencePasses(&c.graph, s)...).Outline(c.inputs)
	if err != nil {
		c.t.Fatal(err)
	}
	return Arithmetic(outline.Steps), outline.Steps
}

func count(names []string, name string) int {
	return len(slices.DeleteFunc(slices.Clone(names), func(n string) bool { return n != name }))
}

func TestAttentionIsOneCallAfterOneProduct(t *testing.T) {
	for seed := range uint64(30) {
		c := newCase(t, seed, func(c *testCase) *graph.Value { y, _ := c.encoder(); return y })
		requireClose(t, "output", c.infer(InferencePasses(&c.graph, Settings{})...).Floats, c.infer(c.graph.Bind).Floats, 1e-4)
		names, steps := c.steps(Settings{})
		if count(names, "attention") != 2 || count(names, "packedProduct") != 6 || count(names, "packedProduct GELU") != 2 || len(steps) != len(names) {
			t.Fatalf("seed %d: of %d calls, these compute: %q", seed, len(steps), names)
		}
	}
}

func TestPaddingIsSkipped(t *testing.T) {
	for seed := range uint64(30) {
		var lengths []int
		c := newCase(t, seed, func(c *testCase) (y *graph.Value) { y, lengths = c.encoder(); return y })
		want := c.infer(c.graph.Bind)
		for i, row := range slices.Collect(slices.Chunk(want.Floats, want.Shape[1]*testWidth)) {
			clear(row[lengths[i]*testWidth:])
		}
		requireClose(t, "output", c.infer(InferencePasses(&c.graph, Settings{Mask: "x2"})...).Floats, want.Floats, 1e-4)
		if names, _ := c.steps(Settings{Mask: "x2"}); count(names, "moveTokens") != 2 {
			t.Fatalf("seed %d: tokens should move together once, and apart once: %q", seed, names)
		}
	}
}

func TestOnlyTheTokenThatIsReadGoesThroughTheLastLayer(t *testing.T) {
	for seed := range uint64(10) {
		c := newCase(t, seed, func(c *testCase) *graph.Value {
			y, _ := c.encoder()
			return c.apply(Gather{1}, y, graph.Constant(tensor.Scalar[int64](0)))
		})
		for _, s := range []Settings{{}, {Mask: "x2"}} {
			requireClose(t, "output", c.infer(InferencePasses(&c.graph, s)...).Floats, c.infer(c.graph.Bind).Floats, 1e-4)
			names, steps := c.steps(s)
			if last := steps[len(steps)-2]; names[len(names)-2] != "packedProduct" || last.Out[0][0] != c.inputs[0].Shape[0] {
				t.Fatalf("seed %d: %q ends in %v", seed, names, last.Out)
			}
		}
	}
}
