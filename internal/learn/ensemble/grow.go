package ensemble

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/model/trees"
	"github.com/gradbeam/gradbeam/kernels"
)

// A grower grows one tree after another on a table, together with the other workers.
//
// It splits the leaves that gain most, several at a time. Each such wave costs one pass over
// their rows and an exchange (owners.go). Only the lighter child of a split is counted: the other's
// histogram is what is left of their parent's.
type grower struct {
	*table
	settings settings
	team     *learn.Team
	// order has each slab's rows, with those of a node together, and spans where they are, by node.
	order [][]uint16
	spans [][]span
	// columns has each slab's bins again, field after field. Sorting rows by one field then stays in the cache.
	columns [][]byte

	spareCounters, spareHistograms sync.Pool

	// These are for the tree at hand. A unit is what 1 stands for in a histogram.
	gradientUnit, hessianUnit float64
	seed                      uint64
	owned                     []fieldRange
	tree                      trees.Tree
	nodes                     []*node
}

type span struct{ from, to int32 }

type node struct {
	id, depth int
	sum       sum
	histogram histogram // while it may still be split
	best      split
	adding    sync.Mutex
}

// A fork is a leaf that is being split.
type fork struct{ parent, left, lighter, heavier *node }

func newGrower(tb *table, s settings) *grower {
	g := &grower{table: tb, settings: s, spans: make([][]span, len(tb.slabs))}
	for _, slab := range tb.slabs {
		g.order = append(g.order, learn.Take[uint16](tb.arena, len(slab.targets)))
		g.columns = append(g.columns, learn.Take[byte](tb.arena, len(slab.targets)*len(tb.bins)+overread))
	}
	size, groups := 1, (tb.stride-gradientBytes)/fieldGroup
	for i := range tb.bins {
		size += tb.bins[i].count
	}
	g.spareHistograms.New = func() any { return new(make(histogram, size)) }
	g.spareCounters.New = func() any { return &workspace{counter: counter{packed: make([][fieldGroup][256]int64, groups)}} }
	return g
}

// copyColumns fills the columns of some rows of a slab, once the table has them.
func (g *grower) copyColumns(slab, first, rows int) {
	cells, length := g.slabs[slab].cells[first*g.stride+gradientBytes:], len(g.order[slab])
	for field := range g.bins {
		column := g.columns[slab][field*length+first:][:rows]
		for row := range column {
			column[row] = cells[row*g.stride+field]
		}
	}
}

// A workspace is one thread's.
type workspace struct {
	counter
	parting parting
	batches []batch
}

// grow gives a tree for the gradients that the table holds. Its leaves' rows stay in order and spans.
func (g *grower) grow(output int) (trees.Tree, error) {
	g.tree, g.nodes = trees.Tree{Output: output, Width: 1, Nodes: make([]trees.Node, 1)}, g.nodes[:0]
	g.owned = cutFields(g.bins, g.team.Workers)
	root := g.newNode(0, sum{})
	if err := g.countRoot(root); err != nil {
		return g.tree, err
	}
	if err := g.findSplits([]*node{root}); err != nil {
		return g.tree, err
	}
	open := []*node{root}
	for leaves := 1; leaves < g.settings.leaves; {
		open = slices.DeleteFunc(open, func(n *node) bool { return n.best.gain <= 0 })
		slices.SortStableFunc(open, func(a, b *node) int { return cmp.Compare(b.best.gain, a.best.gain) })
		// Wider waves would spend the leaves before the best splits, deep in the tree, are reached.
		wave := open[:min(len(open), g.settings.leaves-leaves, 1+leaves/3, max(4, leaves/10))]
		if len(wave) == 0 {
			break
		}
		leaves += len(wave)
		first := len(g.nodes)
		if err := g.splitAll(wave, leaves == g.settings.leaves); err != nil {
			return g.tree, err
		}
		open = append(open[len(wave):], g.nodes[first:]...)
	}
	g.finish()
	return g.tree, nil
}

// countRoot gives the root its histogram, and its sum, which is that of any field's bins.
func (g *grower) countRoot(root *node) error {
	counted := g.count([]fork{{lighter: root}}, g.rows)
	total := make(histogram, 1)
	for _, s := range root.histogram[:g.bins[0].count] {
		total[0] = total[0].plus(s)
	}
	if err := g.team.Sum(total.words()); err != nil {
		return err
	}
	root.sum = total[0]
	return g.sendToOwners(counted)
}

func (g *grower) newNode(depth int, s sum) *node {
	n := &node{id: len(g.nodes), depth: depth, sum: s}
	g.nodes = append(g.nodes, n)
	for i, order := range g.order {
		g.spans[i] = append(g.spans[i][:n.id], span{0, int32(len(order))})
	}
	return n
}

