package kernels

// LayerNorm normalises each row of a [rows, len(Scale)] matrix.
type LayerNorm struct {
	Scale, Shift []float32
	Epsilon      float32
}

// Forward sets y = (x-mean)/sqrt(variance+Epsilon)*Scale + Shift, with each row's
// own moments. y may be x.
func (l LayerNorm) Forward(y, x []float32) {
	checkLen("LayerNorm.Forward", len(y), x)
	checkLen("LayerNorm.Forward", len(l.Scale), l.Shift)
	if countRows("LayerNorm.Forward", len(y), len(l.Scale)) > 0 {
		size := roundUp(chunk/2, len(l.Scale))
		spread(ceilDiv(len(y), size), layerNormJob{l, y, x, size})
	}
}

func (l LayerNorm) moments(x []float32) (mean, invStd float32) {
	n := float32(len(x))
	mean = cpu.sum(x) / n
	return mean, inverseStd(cpu.squaredDistance(x, mean)/n, l.Epsilon)
}

type layerNormJob struct {
	LayerNorm
	y, x []float32
	size int
}

func (j layerNormJob) run(task int) {
	lo, hi := span(task, j.size, len(j.y))
	cpu.layerNorm(j.y[lo:hi], j.x[lo:hi], j.Scale, j.Shift, j.Epsilon)
}

// Grad sets the gradients of Forward's x, Scale and Shift from that of y. dx may be dy.
func (l LayerNorm) Grad(dx, dScale, dShift, dy, x []float32) {
	checkLen("LayerNorm.Grad", len(x), dx, dy)
	checkLen("LayerNorm.Grad", len(l.Scale), dScale, dShift)
	sumColumns("LayerNorm.Grad", dScale, dShift, len(x), layerNormTerms{l, dx, dy, x})
}

// layerNormTerms writes dx while it sums, since both need the normalised row.
type layerNormTerms struct {
	LayerNorm
	dx, dy, x []float32
}

func (t layerNormTerms) accumulate(dScale, dShift []float32, lo, hi int) {
	cols := len(t.Scale)
	memory := floats.borrow(cols)
	defer memory.release()
	unit := memory.data
	for ; lo < hi; lo += cols {
		dx, dy, x := t.dx[lo:lo+cols], t.dy[lo:lo+cols], t.x[lo:lo+cols]
		mean, invStd := t.moments(x)
		cpu.affine(unit, x, 1, -mean)
		cpu.affine(unit, unit, invStd, 0)
		cpu.mulAdd(dScale[:cols], dy, unit, dScale[:cols])
		cpu.add(dShift[:cols], dShift[:cols], dy)

		cpu.mul(dx, dy, t.Scale)
		share := -invStd / float32(cols)
		slope := share * cpu.dot(dx, unit)
		cpu.affine(dx, dx, invStd, share*cpu.sum(dx))
		cpu.axpy(dx, unit, slope)
	}
}
