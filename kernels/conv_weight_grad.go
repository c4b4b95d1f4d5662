package kernels

// gradTasks is how many tasks a weight gradient is cut into, at least, if it has
// enough pixels. It is a constant, because the cut decides the order of the sum.
const gradTasks = 8

// WeightGrad sets dWeights, which is OIHW, and dBias, unless nil, to the gradients
// of Forward's weights and bias.
func (c Conv) WeightGrad(dWeights, dBias, dy, x []float32) {
	c.checkWeights("Conv.WeightGrad", dWeights)
	c.check("Conv.WeightGrad", dy, x, c.Filters)
	checkOptional("Conv.WeightGrad", c.Filters, dBias)
	if dBias != nil {
		ColumnSums(dBias, dy)
	}
	var parts partialSums
	switch {
	case len(dy) == 0 || len(x) == 0:
		clear(dWeights)
		return
	case c.isDepthwise():
		parts = c.weightGradDepthwise(dy, x)
	case c.unpacked().rounding() == BF16:
		parts = c.weightGradBF16(dy, x)
	case c.suitsWinograd():
		parts = c.weightGradWinograd(dy, x)
	default:
		parts = c.weightGradDirect(Float32, dy, x)
	}
	defer parts.release()
	spreadIf(parts.count > 1, ceilDiv(parts.size, chunk), parts)
	Transpose(dWeights, parts.at(0), parts.size/c.Filters, c.Filters)
}

// partialSums are IHWO weight gradients, each over a share of the lines of the
// batch. As a job, they are added up into the first.
type partialSums struct {
	*buffer[float32]
	count, size, share int
}

// partialSums borrows enough for lines that are each worked on by that many tasks,
// and are not worth sharing out in fewer than least.
func (c Conv) partialSums(lines, least, tasksEach int) partialSums {
	share := max(least, ceilDiv(lines, ceilDiv(gradTasks, tasksEach)))
	count, size := ceilDiv(lines, share), c.Filters*c.Channels/c.Groups*c.taps()
	return partialSums{floats.borrow(count * size), count, size, share}
}

func (p partialSums) at(i int) []float32 { return p.data[i*p.size:][:p.size] }

func (p partialSums) run(task int) {
	lo, hi := span(task, chunk, p.size)
	for i := 1; i < p.count; i++ {
		cpu.add(p.data[lo:hi], p.data[lo:hi], p.at(i)[lo:hi])
	}
}

// weightGradBF16 sums over the images, so to it a word of them is one image.
func (c Conv) weightGradBF16(dy, x []float32) partialSums {
	left := encodePairs(x, c.Batch, len(x)/c.Batch, len(x)/c.Batch)
	defer left.release()
	right := encodePairs(dy, c.Batch, len(dy)/c.Batch, len(dy)/c.Batch)
	defer right.release()
	c.Batch = BF16.words(c.Batch)
	return c.weightGradDirect(BF16, right.words.data, left.words.data)
}

// weightGradDirect is a product with a row for each tap and channel, summed over the rows of the output.
func (c Conv) weightGradDirect(precision Precision, dy, x []float32) partialSums {
	in, memory := c.paddedInput(x)
	defer memory.release()
	height, width := c.Output()
	channels, filters := c.groupSize()
	p := product{
		a: in.data, m: c.taps() * channels,
		aRows:    grid{mids: c.KernelW, inners: channels, outerStep: in.offset(0, c.DilationH, 0), midStep: c.DilationW * c.Channels, innerStep: 1},
		cRows:    grid{mids: c.taps(), inners: channels, midStep: c.Filters, innerStep: c.taps() * c.Filters},
		segments: in.pixels(height, 1, c.StrideH, 0), count: c.Batch * height, length: width, aStep: c.StrideW * c.Channels,
		b: stackOf(Matrix{Data: dy, Stride: c.Filters}, len(dy)/c.Filters), panels: panelsOf(filters), packed: packed{precision: precision},
	}
	tasksEach := c.Groups * p.panels.count()
	parts := c.partialSums(p.count, ceilDiv(256, width), tasksEach)
	spread(parts.count*tasksEach, directGradJob{p, parts, c.Groups, channels})
	return parts
}

type directGradJob struct {
	product
	parts            partialSums
	groups, channels int
}

func (j directGradJob) run(task int) {
	count := j.panels.count()
	part, group, panel := task/count/j.groups, task/count%j.groups, task%count
	j.a, j.b.Data, j.c = j.a[group*j.channels:], j.b.Data[group*j.panels.n:], j.parts.at(part)[group*j.panels.n:]
	first, end := span(part, j.parts.share, j.count)
	j.block(0, j.m, panel, panel+1, first, end)
}

// weightGradDepthwise is a depthwise convolution too, of x with dy as the weights.
func (c Conv) weightGradDepthwise(dy, x []float32) partialSums {
	parts := c.partialSums(c.Batch, 1, 1)
	spread(parts.count, depthwiseGradJob{c, c.input(x), c.output(dy, c.Filters), parts})
	return parts
}

type depthwiseGradJob struct {
	Conv
	x, dy images
	parts partialSums
}

// swapped returns the axis whose taps are a's outputs, and whose outputs are a's taps.
func (a axis) swapped() axis { return axis{a.in, a.taps, a.out, a.dilation, a.stride, a.pad} }

func (j depthwiseGradJob) run(task int) {
	down, across := j.axes()
	sums := j.parts.at(task)
	clear(sums)
	s := strip{
		in: j.x.data, out: sums, weights: j.dy.data, pixels: 1, channels: j.Channels, ep: Epilogue{Add: sums},
		inRowGap: j.x.offset(0, j.StrideH, 0), inColGap: j.StrideW * j.Channels,
		weightRowGap: j.dy.offset(0, 1, 0), weightColGap: j.Channels,
	}
	for image, end := span(task, j.parts.share, j.Batch); image < end; image++ {
		for tap := range j.taps() {
			rows, cols := down.swapped().reading(tap/j.KernelW), across.swapped().reading(tap%j.KernelW)
			s.inAt, s.weightAt, s.outAt = j.x.offset(image, rows.other, cols.other), j.dy.offset(image, rows.tap, cols.tap), tap*j.Channels
			s.tapRows, s.tapCols = rows.count, cols.count
			cpu.depthwise(s)
		}
	}
}
