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
	// It may not be the output.
	Gate []float32
	// Then is applied last, while the result is still in the cache.
	Then Activation
}

// An Activation is a function applied to each element.
type Activation uint8
