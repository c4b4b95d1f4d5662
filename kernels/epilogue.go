package kernels

// An Epilogue is what happens to a result before it is stored, in the order of
// the fields. The zero value stores it as it is.
type Epilogue struct {
	// Bias is added to every row. It has one element a column or channel.
	Bias []float32
	// Add is added element by element, and is laid out like the output. It is a
	// residual, or the output itself, to accumulate.
	Add []float32
	// ReLU sets negative results to zero.
	ReLU bool
	// Gate, laid out like the output, zeroes the result wherever it is not
	// positive. With a ReLU's output as Gate, a gradient passes back through it.
	Gate []float32
}

// finish applies all but the bias to y[lo:hi], for kernels that cannot fuse it.
func (ep Epilogue) finish(y []float32, lo, hi int) {
	y = y[lo:hi]
	if ep.Add != nil {
		cpu.add(y, y, ep.Add[lo:hi])
	}
	if ep.ReLU {
		cpu.relu(y, y)
	}
	if ep.Gate != nil {
		cpu.reluGrad(y, y, ep.Gate[lo:hi])
	}
}
