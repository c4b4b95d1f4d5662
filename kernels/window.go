package kernels

import "fmt"

// A Window slides over a batch of NHWC images. Strides and dilations are at least 1.
type Window struct {
	Batch, Height, Width, Channels       int // of the input
	KernelH, KernelW                     int
	StrideH, StrideW                     int
	DilationH, DilationW                 int
	PadTop, PadLeft, PadBottom, PadRight int
}

// Output returns the height and width of the output.
func (w Window) Output() (height, width int) {
	down, across := w.axes()
	return down.out, across.out
}

// An axis is one direction of a window. Tap t of output o reads input o*stride - pad + t*dilation.
type axis struct{ in, out, taps, stride, dilation, pad int }

func (w Window) axes() (down, across axis) {
	along := func(in, taps, stride, dilation, before, after int) axis {
		return axis{in, max(0, in+before+after-(taps-1)*dilation-1+stride) / stride, taps, stride, dilation, before}
	}
	return along(w.Height, w.KernelH, w.StrideH, w.DilationH, w.PadTop, w.PadBottom),
		along(w.Width, w.KernelW, w.StrideW, w.DilationW, w.PadLeft, w.PadRight)
}

// check panics unless w is valid, x is its input, and y its output of that many channels.
func (w Window) check(call string, y, x []float32, channels int) {
	if min(w.KernelH, w.KernelW, w.StrideH, w.StrideW, w.DilationH, w.DilationW) < 1 ||
		min(w.Batch, w.Height, w.Width, w.Channels, w.PadTop, w.PadLeft, w.PadBottom, w.PadRight) < 0 {
		panic(fmt.Sprintf("kernels: %s: invalid window %+v", call, w))
	}
	height, width := w.Output()
	checkLen(call, w.Batch*w.Height*w.Width*w.Channels, x)
	checkLen(call, w.Batch*height*width*channels, y)
}

// covered returns how many inputs the windows span, padding included.
func (a axis) covered() int { return (a.out-1)*a.stride + (a.taps-1)*a.dilation + 1 }

// A reach is the taps through which one position meets the other side of an axis:
// count of them, from the tap on, which meet positions from other on.
type reach struct{ tap, count, other int }

// reading returns the taps of an output that fall inside the input. They meet inputs a dilation apart.
func (a axis) reading(out int) reach {
	origin := out*a.stride - a.pad
	first, end := ceilDiv(max(0, -origin), a.dilation), min(a.taps, ceilDiv(max(0, a.in-origin), a.dilation))
	return reach{first, max(0, end-first), origin + first*a.dilation}
}

// gaps returns how far apart the taps that meet one input are, and how the output changes from each to the next.
func (a axis) gaps() (tapGap, outGap int) {
	for tapGap = 1; tapGap*a.dilation%a.stride != 0; {
		tapGap++
	}
	return tapGap, -tapGap * a.dilation / a.stride
}

// landing returns the taps that would read an input if the outputs had no ends.
func (a axis) landing(in int) reach {
	tapGap, _ := a.gaps()
	for tap := range min(a.taps, tapGap) {
		if offset := in + a.pad - tap*a.dilation; offset%a.stride == 0 {
			return reach{tap, ceilDiv(a.taps-tap, tapGap), offset / a.stride}
		}
	}
	return reach{}
}

// readers returns the taps that read an input.
func (a axis) readers(in int) reach {
	tapGap, outGap := a.gaps()
	r := a.landing(in)
	for r.count > 0 && r.other >= a.out {
		r = reach{r.tap + tapGap, r.count - 1, r.other + outGap}
	}
	for r.count > 0 && r.other+(r.count-1)*outGap < 0 {
		r.count--
	}
	return r
}

// images are a batch of NHWC images.
type images struct {
	data                           []float32
	batch, height, width, channels int
}

func (w Window) input(x []float32) images { return images{x, w.Batch, w.Height, w.Width, w.Channels} }

func (w Window) output(y []float32, channels int) images {
	height, width := w.Output()
	return images{y, w.Batch, height, width, channels}
}

// pixels returns the grid of height×width pixels of each image that lie some rows and columns apart.
func (m images) pixels(height, width, rowsApart, colsApart int) grid {
	row := m.width * m.channels
	return grid{mids: height, inners: width, outerStep: m.height * row, midStep: rowsApart * row, innerStep: colsApart * m.channels}
}

// offset returns where a pixel starts.
func (m images) offset(image, row, col int) int {
	return ((image*m.height+row)*m.width + col) * m.channels
}

// padded returns m with zeros above and to the left, and enough on the other sides
// to be at least height×width. The buffer is nil if m would do.
func (m images) padded(top, left, height, width int) (images, *buffer[float32]) {
	larger := images{nil, m.batch, max(height, top+m.height), max(width, left+m.width), m.channels}
	if larger.height == m.height && larger.width == m.width {
		return m, nil
	}
	memory := floats.borrow(larger.offset(m.batch, 0, 0))
	larger.data = memory.data
	rows := max(1, chunk/(larger.width*m.channels))
	spread(ceilDiv(m.batch*larger.height, rows), padJob{larger, m, top, left, rows})
	return larger, memory
}

type padJob struct {
	to, from        images
	top, left, rows int
}

func (j padJob) run(task int) {
	size, inner, margin := j.to.width*j.to.channels, j.from.width*j.to.channels, j.left*j.to.channels
	for line, end := span(task, j.rows, j.to.batch*j.to.height); line < end; line++ {
		dst := j.to.data[line*size:][:size]
		if row := line%j.to.height - j.top; row >= 0 && row < j.from.height {
			clear(dst[:margin])
			copy(dst[margin:], j.from.data[j.from.offset(line/j.to.height, row, 0):][:inner])
			dst = dst[margin+inner:]
		}
		clear(dst)
	}
}
