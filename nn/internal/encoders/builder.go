package encoders

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// A builder adds layers with a checkpoint's weights. It keeps its first error and
// carries on with stand-ins, so that an architecture reads as a formula.
type builder struct {
	surgery.Editor
	config
	Checkpoint
	weights []float32

	prefix  string  // that the encoder's tensors have if the checkpoint has a head
	epsilon float32 // of LayerNorm
	heads   int
	mask    *graph.Value // of text
}

func newBuilder(c Checkpoint, settings config) *builder {
	total := 0
	for _, t := range c.Tensors {
		total += len(t.Floats)
	}
	return &builder{Editor: surgery.Editor{Graph: &graph.Graph{}}, config: settings, Checkpoint: c, weights: make([]float32, 0, total)}
}

func (b *builder) failf(format string, args ...any) {
	if b.Err == nil {
		b.Err = fmt.Errorf(format, args...)
	}
}

// number is [config.number], but refuses a value of another type in place of passing over it.
func (b *builder) number(key string, otherwise float64) float32 {
	if _, ok := b.config[key].(float64); !ok && b.config[key] != nil {
		b.failf("config.json: %s must be a number", key)
	}
	return b.config.number(key, otherwise)
}

func (b *builder) count(key string, otherwise int) int { return int(b.number(key, float64(otherwise))) }

// only refuses a variant in which a setting is not the usual one.
func (b *builder) only(c config, key string, usual any) {
	if value := c[key]; value != nil && value != usual {
		b.failf("%w this architecture with %s set to %v", ErrUnknown, key, value)
	}
}

// formerNames are those of LayerNorm's tensors in checkpoints that came from TensorFlow.
var formerNames = strings.NewReplacer("LayerNorm.weight", "LayerNorm.gamma", "LayerNorm.bias", "LayerNorm.beta")

func (b *builder) lookUp(name string) (t tensor.Tensor, ok bool) {
	former := formerNames.Replace(name)
	for _, spelling := range []string{b.prefix + name, name, b.prefix + former, former} {
		if t, ok = b.Tensors[spelling]; ok {
			break
		}
	}
	return t, ok
}

func (b *builder) has(name string) bool {
	_, ok := b.lookUp(name)
	return ok
}

func (b *builder) stored(name string, rank int) tensor.Tensor {
	t, ok := b.lookUp(name)
	if !ok || len(t.Shape) != rank || len(t.Floats) == 0 {
		b.failf("its weights have no tensor %s of %d axes, which config.json calls for", name, rank)
		return tensor.New(tensor.Float32, slices.Repeat([]int{1}, rank)...)
	}
	return t
}

// numbered lists "PREFIX.0", "PREFIX.1" and so on, as long as they have the tensor inner.
func (b *builder) numbered(prefix, inner string) (names []string) {
	for {
		name := prefix + "." + strconv.Itoa(len(names))
		if !b.has(name + "." + inner) {
			return names
		}
		names = append(names, name)
	}
}

// layers is numbered for as many as config.json counts under key.
func (b *builder) layers(prefix, inner, key string) []string {
	names := b.numbered(prefix, inner)
	count := b.count(key, len(names))
	if count < 1 || count > len(names) {
		b.failf("its weights have %d layers %s, and config.json calls for %d", len(names), prefix, count)
		return nil
	}
	return names[:count]
}

func (b *builder) param(name string, kind graph.ParamKind, rank int) *graph.Value {
	t := b.stored(name, rank)
	b.weights = append(b.weights, t.Floats...)
	return b.AddParam(name, kind, t.Shape...)
}

// optional returns nil for a vector that the checkpoint lacks.
func (b *builder) optional(name string) *graph.Value {
	if !b.has(name) {
		return nil
	}
	return b.param(name, graph.Dense, 1)
}

func (b *builder) add(x, y *graph.Value) *graph.Value { return b.Binary(ops.Add, x, y) }
func (b *builder) mul(x, y *graph.Value) *graph.Value { return b.Binary(ops.Mul, x, y) }

func (b *builder) unary(fn ops.UnaryFn, x *graph.Value) *graph.Value {
	return b.Apply(ops.Unary{Fn: fn}, x)
}

func (b *builder) transpose(x *graph.Value, perm ...int) *graph.Value {
	return b.Apply(ops.Transpose{Perm: perm}, x)
}

// reshape keeps the size at each place where sizes has 0.
func (b *builder) reshape(x *graph.Value, sizes ...int) *graph.Value {
	return b.Apply(ops.Reshape{}, x, surgery.Ints(sizes...))
}

func (b *builder) slice(x *graph.Value, axis, start, end int) *graph.Value {
	return b.Apply(ops.Slice{}, x, surgery.Ints(start), surgery.Ints(end), surgery.Ints(axis))
}

func (b *builder) unsqueeze(x *graph.Value, axes ...int) *graph.Value {
	return b.Apply(ops.Unsqueeze{}, x, surgery.Ints(axes...))
}

func integer(n int) *graph.Value { return surgery.Scalar(int64(n)) }

// declare makes y the output. Finding its shape also shows whether the tensors fit each other.
func (b *builder) declare(y *graph.Value) {
	if b.Err == nil {
		b.Graph, b.Err = surgery.Expose(b.Graph, b.weights, []*graph.Value{y}, []string{y.Name})
		y.Name = ""
	}
}
