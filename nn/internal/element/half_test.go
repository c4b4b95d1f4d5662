package element

import (
	"math"
	"testing"
)

func TestFloat16FollowsItsDefinition(t *testing.T) {
	for bits := range 1 << 16 {
		exponent, fraction := bits>>10&0x1f, float64(bits&0x3ff)/1024
		want := math.Ldexp(1+fraction, exponent-15)
		switch {
		case exponent == 0:
			want = math.Ldexp(fraction, -14)
		case exponent == 0x1f && fraction == 0:
			want = math.Inf(1)
		case exponent == 0x1f:
			want = math.NaN()
		}
		if bits>>15 == 1 {
			want = -want
		}
		got := float64(widenFloat16(uint16(bits)))
		if math.Float64bits(got) != math.Float64bits(want) && (!math.IsNaN(got) || !math.IsNaN(want)) {
			t.Fatalf("Float16(%#04x) = %v, want %v", bits, got, want)
		}
	}
}

func TestBFloat16(t *testing.T) {
	for bits, want := range map[uint16]float32{0x3f80: 1, 0xc049: -3.140625, 0x7f00: 0x1p127} {
		if got := widenBFloat16(bits); got != want {
			t.Errorf("BFloat16(%#04x) = %v, want %v", bits, got, want)
		}
	}
}

func TestNarrowingUndoesWideningAndRoundsToEven(t *testing.T) {
	for bits := range uint16(0x7c00) {
		v := widenFloat16(bits)
		if narrowFloat16(-v) != bits|0x8000 || narrowBFloat16(widenBFloat16(bits)) != bits {
			t.Fatalf("%#x does not come back", bits)
		}
		if between := (v + widenFloat16(bits+1)) / 2; narrowFloat16(between) != bits+bits&1 {
			t.Fatalf("%v gives %#x", between, narrowFloat16(between))
		}
	}
}
