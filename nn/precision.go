package nn

import (
	"fmt"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/kernels"
)

// A Precision is how the operands of a model's products and convolutions are
// rounded. Weights, sums and the other layers stay float32.
type Precision uint8

// The precisions.
const (
	// FullPrecision rounds nothing.
	FullPrecision = Precision(kernels.Float32)
	// BF16 keeps eight significant bits.
	BF16 = Precision(kernels.BF16)
	// Int8 keeps 255 levels for each channel of the weights, and 256 for each row or
	// image of what they multiply. It needs no calibration, and is for inference only.
	Int8 = Precision(kernels.Int8)
)

// ParsePrecision is the inverse of [Precision.String]. No name means float32.
func ParsePrecision(name string) (Precision, error) {
	var names []string
	for p := range Int8 + 1 {
		if name == p.String() || name == "" {
			return p, nil
		}
		names = append(names, p.String())
	}
	return 0, fmt.Errorf("unknown precision %q%s; choose from float32, bf16, int8", name, suggest.Hint(name, names))
}

// String returns "float32", "bf16" or "int8".
func (p Precision) String() string { return kernels.Precision(p).String() }

// Fast reports whether this CPU multiplies faster in p than in float32. If not, a
// model gives the same kind of results in p, and gains nothing.
func (p Precision) Fast() bool { return kernels.Precision(p).Fast() }

// WithPrecision returns a model that shares m's weights, and runs and trains in p.
// A model on another [Engine] is returned as it is.
func (m *Model) WithPrecision(p Precision) *Model {
	next := *m
	next.settings.Precision = kernels.Precision(p)
	return next.replanned()
}

// WithMask returns a model that shares m's weights, and does not compute the padding of
// sequences. They end where the named input, [batch, length], has its last element
// that is not zero. What the outputs hold for the padding is then undefined.
func (m *Model) WithMask(input string) *Model {
	next := *m
	next.settings.Mask = input
	return next.replanned()
}
