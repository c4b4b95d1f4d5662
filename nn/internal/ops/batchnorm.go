package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// BatchNorm (x, scale, bias, mean, variance) normalises axis 1 of x [N, C, ...]:
// (x-mean)/sqrt(variance+Epsilon)*scale + bias.
//
// In training, if mean and variance are statistics, it uses those of the batch
// instead, and updates them to Momentum*running + (1-Momentum)*batch, with the
// unbiased variance. A batch with one value a channel has no variance, so it is
// treated as in inference.
type BatchNorm struct{ Epsilon, Momentum float32 }

func init() { register(BatchNorm{}) }

// Types implements graph.Op.
func (BatchNorm) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "fffff", 'f') }

// Lower implements graph.Op.
func (op BatchNorm) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	scale, shift, mean, variance := in[1], in[2], in[3], in[4]
	return vars(alongLast(b, in[0], 1, func(x *plan.Var) *plan.Var {
		channels := lastDim(x.Shape)
		if slices.ContainsFunc(in[1:], func(v *plan.Var) bool { return !slices.Equal(v.Shape, []int{channels}) }) {
			plan.Failf("scale, bias, mean and variance need one element for each of %d channels", channels)
		}
		running := mean.Role() == plan.Statistic && variance.Role() == plan.Statistic
		if running && b.SharesBatch() {
			return op.lowerShared(b, x, scale, shift, mean, variance)
		}
		if x.Size() <= channels || !running {
			return emitCore(b, batchNorm{Epsilon: op.Epsilon}, x.Type, x, scale, shift, mean, variance)
		}
		batch := b.EmitAll(moments{}, []plan.Type{mean.Type, variance.Type}, x)
		b.EmitAll(runningMoments{op.Momentum, x.Size() / channels}, nil, mean, variance, batch[0], batch[1])
		return emitCore(b, batchNorm{Epsilon: op.Epsilon, OwnMoments: true}, x.Type, x, scale, shift, batch[0], batch[1])
	}))
}

// moments (x) gives the mean and biased variance of each channel.
type moments struct{}

func (moments) Bind(in, out []*plan.Buffer) func() {
	return func() { kernels.Moments(out[0].Floats, out[1].Floats, in[0].Floats) }
}

// runningMoments (running mean, running variance, mean, variance) updates its
// first two inputs with moments of Count values. With a Count of 0, the
// variance is unbiased already.
type runningMoments struct {
	Momentum float32
	Count    int
}

// shares returns what the mean and the variance of the batch are multiplied by.
func (k runningMoments) shares() [2]float32 {
	shares := [...]float32{1 - k.Momentum, 1 - k.Momentum}
	if k.Count > 0 {
		shares[1] = shares[1] * float32(k.Count) / float32(k.Count-1)
	}
	return shares
}

func (k runningMoments) Bind(in, _ []*plan.Buffer) func() {
	shares := k.shares()
	return func() {
		for i, share := range shares {
			kernels.Affine(in[i].Floats, in[i].Floats, k.Momentum, 0)
			kernels.Axpy(in[i].Floats, in[i+2].Floats, share)
		}
	}
}

// batchNorm (x, scale, shift, mean, variance) is the core of BatchNorm, with the
// channel last.
type batchNorm struct {
	Epsilon    float32
	OwnMoments bool // mean and variance are x's, and x's gradient allows for it
	Shared     bool // they are those of all workers' x
}

func (batchNorm) flops() int { return 2 }

func (k batchNorm) with(in []*plan.Buffer) kernels.BatchNorm {
	return kernels.BatchNorm{Scale: in[1].Floats, Shift: in[2].Floats, Mean: in[3].Floats, Variance: in[4].Floats, Epsilon: k.Epsilon}
}

func (k batchNorm) bind(in []*plan.Buffer, y *plan.Buffer) func(kernels.Epilogue) {
	return func(ep kernels.Epilogue) { k.with(in).Forward(y.Floats, in[0].Floats, ep) }
}

func (k batchNorm) gradient(b *plan.Builder, in []*plan.Var, dy *plan.Var) []*plan.Var {
	d := b.EmitAll(batchNormGrad(k), []plan.Type{in[0].Type, in[1].Type, in[2].Type}, append(slices.Clip(in), dy)...)
	if k.OwnMoments {
		return d
	}
	if k.Shared {
		return append(vars(k.throughSharedMoments(b, in, d)), d[1:]...)
	}
	dScale, dShift, scale := d[1], d[2], in[1]
	dMean := unary(b, Neg, binary(b, Mul, dShift, k.factor(b, in)))
	dVariance := binary(b, Div, binary(b, Mul, dScale, scale), binary(b, Mul, k.spread(b, in), scalar(b, -2)))
	return append(d, dMean, dVariance)
}

// spread returns variance + Epsilon.
func (k batchNorm) spread(b *plan.Builder, in []*plan.Var) *plan.Var {
	return binary(b, Add, in[4], scalar(b, k.Epsilon))
}

// factor returns what each channel is multiplied by.
func (k batchNorm) factor(b *plan.Builder, in []*plan.Var) *plan.Var {
	return binary(b, Div, in[1], unary(b, Sqrt, k.spread(b, in)))
}

// batchNormGrad (x, scale, shift, mean, variance, dy) gives the gradients of the
// first three.
type batchNormGrad batchNorm

func (k batchNormGrad) Bind(in, out []*plan.Buffer) func() {
	return func() {
		batchNorm(k).with(in).Grad(out[0].Floats, out[1].Floats, out[2].Floats, in[5].Floats, in[0].Floats, k.OwnMoments)
	}
}

func (batchNormGrad) Overwrites(input int) bool { return input == 5 }
