package encoders

import (
	"math"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// imageInput has the channels that the first convolution takes.
func (b *builder) imageInput(convolution string) *graph.Value {
	channels := b.stored(convolution+".weight", 4).Shape[1]
	return b.AddInput("pixel_values", tensor.Float32, graph.Free("batch"), graph.Dim{Size: channels}, graph.Dim{Size: b.Height}, graph.Dim{Size: b.Width})
}

func square(stride, padding int) ops.Window {
	return ops.Window{Strides: []int{stride, stride}, Dilations: []int{1, 1}, Pads: []int{padding, padding, padding, padding}}
}

// patches makes an image a sequence that starts with a class token, and adds the positions.
func (b *builder) patches(projection, classToken, positions string) (x *graph.Value, width int) {
	image, shape := b.imageInput(projection), b.stored(projection+".weight", 4).Shape
	width, side := shape[0], shape[2]
	x = b.Apply(ops.Conv{Window: square(side, 0), Groups: 1}, image, b.param(projection+".weight", graph.Dense, 4), b.optional(projection+".bias"))
	x = b.transpose(b.reshape(x, 0, 0, -1), 0, 2, 1)
	rows := b.Apply(ops.Concat{}, b.slice(b.Apply(ops.Shape{}, image), 0, 0, 1), surgery.Ints(1, 1))
	x = b.Apply(ops.Concat{Axis: 1}, b.Apply(ops.Expand{}, b.param(classToken, graph.Dense, 3), rows), x)
	return b.add(x, b.gridPositions(positions, b.Height/side, b.Width/side)), width
}

// gridPositions stretches the positions that were learnt to a grid of another size.
func (b *builder) gridPositions(name string, down, across int) *graph.Value {
	learnt := b.param(name, graph.Dense, 3)
	count := learnt.Param.Shape[1]
	side := int(math.Sqrt(float64(count - 1)))
	if down == side && across == side {
		return learnt
	}
	bicubic := ops.Resize{
		Mode: "cubic", Coordinates: "half_pixel", Rounding: "floor", Aspect: "stretch", Axes: []int{1, 2}, CubicA: -0.75,
	}
	grid := b.Apply(bicubic, b.reshape(b.slice(learnt, 1, 1, count), 1, side, side, -1), nil, surgery.Ints(down, across))
	return b.Apply(ops.Concat{Axis: 1}, b.slice(learnt, 1, 0, 1), b.reshape(grid, 1, down*across, -1))
}

// selfAttention is that of transformers' ViT and DINOv2.
func (b *builder) selfAttention(layer string, x *graph.Value, width int) *graph.Value {
	inner := layer + ".attention.attention."
	y := b.attend(attention{size: b.headSize(width)}, b.dense(inner+"query", x), b.dense(inner+"key", x), b.dense(inner+"value", x))
	return b.dense(layer+".attention.output.dense", y)
}

// scaled applies a LayerScale, if the checkpoint has it.
func (b *builder) scaled(name string, x *graph.Value) *graph.Value {
	if scale := b.optional(name); scale != nil {
		return b.mul(x, scale)
	}
	return x
}

// A featureMap is an image inside a convolutional network.
type featureMap struct {
	*graph.Value
	channels int
}

// convNorm adds a convolution that keeps the size but for its stride, and BatchNorm.
func (b *builder) convNorm(conv, norm string, x featureMap, stride int) featureMap {
	shape := b.stored(conv+".weight", 4).Shape
	op := ops.Conv{Window: square(stride, shape[2]/2), Groups: max(x.channels/shape[1], 1)}
	y := b.Apply(op, x.Value, b.param(conv+".weight", graph.Dense, 4))
	y = b.Apply(ops.BatchNorm{Epsilon: 1e-5, Momentum: 0.9}, y,
		b.param(norm+".weight", graph.Dense, 1), b.param(norm+".bias", graph.Dense, 1),
		b.param(norm+".running_mean", graph.Statistic, 1), b.param(norm+".running_var", graph.Statistic, 1))
	return featureMap{y, shape[0]}
}

func (b *builder) relu(x featureMap) featureMap {
	return featureMap{b.unary(ops.Relu, x.Value), x.channels}
}

func (b *builder) stemPool(x featureMap) featureMap {
	return featureMap{b.Apply(ops.MaxPool{Kernel: []int{3, 3}, Window: square(2, 1)}, x.Value), x.channels}
}

// residual adds a block of convolutions, of which the one at strided has the stride.
// names gives those of each convolution and its BatchNorm.
func (b *builder) residual(x, shortcut featureMap, names [][2]string, strided, stride int) featureMap {
	for i, name := range names {
		if i > 0 {
			x = b.relu(x)
		}
		if i == strided {
			x = b.convNorm(name[0], name[1], x, stride)
		} else {
			x = b.convNorm(name[0], name[1], x, 1)
		}
	}
	return b.relu(featureMap{b.add(x.Value, shortcut.Value), x.channels})
}

func (b *builder) pooledHead(name string, x featureMap) func() *graph.Value {
	return func() *graph.Value {
		return b.dense(name, b.Apply(ops.Flatten{Axis: 1}, b.Apply(ops.GlobalAveragePool{}, x.Value)))
	}
}
