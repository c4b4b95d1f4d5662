package trees

import (
	"slices"
	"sync"
)

// blockRows is how many rows go through a tree together.
const blockRows = 512

// A Source fills dst with one input of the rows from first on. NaN is a missing value.
type Source func(dst []float32, input, first int)

// A block is the working memory for blockRows rows.
type block struct {
	// x has the inputs that are used, one after another, with stride values for each.
	x      []float32
	stride int
	planes []byte
	ranks  [blockRows]int32
	leaves [blockRows]byte
	// at has each row's node, and active the rows that are not at a leaf.
	at, active [blockRows]int32
}

var spareBlocks = sync.Pool{New: func() any { return new(block) }}

// Score gives the scores of so many rows, row after row.
func (e *Ensemble) Score(rows int, source Source) []float32 {
	scores := slices.Repeat(e.Base, rows)
	e.Add(scores, source)
	return scores
}

// Add adds the leaves that each row reaches to its scores, tree after tree.
func (e *Ensemble) Add(scores []float32, source Source) {
	// Sifting a block costs about as much as walking this many rows.
	const fewRows = 24
	e.once.Do(func() { e.program = compile(e) })
	p, outputs := e.program, len(e.Base)
	b := spareBlocks.Get().(*block)
	defer spareBlocks.Put(b)
	for first := 0; first*outputs < len(scores); first += blockRows {
		rows := min(blockRows, len(scores)/outputs-first)
		b.stride = rows
		b.x = slices.Grow(b.x[:0], len(p.columns)*rows)[:len(p.columns)*rows]
		for i := range p.columns {
			source(b.x[i*rows:][:rows], p.columns[i].input, first)
		}
		sifts := sift != nil && rows > fewRows
		if sifts {
			p.fillPlanes(b, rows)
		}
		part := scores[first*outputs:][:rows*outputs]
		for i := range e.Trees {
			if t, s := &e.Trees[i], p.sieves[i]; sifts && s != nil {
				sift(b.leaves[:], b.planes, s.steps)
				s.add(part[t.Output:], outputs, b.leaves[:rows])
			} else {
				b.walk(t, p.columnOf, rows)
				t.addLeaves(part[t.Output:], outputs, b.at[:rows])
			}
		}
	}
}

// walk takes all rows down one level at a time, so that the processor has many loads under way and few branches to guess.
func (b *block) walk(t *Tree, columnOf []int32, rows int) {
	clear(b.at[:rows])
	if t.Nodes[0].Input == Leaf {
		return
	}
	active := b.active[:rows]
	for row := range active {
		active[row] = int32(row)
	}
	for len(active) > 0 {
		kept := 0
		for _, row := range active {
			n := &t.Nodes[b.at[row]]
			next := t.child(n, b.x[int(columnOf[n.Input])*b.stride+int(row)])
			b.at[row], active[kept] = next, row
			kept += bit(t.Nodes[next].Input != Leaf)
		}
		active = active[:kept]
	}
}

func (t *Tree) addLeaves(scores []float32, outputs int, leaves []int32) {
	for row, leaf := range leaves {
		sums := scores[row*outputs:][:t.Width]
		for i, v := range t.Values[t.Nodes[leaf].Left:][:len(sums)] {
			sums[i] += v
		}
	}
}
