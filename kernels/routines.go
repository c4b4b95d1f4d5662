package kernels

// The generator reads this file, epilogue.go and winograd_matrices.go by
// themselves, so they refer to nothing else.

// routines are the private kernels of one instruction set. They check nothing.
type routines struct {
	// lanes is how many floats a vector holds.
	lanes int
	// tiles[v-1] lists the micro-kernels that are v vectors wide, tallest first.
	tiles [][]tileKernel
	// These multiply words of two bf16, two 16-bit levels or four 8-bit levels. A tier may lack them.
	bf16Tiles, shortTiles, byteTiles [][]tileKernel

	// These work on at least one row. Both operands have rows stride apart, and y may be x.
	relu, relu6, sigmoid, tanh, gelu, silu, hardSwish, exp, erf, round, softmax func(y, x []float32, rows, cols, stride int)
	// layerNorm takes at least one row, as long as scale.
	layerNorm func(y, x, scale, shift []float32, epsilon float32)

	// These work on slices of equal length. An output may be one of the inputs.
	reluGrad, sigmoidGrad, tanhGrad, geluGrad, siluGrad, hardSwishGrad, erfGrad func(dx, dy, at []float32)

	add, sub, mul, div func(y, a, b []float32)
	mulAdd             func(y, a, b, c []float32)
	affine             func(y, x []float32, scale, shift float32)
	clip               func(y, x []float32, lo, hi float32)
	axpy               func(y, x []float32, alpha float32)

	sum, largest    func(x []float32) float32
	dot             func(a, b []float32) float32
	squaredDistance func(x []float32, centre float32) float32

	normalize     func(y, x, mean, scale, shift []float32)
	normalizeGrad func(dx, dy, x, mean, scale, slope, shift []float32)
	addMoments    func(sums, squares, x, centre []float32)
	addGradSums   func(sums, dots, dy, x, mean []float32)

	sgd   func(w, grad, velocity []float32, gradScale, decay, momentum, rate float32)
	adamW func(w, grad, m, v []float32, gradScale, shrink, rest1, beta2, rest2, unbias, epsilon, rate float32)

	// These move src, a matrix of at least one row and column.
	copyRows, transpose func(dst, src []float32, dstStride, srcStride, rows, cols int)
	// interleave3 is transpose for three rows of whole vectors, such as the planes of an image. A tier may lack it.
	interleave3 func(dst, src []float32, srcStride, cols int)
	finishRows  func(dst, src []float32, dstStride, srcStride, rows, cols int, ep Epilogue)

	// measure gives each row of x the scale that spans its numbers and zero. A NaN reaches the step.
	measure func(scales []scale, x []float32, cols, stride int)
	// These round numbers and leave them floats.
	roundBF16, roundInt8 func(e encoding)
	// These make the words of the tiles above. Zeros fill a row's last word.
	toBF16, toShorts, toBytes func(e encoding)
	// pairBF16 makes a word of each element of a and that of b.
	pairBF16 func(y, a, b []float32)

	depthwise, maxPool, maxPoolGrad func(s strip)
	// slides are faster than depthwise, and take small groups too. A tier may lack them.
	slides []slideKernel

	winogradInput, winogradOutput, winogradOutputGrad, winogradWeightGrad func(t transform)
	// winogradWeights takes all nine taps to the points. It has one round and a count of one.
	winogradWeights func(t transform)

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
// It leaves ep's Then to the caller.
//
// A tile of levels takes the whole sum in integers. Before ep, that becomes
// (sum - zero*colSums[j]) * step * colSteps[j], with the zero and step of its row.
type tile struct {
	a, b, c []float32 // b is read in whole vectors
	// rows has a multiple of the kernel's height of pairs, and maxHeight more past its end.
	rows, segments               []int
	length, aStep, bStride, cols int
	// ahead is fetched into the cache meanwhile, aheadStep bytes each turn of the loop.
	ahead     []float32
	aheadStep int
	ep        Epilogue

	scales            []scale // one for each pair in rows
	colSteps, colSums []float32
}

// A scale says that a level q, from 0 to topLevel, stands for (q-zero)*step.
type scale struct {
	step, inverse, zero float32
	largest             float32 // in size, of the numbers that were measured
}

const (
	topLevel = 255
	// leastStep is that of a row of zeros.
	leastStep = 1e-30
)

// An encoding turns at least one row of src into rows of dst. In int8, row i takes scales[i*scaleStep].
type encoding struct {
	dst, src             []float32
	dstStride, srcStride int
	rows, cols           int
	scales               []scale
	scaleStep            int
}

// A slideKernel computes pixels neighbours at a time, for a window that is taps wide.
type slideKernel struct {
	taps, stride, pixels int
	grouped              bool
	run                  func(s slide)
}

// A slide is one row of the output of a convolution, block by block and a vector of
// channels at a time. The last vector overlaps the one before, as the last block may.
// With groups, each input is read once for each turn of the lanes within their groups.
type slide struct {
	in, out, weights, bias []float32
	blocks                 []slideBlock
	turns                  []int32 // for each turn, the lane that each lane takes
	channels               int
	tapRows, inRowGap      int
	weightGap              int // from one vector's weights to the next
	relu                   bool
}

// A slideBlock starts at these offsets. Of the columns that it reads, the first and the
// last taps/2 may lie outside the image: inside has 0 for those that do, and otherwise -1.
type slideBlock struct {
	in, out int
	inside  [6]int32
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
