package kernels

import "math"

// eachTap visits where each tap of a pixel lies in the input and in the weights.
func (s *strip) eachTap(pixel int, visit func(in, weight int)) {
	for r := range s.tapRows {
		for c := range s.tapCols {
			visit(s.inAt+pixel*s.inStep+r*s.inRowGap+c*s.inColGap, s.weightAt+r*s.weightRowGap+c*s.weightColGap)
		}
	}
}

func depthwiseGo(s strip) {
	for p := range s.pixels {
		for ch := range s.channels {
			var sum float32
			s.eachTap(p, func(in, weight int) { sum += s.in[in+ch] * s.weights[weight+ch] })
			at := s.outAt + p*s.outStep + ch
			s.out[at] = s.ep.end(s.ep.begin(sum, at, ch), at)
		}
	}
}

// maxPoolGo picks the first of equal values, and a NaN before any number.
func maxPoolGo(s strip) {
	for p := range s.pixels {
		for ch := range s.channels {
			best, pick := float32(math.Inf(-1)), float32(-1)
			s.eachTap(p, func(in, name int) {
				if x := s.in[in+ch]; x > best || math.IsNaN(float64(x)) {
					best, pick = x, s.weights[name]
				}
			})
			at := s.outAt + p*s.outStep + ch
			s.out[at] = best
			if s.picks != nil {
				s.picks[at] = pick
			}
		}
	}
}

// maxPoolGradGo has picks and the gate laid out like its input.
func maxPoolGradGo(s strip) {
	for p := range s.pixels {
		for ch := range s.channels {
			var sum float32
			s.eachTap(p, func(in, name int) {
				if s.picks[in+ch] == s.weights[name] {
					sum += s.ep.end(s.in[in+ch], in+ch)
				}
			})
			s.out[s.outAt+p*s.outStep+ch] = sum
		}
	}
}
