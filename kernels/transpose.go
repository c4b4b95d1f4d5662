package kernels

// transposeSide is that of a square whose two copies fit the L1 cache.
const transposeSide = 64

// Transpose sets y, which is [batch, cols, rows], to the transposes of x, which
// is [batch, rows, cols]. NCHW becomes NHWC with rows = C and cols = H*W.
func Transpose(y, x []float32, rows, cols int) {
	checkLen("Transpose", len(y), x)
	batch := countRows("Transpose", len(x), rows*cols)
	if batch == 0 || rows == 1 || cols == 1 {
		copy(y, x)
		return
	}
	j := transposeJob{y: y, x: x, rows: rows, cols: cols}
	j.height = roundUp(transposeSide*transposeSide/min(cols, transposeSide), lineFloats)
	j.width = roundUp(transposeSide*transposeSide/min(rows, transposeSide), lineFloats)
	spreadIf(len(x) > 2*chunk, batch*ceilDiv(rows, j.height)*ceilDiv(cols, j.width), j)
}

type transposeJob struct {
	y, x                      []float32
	rows, cols, height, width int
}

func (j transposeJob) run(task int) {
	down, across := ceilDiv(j.rows, j.height), ceilDiv(j.cols, j.width)
	base := task / (down * across) * j.rows * j.cols
	top, bottom := span(task/across%down, j.height, j.rows)
	left, right := span(task%across, j.width, j.cols)
	if whole := (right - left) / cpu.lanes * cpu.lanes; j.rows == 3 && whole > 0 && cpu.interleave3 != nil {
		cpu.interleave3(j.y[base+left*j.rows:], j.x[base+left:], j.cols, whole)
		left += whole
	}
	if left == right {
		return
	}
	cpu.transpose(j.y[base+left*j.rows+top:], j.x[base+top*j.cols+left:], j.rows, j.cols, bottom-top, right-left)
}