// splitAll splits a wave of leaves and, unless they are the last, finds their children's best splits.
func (g *grower) splitAll(wave []*node, last bool) error {
	forks, rows := make([]fork, len(wave)), 0
	for i, n := range wave {
		g.bins[n.best.field].split(&g.tree, n.id, n.best.field, n.best.bins)
		left := g.newNode(n.depth+1, n.best.left)
		right := g.newNode(n.depth+1, n.sum.minus(n.best.left))
		forks[i] = fork{parent: n, left: left}
		if f := &forks[i]; !last && left.depth < g.settings.depth {
			if f.lighter, f.heavier = left, right; left.sum.h > right.sum.h {
				f.lighter, f.heavier = right, left
			}
		}
		for _, spans := range g.spans {
			rows += int(spans[n.id].to - spans[n.id].from)
		}
	}
	if err := g.sendToOwners(g.count(forks, rows)); err != nil {
		return err
	}
	forks = slices.DeleteFunc(forks, func(f fork) bool { return f.lighter == nil })
	children := make([]*node, 2*len(forks))
	kernels.Parallel(len(forks), func(i int) {
		f := forks[i]
		f.heavier.histogram, f.parent.histogram = f.parent.histogram, nil
		f.heavier.histogram.subtract(f.lighter.histogram, g.ownFields())
		children[2*i], children[2*i+1] = f.lighter, f.heavier
	})
	return g.findSplits(children)
}

// A chore is one fork in some slabs.
type chore struct {
	fork
	from, to int
}

// count sorts the rows of each fork into its children, and gives the lighter its histogram of this worker's rows.
func (g *grower) count(forks []fork, rows int) (counted []histogram) {
	// Slabs are taken a window at a time, so that a table on disk is read once.
	const window, leastRows = 32, 8192
	choreRows := max(leastRows, rows/(4*kernels.Threads()))
	var chores []chore
	for first := 0; first < len(g.slabs); first += window {
		end := min(first+window, len(g.slabs))
		for _, f := range forks {
			id := cmp.Or(f.parent, f.lighter).id
			for from, to, held := first, first, 0; to < end; {
				held += int(g.spans[to][id].to - g.spans[to][id].from)
				if to++; held >= choreRows || to == end {
					chores, from, held = append(chores, chore{f, from, to}), to, 0
				}
			}
		}
	}
	for _, f := range forks {
		if f.lighter != nil {
			f.lighter.histogram = *g.spareHistograms.Get().(*histogram)
			clear(f.lighter.histogram)
			counted = append(counted, f.lighter.histogram)
		}
	}
	// Each thread takes the next chore, since they differ widely in size.
	var next atomic.Int64
	kernels.Parallel(min(len(chores), kernels.Threads()), func(int) {
		w := g.spareCounters.Get().(*workspace)
		defer g.spareCounters.Put(w)
		for i := next.Add(1) - 1; i < int64(len(chores)); i = next.Add(1) - 1 {
			g.do(chores[i], w)
		}
	})
	return counted
}

func (g *grower) do(c chore, w *workspace) {
	if c.parent != nil {
		w.parting.set(c.parent.best.bins)
	}
	for slab := c.from; slab < c.to; slab++ {
		g.sortRows(c, slab, w)
	}
	if c.lighter == nil {
		return
	}
	w.batches = w.batches[:0]
	for slab := c.from; slab < c.to; slab++ {
		for rows := range slices.Chunk(g.rowsOf(c.lighter, slab), countedRows) {
			w.batches = append(w.batches, batch{g.slabs[slab].cells, rows})
		}
	}
	w.batches = append(w.batches, batch{})
	for i, next := range w.batches[1:] {
		w.add(w.batches[i], next, g.stride)
		if next.rows == nil || w.held+countedRows > mostHeld {
			c.lighter.adding.Lock()
			w.flush(c.lighter.histogram, g.bins)
			c.lighter.adding.Unlock()
		}
	}
}

func (g *grower) rowsOf(n *node, slab int) []uint16 {
	at := g.spans[slab][n.id]
	return g.order[slab][at.from:at.to]
}

func (g *grower) column(slab, field int) []byte {
	length := len(g.order[slab])
	return g.columns[slab][field*length:][:length]
}

// sortRows gives a fork's children their rows of a slab, or the root all of them.
func (g *grower) sortRows(c chore, slab int, w *workspace) {
	if c.parent == nil {
		for row := range g.order[slab] {
			g.order[slab][row] = uint16(row)
		}
		return
	}
	best, spans := &c.parent.best, g.spans[slab]
	// The processor fetches a column by itself for a node that has many rows.
	if slab+1 < c.to {
		if rows := g.rowsOf(c.parent, slab+1); len(rows) <= sparseRows {
			prefetch(g.column(slab+1, best.field), 1, rows)
		}
	}
	all := spans[c.parent.id]
	middle := all.from + partition(g.rowsOf(c.parent, slab), &w.parting, g.column(slab, best.field))
	spans[c.left.id], spans[c.left.id+1] = span{all.from, middle}, span{middle, all.to}
}

// finish gives the leaves their values.
func (g *grower) finish() {
	set := &g.settings
	for _, n := range g.nodes {
		hessian := float64(n.sum.h) * g.hessianUnit
		g.tree.Nodes[n.id].Cover = float32(hessian)
		if g.tree.Nodes[n.id].Left == 0 {
			value := -float64(n.sum.g) * g.gradientUnit / (hessian + set.ridge)
			g.tree.SetLeaf(n.id, float32(set.rate*min(max(value, -set.mostStep), set.mostStep)))
		}
		if n.histogram != nil {
			g.spareHistograms.Put(new(n.histogram))
		}
	}
}

// addLeaves adds the last tree's values to a slab's scores.
func (g *grower) addLeaves(slab int, scores []float32, outputs int) {
	scores = scores[g.tree.Output:]
	for id, n := range g.tree.Nodes {
		if n.Input == trees.Leaf {
			value, at := g.tree.Values[n.Left], g.spans[slab][id]
			for _, row := range g.order[slab][at.from:at.to] {
				scores[int(row)*outputs] += value
			}
		}
	}
}
