package kernels

// InputGrad sets dx to the gradient of Forward's x, finished by ep, from dy, that
// of Forward's y before its epilogue. ep has no Then.
func (c Conv) InputGrad(dx, dy, weights []float32, ep Epilogue) {
	c.checkWeights("Conv.InputGrad", weights)
	c.check("Conv.InputGrad", dy, dx, c.Filters)
	ep.check("Conv.InputGrad", len(dx), c.Channels)
	if len(dx) == 0 {
		return
	}
	turned := c.turned(weights)
	defer turned.release()
	switch {
	case c.isDepthwise():
		c.sweep(cpu.depthwise, strip{in: dy, out: dx, weights: turned.data, ep: ep}, c.Channels, true)
	case c.unpacked().rounding() == BF16:
		c.inputGradBF16(dx, dy, turned.data, ep)
	case c.suitsWinograd():
		// It is the convolution of dy with the taps in reverse.
		packed := floats.borrow(winogradSize(c.Channels, c.Filters))
		defer packed.release()
		reversed := evenly(-c.Filters)
		reversed.start = (c.taps() - 1) * c.Filters
		packWinograd(packed.data, c.backwardStack(turned.data, 0, reversed), c.Channels)
		winograd(c.input(dx), source{c.output(dy, c.Filters), c.KernelH - 1 - c.PadTop, c.KernelW - 1 - c.PadLeft}, packed.data, ep)
	default:
		c.inputGradDirect(Float32, dx, dy, turned.data, ep)
	}
}

// inputGradBF16 sums over the filters, so to it a word of them is one filter.
func (c Conv) inputGradBF16(dx, dy, turned []float32, ep Epilogue) {
	_, filters := c.groupSize()
	left := BF16.encodeRows(dy, len(dy)/filters, filters, filters)
	defer left.release()
	right := BF16.encodeRows(turned, len(turned)/filters, filters, filters)
	defer right.release()
	c.Filters = c.Groups * BF16.words(filters)
	c.inputGradDirect(BF16, dx, left.words.data, right.words.data, ep)
}

// backwardStack returns some taps of a group, each a matrix of filters by channels.
func (c Conv) backwardStack(turned []float32, group int, taps grid) stack {
	s := c.forwardStack(turned, group)
	s.Trans, s.layers, s.depth = true, taps, c.Filters/c.Groups
	return s
}

// margins returns how many outputs before the first the taps land on, and how many from there on.
func (a axis) margins() (before, all int) {
	before = max(0, (a.taps-1)*a.dilation-a.pad) / a.stride
	return before, before + (a.in-1+a.pad)/a.stride + 1
}

// inputGradDirect makes a product for each phase of the stride: the pixels of a
// phase are all read through the same taps, so no zero is multiplied.
func (c Conv) inputGradDirect(precision Precision, dx, dy, turned []float32, ep Epilogue) {
	down, across := c.axes()
	top, height := down.margins()
	left, width := across.margins()
	from, memory := c.output(dy, c.Filters).padded(top, left, height, width)
	defer memory.release()
	to := c.input(dx)
	channels, filters := c.groupSize()
	rowTaps, rowGap := down.gaps()
	colTaps, colGap := across.gaps()
	for phase := range c.StrideH * c.StrideW {
		row, col := phase/c.StrideW, phase%c.StrideW
		if row >= c.Height || col >= c.Width {
			continue
		}
		rows, cols := down.landing(row), across.landing(col)
		height, width := ceilDiv(c.Height-row, c.StrideH), ceilDiv(c.Width-col, c.StrideW)
		p := product{
			m: c.Batch * height * width, aRows: from.pixels(height, width, 1, 1), cRows: to.pixels(height, width, c.StrideH, c.StrideW),
			segments: from.pixels(rows.count, cols.count, rowGap, colGap), count: rows.count * cols.count, length: filters, aStep: 1,
			panels: panelsOf(channels), packed: packed{precision: precision},
		}
		p.cRows.start, p.segments.start = to.offset(0, row, col), from.offset(0, top+rows.other, left+cols.other)
		weights := images{nil, 1, c.KernelH, c.KernelW, c.Filters}
		taps := weights.pixels(rows.count, cols.count, rowTaps, colTaps)
		taps.start = weights.offset(0, rows.tap, cols.tap)
		for group := range c.Groups {
			first := group * channels
			p.a, p.b, p.c, p.ep = from.data[group*filters:], c.backwardStack(turned, group, taps), dx[first:], ep.from(first, first)
			p.run()
		}
	}
}
