package kernels

// The generator reads this file, epilogue.go and winograd_matrices.go by
// themselves, so they refer to nothing else.

// routines are the private kernels of one instruction set. They check nothing.
type routines struct {
	// lanes is how many floats a vector holds.
	lanes int
	// tiles[v-1] lists the micro-kernels that are v vectors wide, tallest first.
	tiles [][]tileKernel

	// These work on slices of equal length. An output may be one of the inputs.
	relu, sigmoid, tanh, gelu, silu, hardSwish, exp, erf                        func(y, x []float32)
	reluGrad, sigmoidGrad, tanhGrad, geluGrad, siluGrad, hardSwishGrad, erfGrad func(dx, dy, at []float32)

	add, sub, mul, div func(y, a, b []float32)
	mulAdd             func(y, a, b, c []float32)
	affine             func(y, x []float32, scale, shift float32)
	clip               func(y, x []float32, lo, hi float32)
	axpy               func(y, x []float32, alpha float32)

	sum, largest    func(x []float32) float32
	dot             func(a, b []float32) float32
	squaredDistance func(x []float32, centre float32) float32
	softmax         func(y, x []float32, cols int)

	standardize   func(y, x, scale, shift []float32, mean, invStd float32)
	normalize     func(y, x, mean, scale, shift []float32)
	normalizeGrad func(dx, dy, x, mean, scale, slope, shift []float32)
	addMoments    func(sums, squares, x, centre []float32)
	addGradSums   func(sums, dots, dy, x, mean []float32)

	sgd   func(w, grad, velocity []float32, gradScale, decay, momentum, rate float32)
	adamW func(w, grad, m, v []float32, gradScale, shrink, rest1, beta2, rest2, unbias, epsilon, rate float32)

	// These move src, a matrix of at least one row and column.
	copyRows, transpose func(dst, src []float32, dstStride, srcStride, rows, cols int)
	finishRows          func(dst, src []float32, dstStride, srcStride, rows, cols int, ep Epilogue)

	depthwise, maxPool, maxPoolGrad func(s strip)

	winogradInput, winogradWeights, winogradOutput func(t transform)
	winogradOutputGrad, winogradWeightGrad         func(t transform)

	// pause tells the CPU that the thread is waiting in a loop.
	pause func()
}

// A tileKernel computes height rows at a time, in registers.
type tileKernel struct {
	height int
	run    func(t tile)
}

const (
	// maxHeight is that of the tallest tile in any tier.
	maxHeight = 8
	// unrolled is how many steps of a tile's sum make one turn of its loop.
	unrolled = 4
)

// A tile is some rows of a product with one panel of its right operand. For each
// pair (i, o) in rows and each j < cols,
//
//	c[o+j] = ep(Σ a[i + segments[s] + p*aStep] * b[(s*length+p)*bStride + j])
//
// over all s and all p < length, in that order, and starting from ep's Bias and
// Add. So a sum that is stored and later continued has the bits of a whole one.
// The tables let a be a matrix, its transpose, or the patches of an image.
type tile struct {
	a, b, c []float32 // b is read in whole vectors
	// rows has a multiple of the kernel's height of pairs, and maxHeight more past its end.
	rows, segments               []int
	length, aStep, bStride, cols int
	// ahead is fetched into the cache meanwhile, aheadStep bytes each turn of the loop.
	ahead     []float32
	aheadStep int
	ep        Epilogue
}

// A strip is a run of pixels whose windows are cut alike by the image's edges.
// Pixel p is written at outAt + p*outStep. Its tap (r, c) is read at
// inAt + p*inStep + r*inRowGap + c*inColGap, and has the weights at
// weightAt + r*weightRowGap + c*weightColGap: one a channel, or in pooling the tap's name.
type strip struct {
	in, out, weights, picks    []float32
	inAt, outAt, weightAt      int
	inStep, outStep            int
	pixels, channels           int
	tapRows, tapCols           int
	inRowGap, inColGap         int
	weightRowGap, weightColGap int
	ep                         Epilogue
}

// A transform multiplies many short columns by one of Winograd's matrices. A
// column's elements lie a gap apart. There are rounds × count × length columns,
// a leap, a step and one float apart; length is a whole number of vectors.
type transform struct {
	in, out               []float32
	rounds, count, length int
	inGap, outGap         int
	inStep, outStep       int
	inLeap, outLeap       int
}
