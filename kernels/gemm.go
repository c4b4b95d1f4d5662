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
	checkMatrix(call, c, m, n, ldc)
	checkOptional(call, n, ep.Bias)
	for _, operand := range [...][]float32{ep.Add, ep.Gate} {
		if operand != nil {
			checkMatrix(call, operand, m, n, ldc)
		}
	}
	rowStep, colStep := a.Stride, 1
	if a.Trans {
		rowStep, colStep = colStep, rowStep
	}
	return product{
		a: a.Data, c: c, m: m, aRows: evenly(rowStep), cRows: evenly(ldc),
		segments: evenly(0), count: 1, length: k, aStep: colStep, panels: panelsOf(n), ep: ep,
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
	data []float32
}

// PackMatrix packs the k×n matrix b for [GemmPacked].
func PackMatrix(k, n int, b Matrix) *PackedMatrix {
	b.check("PackMatrix", k, n)
	columns, rows := panelsOf(n), stackOf(b, k)
	packed := &PackedMatrix{k, n, make([]float32, columns.size(k))}
	rows.packAll(packed.data, k, columns)
	return packed
}

// GemmPacked is [Gemm] with a packed b, and gives the same bits.
func GemmPacked(m int, a Matrix, b *PackedMatrix, c []float32, ldc int, ep Epilogue) {
	if p := matrixProduct("GemmPacked", m, b.n, b.k, a, c, ldc, ep); m > 0 && b.n > 0 {
		p.packed = b.data
		p.run()
	}
}
