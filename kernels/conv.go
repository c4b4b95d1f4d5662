package kernels

import "fmt"

// A Conv is a 2-D convolution from NHWC images to NHWC images of Filters channels.
// Its weights are OIHW: [Filters, Channels/Groups, KernelH, KernelW].
type Conv struct {
	Window
	Filters, Groups int
}

func (c Conv) taps() int { return c.KernelH * c.KernelW }

// groupSize returns the channels and the filters of one group.
func (c Conv) groupSize() (channels, filters int) { return c.Channels / c.Groups, c.Filters / c.Groups }

func (c Conv) isDepthwise() bool {
	return c.Groups == c.Channels && c.Groups == c.Filters && c.Groups > 1
}

func (c Conv) checkWeights(call string, weights []float32) {
	if min(c.Groups, c.Channels, c.Filters) < 1 || c.Channels%c.Groups != 0 || c.Filters%c.Groups != 0 {
		panic(fmt.Sprintf("kernels: %s: %d channels and %d filters do not make %d groups", call, c.Channels, c.Filters, c.Groups))
	}
	checkLen(call, c.Filters*c.Channels/c.Groups*c.taps(), weights)
}

// turned borrows the weights as IHWO, in which a tap is a matrix with contiguous rows.
func (c Conv) turned(weights []float32) *buffer[float32] {
	turned := floats.borrow(len(weights))
	Transpose(turned.data, weights, c.Filters, len(weights)/c.Filters)
	return turned
}

// forwardStack returns the taps of a group, each a matrix of channels by filters.
func (c Conv) forwardStack(turned []float32, group int) stack {
	channels, filters := c.groupSize()
	return stack{Matrix{Data: turned[group*filters:], Stride: c.taps() * c.Filters}, evenly(c.Filters), channels}
}

// Forward sets y to the convolution of x, finished by ep.
func (c Conv) Forward(y, x, weights []float32, ep Epilogue) {
	c.checkWeights("Conv.Forward", weights)
	packed := floats.borrow(c.packedSize())
	defer packed.release()
	c.pack(packed.data, weights)
	c.forward("Conv.Forward", y, x, packed.data, ep)
}

// PackedWeights are a copy of a convolution's constant weights in the kernels' own layout.
type PackedWeights struct {
	conv Conv
	data []float32
}

// Pack packs weights for [Conv.ForwardPacked]. They serve every Conv that differs
// from c only in Batch.
func (c Conv) Pack(weights []float32) *PackedWeights {
	c.checkWeights("Conv.Pack", weights)
	c.Batch = 0
	packed := &PackedWeights{c, make([]float32, c.packedSize())}
	c.pack(packed.data, weights)
	return packed
}

// ForwardPacked is [Conv.Forward] with packed weights, and gives the same bits.
func (c Conv) ForwardPacked(y, x []float32, weights *PackedWeights, ep Epilogue) {
	served := weights.conv
	if served.Batch = c.Batch; served != c {
		panic(fmt.Sprintf("kernels: Conv.ForwardPacked: weights packed for %+v are used in %+v", served, c))
	}
	c.forward("Conv.ForwardPacked", y, x, weights.data, ep)
}

func (c Conv) packedSize() int {
	channels, filters := c.groupSize()
	switch {
	case c.isDepthwise():
		return c.taps() * c.Filters
	case c.suitsWinograd():
		return points * c.Channels * c.Filters
	}
	return c.Groups * panelsOf(filters).size(c.taps()*channels)
}

func (c Conv) pack(packed, weights []float32) {
	if c.isDepthwise() {
		Transpose(packed, weights, c.Filters, c.taps())
		return
	}
	turned := c.turned(weights)
	defer turned.release()
	channels, filters := c.groupSize()
	for group := range c.Groups {
		if taps := c.forwardStack(turned.data, group); c.suitsWinograd() {
			packWinograd(packed, taps, filters)
		} else {
			taps.packAll(packed[group*len(packed)/c.Groups:], c.taps()*channels, panelsOf(filters))
		}
	}
}

func (c Conv) forward(call string, y, x, packed []float32, ep Epilogue) {
	c.check(call, y, x, c.Filters)
	ep.check(call, len(y), c.Filters)
	switch {
	case len(y) == 0:
	case c.isDepthwise():
		c.sweep(cpu.depthwise, strip{in: x, out: y, weights: packed, ep: ep}, c.Channels, false)
	case c.suitsWinograd():
		winograd(c.output(y, c.Filters), source{c.input(x), c.PadTop, c.PadLeft}, packed, ep)
	default:
		c.forwardDirect(y, x, packed, ep)
	}
}

// paddedInput returns x with all the zeros that the windows reach.
func (c Conv) paddedInput(x []float32) (images, *buffer[float32]) {
	down, across := c.axes()
	return c.input(x).padded(down.pad, across.pad, down.covered(), across.covered())
}

// forwardDirect is a product whose rows are the input's patches, read where they lie.
func (c Conv) forwardDirect(y, x, packed []float32, ep Epilogue) {
	in, memory := c.paddedInput(x)
	defer memory.release()
	height, width := c.Output()
	channels, filters := c.groupSize()
	p := product{
		m: c.Batch * height * width, aRows: in.pixels(height, width, c.StrideH, c.StrideW), cRows: evenly(c.Filters),
		segments: in.pixels(c.KernelH, c.KernelW, c.DilationH, c.DilationW), count: c.taps(), length: channels, aStep: 1,
		panels: panelsOf(filters),
	}
	if c.Groups == 1 && c.DilationW == 1 { // a row of taps is contiguous
		p.segments.inners, p.count, p.length = 1, c.KernelH, c.KernelW*channels
	}
	for group := range c.Groups {
		col := group * filters
		p.a, p.c, p.ep, p.packed = in.data[group*channels:], y[col:], ep.from(col, col), packed[group*len(packed)/c.Groups:]
		p.run()
	}
}
