package kernels

import "math"

// encodeSize is about how many numbers are measured and then encoded, while they are in the L1 cache.
const encodeSize = 4096

// An operand is the words of a left operand, with their scales in int8.
type operand struct {
	words  *buffer[float32]
	scales *buffer[scale]
}

func (o operand) release() {
	o.words.release()
	o.scales.release()
}

func (p Precision) borrowOperand(words, scaleCount int) operand {
	o := operand{words: floats.borrow(words)}
	if p == Int8 {
		o.scales = scales.borrow(scaleCount)
	}
	return o
}

// encodeRows encodes a matrix whose rows are stride apart. Each row has its own scale.
func (p Precision) encodeRows(x []float32, rows, cols, stride int) operand {
	j := rowsEncoder{p, p.borrowOperand(rows*p.words(cols), rows), x, rows, cols, stride, ceilDiv(encodeSize, cols)}
	spreadIf(rows*cols > 4*chunk, ceilDiv(rows, j.each), j)
	return j.to
}

type rowsEncoder struct {
	Precision
	to                       operand
	x                        []float32
	rows, cols, stride, each int
}

func (j rowsEncoder) run(task int) {
	// The rows that were written last are still in the cache, and the product reads the first ones first.
	lo, hi := span(ceilDiv(j.rows, j.each)-1-task, j.each, j.rows)
	width := j.words(j.cols)
	e := encoding{
		dst: j.to.words.data[lo*width:], src: j.x[lo*j.stride:],
		dstStride: width, srcStride: j.stride, rows: hi - lo, cols: j.cols,
	}
	if j.to.scales != nil {
		e.scales, e.scaleStep = j.to.scales.data[lo:hi], 1
		cpu.measure(e.scales, e.src, e.cols, e.srcStride)
	}
	j.encodeFlat(e)
}

// encodeFlat makes one row of rows that adjoin and share a scale.
func (p Precision) encodeFlat(e encoding) {
	f := p.format()
	if e.scaleStep == 0 && e.srcStride == e.cols && e.dstStride*f.perWord == e.cols {
		e.rows, e.cols = 1, e.rows*e.cols
	}
	f.encode(e)
}

// encodePairs encodes, in bf16, a matrix that is summed over its rows: a word holds
// one column of two rows.
func encodePairs(x []float32, rows, cols, stride int) operand {
	if !BF16.Fast() {
		return BF16.encodeRows(x, rows, cols, stride)
	}
	pairs := ceilDiv(rows, 2)
	j := pairsEncoder{BF16.borrowOperand(pairs*cols, 0), x, rows, cols, stride, ceilDiv(encodeSize, cols)}
	spreadIf(rows*cols > 4*chunk, ceilDiv(pairs, j.each), j)
	return j.to
}

type pairsEncoder struct {
	to                       operand
	x                        []float32
	rows, cols, stride, each int
}

func (j pairsEncoder) run(task int) {
	for pair, end := span(task, j.each, ceilDiv(j.rows, 2)); pair < end; pair++ {
		words := j.to.words.data[pair*j.cols:][:j.cols]
		second := words
		if 2*pair+1 < j.rows {
			second = j.x[(2*pair+1)*j.stride:]
		} else {
			clear(second)
		}
		cpu.pairBF16(words, j.x[2*pair*j.stride:], second)
	}
}

// encodeImages is [images.padded] for images of words. Each image has its own scale.
func (p Precision) encodeImages(m images, top, left, height, width int) (images, operand) {
	to := images{nil, m.batch, max(height, top+m.height), max(width, left+m.width), p.words(m.channels)}
	o := p.borrowOperand(to.offset(m.batch, 0, 0), m.batch)
	to.data = o.words.data
	if o.scales != nil {
		spread(m.batch, imagesMeasurer{o.scales.data, m})
	}
	lines := ceilDiv(chunk, to.width*m.channels)
	spread(ceilDiv(m.batch*to.height, lines), imagesEncoder{p, padJob{to, m, top, left, lines}, o.scales})
	return to, o
}

type imagesMeasurer struct {
	scales []scale
	images
}

func (j imagesMeasurer) run(task int) {
	cpu.measure(j.scales[task:][:1], j.data[j.offset(task, 0, 0):], j.offset(1, 0, 0), 0)
}

type imagesEncoder struct {
	Precision
	padJob
	scales *buffer[scale]
}

func (j imagesEncoder) run(task int) {
	size, margin := j.to.width*j.to.channels, j.left*j.to.channels
	e := encoding{dstStride: j.to.channels, srcStride: j.from.channels, rows: j.from.width, cols: j.from.channels}
	for line, end := span(task, j.rows, j.to.batch*j.to.height); line < end; line++ {
		image, dst := line/j.to.height, j.to.data[line*size:][:size]
		var zero float32
		if j.scales != nil {
			e.scales = j.scales.data[image:]
		}
		if j.integer() {
			zero = math.Float32frombits(j.repeated(uint32(uint8(e.scales[0].zero))))
		}
		if row := line%j.to.height - j.top; row >= 0 && row < j.from.height {
			fill(dst[:margin], zero)
			e.dst, e.src = dst[margin:], j.from.data[j.from.offset(image, row, 0):]
			j.encodeFlat(e)
			dst = dst[margin+j.from.width*j.to.channels:]
		}
		fill(dst, zero)
	}
}
