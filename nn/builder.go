package nn

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/memory"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// maxWeights bounds a built model, so that a mistyped width is refused before
// it is allocated.
const maxWeights = 1 << 30

// trainingCopies is the fewest vectors as long as its weights that training and saving a model take.
const trainingCopies = 6

// Builder makes a model from layers. After the first error its methods do
// nothing, and [Builder.Err] and [Builder.Model] return that error.
type Builder struct {
	graph  graph.Graph
	starts []start        // one a parameter
	layers map[string]int // how many there are of each kind
	err    error
}

// start says that a parameter's elements begin uniform within spread of centre,
// or as values if there are any.
type start struct {
	centre, spread float64
	values         []float32
}

// Value is the input or result of a layer. Its first axis is the batch.
type Value struct {
	value *graph.Value
	shape []int        // a free axis counts as 1
	mask  *graph.Value // of text: float32 [batch, length], 0 for padding
}

// Shape returns the shape of one example.
func (v Value) Shape() []int { return slices.Clone(v.shape) }

// NewBuilder returns a builder with no inputs.
func NewBuilder() *Builder { return &Builder{layers: map[string]int{}} }

// Err returns the first error.
func (b *Builder) Err() error { return b.err }

// Input adds an input. shape is that of one example; -1 in first place lets
// a sequence have any length.
func (b *Builder) Input(name string, dtype DType, shape ...int) Value {
	dims := batchOf(shape)
	if shape = slices.Clone(shape); len(shape) > 0 && shape[0] == -1 {
		dims[1], shape[0] = graph.Free(name+".length"), 1
	}
	sized := tensor.CheckShape(shape) == nil && tensor.Size(shape) > 0
	taken := slices.ContainsFunc(b.graph.Inputs, func(v *graph.Value) bool { return v.Name == name })
	if !b.require(sized && dtype <= Bool, "input %q cannot be %v of shape %v", name, dtype, shape) ||
		!b.require(name != "" && !taken, "input %q needs a name of its own", name) {
		return Value{}
	}
	return Value{value: b.graph.AddInput(name, tensor.DType(dtype), dims...), shape: shape}
}

// Model returns a model whose one output, called name, is y. Its first weights
// are a function of seed. The builder is of no use afterwards.
func (b *Builder) Model(name string, y Value, seed uint64) (*Model, error) {
	return b.ModelOf(seed, Output{name, y})
}

// ModelOf is [Builder.Model] for several outputs.
func (b *Builder) ModelOf(seed uint64, outputs ...Output) (*Model, error) {
	for _, out := range outputs {
		y := out.Value
		if !b.require(y.value != nil && y.value.Node != nil, "the output must be the result of a layer") {
			return nil, b.err
		}
		y.value.Name, y.value.Dims = out.Name, batchOf(y.shape)
		b.graph.Outputs = append(b.graph.Outputs, y.value)
	}
	b.graph.Prune()
	b.err = errors.New("the builder has made its model already")

	weights := make([]float32, 0, b.graph.WeightCount())
	for i, p := range b.graph.Params {
		if values := b.starts[i].values; values != nil {
			weights = append(weights, values...)
			continue
		}
		random := rand.NewPCG(seed, uint64(i))
		for range tensor.Size(p.Param.Shape) {
			signed := float64(int64(random.Uint64())) / (1 << 63)
			weights = append(weights, float32(b.starts[i].centre)+float32(signed*b.starts[i].spread))
		}
	}
	return newModel(&b.graph, weights)
}

func batchOf(shape []int) []graph.Dim {
	dims := []graph.Dim{graph.Free("batch")}
	for _, n := range shape {
		dims = append(dims, graph.Dim{Size: n})
	}
	return dims
}

// require records an error unless ok, and reports whether building can go on.
func (b *Builder) require(ok bool, format string, args ...any) bool {
	if b.err == nil && !ok {
		b.err = fmt.Errorf(format, args...)
	}
	return b.err == nil
}

// layer returns the next name for a kind of layer: dense1, dense2 and so on.
func (b *Builder) layer(kind string) string {
	for { // a pretrained model may have taken some
		b.layers[kind]++
		name := kind + strconv.Itoa(b.layers[kind])
		if !slices.ContainsFunc(b.graph.Params, func(p *graph.Value) bool { return strings.HasPrefix(p.Name, name+".") }) {
			return name
		}
	}
}

func (b *Builder) param(name string, kind ParamKind, s start, shape ...int) *graph.Value {
	fits := tensor.CheckShape(shape) == nil && b.graph.WeightCount()+tensor.Size(shape) <= maxWeights
	if !b.require(fits, "weights of shape %v take the model over the limit of %d", shape, maxWeights) {
		return nil
	}
	bytes := int64(b.graph.WeightCount()+tensor.Size(shape)) * int64(tensor.Float32.Bytes()) * trainingCopies
	if b.err = memory.Check(fmt.Sprintf("training the model, with weights of shape %v,", shape), bytes); b.err != nil {
		return nil
	}
	b.starts = append(b.starts, s)
	return b.graph.AddParam(name, graph.ParamKind(kind), shape...)
}

// node adds a node.
func (b *Builder) node(name string, op graph.Op, in ...*graph.Value) Value {
	if b.err != nil {
		return Value{}
	}
	var out []*graph.Value
	if out, b.err = b.graph.AddNode(name, op, in...); b.err != nil {
		return Value{}
	}
	return b.shaped(out[0])
}

// edit adds the nodes that add asks for, and returns its result.
func (b *Builder) edit(add func(*surgery.Editor) *graph.Value) Value {
	if b.err != nil {
		return Value{}
	}
	e := surgery.Editor{Graph: &b.graph}
	y := add(&e)
	if b.err = e.Err; b.err != nil {
		return Value{}
	}
	return b.shaped(y)
}

// shaped finds the shape of v by binding a batch of one.
func (b *Builder) shaped(v *graph.Value) Value {
	y := Value{value: v}
	b.err = plan.NewBuilder(surgery.Samples(&b.graph, 1, 1), nil, false).Apply(func(p *plan.Builder) {
		y.shape = b.graph.Lower(p, y.value)[0].Shape[1:]
	})
	return y
}
