package kernels

import (
	"math"
	"slices"
	"testing"
)

func (c *trial) window(channels int) Window {
	w := Window{
		Batch: c.between(1, 3), Channels: channels, KernelH: c.between(1, 4), KernelW: c.between(1, 5),
		StrideH: c.oneOf(1, 1, 2, 3), StrideW: c.oneOf(1, 1, 2, 4), DilationH: c.oneOf(1, 1, 2), DilationW: c.oneOf(1, 1, 2, 3),
		PadTop: c.IntN(3), PadLeft: c.IntN(4), PadBottom: c.IntN(3), PadRight: c.IntN(3),
	}
	w.Height = max(1, (w.KernelH-1)*w.DilationH+1-w.PadTop-w.PadBottom) + c.IntN(9)
	w.Width = max(1, (w.KernelW-1)*w.DilationW+1-w.PadLeft-w.PadRight) + c.IntN(16)
	return w
}

// each visits every pair of an output pixel and an input pixel under its window.
func (w Window) each(visit func(out, in, tap int)) {
	height, width := w.Output()
	for out := range w.Batch * height * width {
		for tap := range w.KernelH * w.KernelW {
			row := out/width%height*w.StrideH - w.PadTop + tap/w.KernelW*w.DilationH
			col := out%width*w.StrideW - w.PadLeft + tap%w.KernelW*w.DilationW
			if row >= 0 && row < w.Height && col >= 0 && col < w.Width {
				visit(out, (out/width/height*w.Height+row)*w.Width+col, tap)
			}
		}
	}
}

// roundedOperands returns the numbers that c multiplies.
func (c Conv) roundedOperands(x, weights, dy []float32) (xIn, weightsIn, dyIn []float32) {
	p := c.rounding()
	return rounded(p, x, c.sharing()*c.Channels), roundedWeights(p, weights, len(weights)/c.Filters), rounded(p, dy, len(dy))
}

// checkConv compares the convolution and its gradients with their definitions.
// The error may be slack times that of a plain sum.
func (c *trial) checkConv(conv Conv, slack float64) {
	c.describe("%+v", conv)
	height, width := conv.Output()
	channels, filters := conv.groupSize()
	pixels := conv.Batch * height * width
	x, dy := c.floats(conv.Batch*conv.Height*conv.Width*conv.Channels), c.floats(pixels*conv.Filters)
	weights := c.floats(conv.Filters * channels * conv.taps())
	xIn, weightsIn, dyIn := conv.roundedOperands(x, weights, dy)
	ySums, xSums, weightSums := make([]float64, len(dy)), make([]float64, len(x)), make([]float64, len(weights))
	conv.each(func(out, in, tap int) {
		for f := range conv.Filters {
			o, first := out*conv.Filters+f, in*conv.Channels+f/filters*channels
			for ch := range channels {
				i, w := first+ch, (f*channels+ch)*conv.taps()+tap
				ySums[o] += float64(xIn[i]) * float64(weightsIn[w])
				xSums[i] += float64(dyIn[o]) * float64(weightsIn[w])
				weightSums[w] += float64(dyIn[o]) * float64(xIn[i])
			}
		}
	})
	check := func(name string, sums []float64, cols, terms int, compute func(got []float32, ep Epilogue)) ([]float32, Epilogue) {
		got, want, ep := c.floats(len(sums)), make([]float32, len(sums)), c.forwardEpilogue(len(sums), cols)
		if name == "dx" {
			ep.Then = Identity
		}
		for i, sum := range sums {
			want[i] = finished(ep, sum, i, i%cols)
		}
		inPlace := ep
		if ep.Add != nil && c.coin() {
			inPlace.Add = got[:copy(got, ep.Add)]
		}
		c.onAnyThreads(name, got, func() { compute(got, inPlace) })
		c.near(name, got, want, slack*sumTolerance(terms))
		return got, ep
	}
	y, ep := check("y", ySums, conv.Filters, channels*conv.taps(), func(y []float32, ep Epilogue) {
		if conv.Precision == Int8 {
			conv.ForwardPacked(y, x, conv.Pack(weights), ep)
		} else {
			conv.Forward(y, x, weights, ep)
		}
	})

	single, size := conv, len(y)/conv.Batch
	single.Batch = 1
	last := c.floats(size)
	single.ForwardPacked(last, x[len(x)-len(x)/conv.Batch:], conv.Pack(weights), ep.from(len(y)-size, 0))
	c.near("the last image alone, packed", last, y[len(y)-size:], 0)

	if conv.Precision == Int8 {
		return
	}
	check("dx", xSums, conv.Channels, filters*conv.taps(), func(dx []float32, ep Epilogue) { conv.InputGrad(dx, dy, weights, ep) })
	dWeights, dBias, biasSums := c.floats(len(weights)), c.floats(conv.Filters), make([]float64, conv.Filters)
	for i, v := range dy {
		biasSums[i%conv.Filters] += float64(v)
	}
	c.onAnyThreads("dWeights", dWeights, func() { conv.WeightGrad(dWeights, dBias, dy, x) })
	c.near("dWeights", dWeights, narrowed(weightSums), slack*sumTolerance(pixels))
	c.near("dBias", dBias, narrowed(biasSums), sumTolerance(pixels))
}

