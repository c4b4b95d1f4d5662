package ensemble

import (
	"math"

	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/kernels"
)

// Each of a team's first workers owns some of the fields. It alone gets the others' histograms of those,
// and searches them. So a histogram crosses the network once, and only the best splits come back.

// A fieldRange is one owner's fields, and their bins in a histogram.
type fieldRange struct{ firstField, endField, firstBin, endBin int }

// cutFields gives each owner its fields, with about equal counts of bins.
func cutFields(bins []binning, workers int) (owned []fieldRange) {
	total := 0
	for f := range bins {
		total += bins[f].count
	}
	var p fieldRange
	for f := range bins {
		p.endField, p.endBin = f+1, p.endBin+bins[f].count
		if p.endBin*workers >= (len(owned)+1)*total {
			owned = append(owned, p)
			p.firstField, p.firstBin = p.endField, p.endBin
		}
	}
	return owned
}

// ownFields is empty for a worker that owns nothing.
func (g *grower) ownFields() fieldRange {
	if g.team.Worker >= len(g.owned) {
		return fieldRange{}
	}
	return g.owned[g.team.Worker]
}

// sendToOwners makes this worker's fields of each histogram those of all the team's rows.
func (g *grower) sendToOwners(counted []histogram) error {
	write := func(owner int) []int64 {
		p, size := g.owned[owner], 0
		for _, h := range counted {
			size += wordsOf(h.rows(), p)
		}
		words := learn.Words(size)
		for _, h := range counted {
			words = h.appendFields(words, p)
		}
		return words
	}
	return g.team.SwapWords(g.team.Workers, len(g.owned), write, func(_ int, words []int64) error {
		p := g.ownFields()
		for _, h := range counted {
			if len(words) == 0 || len(words) < wordsOf(words[0], p) {
				return learn.ErrOutOfStep
			}
			words = h.addFields(words, p)
		}
		return nil
	})
}

// wordsOf is the length of some fields in a message: the count of rows, and then the bins, packed if the rows are few enough.
func wordsOf(rows int64, p fieldRange) int { return 1 + (p.endBin-p.firstBin)*(1+bit(rows > mostHeld)) }

func (h histogram) appendFields(words []int64, p fieldRange) []int64 {
	words = append(words, h.rows())
	if h.rows() > mostHeld {
		return append(words, h.of(p).words()...)
	}
	for _, s := range h.of(p) {
		words = append(words, s.packed())
	}
	return words
}

func (h histogram) addFields(words []int64, p fieldRange) (rest []int64) {
	rows, bins := words[0], h.of(p)
	words, rest = words[1:wordsOf(rows, p)], words[wordsOf(rows, p):]
	h[len(h)-1].g += rows
	if rows > mostHeld {
		for i := range bins {
			bins[i] = bins[i].plus(sum{words[2*i], words[2*i+1]})
		}
		return rest
	}
	for i, both := range words[:len(bins)] {
		bins[i] = bins[i].plus(unpacked(both))
	}
	return rest
}

// findSplits gives each leaf the best of the splits that the owners find.
func (g *grower) findSplits(leaves []*node) error {
	kernels.Parallel(len(leaves), func(i int) { g.findSplit(leaves[i], g.ownFields()) })
	write := func(int) []int64 {
		words := learn.Words(splitWords * len(leaves))
		for _, n := range leaves {
			words = n.best.appendTo(words)
		}
		return words
	}
	return g.team.SwapWords(len(g.owned), g.team.Workers, write, func(_ int, words []int64) error {
		if len(words) != splitWords*len(leaves) {
			return learn.ErrOutOfStep
		}
		for i, n := range leaves {
			if found := splitIn(words[i*splitWords:]); found.beats(n.best) {
				n.best = found
			}
		}
		return nil
	})
}

const splitWords = 5 + len(binSet{})

func (s split) appendTo(words []int64) []int64 {
	words = append(words, int64(math.Float64bits(s.gain)), int64(s.field), int64(bit(s.lastResort)), s.left.g, s.left.h)
	for _, bins := range s.bins {
		words = append(words, int64(bins))
	}
	return words
}

func splitIn(words []int64) split {
	s := split{gain: math.Float64frombits(uint64(words[0])), field: int(words[1]), lastResort: words[2] == 1, left: sum{words[3], words[4]}}
	for i := range s.bins {
		s.bins[i] = uint64(words[5+i])
	}
	return s
}
