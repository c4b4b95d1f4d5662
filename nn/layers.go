package nn

import (
	"cmp"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
)

const (
	normEpsilon  = 1e-5
	normMomentum = 0.9

	// embeddingSpread is small, so that a rare or unseen category stays near neutral.
	embeddingSpread = 0.1
)

// heUniform keeps the variance of activations steady through ReLUs.
func heUniform(fanIn int) start { return start{spread: math.Sqrt(6 / float64(fanIn))} }

// Dense adds a fully connected layer, with a bias, on the last axis of x. Its
// weights are [inputs, units].
func (b *Builder) Dense(x Value, units int) Value {
	if !b.require(len(x.shape) > 0, "a dense layer needs a vector an example") ||
		!b.require(units > 0, "units must be at least 1") {
		return Value{}
	}
	name, width := b.layer("dense"), x.shape[len(x.shape)-1]
	y := b.node(name, ops.MatMul{}, x.value, b.param(name+".weight", Dense, heUniform(width), width, units))
	return b.node(name+".add", ops.Binary{Fn: ops.Add}, y.value, b.param(name+".bias", Dense, start{}, units)).masked(x)
}

// SamePadding is the Padding of a Window that makes the result ceil(size/Stride) long.
const SamePadding = -1

// Window is a square that slides over an image.
type Window struct {
	Size     int
	Stride   int // 0 means 1
	Dilation int // 0 means 1
	Padding  int // pixels on each side, or SamePadding
}

func (w Window) attributes() (kernel []int, window ops.Window) {
	stride, dilation := cmp.Or(w.Stride, 1), cmp.Or(w.Dilation, 1)
	before, after := w.Padding, w.Padding
	if w.Padding == SamePadding {
		reach := (w.Size - 1) * dilation
		before, after = reach/2, reach-reach/2
	}
	return []int{w.Size, w.Size}, ops.Window{
		Strides: []int{stride, stride}, Dilations: []int{dilation, dilation}, Pads: []int{before, before, after, after},
	}
}

// Convolution describes a convolutional layer.
type Convolution struct {
	Window
	Filters int
	Groups  int  // 0 means 1
	NoBias  bool // for a layer that BatchNorm follows
}

func (b *Builder) requireImage(x Value) bool {
	return b.require(len(x.shape) == 3, "needs an image, but its input has shape %v", x.shape)
}

// Conv adds a convolution of images. Its weights are [Filters, channels/Groups,
// Size, Size].
func (b *Builder) Conv(x Value, c Convolution) Value {
	groups := cmp.Or(c.Groups, 1)
	if !b.requireImage(x) || !b.require(min(c.Filters, c.Size, groups) > 0, "filters, kernel and groups must be at least 1") ||
		!b.require(x.shape[0]%groups == 0 && c.Filters%groups == 0, "%d groups must divide both %d channels and %d filters", groups, x.shape[0], c.Filters) {
		return Value{}
	}
	name, depth := b.layer("conv"), x.shape[0]/groups
	in := []*graph.Value{x.value, b.param(name+".weight", Dense, heUniform(depth*c.Size*c.Size), c.Filters, depth, c.Size, c.Size)}
	if !c.NoBias {
		in = append(in, b.param(name+".bias", Dense, start{}, c.Filters))
	}
	_, window := c.attributes()
	return b.node(name, ops.Conv{Window: window, Groups: groups}, in...)
}

// MaxPool adds a layer that takes the largest value under each window.
func (b *Builder) MaxPool(x Value, w Window) Value {
	kernel, window := w.attributes()
	return b.pool(x, w, "maxpool", ops.MaxPool{Kernel: kernel, Window: window})
}

// AveragePool adds a layer that takes the mean under each window, padding left out.
func (b *Builder) AveragePool(x Value, w Window) Value {
	kernel, window := w.attributes()
	return b.pool(x, w, "avgpool", ops.AveragePool{Kernel: kernel, Window: window})
}

func (b *Builder) pool(x Value, w Window, kind string, op graph.Op) Value {
	b.requireImage(x)
	b.require(w.Padding <= w.Size/2, "padding %d is more than half the kernel of %d", w.Padding, w.Size)
	return b.node(b.layer(kind), op, x.value)
}

// GlobalAveragePool adds a layer that makes of each image the vector of its
// channels' means.
func (b *Builder) GlobalAveragePool(x Value) Value {
	b.requireImage(x)
	name := b.layer("globalpool")
	return b.node(name+".flatten", ops.Flatten{Axis: 1}, b.node(name, ops.GlobalAveragePool{}, x.value).value)
}

// Flatten makes a vector of each example. An image that comes from a layer is
// read in the order row, column, channel, which is how plans hold it anyway.
func (b *Builder) Flatten(x Value) Value {
	if len(x.shape) == 1 {
		return x
	}
	name := b.layer("flatten")
	if len(x.shape) == 3 && x.value.Node != nil {
		x = b.channelsLast(name, x)
	}
	return b.node(name, ops.Flatten{Axis: 1}, x.value)
}

