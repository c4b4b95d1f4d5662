package kernels

import "math"

// SGD is gradient descent with momentum, as in PyTorch: weight decay is added to
// the gradient.
type SGD struct {
	Rate, Momentum, WeightDecay float32
}

// Step updates weights and velocity by the gradient gradScale*grad. Velocity
// starts as zeros, and may be nil if Momentum is 0.
func (o SGD) Step(weights, grad, velocity []float32, gradScale float32) {
	checkLen("SGD.Step", len(weights), grad)
	if velocity != nil || o.Momentum != 0 {
		checkLen("SGD.Step", len(weights), velocity)
	}
	spread(ceilDiv(len(weights), chunk), sgdJob{o, weights, grad, velocity, gradScale})
}

type sgdJob struct {
	SGD
	weights, grad, velocity []float32
	gradScale               float32
}

func (j sgdJob) run(task int) {
	lo, hi := span(task, chunk, len(j.weights))
	velocity := optional(j.velocity, lo, hi)
	if velocity == nil {
		memory := floats.borrow(hi - lo)
		defer memory.release()
		velocity = memory.data
		clear(velocity)
	}
	cpu.sgd(j.weights[lo:hi], j.grad[lo:hi], velocity, j.gradScale, j.WeightDecay, j.Momentum, j.Rate)
}

// AdamW is Adam with decoupled weight decay, as in PyTorch.
type AdamW struct {
	Rate, Beta1, Beta2, Epsilon, WeightDecay float32
}

// Step updates weights and the moments m and v, which start as zeros, by the
// gradient gradScale*grad. The first step is 1.
func (o AdamW) Step(weights, grad, m, v []float32, step int, gradScale float32) {
	checkLen("AdamW.Step", len(weights), grad, m, v)
	unbias := 1 / math.Sqrt(1-math.Pow(float64(o.Beta2), float64(step)))
	stepSize := float64(o.Rate) / (1 - math.Pow(float64(o.Beta1), float64(step)))
	spread(ceilDiv(len(weights), chunk), adamWJob{o, weights, grad, m, v, gradScale, float32(unbias), float32(stepSize)})
}

type adamWJob struct {
	AdamW
	weights, grad, m, v         []float32
	gradScale, unbias, stepSize float32
}

func (j adamWJob) run(task int) {
	lo, hi := span(task, chunk, len(j.weights))
	cpu.adamW(j.weights[lo:hi], j.grad[lo:hi], j.m[lo:hi], j.v[lo:hi],
		j.gradScale, 1-j.Rate*j.WeightDecay, 1-j.Beta1, j.Beta2, 1-j.Beta2, j.unbias, j.Epsilon, j.stepSize)
}