func TestConvMatchesItsDefinition(t *testing.T) {
	trials(t, 120, func(c *trial) {
		groups := c.oneOf(1, 1, 2, 3)
		conv := Conv{c.window(groups * c.oneOf(1, 3, 8, c.between(1, 20), 90/groups)), groups * c.oneOf(1, 16, c.between(1, 70/groups)), groups, Float32}
		if conv.Channels*conv.Filters < 100 {
			conv.Batch *= 9
		}
		c.checkConv(conv, 1)
	})
}

func TestDepthwiseConvMatchesItsDefinition(t *testing.T) {
	trials(t, 80, func(c *trial) {
		channels := c.between(2, 90)
		c.checkConv(Conv{c.window(channels), channels, channels, Float32}, 1)
	})
}

func TestSlidingConvMatchesItsDefinition(t *testing.T) {
	slid := 0
	trials(t, 60, func(c *trial) {
		group := c.oneOf(1, 1, 1, 2, 4, 8, 16)
		w := c.window(group * c.between(ceilDiv(16, group), 70/group))
		w.KernelW, w.StrideW, w.DilationH, w.DilationW = c.oneOf(3, 3, 5, 7), c.between(1, 2), 1, 1
		w.PadLeft, w.PadRight, w.Width = c.between(0, w.KernelW/2), c.between(0, w.KernelW/2), c.between(7, 34)
		conv := Conv{w, w.Channels, w.Channels / group, Float32}
		if c.checkConv(conv, 1); conv.slides() {
			slid++
		}
	})
	if cpu.slides != nil && slid == 0 {
		t.Error("no case reached the routines")
	}
}

func TestWinogradMatchesTheDefinition(t *testing.T) {
	trials(t, 15, func(c *trial) {
		conv := Conv{Window{
			Batch: c.between(1, 3), Channels: c.oneOf(16, 32, 80), KernelH: 3, KernelW: 3, StrideH: 1, StrideW: 1, DilationH: 1, DilationW: 1,
			PadTop: c.IntN(3), PadLeft: c.IntN(3), PadBottom: c.IntN(4), PadRight: c.IntN(4),
		}, c.oneOf(16, 48, 80), 1, Float32}
		if conv.Channels*conv.Filters < 1000 {
			conv.Batch *= 5
		}
		for !conv.suitsWinograd() {
			conv.Height, conv.Width = c.between(2, 15), c.between(2, 15)
		}
		c.checkConv(conv, 3)
	})
}

func TestPoolingMatchesItsDefinition(t *testing.T) {
	trials(t, 80, func(c *trial) {
		w := c.window(c.between(1, 80))
		c.describe("%+v", w)
		height, width := w.Output()
		n, countPadding := w.Channels, c.coin()
		x, dy := c.floats(w.Batch*w.Height*w.Width*n), c.floats(w.Batch*height*width*n)
		for i := range x {
			x[i] = float32(math.Round(4 * float64(x[i]))) // for ties
		}
		largest, from := slices.Repeat([]float32{float32(math.Inf(-1))}, len(dy)), slices.Repeat([]int{-1}, len(dy))
		counts := make([]float64, len(dy)/n)
		w.each(func(out, in, _ int) {
			counts[out]++
			if countPadding {
				counts[out] = float64(w.KernelH * w.KernelW)
			}
			for ch := range n {
				if o := out*n + ch; x[in*n+ch] > largest[o] {
					largest[o], from[o] = x[in*n+ch], in*n+ch
				}
			}
		})
		mean, meanGrad, maxGrad := make([]float64, len(dy)), make([]float64, len(x)), make([]float64, len(x))
		w.each(func(out, in, _ int) {
			for ch := range n {
				mean[out*n+ch] += float64(x[in*n+ch]) / counts[out]
				meanGrad[in*n+ch] += float64(dy[out*n+ch]) / counts[out]
			}
		})
		gate := c.maybeFloats(len(dy))
		for o, i := range from {
			if i >= 0 && (gate == nil || gate[o] > 0) {
				maxGrad[i] += float64(dy[o])
			}
		}

		y, picks, dx := c.floats(len(dy)), c.floats(len(dy)), c.floats(len(x))
		w.MaxPool(y, nil, x)
		c.near("MaxPool", y, largest, 0)
		w.MaxPool(y, picks, x)
		w.MaxPoolGrad(dx, dy, picks, gate)
		c.near("MaxPoolGrad", dx, narrowed(maxGrad), 1e-5)
		w.AveragePool(y, x, countPadding)
		c.near("AveragePool", y, narrowed(mean), 1e-5)
		w.AveragePoolGrad(dx, dy, countPadding)
		c.near("AveragePoolGrad", dx, narrowed(meanGrad), 1e-5)
	})
}

func TestAWideLayerTransformsItsWeightsLate(t *testing.T) {
	trials(t, 1, func(c *trial) {
		conv := Conv{Window{1, 4, 4, 400, 3, 3, 1, 1, 1, 1, 1, 1, 1, 1}, 336, 1, Float32}
		if !conv.suitsWinograd() || !transformsLate(conv.Channels, conv.Filters) {
			c.Fatal("the layer takes another method")
		}
		c.checkConv(conv, 3)
	})
}
