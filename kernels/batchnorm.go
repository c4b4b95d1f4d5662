package kernels

import "math"

// Moments sets mean and variance to those of each column of x, which is
// [rows, len(mean)]. The variance is the biased one, divided by rows.
func Moments(mean, variance, x []float32) {
	cols := len(mean)
	checkLen("Moments", cols, variance)
	rows := countRows("Moments", len(x), cols)
	if rows == 0 {
		clear(mean)
		clear(variance)
		return
	}
	// Measuring from a sample's mean takes one pass and does not cancel.
	centre := floats.borrow(lineOf(rows, cols))
	defer centre.release()
	sampleMean(centre.data[:cols], x, rows)
	repeat(centre.data, cols)
	sumColumns("Moments", mean, variance, len(x), momentTerms{x, centre.data})
	for c := range mean {
		offset := float64(mean[c]) / float64(rows)
		variance[c] = float32(max(0, float64(variance[c])/float64(rows)-offset*offset))
		mean[c] = float32(float64(centre.data[c]) + offset)
	}
}

func sampleMean(mean, x []float32, rows int) {
	// A prime count does not fall on the same pixel of every image.
	samples := min(rows, 17)
	clear(mean)
	for i := range samples {
		cpu.axpy(mean, x[i*rows/samples*len(mean):][:len(mean)], 1/float32(samples))
	}
}

type momentTerms struct{ x, centre []float32 }

func (t momentTerms) accumulate(sums, squares []float32, lo, hi int) {
	cpu.addMoments(sums, squares, t.x[lo:hi], t.centre[:hi-lo])
}

// BatchNorm normalises the columns of a [rows, channels] matrix, such as a batch
// of NHWC images. Each slice has one element a channel. In training, Mean and
// Variance are the batch's, from [Moments]; in inference, the running ones.
type BatchNorm struct {
	Scale, Shift, Mean, Variance []float32
	Epsilon                      float32
}

// Forward sets y = (x-Mean)/sqrt(Variance+Epsilon)*Scale + Shift, finished by ep.
// y may be x, and ep.Add may not be y.
func (b BatchNorm) Forward(y, x []float32, ep Epilogue) {
	checkLen("BatchNorm.Forward", len(y), x)
	checkOptional("BatchNorm.Forward", len(y), ep.Add, ep.Gate)
	checkOptional("BatchNorm.Forward", len(b.Mean), ep.Bias)
	if len(y) == 0 {
		return
	}
	t, memory := b.lines("BatchNorm.Forward", len(x))
	defer memory.release()
	shift := t.shift[:copy(t.shift, b.Shift)]
	if ep.Bias != nil {
		cpu.add(shift, shift, ep.Bias)
	}
	repeat(t.shift, len(shift))
	ep.Bias = nil
	spread(ceilDiv(len(y), t.size), batchNormJob{t, y, x, ep})
}

// Grad sets the gradients of Forward's x, Scale and Shift from that of y before
// the epilogue. With training, Mean and Variance count as functions of x. dx may
// be dy, or nil if it is not wanted.
func (b BatchNorm) Grad(dx, dScale, dShift, dy, x []float32, training bool) {
	cols := len(b.Mean)
	checkLen("BatchNorm.Grad", len(x), dy)
	checkLen("BatchNorm.Grad", cols, dScale, dShift)
	checkOptional("BatchNorm.Grad", len(x), dx)
	t, memory := b.lines("BatchNorm.Grad", len(x))
	defer memory.release()
	sumColumns("BatchNorm.Grad", dShift, dScale, len(x), gradTerms{dy, x, t.mean})
	for c := range cols {
		invStd := inverseStd(b.Variance[c], b.Epsilon)
		dScale[c] *= invStd
		t.slope[c], t.shift[c] = 0, 0
		if training {
			share := -t.scale[c] / float32(len(x)/cols)
			t.slope[c], t.shift[c] = share*invStd*dScale[c], share*dShift[c]
		}
	}
	repeat(t.slope, cols)
	repeat(t.shift, cols)
	spread(ceilDiv(len(dx), t.size), batchNormGradJob{t, dx, dy, x})
}

func inverseStd(variance, epsilon float32) float32 {
	return float32(1 / math.Sqrt(float64(variance)+float64(epsilon)))
}

// channelLines are per-channel coefficients, repeated to the length of a line.
type channelLines struct {
	mean, scale, slope, shift []float32
	size                      int // of a task
}

// lines fills in mean and scale for a matrix of n elements.
func (b BatchNorm) lines(call string, n int) (channelLines, *buffer[float32]) {
	cols := len(b.Mean)
	checkLen(call, cols, b.Scale, b.Shift, b.Variance)
	line := lineOf(countRows(call, n, cols), max(cols, 1))
	memory := floats.borrow(4 * line)
	m := memory.data
	t := channelLines{m[:line], m[line : 2*line], m[2*line : 3*line], m[3*line:], roundUp(chunk, line)}
	for c := range cols {
		t.mean[c], t.scale[c] = b.Mean[c], b.Scale[c]*inverseStd(b.Variance[c], b.Epsilon)
	}
	repeat(t.mean, cols)
	repeat(t.scale, cols)
	return t, memory
}

type batchNormJob struct {
	channelLines
	y, x []float32
	ep   Epilogue
}

func (j batchNormJob) run(task int) {
	for lo, end := span(task, j.size, len(j.y)); lo < end; lo += len(j.mean) {
		n := min(len(j.mean), end-lo)
		cpu.normalize(j.y[lo:lo+n], j.x[lo:lo+n], j.mean[:n], j.scale[:n], j.shift[:n])
		if j.ep.Add != nil || j.ep.ReLU || j.ep.Gate != nil {
			cpu.finishRows(j.y[lo:], j.y[lo:], n, n, 1, n, j.ep.from(lo, 0))
		}
	}
}

type gradTerms struct{ dy, x, mean []float32 }

func (t gradTerms) accumulate(sums, dots []float32, lo, hi int) {
	cpu.addGradSums(sums, dots, t.dy[lo:hi], t.x[lo:hi], t.mean[:hi-lo])
}

type batchNormGradJob struct {
	channelLines
	dx, dy, x []float32
}

func (j batchNormGradJob) run(task int) {
	for lo, end := span(task, j.size, len(j.dx)); lo < end; lo += len(j.mean) {
		n := min(len(j.mean), end-lo)
		cpu.normalizeGrad(j.dx[lo:lo+n], j.dy[lo:lo+n], j.x[lo:lo+n], j.mean[:n], j.scale[:n], j.slope[:n], j.shift[:n])
	}
}