func (b *Builder) channelsLast(name string, x Value) Value {
	return b.node(name+".nhwc", ops.Transpose{Perm: []int{0, 2, 3, 1}}, x.value)
}

// BatchNorm adds batch normalisation of each feature or channel.
func (b *Builder) BatchNorm(x Value) Value {
	if !b.require(len(x.shape) == 1 || len(x.shape) == 3, "BatchNorm needs a vector or an image") {
		return Value{}
	}
	name, n := b.layer("batchnorm"), x.shape[0]
	return b.node(name, ops.BatchNorm{Epsilon: normEpsilon, Momentum: normMomentum}, x.value,
		b.param(name+".scale", Dense, start{centre: 1}, n), b.param(name+".bias", Dense, start{}, n),
		b.param(name+".mean", Statistic, start{}, n), b.param(name+".variance", Statistic, start{centre: 1}, n))
}

// LayerNorm adds normalisation over the last axis or, of an image, over each
// pixel's channels.
func (b *Builder) LayerNorm(x Value) Value {
	name, image := b.layer("layernorm"), len(x.shape) == 3
	if image {
		x = b.channelsLast(name, x)
	}
	if !b.require(len(x.shape) > 0, "LayerNorm needs a vector or an image") {
		return Value{}
	}
	n := x.shape[len(x.shape)-1]
	y := b.node(name, ops.LayerNorm{Axis: -1, Epsilon: normEpsilon}, x.value,
		b.param(name+".scale", Dense, start{centre: 1}, n), b.param(name+".bias", Dense, start{}, n))
	if image {
		y = b.node(name+".nchw", ops.Transpose{Perm: []int{0, 3, 1, 2}}, y.value)
	}
	return y.masked(x)
}

// Dropout adds a layer that, in training, zeroes a share rate of the elements.
func (b *Builder) Dropout(x Value, rate float32) Value {
	b.require(rate >= 0 && rate < 1, "rate %v must be from 0 to below 1", rate)
	return b.node(b.layer("dropout"), ops.Dropout{Rate: rate}, x.value).masked(x)
}

// Activation is a function that a layer applies to each element.
type Activation uint8

// The activations. LeakyReLU has a slope of 0.01 below zero.
const (
	ReLU Activation = iota
	LeakyReLU
	GELU
	SiLU
	Sigmoid
	Tanh
)

var activationOps = [...]ops.Unary{
	ReLU: {Fn: ops.Relu}, LeakyReLU: {Fn: ops.LeakyRelu, Alpha: 0.01}, GELU: {Fn: ops.Gelu},
	SiLU: {Fn: ops.Silu}, Sigmoid: {Fn: ops.Sigmoid}, Tanh: {Fn: ops.Tanh},
}

// Activate adds an activation.
func (b *Builder) Activate(x Value, f Activation) Value {
	if !b.require(int(f) < len(activationOps), "unknown activation %d", f) {
		return Value{}
	}
	return b.node(b.layer("activation"), activationOps[f], x.value).masked(x)
}

// Embedding adds a table of levels rows of width numbers, and looks up each
// element of indices, which is Int64, in it.
func (b *Builder) Embedding(indices Value, levels, width int) Value {
	b.require(min(levels, width) > 0, "an embedding needs at least one row and column")
	name := b.layer("embedding")
	return b.node(name, ops.Gather{}, b.param(name+".weight", Rows, start{spread: embeddingSpread}, levels, width), indices.value).masked(indices)
}

// Concat joins vectors end to end, or images channel after channel.
func (b *Builder) Concat(parts ...Value) Value {
	if len(parts) == 1 {
		return parts[0]
	}
	in := make([]*graph.Value, len(parts))
	for i, part := range parts {
		in[i] = part.value
	}
	return b.node(b.layer("concat"), ops.Concat{Axis: 1}, in...)
}

// Add adds two values of one shape, as at the end of a residual block.
func (b *Builder) Add(x, y Value) Value {
	b.require(slices.Equal(x.shape, y.shape), "cannot add shapes %v and %v", x.shape, y.shape)
	return b.node(b.layer("add"), ops.Binary{Fn: ops.Add}, x.value, y.value).masked(x)
}

// Multiply multiplies two values of one shape element by element, and by gain.
func (b *Builder) Multiply(x, y Value, gain float32) Value {
	b.require(slices.Equal(x.shape, y.shape), "cannot multiply shapes %v and %v", x.shape, y.shape)
	name := b.layer("multiply")
	z := b.node(name, ops.Binary{Fn: ops.Mul}, x.value, y.value)
	if gain != 1 {
		z = b.node(name+".gain", ops.Binary{Fn: ops.Mul}, z.value, surgery.Scalar(gain))
	}
	return z.masked(x)
}
