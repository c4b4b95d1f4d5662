package kernels

// mostPrivateWork bounds the multiplications of a product whose threads each round their own operands.
// In so short a one, handing the words from one core's cache to another's would take longer than rounding them twice.
const mostPrivateWork = 1 << 27

// Gemm is [Gemm] in p, for operands that change from call to call. Int8 counts as Float32.
func (p Precision) Gemm(m, n, k int, a, b Matrix, c []float32, ldc int, ep Epilogue) {
	if p.suited(k, min(m, n)) != BF16 {
		Gemm(m, n, k, a, b, c, ldc, ep)
		return
	}
	a.check("Gemm", m, k)
	b.check("Gemm", k, n)
	checkResult("Gemm", m, n, c, ldc, ep)
	j := bf16Job{m: m, n: n, k: k, a: a, b: b, c: c, ldc: ldc, ep: ep, each: max(m, n)}
	if work := m * n * k; sharedWork <= work && work <= mostPrivateWork {
		j.each = roundUp(ceilDiv(j.each, Threads()), blockCols)
	}
	spread(ceilDiv(max(m, n), j.each), j)
}

// A bf16Job has tasks of so many rows or columns each, whichever there are more of.
type bf16Job struct {
	m, n, k int
	a, b    Matrix
	c       []float32
	ldc     int
	ep      Epilogue
	each    int
}

func (j bf16Job) run(task int) {
	lo, hi := span(task, j.each, max(j.m, j.n))
	if j.m > j.n {
		j.m, j.a, j.c, j.ep = hi-lo, j.a.from(j.a.offset(lo, 0)), j.c[lo*j.ldc:], j.ep.from(lo*j.ldc, 0)
	} else {
		j.n, j.b, j.c, j.ep = hi-lo, j.b.from(j.b.offset(0, lo)), j.c[lo:], j.ep.from(lo, lo)
	}
	j.ep.Bias = optional(j.ep.Bias, 0, j.n)
	a, left := j.a.inBF16(j.m, j.k, !j.a.Trans)
	defer left.release()
	b, right := j.b.inBF16(j.n, j.k, j.b.Trans)
	defer right.release()
	depth := BF16.words(j.k)
	p := matrixProduct("Gemm", j.m, j.n, depth, a, j.c, j.ldc, j.ep)
	p.b, p.packed.precision = stackOf(b, depth), BF16
	p.run()
}

// inBF16 encodes a matrix of n sums of k terms. If along, each is a row as stored.
func (x Matrix) inBF16(n, k int, along bool) (Matrix, operand) {
	if along {
		o := BF16.encodeRows(x.Data, n, k, x.Stride)
		return Matrix{o.words.data, BF16.words(k), x.Trans}, o
	}
	o := encodePairs(x.Data, k, n, x.Stride)
	return Matrix{o.words.data, n, x.Trans}, o
}
