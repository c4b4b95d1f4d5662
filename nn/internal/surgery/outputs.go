package surgery

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

var errRank = errors.New("its number of axes depends on the size of the input")

// Expose returns a graph whose outputs are values of g, under names.
func Expose(g *graph.Graph, weights []float32, values []*graph.Value, names []string) (*graph.Graph, error) {
	e := Editor{Graph: g.Fork()}
	for i, v := range values {
		output := e.Apply(ops.Identity{}, v)
		output.Name = names[i]
		e.Outputs = append(e.Outputs, output)
	}
	e.Prune()
	for _, v := range e.Outputs {
		var err error
		if v.Dims, _, err = dimsOf(e.Graph, weights, v); err != nil {
			return nil, fmt.Errorf("tensor %q: %w", v.Name, err)
		}
	}
	return e.Graph, e.Err
}

// Embedding returns a graph with one output, [batch, width]: what the head
// reads or, without a head, the first output. A sequence or an image is averaged.
func Embedding(g *graph.Graph, weights []float32, name string) (*graph.Graph, error) {
	first := slices.IndexFunc(g.Outputs, func(v *graph.Value) bool { return v.DType == tensor.Float32 })
	if first < 0 {
		return nil, errors.New("the model has no output of floating-point numbers")
	}
	x := beforeHead(g.Outputs[first])
	if x == nil {
		x = g.Outputs[first]
	}
	dims, _, err := dimsOf(g, weights, x)
	if err != nil {
		return nil, err
	}
	e := Editor{Graph: g.Fork()}
	mask := slices.IndexFunc(g.Inputs, func(v *graph.Value) bool { return IsMask(v.Name) && len(v.Dims) == 2 })
	switch {
	case len(dims) == 0:
		return nil, errors.New("the model's output is one number for the whole batch")
	case len(dims) == 3 && mask >= 0 && dims[1].Size == g.Inputs[mask].Dims[1].Size:
		x = e.MeanOverTime(x, g.Inputs[mask])
	case len(dims) == 3:
		x = e.Apply(ops.Reduce{Fn: ops.ReduceMean}, x, Ints(1))
	case len(dims) == 4 && channelsLast(x):
		x = e.Apply(ops.Reduce{Fn: ops.ReduceMean}, x, Ints(1, 2))
	case len(dims) > 3:
		x = e.Apply(ops.Flatten{Axis: 1}, e.Apply(ops.GlobalAveragePool{}, x))
	case len(dims) == 1:
		x = e.Apply(ops.Flatten{Axis: 1}, x)
	}
	if e.Err != nil {
		return nil, e.Err
	}
	return Expose(e.Graph, weights, []*graph.Value{x}, []string{name})
}

// IsMask reports whether an input's name says that it tells tokens from padding.
func IsMask(name string) bool { return strings.Contains(strings.ToLower(name), "mask") }

// channelsLast reports whether images were last transposed to NHWC, as Keras has them.
func channelsLast(v *graph.Value) bool {
	for ; v.Node != nil; v = v.Node.Inputs[0] {
		switch op := v.Node.Op.(type) {
		case ops.Transpose:
			return slices.Equal(op.Perm, []int{0, 2, 3, 1})
		case ops.Conv, ops.MaxPool, ops.AveragePool, ops.Loop:
			return false
		}
	}
	return false
}

// beforeHead returns the input of the dense layer that gives y, looking through
// what turns logits into probabilities. It returns nil if y comes from elsewhere.
func beforeHead(y *graph.Value) *graph.Value {
	for y.Node != nil {
		in := y.Node.Inputs
		switch op := y.Node.Op.(type) {
		case ops.MatMul:
			if paramBehind(in[1]) == nil {
				return nil
			}
			return in[0]
		case ops.Softmax, ops.Identity, ops.Reshape, ops.Flatten, ops.Squeeze, ops.Unsqueeze, ops.Cast:
			y = in[0]
		case ops.Concat: // 1-p and p, of a binary classifier
			if len(in) != 2 || in[0].Node == nil || !slices.Contains(in[0].Node.Inputs, in[1]) {
				return nil
			}
			y = in[1]
		case ops.Unary:
			if op.Fn != ops.Sigmoid {
				return nil
			}
			y = in[0]
		case ops.Binary:
			switch {
			case isStored(in[1]):
				y = in[0]
			case isStored(in[0]):
				y = in[1]
			default:
				return nil
			}
		default:
			return nil
		}
	}
	return nil
}

func isStored(v *graph.Value) bool { return v.Const != nil || paramBehind(v) != nil }

// paramBehind returns the parameter that v is, or is a rearrangement of.
func paramBehind(v *graph.Value) *graph.Value {
	for v.Node != nil {
		switch v.Node.Op.(type) {
		case ops.Transpose, ops.Identity, ops.Reshape, ops.Unsqueeze, ops.Slice, ops.Concat:
			v = v.Node.Inputs[0]
		default:
			return nil
		}
	}
	if v.Param == nil {
		return nil
	}
	return v
}
