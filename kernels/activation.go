package kernels

// The activations. GELU is the exact one, by erf.
const (
	Identity Activation = iota
	ReLU
	Sigmoid
	Tanh
	GELU
	SiLU
	HardSwish
	Exp
	Erf
	ReLU6
	Round // halves go to the even neighbour
)

// String returns the name of the constant.
func (f Activation) String() string {
	return [...]string{"Identity", "ReLU", "Sigmoid", "Tanh", "GELU", "SiLU", "HardSwish", "Exp", "Erf", "ReLU6", "Round"}[f]
}

func (f Activation) kernel() func(y, x []float32, rows, cols, stride int) {
	return [...]func(y, x []float32, rows, cols, stride int){
		ReLU: cpu.relu, Sigmoid: cpu.sigmoid, Tanh: cpu.tanh, GELU: cpu.gelu, SiLU: cpu.silu,
		HardSwish: cpu.hardSwish, Exp: cpu.exp, Erf: cpu.erf, ReLU6: cpu.relu6, Round: cpu.round,
	}[f]
}

// gradient returns f's, and whether that is a function of f's output.
func (f Activation) gradient() (grad func(dx, dy, at []float32), atOutput bool) {
	switch f {
	case ReLU:
		return cpu.reluGrad, true
	case Sigmoid:
		return cpu.sigmoidGrad, true
	case Tanh:
		return cpu.tanhGrad, true
	case GELU:
		return cpu.geluGrad, false
	case SiLU:
		return cpu.siluGrad, false
	case HardSwish:
		return cpu.hardSwishGrad, false
	case Exp:
		return cpu.mul, true
	case Erf:
		return cpu.erfGrad, false
	default:
		panic("kernels: the activation has no gradient")
	}
}

// onRows applies f in place, on the caller's thread.
func (f Activation) onRows(y []float32, rows, cols, stride int) {
	if f == Identity {
		return
	}
	if stride == cols {
		rows, cols = 1, rows*cols
	}
	f.kernel()(y, y, rows, cols, stride)
}

// Apply sets y = f(x). y may be x.
func (f Activation) Apply(y, x []float32) {
	checkLen("Activation.Apply", len(y), x)
	if f == Identity {
		copy(y, x)
		return
	}
	spread(ceilDiv(len(y), chunk), unaryJob{f.kernel(), y, x})
}

// Grad sets dx = dy * f'(x), where y = f(x). ReLU, Sigmoid, Tanh and Exp read
// only y, the others only x; the one not read may be nil. dx may be any input.
// Identity, ReLU6 and Round have no Grad.
func (f Activation) Grad(dx, dy, x, y []float32) {
	grad, atOutput := f.gradient()
	at := x
	if atOutput {
		at = y
	}
	checkLen("Activation.Grad", len(dx), dy, at)
	spread(ceilDiv(len(dx), chunk), binaryJob{grad, dx, dy, at, chunk, chunk})
}

type unaryJob struct {
	kernel func(y, x []float32, rows, cols, stride int)
	y, x   []float32
}

func (j unaryJob) run(task int) {
	lo, hi := span(task, chunk, len(j.y))
	j.kernel(j.y[lo:hi], j.x[lo:hi], 1, hi-lo, 0)
}
