package encoders

import (
	"fmt"
	"math"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
)

// dense adds PyTorch's Linear.
func (b *builder) dense(name string, x *graph.Value) *graph.Value {
	return b.densePart(name, x, 0, 1)
}

// densePart adds one of several layers of equal width that are stored as one.
func (b *builder) densePart(name string, x *graph.Value, part, parts int) *graph.Value {
	stored := b.stored(name+".weight", 2)
	units, inputs := stored.Shape[0]/parts, stored.Shape[1]
	own := name
	if parts > 1 {
		own = fmt.Sprintf("%s.%d", name, part)
	}
	b.weights = surgery.AppendTransposed(b.weights, stored.Floats[part*units*inputs:], units, inputs)
	y := b.Apply(ops.MatMul{}, x, b.AddParam(own+".weight", graph.Dense, inputs, units))
	if !b.has(name + ".bias") {
		return y
	}
	bias := b.stored(name+".bias", 1).Floats
	width := len(bias) / parts
	b.weights = append(b.weights, bias[part*width:][:width]...)
	return b.add(y, b.AddParam(own+".bias", graph.Dense, width))
}

func (b *builder) layerNorm(name string, x *graph.Value) *graph.Value {
	return b.Apply(ops.LayerNorm{Axis: -1, Epsilon: b.epsilon}, x, b.param(name+".weight", graph.Dense, 1), b.optional(name+".bias"))
}

func (b *builder) embedding(name string, indices *graph.Value) *graph.Value {
	return b.Apply(ops.Gather{}, b.param(name+".weight", graph.Rows, 2), indices)
}

// dropout takes its rate from a key of config.json.
func (b *builder) dropout(key string, x *graph.Value) *graph.Value {
	if rate := b.number(key, 0); rate > 0 && rate < 1 {
		return b.Apply(ops.Dropout{Rate: rate}, x)
	}
	return x
}

var activations = map[string]ops.UnaryFn{
	"gelu": ops.Gelu, "gelu_python": ops.Gelu, "gelu_new": ops.GeluTanh, "gelu_fast": ops.GeluTanh, "gelu_pytorch_tanh": ops.GeluTanh,
	"relu": ops.Relu, "silu": ops.Silu, "swish": ops.Silu, "tanh": ops.Tanh,
}

// activate applies the function that a key of config.json names, or else GELU.
func (b *builder) activate(key string, x *graph.Value) *graph.Value {
	fn, known := activations[b.text(key, "gelu")]
	if !known {
		b.failf("%w the activation %q", ErrUnknown, b.text(key, ""))
	}
	return b.unary(fn, x)
}

// headSize is the width of one head of a model that is so wide.
func (b *builder) headSize(width int) int {
	if b.heads < 1 || width%b.heads != 0 {
		b.failf("%d heads do not divide a width of %d", b.heads, width)
		return 1
	}
	return width / b.heads
}

// An attention is multi-head attention over heads of one size.
type attention struct {
	size   int
	biases []*graph.Value                  // added to the scores in turn
	rotate func(*graph.Value) *graph.Value // if set, it gives queries and keys their positions
}

// attend takes and gives [batch, length, width].
func (b *builder) attend(a attention, q, k, v *graph.Value) *graph.Value {
	heads := func(x *graph.Value) *graph.Value { return b.transpose(b.reshape(x, 0, 0, b.heads, a.size), 0, 2, 1, 3) }
	q, k, v = heads(q), heads(k), heads(v)
	if a.rotate != nil {
		q, k = a.rotate(q), a.rotate(k)
	}
	scores := b.Apply(ops.MatMul{}, q, b.transpose(k, 0, 1, 3, 2))
	scores = b.mul(scores, surgery.Scalar(float32(1/math.Sqrt(float64(a.size)))))
	for _, bias := range a.biases {
		scores = b.add(scores, bias)
	}
	y := b.Apply(ops.MatMul{}, b.Apply(ops.Softmax{Axis: -1}, scores), v)
	return b.reshape(b.transpose(y, 0, 2, 1, 3), 0, 0, -1)
}

// first picks each row's first token.
func (b *builder) first(x *graph.Value) *graph.Value {
	return b.Apply(ops.Gather{Axis: 1}, x, integer(0))
}
