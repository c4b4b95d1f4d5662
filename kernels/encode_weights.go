package kernels

import "math"

// A packed is a right operand, in panels of words.
type packed struct {
	precision Precision
	data      []float32
	// For integer tiles, these have each column's step and the sum of its levels.
	// Both go on for a vector past the last column.
	steps, sums []float32
}

// newPacked makes room for size words in n columns.
func newPacked(p Precision, size, n int) packed {
	w := packed{precision: p, data: make([]float32, size)}
	if p.integer() {
		w.steps, w.sums = make([]float32, n+cpu.lanes), make([]float32, n+cpu.lanes)
	}
	return w
}

// from returns the part of w that starts at a word, which begins column col.
func (w packed) from(word, col int) packed {
	return packed{w.precision, w.data[word:], optional(w.steps, col, len(w.steps)), optional(w.sums, col, len(w.sums))}
}

// fill packs n columns, which lie stride apart. Each is count segments of length
// numbers, and every segment begins a word.
func (w packed) fill(columns []float32, n, stride, count, length int) {
	depth := count * w.precision.words(length)
	words := floats.borrow(n * depth)
	defer words.release()
	spreadIf(n*depth > 4*chunk, n, columnEncoder{w, words.data, columns, stride, count, length})
	rows := stackOf(Matrix{words.data, depth, true}, depth)
	rows.packAll(w.data, depth, panelsOf(n))
}

// A columnEncoder has a task for each column.
type columnEncoder struct {
	packed
	words, columns        []float32
	stride, count, length int
}

func (j columnEncoder) run(col int) {
	width := j.precision.words(j.length)
	e := encoding{
		dst: j.words[col*j.count*width:][:j.count*width], src: j.columns[col*j.stride:][:j.count*j.length],
		dstStride: width, srcStride: j.length, rows: j.count, cols: j.length,
	}
	if j.precision == Int8 {
		j.quantize(e, col)
	} else {
		j.precision.encodeFlat(e)
	}
}

// A weight's levels run from -127 to 127. They are encoded around this one, and then moved.
const middleLevel = 128

func (j columnEncoder) quantize(e encoding, col int) {
	memory := scales.borrow(1)
	defer memory.release()
	e.scales = memory.data
	cpu.measure(e.scales, e.src, len(e.src), 0)
	step := max(e.scales[0].largest/(middleLevel-1), leastStep)
	e.scales[0] = scale{step: step, inverse: 1 / step, zero: middleLevel}
	Int8.encodeFlat(e)
	if !Int8.integer() {
		return
	}
	makeSigned(e.dst)

	levels := floats.borrow(len(e.src))
	defer levels.release()
	e.scales[0].step = 1
	cpu.roundInt8(encoding{dst: levels.data, src: e.src, scales: e.scales, rows: 1, cols: len(e.src)})
	j.steps[col], j.sums[col] = step, cpu.sum(levels.data)
}

// makeSigned takes the middle level from each number in the words, with no carry between them.
func makeSigned(words []float32) {
	sign := uint32(1) << (32/Int8.format().perWord - 1)
	raise, signs := Int8.repeated(sign-middleLevel), Int8.repeated(sign)
	for i, word := range words {
		words[i] = math.Float32frombits((math.Float32bits(word) + raise) ^ signs)
	}
}
