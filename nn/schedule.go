package nn

import "math"

// Schedule gives the learning rate of each step. It rises in a line to Rate
// over Warmup steps, then stays there or, with Cosine, falls along half a
// cosine to reach zero after Steps steps in all.
type Schedule struct {
	Rate          float32
	Warmup, Steps int
	Cosine        bool
}

// At returns the rate of a step, counted from 0.
func (s Schedule) At(step int) float32 {
	switch {
	case step < s.Warmup:
		return s.Rate * float32(step+1) / float32(s.Warmup)
	case !s.Cosine:
		return s.Rate
	case step >= s.Steps:
		return 0
	}
	done := float64(step-s.Warmup) / float64(s.Steps-s.Warmup)
	return s.Rate * float32((1+math.Cos(math.Pi*done))/2)
}
