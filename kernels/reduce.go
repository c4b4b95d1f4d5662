package kernels

import (
	"math"
	"slices"
)

// maxParts bounds how many partial sums a reduction over rows keeps.
const maxParts = 64

// Sum returns the sum of x.
func Sum(x []float32) float64 { return reduce(x, nil) }

// Largest returns the largest element of x, or NaN if x has one. It runs on the caller's thread.
func Largest(x []float32) float32 {
	if math.IsNaN(float64(cpu.sum(x))) { // which infinities of both signs give too
		return slices.Max(x)
	}
	return cpu.largest(x)
}

// Dot returns the sum of a[i]*b[i].
func Dot(a, b []float32) float64 {
	checkLen("Dot", len(a), b)
	return reduce(a, b)
}

func reduce(a, b []float32) float64 {
	partial := floats.borrow(ceilDiv(len(a), chunk))
	defer partial.release()
	spread(len(partial.data), reduceJob{partial.data, a, b})
	var sum float64
	for _, p := range partial.data {
		sum += float64(p)
	}
	return sum
}

type reduceJob struct{ partial, a, b []float32 }

func (j reduceJob) run(task int) {
	lo, hi := span(task, chunk, len(j.a))
	if j.b == nil {
		j.partial[task] = cpu.sum(j.a[lo:hi])
	} else {
		j.partial[task] = cpu.dot(j.a[lo:hi], j.b[lo:hi])
	}
}

// ColumnSums sets sums to the sum of the rows of x, which is [rows, len(sums)].
func ColumnSums(sums, x []float32) {
	sumColumns("ColumnSums", sums, nil, len(x), plainSums(x))
}

type plainSums []float32

func (x plainSums) accumulate(sums, _ []float32, lo, hi int) { cpu.add(sums, sums, x[lo:hi]) }

// An accumulator adds the terms of elements lo to hi, which are whole rows, to two
// vectors of hi-lo running sums.
type accumulator interface {
	accumulate(first, second []float32, lo, hi int)
}

// sumColumns sets first and second (which may be nil) to the sums over the rows of
// a matrix of n elements.
func sumColumns[A accumulator](call string, first, second []float32, n int, terms A) {
	cols := len(first)
	rows := countRows(call, n, cols)
	clear(first)
	clear(second)
	if rows == 0 {
		return
	}
	line := lineOf(rows, cols)
	size := roundUp(max(2*chunk, 16*line, ceilDiv(n, maxParts)), line)
	parts := ceilDiv(n, size)
	partial := floats.borrow(parts * 2 * line)
	defer partial.release()
	spread(parts, columnsJob[A]{terms, partial.data, n, size, line, cols})
	for p := partial.data; len(p) > 0; p = p[2*line:] {
		cpu.add(first, first, p[:cols])
		cpu.add(second, second, p[line:][:len(second)])
	}
}

type columnsJob[A accumulator] struct {
	terms               A
	partial             []float32
	n, size, line, cols int
}

func (j columnsJob[A]) run(task int) {
	both := j.partial[task*2*j.line:][:2*j.line]
	clear(both)
	first, second := both[:j.line], both[j.line:]
	for lo, end := span(task, j.size, j.n); lo < end; lo += j.line {
		n := min(j.line, end-lo)
		j.terms.accumulate(first[:n], second[:n], lo, lo+n)
	}
	foldRows(first, j.cols)
	foldRows(second, j.cols)
}

// foldRows leaves the sum of the rows of x in its first row.
func foldRows(x []float32, cols int) {
	for rows := len(x) / cols; rows > 1; {
		half := rows / 2
		rows -= half
		cpu.add(x[:half*cols], x[:half*cols], x[rows*cols:][:half*cols])
	}
}

// GlobalAveragePool sets y, which is [batch, channels], to the mean over the
// pixels of x, which is [batch, pixels, channels].
func GlobalAveragePool(y, x []float32, channels int) {
	batch := countRows("GlobalAveragePool", len(y), channels)
	pixels := countRows("GlobalAveragePool", len(x), len(y))
	spread(batch, globalPoolJob{y, x, pixels, channels})
}

type globalPoolJob struct {
	y, x             []float32
	pixels, channels int
}

func (j globalPoolJob) image(i int) (y, x []float32) {
	size := j.pixels * j.channels
	return j.y[i*j.channels:][:j.channels], j.x[i*size:][:size]
}

func (j globalPoolJob) run(task int) {
	y, x := j.image(task)
	ColumnSums(y, x)
	cpu.affine(y, y, 1/float32(j.pixels), 0)
}
