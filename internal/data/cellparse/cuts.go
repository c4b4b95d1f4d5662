package cellparse

import "slices"

// Cuts are the rising thresholds of a model that a float32 is too coarse for.
type Cuts []float64

// Narrow gives a float32 that lies on the same side of each cut as x, once that is narrowed too.
// It counts the cuts between 0 and x, so that 0 stays 0. With no cuts it is [Narrow].
func (c Cuts) Narrow(x float64) float32 {
	if c == nil {
		return Narrow(x)
	}
	below, _ := slices.BinarySearch(c, x)
	negative, _ := slices.BinarySearch(c, 0)
	return float32(below - negative)
}

// WithCuts gives a reader that narrows each element of a vector by the cuts of its place.
func (r *Reader) WithCuts(cuts []Cuts) *Reader {
	with := *r
	with.cuts = cuts
	return &with
}

func (r *Reader) cutsAt(place int) Cuts {
	if place < len(r.cuts) {
		return r.cuts[place]
	}
	return nil
}
