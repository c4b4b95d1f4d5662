package kernels

import "math"

// goRoutines are the twins: what each routine computes, in plain Go.
var goRoutines = routines{
	lanes: goLanes,
	tiles: [][]tileKernel{{{1, tileGo}}},

	relu:      mapped(func(x float64) float64 { return max(x, 0) }),
	relu6:     mapped(func(x float64) float64 { return min(max(x, 0), 6) }),
	sigmoid:   mapped(sigmoid),
	tanh:      mapped(math.Tanh),
	gelu:      mapped(func(x float64) float64 { return x * normalCDF(x) }),
	silu:      mapped(func(x float64) float64 { return x * sigmoid(x) }),
	hardSwish: mapped(func(x float64) float64 { return x * min(max(x/6+0.5, 0), 1) }),
	exp:       mapped(math.Exp),
	round:     mapped(math.RoundToEven),
	erf:       mapped(math.Erf),

	reluGrad:      reluGradGo,
	sigmoidGrad:   chained(func(y float64) float64 { return y * (1 - y) }),
	tanhGrad:      chained(func(y float64) float64 { return 1 - y*y }),
	geluGrad:      chained(func(x float64) float64 { return normalCDF(x) + x*math.Exp(-x*x/2)/(math.Sqrt2*math.SqrtPi) }),
	siluGrad:      chained(func(x float64) float64 { s := sigmoid(x); return s * (1 + x*(1-s)) }),
	hardSwishGrad: chained(hardSwishSlope),
	erfGrad:       chained(func(x float64) float64 { return 2 / math.SqrtPi * math.Exp(-x*x) }),

	add: addGo, sub: subGo, mul: mulGo, div: divGo,
	mulAdd: mulAddGo, affine: affineGo, clip: clipGo, axpy: axpyGo,
	sum: sumGo, largest: largestGo, dot: dotGo, squaredDistance: squaredDistanceGo, softmax: byRow(softmaxGo),
	layerNorm: layerNormGo, normalize: normalizeGo, normalizeGrad: normalizeGradGo,
	addMoments: addMomentsGo, addGradSums: addGradSumsGo,
	sgd: sgdGo, adamW: adamWGo,

	copyRows: copyRowsGo, transpose: transposeGo, finishRows: finishRowsGo,
	measure: measureGo, roundBF16: roundBF16Go, roundInt8: roundInt8Go,
	depthwise: depthwiseGo, maxPool: maxPoolGo, maxPoolGrad: maxPoolGradGo,

	pause: func() {},
}.withTransforms(axpyGo)

// withTransforms returns r with Winograd's transforms made of calls of axpy.
func (r routines) withTransforms(axpy func(y, x []float32, alpha float32)) routines {
	r.winogradInput = transformBy(axpy, inputMatrix, false)
	r.winogradWeights, r.winogradWeightGrad = transformBy(axpy, bothSides(weightMatrix), false), transformBy(axpy, weightMatrix, true)
	r.winogradOutput, r.winogradOutputGrad = transformBy(axpy, outputMatrix, false), transformBy(axpy, outputMatrix, true)
	return r
}
