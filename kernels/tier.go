package kernels

// A tier is the set of private kernels for one class of CPU. The plain Go twins
// in goTier say what each computes.
type tier struct {
	name string
	vectorKernels
}

// vectorKernels work on slices of equal length. An output may be one of the inputs.
type vectorKernels struct {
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
	expSum          func(y, x []float32, centre float32) float32

	standardize   func(y, x, scale, shift []float32, mean, invStd float32)
	normalize     func(y, x, mean, scale, shift []float32)
	normalizeGrad func(dx, dy, x, mean, scale, slope, shift []float32)
	addMoments    func(sums, squares, x, centre []float32)
	addGradSums   func(sums, dots, dy, x, mean []float32)

	sgd   func(w, grad, velocity []float32, gradScale, decay, momentum, rate float32)
	adamW func(w, grad, m, v []float32, gradScale, shrink, rest1, beta2, rest2, unbias, epsilon, rate float32)
}

var goTier = tier{name: "go", vectorKernels: goVectorKernels}

// cpu is the tier in use.
var cpu = &goTier

// Tier names the kernels in use: "go", "avx2" or "avx512". It is the best that
// the CPU has, unless GRADBEAM_KERNELS names a lower one. Results are repeatable
// bit for bit within a tier.
func Tier() string { return cpu.name }
