package kernels

// A Precision is how the operands of a product or a convolution are rounded.
// Their results, and all that the other kernels read and write, stay float32.
type Precision uint8

// The precisions.
const (
	Float32 Precision = iota
	// BF16 rounds both operands to eight significant bits.
	BF16
	// Int8 rounds weights to 255 levels for each channel of the result, and the other
	// operand to 256 levels between the extremes of each row or image. It has no gradients.
	Int8
)

// String returns "float32", "bf16" or "int8".
func (p Precision) String() string { return [...]string{"float32", "bf16", "int8"}[p] }

// Fast reports whether this CPU multiplies faster in p than in float32. If not,
// operands are still rounded, and then multiplied as floats.
func (p Precision) Fast() bool { return p.format().perWord > 1 }

// Products that are narrower or shallower than this gain nothing by rounding.
const leastRounded = 16

// mostInt8Depth keeps a sum of products of bytes within 32 bits.
const mostInt8Depth = 1 << 16

// suited returns the precision that a product of depth k and n columns takes.
func (p Precision) suited(k, n int) Precision {
	if min(k, n) < leastRounded || p == Int8 && k > mostInt8Depth {
		return Float32
	}
	return p
}

// A format is how a tier multiplies in one precision. Its operands are words of 32
// bits, which travel as floats. A word holds numbers that follow each other in
// the sum, so to the code that blocks and packs, a product is only shallower.
type format struct {
	perWord int
	encode  func(encoding)
	tiles   [][]tileKernel
}

func (p Precision) format() *format { return &cpu.formats[p] }

// words returns how many n numbers take.
func (p Precision) words(n int) int { return ceilDiv(n, p.format().perWord) }

// integer reports whether the tiles sum integers, and so need the operands' scales.
func (p Precision) integer() bool { return p == Int8 && p.Fast() }

// repeated returns the word that holds the level q in each of its places.
func (p Precision) repeated(q uint32) uint32 {
	if p.format().perWord == 2 {
		return q * 0x00010001
	}
	return q * 0x01010101
}
