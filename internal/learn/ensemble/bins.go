package ensemble

import (
	"context"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/model/trees"
	"github.com/gradbeam/gradbeam/kernels"
)

// mostBins leaves a byte's last value for what is missing.
const mostBins = 255

// A binning turns one field into a byte. Its last bin is for missing values.
type binning struct {
	count int
	// A number's bin i holds the values up to thresholds[i]. The last is infinity.
	thresholds []float32
	edges      trees.Edges
	// A category's bin i holds categories[i]. All rarer ones share the next.
	categories []int32
	binOf      []byte
}

func (b *binning) missing() int     { return b.count - 1 }
func (b *binning) isCategory() bool { return b.binOf != nil }

// bins chooses the bins from the first examples, which are a fair sample and the same for every worker.
func (t *training) bins(ctx context.Context) ([]binning, error) {
	const leastRows, mostRows, mostCells = 1 << 10, 40_000, 1 << 22
	t.binning.Lock()
	defer t.binning.Unlock()
	if t.binning.bins != nil {
		return t.binning.bins, nil
	}
	rows := min(t.Index.Training.Rows(), int64(min(max(mostCells/len(t.fields), leastRows), mostRows)))
	bins := make([]binning, len(t.fields))
	err := t.Scanner(t.Index.Training).Scan(ctx, 0, rows, int(rows), func(_ int64, b *blocks.Batch) error {
		kernels.Parallel(len(bins), func(i int) {
			x := make([]float32, rows)
			t.fields[i].Read(x, b.Features)
			x = slices.DeleteFunc(x, func(x float32) bool { return math.IsNaN(float64(x)) })
			if n := t.fields[i].Categories; n > 0 {
				bins[i] = binCategories(x, n)
			} else {
				bins[i] = binNumbers(x)
			}
		})
		return nil
	})
	if err == nil {
		t.binning.bins = bins
	}
	return bins, err
}

// binNumbers gives each value a bin if there are few enough, and else makes bins of about equal counts.
func binNumbers(x []float32) binning {
	slices.Sort(x)
	var ends []int // of each run of equal values
	for i := range x {
		if i+1 == len(x) || x[i] != x[i+1] {
			ends = append(ends, i+1)
		}
	}
	// A value that would fill a bin has one to itself, and the others share the rest.
	count := func(run int) int { return ends[run] - bit(run > 0)*ends[max(run-1, 0)] }
	common := func(run int) bool { return count(run)*mostBins >= len(x) }
	rest, restBins := len(x), mostBins
	for run := range ends {
		if common(run) {
			rest, restBins = rest-count(run), restBins-1
		}
	}
	var b binning
	for run, held := 0, 0; run+1 < len(ends) && len(b.thresholds)+1 < mostBins; run++ {
		held += count(run) * bit(!common(run))
		enough := len(ends)-run <= mostBins-len(b.thresholds)
		if enough || common(run) || held*restBins >= rest || common(run+1) && 2*held*restBins >= rest {
			b.thresholds = append(b.thresholds, between(x[ends[run]-1], x[ends[run]]))
			rest, restBins, held = rest-held, max(restBins-bit(!common(run)), 1), 0
		}
	}
	// A rare value beyond the sample's, such as a sparse 1, can still be split off.
	if len(x) > 0 && len(b.thresholds)+1 < mostBins && !math.IsInf(float64(x[len(x)-1]), 1) {
		b.thresholds = append(b.thresholds, x[len(x)-1])
	}
	b.edges = trees.NewEdges(b.thresholds)
	b.thresholds = append(b.thresholds, float32(math.Inf(1)))
	b.count = len(b.thresholds) + 1
	return b
}

// between gives a threshold that low meets and high does not.
func between(low, high float32) float32 {
	if middle := float32((float64(low) + float64(high)) / 2); middle < high {
		return middle
	}
	return low
}

func binCategories(x []float32, categories int) binning {
	counts, order := make([]int, categories), make([]int32, categories)
	for _, category := range x {
		counts[int(category)]++
	}
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortStableFunc(order, func(a, b int32) int { return counts[b] - counts[a] })
	b := binning{categories: order[:min(categories, mostBins-1)]}
	b.binOf, b.count = slices.Repeat([]byte{byte(len(b.categories))}, categories), len(b.categories)+2
	for bin, category := range b.categories {
		b.binOf[category] = byte(bin)
	}
	return b
}

// put writes the bin of each x, one every stride bytes. ranks is working memory.
func (b *binning) put(cells []byte, stride int, x []float32, ranks []int32) {
	missing := uint32(b.missing())
	if !b.isCategory() {
		b.edges.Rank(ranks, x)
		for row, rank := range ranks[:len(x)] {
			cells[row*stride] = byte(min(uint32(rank), missing))
		}
		return
	}
	for row, category := range x {
		cells[row*stride] = byte(missing)
		if category >= 0 {
			cells[row*stride] = b.binOf[int(category)]
		}
	}
}

// A binSet has the bins that go left.
type binSet [4]uint64

func (s *binSet) add(bin int)      { s[bin>>6&3] |= 1 << (bin & 63) }
func (s *binSet) has(bin byte) int { return int(s[bin>>6] >> (bin & 63) & 1) }

// upTo gives the set of a number's bins from the first to last.
func upTo(last int) (s binSet) {
	for word := range s {
		s[word] = 1<<min(max(last+1-64*word, 0), 64) - 1
	}
	return s
}

// split has a node of a tree test for these bins of an input, and gives its left child.
func (b *binning) split(tree *trees.Tree, node, input int, left binSet) int {
	test := trees.Node{Input: int32(input), MissingLeft: left.has(byte(b.missing())) == 1}
	var members []int32
	for bin, category := range b.categories {
		if left.has(byte(bin)) == 1 {
			members = append(members, category)
		}
	}
	if b.isCategory() && members == nil {
		members = []int32{int32(len(b.binOf))} // only what is missing goes left, and a set must have a member
	}
	for bin, threshold := range b.thresholds {
		if left.has(byte(bin)) == 1 {
			test.Threshold = threshold
		}
	}
	return tree.Split(node, test, members)
}
