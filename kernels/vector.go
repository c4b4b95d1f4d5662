package kernels

const (
	// chunk is about how many elements make one task of a memory-bound kernel.
	chunk = 8192
	// lineLength is about how many elements make a kernel call worth its overhead.
	lineLength = 512
)

// Add sets y = a + b. Either a or b may be shorter than y by a whole factor, and
// then repeats: a scalar or one row. y may be a or b.
func Add(y, a, b []float32) { binary("Add", cpu.add, y, a, b) }

// Sub sets y = a - b, with operands as for [Add].
func Sub(y, a, b []float32) { binary("Sub", cpu.sub, y, a, b) }

// Mul sets y = a * b, with operands as for [Add].
func Mul(y, a, b []float32) { binary("Mul", cpu.mul, y, a, b) }

// Div sets y = a / b, with operands as for [Add].
func Div(y, a, b []float32) { binary("Div", cpu.div, y, a, b) }

func binary(call string, kernel func(y, a, b []float32), y, a, b []float32) {
	if len(y) == 0 {
		return
	}
	short, long := &b, a
	if len(a) < len(b) {
		short, long = &a, b
	}
	checkLen(call, len(y), long)
	cols, line := len(*short), chunk
	if rows := countRows(call, len(y), cols); rows > 1 {
		line = lineOf(rows, cols)
		wide := floats.borrow(line)
		defer wide.release()
		repeat(wide.data, copy(wide.data, *short))
		*short = wide.data
	}
	size := roundUp(chunk, line)
	spread(ceilDiv(len(y), size), binaryJob{kernel, y, a, b, size, line})
}

// lineOf returns the length of a line: as many whole rows as one kernel call should get.
func lineOf(rows, cols int) int { return cols * max(1, min(rows, lineLength/cols)) }

// A binaryJob has tasks of size elements. An operand shorter than y is one line.
type binaryJob struct {
	kernel     func(y, a, b []float32)
	y, a, b    []float32
	size, line int
}

func (j binaryJob) run(task int) {
	for lo, end := span(task, j.size, len(j.y)); lo < end; lo += j.line {
		hi := min(lo+j.line, end)
		j.kernel(j.y[lo:hi], j.piece(j.a, lo, hi), j.piece(j.b, lo, hi))
	}
}

func (j binaryJob) piece(x []float32, lo, hi int) []float32 {
	if len(x) < len(j.y) {
		return x[:hi-lo]
	}
	return x[lo:hi]
}

// Affine sets y = scale*x + shift. y may be x.
func Affine(y, x []float32, scale, shift float32) {
	checkLen("Affine", len(y), x)
	spread(ceilDiv(len(y), chunk), scalarsJob{cpu.affine, y, x, scale, shift})
}

// Clip sets y = min(max(x, lo), hi). y may be x.
func Clip(y, x []float32, lo, hi float32) {
	checkLen("Clip", len(y), x)
	spread(ceilDiv(len(y), chunk), scalarsJob{cpu.clip, y, x, lo, hi})
}

type scalarsJob struct {
	kernel func(y, x []float32, a, b float32)
	y, x   []float32
	a, b   float32
}

func (j scalarsJob) run(task int) {
	lo, hi := span(task, chunk, len(j.y))
	j.kernel(j.y[lo:hi], j.x[lo:hi], j.a, j.b)
}

// Axpy adds alpha*x to y.
func Axpy(y, x []float32, alpha float32) {
	checkLen("Axpy", len(y), x)
	spread(ceilDiv(len(y), chunk), axpyJob{y, x, alpha})
}

type axpyJob struct {
	y, x  []float32
	alpha float32
}

func (j axpyJob) run(task int) {
	lo, hi := span(task, chunk, len(j.y))
	cpu.axpy(j.y[lo:hi], j.x[lo:hi], j.alpha)
}
