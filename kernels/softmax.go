package kernels

import "math"

// Softmax sets each row of y to the softmax of that row of x. Both are
// [rows, cols], and y may be x.
func Softmax(y, x []float32, cols int) {
	checkLen("Softmax", len(y), x)
	if countRows("Softmax", len(y), cols) > 0 {
		size := roundUp(chunk/2, cols)
		spread(ceilDiv(len(y), size), softmaxJob{y, x, size, cols})
	}
}

type softmaxJob struct {
	y, x       []float32
	size, cols int
}

func (j softmaxJob) run(task int) {
	lo, hi := span(task, j.size, len(j.y))
	cpu.softmax(j.y[lo:hi], j.x[lo:hi], (hi-lo)/j.cols, j.cols, j.cols)
}

// SoftmaxGrad sets dx to the gradient of [Softmax]'s input. dx may be dy.
func SoftmaxGrad(dx, dy, y []float32, cols int) {
	checkLen("SoftmaxGrad", len(dx), dy, y)
	eachRow("SoftmaxGrad", len(dx), cols, softmaxGradRow{dx, dy, y})
}

type softmaxGradRow struct{ dx, dy, y []float32 }

func (r softmaxGradRow) row(lo, hi int) {
	dx, dy, y := r.dx[lo:hi], r.dy[lo:hi], r.y[lo:hi]
	cpu.affine(dx, dy, 1, -cpu.dot(dy, y))
	cpu.mul(dx, dx, y)
}

// LogSoftmax is the logarithm of [Softmax], computed without underflow.
func LogSoftmax(y, x []float32, cols int) {
	checkLen("LogSoftmax", len(y), x)
	eachRow("LogSoftmax", len(y), cols, logSoftmaxRow{y, x})
}

type logSoftmaxRow struct{ y, x []float32 }

func (r logSoftmaxRow) row(lo, hi int) {
	y, x := r.y[lo:hi], r.x[lo:hi]
	powers := floats.borrow(len(x))
	defer powers.release()
	cpu.affine(y, x, 1, -cpu.largest(x))
	cpu.exp(powers.data, y, 1, len(y), 0)
	cpu.affine(y, y, 1, -float32(math.Log(float64(cpu.sum(powers.data)))))
}

// LogSoftmaxGrad sets dx to the gradient of [LogSoftmax]'s input. dx may be dy.
func LogSoftmaxGrad(dx, dy, y []float32, cols int) {
	checkLen("LogSoftmaxGrad", len(dx), dy, y)
	eachRow("LogSoftmaxGrad", len(dx), cols, logSoftmaxGradRow{dx, dy, y})
}

type logSoftmaxGradRow struct{ dx, dy, y []float32 }

func (r logSoftmaxGradRow) row(lo, hi int) {
	dx, dy, y := r.dx[lo:hi], r.dy[lo:hi], r.y[lo:hi]
	powers := floats.borrow(len(y))
	defer powers.release()
	cpu.exp(powers.data, y, 1, len(y), 0)
	copy(dx, dy)
	cpu.axpy(dx, powers.data, -cpu.sum(dx))
}

// A rowKernel works on the row that is elements lo to hi of its operands.
type rowKernel interface{ row(lo, hi int) }

// eachRow runs kernel on the rows of a matrix of n elements.
func eachRow[K rowKernel](call string, n, cols int, kernel K) {
	if countRows(call, n, cols) > 0 {
		size := roundUp(chunk/2, cols)
		spread(ceilDiv(n, size), rowsJob[K]{kernel, n, size, cols})
	}
}

type rowsJob[K rowKernel] struct {
	kernel        K
	n, size, cols int
}

func (j rowsJob[K]) run(task int) {
	for lo, end := span(task, j.size, j.n); lo < end; lo += j.cols {
		j.kernel.row(lo, lo+j.cols)
	}
}
