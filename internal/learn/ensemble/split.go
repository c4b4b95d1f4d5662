package ensemble

import (
	"cmp"
	"slices"
)

// A split sends some bins of a field left. With no gain there is none.
type split struct {
	gain  float64
	field int
	bins  binSet
	left  sum
	// lastResort is set if the field was not among those drawn for the leaf.
	lastResort bool
}

// beats puts all splits in one order, so that the best does not depend on who looks at which fields.
func (s split) beats(t split) bool {
	switch {
	case s.gain <= 0 || t.gain <= 0:
		return s.gain > t.gain
	case s.lastResort != t.lastResort:
		return t.lastResort
	}
	return s.gain > t.gain || s.gain == t.gain && s.field < t.field
}

// findSplit gives a leaf its best split among some fields.
func (g *grower) findSplit(n *node, p fieldRange) {
	set, h := &g.settings, n.histogram
	if h.rows() < 2 || n.sum.h == 0 {
		return
	}
	s := search{total: n.sum, ridge: set.ridge / g.hessianUnit, rowHessian: float64(n.sum.h) / float64(h.rows())}
	s.least = int64(max(1, set.leastHessian/g.hessianUnit, (set.leastRows-0.5)*s.rowHessian))
	// A random share of the fields is tried, and the rest only if none of those splits the leaf.
	for _, lastResort := range []bool{false, true} {
		rest := h.of(p)
		for f := p.firstField; f < p.endField; f++ {
			bins := rest[:g.bins[f].count]
			rest = rest[len(bins):]
			chance := scramble(g.seed + uint64(n.id)<<32 + uint64(f))
			if drawn := float64(uint32(chance)) < set.fieldShare*(1<<32); drawn == lastResort {
				continue
			}
			var found split
			if g.bins[f].isCategory() {
				found = s.category(bins)
			} else {
				found = s.number(bins, n.best.gain)
			}
			if found.field, found.lastResort = f, lastResort; found.beats(n.best) {
				n.best = found
			}
		}
		if n.best.gain > 0 {
			return
		}
	}
}

// A search finds a leaf's best split. It works in the units of the histogram.
type search struct {
	total sum
	// ridge is added to every sum of hessians, and least is the smallest that a side may have.
	ridge float64
	least int64
	// rowHessian is that of an average row.
	rowHessian float64
}

// score is twice the fall in the loss that the best value for these rows gives.
func (s *search) score(of sum) float64 {
	return float64(of.g) * float64(of.g) / (float64(of.h) + s.ridge)
}

// scan moves bins to the left side one by one. It gives the last of the best such side, or -1 if none beats floor.
func (s *search) scan(bins []sum, left sum, floor float64) (last int, best sum, score float64) {
	const nearly = 1 - 1e-9
	last, score = -1, floor
	near := nearly * score
	for bin, add := range bins {
		left = left.plus(add)
		if left.h < s.least || add.h == 0 {
			continue
		}
		right := s.total.minus(left)
		if right.h < s.least {
			break
		}
		// Both sides over one denominator, so that only a likely winner costs a division.
		lg, lh, rg, rh := float64(left.g), float64(left.h)+s.ridge, float64(right.g), float64(right.h)+s.ridge
		if above, below := float64(lg*lg*rh)+float64(rg*rg*lh), lh*rh; above > near*below && above/below > score {
			last, best, score = bin, left, above/below
			near = nearly * score
		}
	}
	return last, best, score
}

// number tries each threshold, with the missing values on either side. It passes over those that gain clearly less than rival.
func (s *search) number(bins []sum, rival float64) split {
	missing, whole := bins[len(bins)-1], s.score(s.total)
	values := bins[:len(bins)-1]
	last, left, score := s.scan(values, sum{}, whole+rival*0.999)
	missingLeft := missing == sum{} && 2*left.h >= s.total.h // none was seen, so they go with the most
	if missing.h > 0 {
		if otherLast, otherLeft, otherScore := s.scan(values, missing, score); otherLast >= 0 {
			last, left, score, missingLeft = otherLast, otherLeft, otherScore, true
		}
	}
	if last < 0 {
		return split{}
	}
	// The threshold goes in the middle of any bins that the leaf has no rows in.
	empty := slices.IndexFunc(values[last+1:], func(b sum) bool { return b != sum{} })
	best := split{gain: score - whole, bins: upTo(last + max(empty, 0)/2), left: left}
	if empty < 0 {
		best.bins = upTo(len(values) - 1)
	}
	if missingLeft {
		best.bins.add(len(values))
	}
	return best
}

// category orders the categories by their mean gradient, and tries each set that begins at either end.
// Rare ones stay out of the set, and means are drawn towards the leaf's, or the order would fit noise.
func (s search) category(bins []sum) split {
	const leastRows, priorRows, mostMembers = 10, 10, 32
	missing, others := len(bins)-1, len(bins)-2
	var order []int
	for bin, b := range bins {
		if bin != others && b.h > 0 && float64(b.h) >= min(leastRows*s.rowHessian, float64(s.least)) {
			order = append(order, bin)
		}
	}
	usual, prior := float64(s.total.g)/float64(s.total.h), priorRows*s.rowHessian+s.ridge
	mean := func(bin int) float64 {
		return (float64(bins[bin].g) - float64(usual*float64(bins[bin].h))) / (float64(bins[bin].h) + prior)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(mean(a), mean(b)) })
	whole := s.score(s.total)
	// The best of many orders gains this much by chance.
	s.ridge += s.rowHessian * float64(max(len(order)-2, 0))
	var best split
	var sorted [mostMembers]sum
	for range 2 {
		members := order[:min(len(order), mostMembers)]
		for i, bin := range members {
			sorted[i] = bins[bin]
		}
		if last, left, score := s.scan(sorted[:len(members)], sum{}, whole+best.gain); last >= 0 {
			best = split{gain: score - whole, left: left}
			for _, bin := range members[:last+1] {
				best.bins.add(bin)
			}
		}
		slices.Reverse(order)
	}
	if bins[missing] == (sum{}) && 2*best.left.h > s.total.h {
		best.bins.add(missing)
	}
	return best
}
