package ops

import "github.com/gradbeam/gradbeam/nn/internal/graph"

func init() {
	addCase("MatMul", func(c *testCase) *graph.Value {
		batch, mkn := c.shape(c.between(0, 2)), c.shape(3)
		x, y := append(c.narrowed(batch), mkn[:2]...), append(c.narrowed(batch), mkn[1:]...)
		switch c.IntN(6) {
		case 0:
			x = mkn[1:2]
		case 1:
			y = mkn[1:2]
		}
		return c.apply(MatMul{}, c.stored(x), c.stored(y))
	})
	addCase("Conv", func(c *testCase) *graph.Value {
		groups, axes := c.between(1, 2), c.between(1, 2)
		kernel, window := c.window(axes)
		channels, filters := c.between(1, 3), groups*c.between(1, 3)
		in := []*graph.Value{c.images(groups*channels, axes), c.floats(append([]int{filters, channels}, kernel...)...), c.floats(filters)}
		return c.apply(Conv{window, groups}, in[:c.between(2, 3)]...)
	})
	addCase("MaxPool", func(c *testCase) *graph.Value {
		axes := c.between(1, 2)
		kernel, window := c.window(axes)
		return c.apply(MaxPool{kernel, window, c.coin()}, c.images(2, axes))
	})
	addCase("AveragePool", func(c *testCase) *graph.Value {
		axes := c.between(1, 2)
		kernel, window := c.window(axes)
		return c.apply(AveragePool{kernel, window, c.coin(), c.coin()}, c.images(2, axes))
	})
	addCase("GlobalAveragePool", func(c *testCase) *graph.Value { return c.apply(GlobalAveragePool{}, c.images(3, c.between(1, 3))) })
	for _, kind := range []graph.ParamKind{graph.Statistic, graph.Dense} {
		addCase("BatchNorm", func(c *testCase) *graph.Value {
			shape := append([]int{c.between(4, 6)}, c.shape(c.between(1, 3))...)
			if c.IntN(4) == 0 {
				shape = []int{1, 3}
			}
			return c.batchNorm(c.floats(shape...), shape[1], kind)
		})
	}
	addCase("LayerNorm", func(c *testCase) *graph.Value {
		shape := append(c.shape(2), c.between(4, 6))
		in := []*graph.Value{c.floats(shape...), c.floats(c.narrowed(shape)...), c.floats(c.narrowed(shape)...)}
		return c.apply(LayerNorm{c.between(-3, 2), 1e-2}, in[:c.between(2, 3)]...)
	})
	addCase("Softmax", func(c *testCase) *graph.Value {
		return c.apply(Softmax{c.between(-3, 2), c.coin()}, c.floats(c.shape(3)...))
	})
	for _, fn := range []ReduceFn{ReduceSum, ReduceMean, ReduceMax, ReduceMin, ReduceProd} {
		addCase(string(fn), func(c *testCase) *graph.Value {
			x := c.param(graph.Dense, -1.2, 1.2, c.shape(4)...)
			if fn == ReduceProd {
				c.weights[0] = 0
			}
			return c.apply(Reduce{Fn: fn, KeepDims: c.coin()}, x, c.ints(c.Perm(4)[:c.between(0, 3)]...))
		})
	}
}

// stored returns a parameter of a shape that lies in memory in a random order.
func (c *testCase) stored(shape []int) *graph.Value {
	perm := c.Perm(len(shape))
	return c.apply(Transpose{perm}, c.floats(permuted(shape, inversePerm(perm))...))
}

func (c *testCase) images(channels, axes int) *graph.Value {
	shape := []int{c.between(1, 2), channels}
	for range axes {
		shape = append(shape, c.between(5, 7))
	}
	return c.floats(shape...)
}

func (c *testCase) window(axes int) (kernel []int, w Window) {
	w.Pads = make([]int, 2*axes)
	for i := range axes {
		kernel = append(kernel, c.between(1, 3))
		w.Strides = append(w.Strides, c.between(1, 2))
		w.Dilations = append(w.Dilations, c.between(1, 2))
		w.Pads[i], w.Pads[axes+i] = c.IntN(kernel[i]), c.IntN(kernel[i])
	}
	if c.IntN(3) == 0 {
		w.Pads, w.AutoPad = nil, SameUpper+AutoPad(c.IntN(2))
	}
	return kernel, w
}

func (c *testCase) batchNorm(x *graph.Value, channels int, moments graph.ParamKind) *graph.Value {
	return c.apply(BatchNorm{Epsilon: 1e-2, Momentum: 0.9}, x, c.floats(channels), c.floats(channels),
		c.param(moments, -1, 1, channels), c.param(moments, 0.5, 2, channels))
}
