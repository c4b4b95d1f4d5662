package kernels

// MaxPool sets y to the largest value under each window. Unless nil, picks, which
// is as long as y, records where each came from, for [Window.MaxPoolGrad].
func (w Window) MaxPool(y, picks, x []float32) {
	w.check("MaxPool", y, x, w.Channels)
	checkOptional("MaxPool", len(y), picks)
	names := w.tapNames()
	defer names.release()
	w.sweep(cpu.maxPool, strip{in: x, out: y, weights: names.data, picks: picks}, 1, false)
}

// MaxPoolGrad sets dx to the gradient of MaxPool's input. If that input came from
// a ReLU, passing MaxPool's y as gate gives the gradient of the ReLU's input;
// otherwise gate is nil.
func (w Window) MaxPoolGrad(dx, dy, picks, gate []float32) {
	w.check("MaxPoolGrad", dy, dx, w.Channels)
	checkLen("MaxPoolGrad", len(dy), picks)
	checkOptional("MaxPoolGrad", len(dy), gate)
	names := w.tapNames()
	defer names.release()
	w.sweep(cpu.maxPoolGrad, strip{in: dy, out: dx, weights: names.data, picks: picks, ep: Epilogue{Gate: gate}}, 1, true)
}

func (w Window) tapNames() *buffer[float32] {
	names := floats.borrow(w.KernelH * w.KernelW)
	for i := range names.data {
		names.data[i] = float32(i)
	}
	return names
}

// AveragePool sets y to the mean under each window. Padding counts as zeros with
// countPadding, and is otherwise left out.
func (w Window) AveragePool(y, x []float32, countPadding bool) {
	w.check("AveragePool", y, x, w.Channels)
	w.average(y, x, false)
	if !countPadding {
		w.discountPadding(y)
	}
}

// AveragePoolGrad sets dx to the gradient of AveragePool's input.
func (w Window) AveragePoolGrad(dx, dy []float32, countPadding bool) {
	w.check("AveragePoolGrad", dy, dx, w.Channels)
	if !countPadding {
		scaled := floats.borrow(len(dy))
		defer scaled.release()
		copy(scaled.data, dy)
		dy = scaled.data
		w.discountPadding(dy)
	}
	w.average(dx, dy, true)
}

// average is a depthwise convolution whose weights are all equal.
func (w Window) average(out, in []float32, backward bool) {
	weights := floats.borrow(w.Channels)
	defer weights.release()
	fill(weights.data, 1/float32(w.KernelH*w.KernelW))
	w.sweep(cpu.depthwise, strip{in: in, out: out, weights: weights.data}, 0, backward)
}

// discountPadding scales up the outputs whose windows hang over an edge.
func (w Window) discountPadding(y []float32) {
	down, across := w.axes()
	out := w.output(y, w.Channels)
	for pixel := range down.out * across.out {
		row, col := pixel/across.out, pixel%across.out
		inside, all := down.reading(row).count*across.reading(col).count, down.taps*across.taps
		for image := 0; image < w.Batch && 0 < inside && inside < all; image++ {
			values := y[out.offset(image, row, col):][:w.Channels]
			cpu.affine(values, values, float32(all)/float32(inside), 0)
		}
	}
}
