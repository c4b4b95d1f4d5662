package element

import "math"

// widenFloat16 converts an IEEE 754 binary16 number, exactly.
func widenFloat16(bits uint16) float32 {
	sign := uint32(bits>>15) << 31
	exponent := uint32(bits>>10) & 0x1f
	fraction := uint32(bits) & 0x3ff
	switch exponent {
	case 0: // zero or subnormal
		return math.Float32frombits(sign | math.Float32bits(float32(fraction)*0x1p-24))
	case 0x1f: // infinity or NaN
		return math.Float32frombits(sign | 0xff<<23 | fraction<<13)
	}
	return math.Float32frombits(sign | (exponent-15+127)<<23 | fraction<<13)
}

// widenBFloat16 converts a bfloat16 number, exactly.
func widenBFloat16(bits uint16) float32 {
	return math.Float32frombits(uint32(bits) << 16)
}
