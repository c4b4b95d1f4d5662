package trees

import (
	"math"
	"math/bits"
	"slices"
)

// Edges are rising thresholds, as integers in the same order, filled up to a power of two.
type Edges []int64

// NewEdges takes thresholds in rising order.
func NewEdges(thresholds []float32) Edges {
	e := slices.Repeat(Edges{math.MaxInt32}, 1<<bits.Len(uint(len(thresholds))))
	for i, t := range thresholds {
		e[i] = ordinal(t)
	}
	return e
}

// ordinal maps numbers to integers in the same order, with -0 equal to 0.
func ordinal(x float32) int64 {
	b := int32(math.Float32bits(x))
	sign := b >> 31
	return int64((b&math.MaxInt32 ^ sign) - sign)
}

// Rank counts for each x the thresholds below it, or gives -1 for NaN.
func (e Edges) Rank(ranks []int32, x []float32) {
	// Four searches at once, without branches, hide each other's loads.
	for ; len(x) >= 4; ranks, x = ranks[4:], x[4:] {
		a, b, c, d := ordinal(x[0]), ordinal(x[1]), ordinal(x[2]), ordinal(x[3])
		var i, j, k, l int64
		for half := int64(len(e) / 2); half > 0; half >>= 1 {
			middles := e[half-1:]
			i += half & ((middles[i] - a) >> 63)
			j += half & ((middles[j] - b) >> 63)
			k += half & ((middles[k] - c) >> 63)
			l += half & ((middles[l] - d) >> 63)
		}
		ranks[3], ranks[2], ranks[1], ranks[0] = orMissing(l, x[3]), orMissing(k, x[2]), orMissing(j, x[1]), orMissing(i, x[0])
	}
	for row, value := range x {
		rank, _ := slices.BinarySearch(e, ordinal(value))
		ranks[row] = orMissing(int64(rank), value)
	}
}

func orMissing(rank int64, x float32) int32 { return int32(rank) | -int32(bit(isMissing(x))) }
