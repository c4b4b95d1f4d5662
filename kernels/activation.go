package kernels

// An Activation is a function applied to each element.
type Activation uint8

// The activations. GELU is the exact one, by erf.
const (
	ReLU Activation = iota
	Sigmoid
	Tanh
	GELU
	SiLU
	HardSwish
	Exp
	Erf
)

// kernels returns f, its gradient, and whether the gradient is a function of f's output.
func (f Activation) kernels() (apply func(y, x []float32), grad func(dx, dy, at []float32), atOutput bool) {
	switch f {
	case ReLU:
		return cpu.relu, cpu.reluGrad, true
	case Sigmoid:
		return cpu.sigmoid, cpu.sigmoidGrad, true
	case Tanh:
		return cpu.tanh, cpu.tanhGrad, true
	case GELU:
		return cpu.gelu, cpu.geluGrad, false
	case SiLU:
		return cpu.silu, cpu.siluGrad, false
	case HardSwish:
		return cpu.hardSwish, cpu.hardSwishGrad, false
	case Exp:
		return cpu.exp, cpu.mul, true
	case Erf:
		return cpu.erf, cpu.erfGrad, false
	}
	panic("kernels: unknown activation")
}

// Apply sets y = f(x). y may be x.
func (f Activation) Apply(y, x []float32) {
	checkLen("Activation.Apply", len(y), x)
	apply, _, _ := f.kernels()
	spread(ceilDiv(len(y), chunk), unaryJob{apply, y, x})
}

// Grad sets dx = dy * f'(x), where y = f(x). ReLU, Sigmoid, Tanh and Exp read
// only y, the others only x; the one not read may be nil. dx may be any input.
func (f Activation) Grad(dx, dy, x, y []float32) {
	_, grad, atOutput := f.kernels()
	at := x
	if atOutput {
		at = y
	}
	checkLen("Activation.Grad", len(dx), dy, at)
	spread(ceilDiv(len(dx), chunk), binaryJob{grad, dx, dy, at, chunk, chunk})
}

type unaryJob struct {
	kernel func(y, x []float32)
	y, x   []float32
}

func (j unaryJob) run(task int) {
	lo, hi := span(task, chunk, len(j.y))
	j.kernel(j.y[lo:hi], j.x[lo:hi])
}
