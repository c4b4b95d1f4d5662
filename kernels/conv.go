package kernels

import "fmt"

// A Conv is a 2-D convolution from NHWC images to NHWC images of Filters channels.
// Its weights are OIHW: [Filters, Channels/Groups, KernelH, KernelW].
type Conv struct {
	Window
	Filters, Groups int
	// Precision applies where it pays: not to small groups, and in bf16 not where
	// Winograd's method gains more in float32. With Int8, only packed weights are rounded.
	Precision Precision
}

// wideLayer is the channels times the filters from which Winograd's larger weights cost more than bf16's products.
const wideLayer = 256 * 256

// fewChannels is more than an image has. Rounding those costs much accuracy, and
// saves time only under a large window.
const fewChannels = 8

// rounding returns the precision that c's shape takes.
func (c Conv) rounding() Precision {
	channels, filters := c.groupSize()
	switch {
	case c.Groups > 1 && channels%(2*leastRounded) != 0, c.Precision == BF16 && c.suitsWinograd() && c.Channels*c.Filters < wideLayer:
		return Float32
	case channels < fewChannels && c.taps() < 5*5:
		return Float32
	}
	return c.Precision.suited(c.taps()*channels, filters)
}

// unpacked returns c as it runs in training, whose batches repay Winograd's weights however wide they are.
func (c Conv) unpacked() Conv {
	if c.Precision == Int8 || c.suitsWinograd() {
		c.Precision = Float32
	}
	return c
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
	c = c.unpacked()
	memory := floats.borrow(c.packedSize())
	defer memory.release()
	w := packed{precision: c.rounding(), data: memory.data}
	c.pack(w, weights)
	c.forward("Conv.Forward", y, x, w, ep)
}

// PackedWeights are a copy of a convolution's constant weights in the kernels' own layout.
type PackedWeights struct {
	conv Conv
	packed
}

// Pack packs weights for [Conv.ForwardPacked]. They serve every Conv that differs
// from c only in Batch.
func (c Conv) Pack(weights []float32) *PackedWeights {
	c.checkWeights("Conv.Pack", weights)
	c.Batch = 0
	w := &PackedWeights{c, newPacked(c.rounding(), c.packedSize(), c.Filters)}
	c.pack(w.packed, weights)
	return w
}

// ForwardPacked is [Conv.Forward] with packed weights. In float32 it gives the same bits.
func (c Conv) ForwardPacked(y, x []float32, weights *PackedWeights, ep Epilogue) {
	served := weights.conv
	if served.Batch = c.Batch; served != c {
		panic(fmt.Sprintf("kernels: Conv.ForwardPacked: weights packed for %+v are used in %+v", served, c))
	}
	c.forward("Conv.ForwardPacked", y, x, weights.packed, ep)
}

func (c Conv) packedSize() int {
	channels, filters := c.groupSize()
	switch p := c.rounding(); {
	case p != Float32:
		channels = p.words(channels)
	case c.slides():
		return ceilDiv(c.Channels, cpu.lanes) * c.slideSize()
	case c.isDepthwise():
		return c.taps() * c.Filters
	case c.suitsWinograd():
		return winogradSize(c.Channels, c.Filters)
	}
	return c.Groups * panelsOf(filters).size(c.taps()*channels)
}

func (c Conv) pack(w packed, weights []float32) {
	switch {
	case w.precision != Float32:
		c.packRounded(w, weights)
	case c.slides():
		c.packSlides(w.data, weights)
	case c.isDepthwise():
		Transpose(w.data, weights, c.Filters, c.taps())
	default:
		c.packFloats(w.data, weights)
	}
}

func (c Conv) packFloats(packed, weights []float32) {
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

func (c Conv) packRounded(w packed, weights []float32) {
	channels, filters := c.groupSize()
	size := c.taps() * channels
	columns := floats.borrow(len(weights)) // OHWI
	defer columns.release()
	Transpose(columns.data, weights, channels, c.taps())
	for group := range c.Groups {
		w.from(group*len(w.data)/c.Groups, group*filters).fill(columns.data[group*filters*size:], filters, size, c.taps(), channels)
	}
}

func (c Conv) forward(call string, y, x []float32, w packed, ep Epilogue) {
	c.check(call, y, x, c.Filters)
	ep.check(call, len(y), c.Filters)
	switch {
	case len(y) == 0:
	case w.precision != Float32:
		c.forwardRounded(y, x, w, ep)
	case c.slides():
		c.forwardSlides(y, x, w.data, ep)
	case c.isDepthwise():
		c.sweep(cpu.depthwise, strip{in: x, out: y, weights: w.data, ep: ep}, c.Channels, false)
		ep.Then.Apply(y, y)
	case c.suitsWinograd():
		winograd(c.output(y, c.Filters), source{c.input(x), c.PadTop, c.PadLeft}, w.data, ep)
	default:
		in, memory := c.paddedInput(x)
		defer memory.release()
		p := c.patches(y, in, w, ep)
		p.run()
	}
}

// paddedInput returns x with all the zeros that the windows reach.
func (c Conv) paddedInput(x []float32) (images, *buffer[float32]) {
	down, across := c.axes()
	return c.input(x).padded(down.pad, across.pad, down.covered(), across.covered())
}

// patches returns the product whose rows are the patches of a padded input, read where they lie.
func (c Conv) patches(y []float32, in images, w packed, ep Epilogue) product {
	height, width := c.Output()
	p := product{
		a: in.data, m: c.Batch * height * width, aRows: in.pixels(height, width, c.StrideH, c.StrideW),
		segments: in.pixels(c.KernelH, c.KernelW, c.DilationH, c.DilationW), count: c.taps(), length: in.channels / c.Groups, aStep: 1,
		c: y, cRows: evenly(c.Filters), ep: ep, packed: w, panels: panelsOf(c.Filters / c.Groups), groups: c.Groups,
	}
	if c.pointwise() {
		p.aRows = evenly(in.channels)
	}
	if c.Groups == 1 && c.DilationW == 1 { // a row of taps is contiguous
		p.segments.inners, p.count, p.length = 1, c.KernelH, c.KernelW*in.channels
	}
	return p
}

// ownScale is the fewest channels for which a pixel's own scale is worth its cost.
const ownScale = 128

// pointwise reports whether c is a plain product of each pixel.
func (c Conv) pointwise() bool {
	return c.taps()*c.StrideH*c.StrideW == 1 && c.PadTop+c.PadLeft+c.PadBottom+c.PadRight == 0
}

// sharing returns how many pixels of the input have one scale in int8.
func (c Conv) sharing() int {
	switch {
	case !c.pointwise():
		return c.Height * c.Width
	case c.Channels < ownScale && c.Channels%4 == 0: // so that each pixel begins a word
		return c.Width
	}
	return 1
}

func (c Conv) forwardRounded(y, x []float32, w packed, ep Epilogue) {
	var (
		in   images
		left operand
		rows = c.sharing() // of the product, for each scale
	)
	if size := rows * c.Channels; c.pointwise() {
		left = w.precision.encodeRows(x, len(x)/size, size, size)
		in = images{nil, c.Batch, c.Height, c.Width, w.precision.words(c.Channels)}
	} else {
		down, across := c.axes()
		in, left = w.precision.encodeImages(c.input(x), down.pad, across.pad, down.covered(), across.covered())
		rows = down.out * across.out
	}
	defer left.release()
	p := c.patches(y, in, w, ep)
	p.read(left, rows)
	p.run()
}
