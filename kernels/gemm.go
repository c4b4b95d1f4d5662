package kernels

// A Matrix is an operand of a product. Element (i, j) is Data[i*Stride+j], or
// with Trans, Data[j*Stride+i].
type Matrix struct {
	Data   []float32
	Stride int
	Trans  bool
}

func (x Matrix) check(call string, rows, cols int) {
	if x.Trans {
		rows, cols = cols, rows
	}
	checkMatrix(call, x.Data, rows, cols, x.Stride)
}

func (x Matrix) offset(row, col int) int {
	if x.Trans {
		row, col = col, row
	}
	return row*x.Stride + col
}

func (x Matrix) from(index int) Matrix { return Matrix{x.Data[index:], x.Stride, x.Trans} }

// Gemm sets the m×n matrix c, whose rows are ldc apart, to the product of the
// m×k matrix a and the k×n matrix b, finished by ep.
func Gemm(m, n, k int, a, b Matrix, c []float32, ldc int, ep Epilogue) {
	b.check("Gemm", k, n)
	if p := matrixProduct("Gemm", m, n, k, a, c, ldc, ep); m > 0 && n > 0 {
		p.b = stackOf(b, k)
		p.run()
	}
}

// matrixProduct checks and describes all of a product but its right operand.
func matrixProduct(call string, m, n, k int, a Matrix, c []float32, ldc int, ep Epilogue) product {
	a.check(call, m, k)
	checkResult(call, m, n, c, ldc, ep)
	rowStep, colStep := a.Stride, 1
	if a.Trans {
		rowStep, colStep = colStep, rowStep
	}
	return product{
		a: a.Data, c: c, m: m, aRows: evenly(rowStep), cRows: evenly(ldc),
		segments: evenly(0), count: 1, length: k, aStep: colStep, panels: panelsOf(n), ep: ep,
	}
}

func checkResult(call string, m, n int, c []float32, ldc int, ep Epilogue) {
	checkMatrix(call, c, m, n, ldc)
	checkOptional(call, n, ep.Bias)
	for _, operand := range [...][]float32{ep.Add, ep.Gate} {
		if operand != nil {
			checkMatrix(call, operand, m, n, ldc)
		}
	}
}

// Offsets say where one product of a batch starts in each operand. C also
// applies to the epilogue's Add and Gate.
type Offsets struct{ A, B, C int }

// GemmBatch is a [Gemm] for each element of batch. The outputs must not overlap.
func GemmBatch(batch []Offsets, m, n, k int, a, b Matrix, c []float32, ldc int, ep Epilogue) {
	// A few large products are better shared one by one.
	spreadIf(len(batch) >= 4*Threads() || m*n*k < 8*sharedWork, len(batch), batchJob{batch, m, n, k, a, b, c, ldc, ep})
}

type batchJob struct {
	batch   []Offsets
	m, n, k int
	a, b    Matrix
	c       []float32
	ldc     int
	ep      Epilogue
}

func (j batchJob) run(task int) {
	at := j.batch[task]
	Gemm(j.m, j.n, j.k, j.a.from(at.A), j.b.from(at.B), j.c[at.C:], j.ldc, j.ep.from(at.C, 0))
}

// A PackedMatrix is a copy of a constant right operand in the kernels' own layout.
type PackedMatrix struct {
	k, n int
	packed
}

// PackMatrix packs the k×n matrix b for [GemmPacked] in p.
func (p Precision) PackMatrix(k, n int, b Matrix) *PackedMatrix {
	b.check("PackMatrix", k, n)
	p = p.suited(k, n)
	w := &PackedMatrix{k, n, newPacked(p, panelsOf(n).size(p.words(k)), n)}
	if p == Float32 {
		rows := stackOf(b, k)
		rows.packAll(w.data, k, panelsOf(n))
		return w
	}
	b.Trans = !b.Trans
	columns, memory := b.byRows(n, k)
	defer memory.release()
	w.fill(columns.Data, n, columns.Stride, 1, k)
	return w
}

// byRows returns x with contiguous rows. The buffer is nil if it has them already.
func (x Matrix) byRows(rows, cols int) (Matrix, *buffer[float32]) {
	if !x.Trans {
		return x, nil
	}
	memory := floats.borrow(rows * cols)
	cpu.transpose(memory.data, x.Data, cols, x.Stride, cols, rows)
	return Matrix{Data: memory.data, Stride: cols}, memory
}

// GemmPacked is [Gemm] with a packed b, in b's precision. In float32 it gives the same bits.
func GemmPacked(m int, a Matrix, b *PackedMatrix, c []float32, ldc int, ep Epilogue) {
	p := matrixProduct("GemmPacked", m, b.n, b.k, a, c, ldc, ep)
	if m == 0 || b.n == 0 {
		return
	}
	p.packed = b.packed
	if b.precision != Float32 {
		a, memory := a.byRows(m, b.k)
		defer memory.release()
		left := b.precision.encodeRows(a.Data, m, b.k, a.Stride)
		defer left.release()
		p.length, p.aStep = b.precision.words(b.k), 1
		p.aRows = evenly(p.length)
		p.read(left, 1)
	}
	p.run()
}
