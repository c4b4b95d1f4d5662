package ensemble

import (
	"math"

	"github.com/gradbeam/gradbeam/internal/model/trees"
	"github.com/gradbeam/gradbeam/kernels"
)

// The slope of a quantile's loss says which way to go, and not how far. So the slopes only shape a tree, and each leaf
// then steps towards that quantile of its rows' misses. Workers add those up as histograms, with four bins to an octave.
const (
	missBits  = 2
	leastMiss = 1.0 / (1 << 14)
	sideBins  = 20 << missBits
	missShift = 23 - missBits
)

// missBin keeps the order of misses.
func missBin(miss float32) int {
	size := max(miss, -miss, leastMiss)
	bin := min(int((math.Float32bits(size)-math.Float32bits(leastMiss))>>missShift), sideBins-1)
	if miss < 0 {
		return sideBins - 1 - bin
	}
	return sideBins + bin
}

// missOf gives the middle of a bin.
func missOf(bin int) float32 {
	if bin < sideBins {
		return -missOf(2*sideBins - 1 - bin)
	}
	return math.Float32frombits(math.Float32bits(leastMiss) + uint32(bin-sideBins)<<missShift + 1<<(missShift-1))
}

// stepToQuantile replaces the values of the tree that was last grown.
func (s *share) stepToQuantile(g *goal) error {
	const weightUnit = 1.0 / (1 << 16)
	var leaves []int
	for id, n := range s.tree.Nodes {
		if n.Input == trees.Leaf {
			leaves = append(leaves, id)
		}
	}
	histograms := make([]int64, len(leaves)*2*sideBins)
	kernels.Parallel(len(leaves), func(i int) {
		histogram := histograms[i*2*sideBins:]
		for slab := range s.slabs {
			at := s.spans[slab][leaves[i]]
			for _, row := range s.order[slab][at.from:at.to] {
				miss := s.truths[slab][int(row)*s.width+g.truth] - s.scores[slab][int(row)*s.outputs+g.output]
				if !math.IsNaN(float64(miss)) {
					histogram[missBin(miss)] += int64(s.slabs[slab].weight(int(row)) / weightUnit)
				}
			}
		}
	})
	if err := s.team.Sum(histograms); err != nil {
		return err
	}
	for i, id := range leaves {
		s.tree.Values[s.tree.Nodes[id].Left] = float32(s.settings.rate) * quantileIn(histograms[i*2*sideBins:][:2*sideBins], g.Quantile)
	}
	return nil
}

func quantileIn(histogram []int64, level float64) float32 {
	var total, seen int64
	for _, weight := range histogram {
		total += weight
	}
	for bin, weight := range histogram {
		if seen += weight; weight > 0 && float64(seen) >= level*float64(total) {
			return missOf(bin)
		}
	}
	return 0
}
