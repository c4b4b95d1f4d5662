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

func narrowFloat16(v float32) uint16 {
	sign, size := uint16(math.Float32bits(v)>>16)&0x8000, math.Abs(float64(v))
	switch {
	case math.IsNaN(size):
		return 0x7e00
	case size >= 65520:
		return sign | 0x7c00
	}
	exponent := max(math.Ilogb(size), -14) // a significand that rounds up carries into it
	return sign | uint16((exponent+14)<<10+int(math.RoundToEven(math.Ldexp(size, 10-exponent))))
}

func narrowBFloat16(v float32) uint16 {
	if math.IsNaN(float64(v)) {
		return 0x7fc0
	}
	bits := math.Float32bits(v)
	return uint16((bits + 0x7fff + bits>>16&1) >> 16)
}
