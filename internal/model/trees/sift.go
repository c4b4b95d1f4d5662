package trees

import (
	"math"
	"slices"
)

//go:generate go run -C internal/gen . ../..

// A plane has a signed byte for each row of a block. It is either the rank of an
// input among up to 255 of its thresholds, or 1 where the input is one category.
const planeRanks = 255

// Past these a tree is walked.
const (
	mostLeaves = 256
	mostSteps  = 2048
	mostPlanes = 4096
	mostMember = 1 << 16
)

// A step is the offset of a plane, then a leaf, a next leaf and a limit, each a byte written four times.
// All rows start in leaf 0. Those in the step's leaf whose byte in the plane is above the limit move to the next.
type step = [4]uint32

// sift puts a block through the steps of a tree, and gives the leaves that walking would. It is nil without vector instructions.
var sift func(leaves, planes []byte, steps []step)

// A sieve is a tree as steps.
type sieve struct {
	steps  []step
	values [mostLeaves]float32
}

func (s *sieve) add(scores []float32, outputs int, leaves []byte) {
	values := &s.values
	if outputs == 1 {
		scores = scores[:len(leaves)]
		for row, leaf := range leaves {
			scores[row] += values[leaf]
		}
		return
	}
	for row, leaf := range leaves {
		scores[row*outputs] += values[leaf]
	}
}

// A program is an ensemble made ready for scoring.
type program struct {
	columns  []column
	columnOf []int32  // by input
	sieves   []*sieve // by tree; nil for one that is walked
	planes   int
}

// A column is an input that some tree reads, with its planes.
type column struct {
	input      int
	thresholds []float32
	edges      Edges
	ranked     []rankPlane
	// flags has the plane of missing values and then of each category, plus 1; 0 is none.
	flags []int
}

type rankPlane struct {
	first       int32 // threshold
	missingLeft bool
	plane       int
}

func compile(e *Ensemble) *program {
	p := &program{columnOf: slices.Repeat([]int32{-1}, e.Inputs), sieves: make([]*sieve, len(e.Trees))}
	for i := range e.Trees {
		t := &e.Trees[i]
		siftable := t.siftable()
		for _, n := range t.Nodes {
			if n.Input == Leaf {
				continue
			}
			if p.columnOf[n.Input] < 0 {
				p.columnOf[n.Input], p.columns = int32(len(p.columns)), append(p.columns, column{input: int(n.Input)})
			}
			if c := &p.columns[p.columnOf[n.Input]]; siftable && n.Set == 0 {
				c.thresholds = append(c.thresholds, n.Threshold)
			}
		}
	}
	for i := range p.columns {
		c := &p.columns[i]
		slices.Sort(c.thresholds)
		c.thresholds = slices.Compact(c.thresholds)
		c.edges = NewEdges(c.thresholds)
	}
	for i := range e.Trees {
		if t := &e.Trees[i]; t.siftable() && p.planes < mostPlanes {
			p.sieves[i] = p.sieveOf(t)
		}
	}
	return p
}

func (t *Tree) siftable() bool {
	steps := len(t.Nodes) / 2
	for _, set := range t.Sets {
		if len(set) == 0 || set[len(set)-1] > mostMember {
			return false
		}
		steps += len(set)
	}
	return t.Width == 1 && len(t.Nodes) > 1 && len(t.Nodes) < 2*mostLeaves && steps <= mostSteps
}

func (p *program) sieveOf(t *Tree) *sieve {
	const fourTimes = 0x01010101
	s, leafOf, next := new(sieve), make([]uint32, len(t.Nodes)), uint32(0)
	for i, n := range t.Nodes {
		leaf := leafOf[i]
		if n.Input == Leaf {
			s.values[leaf] = t.Values[n.Left]
			continue
		}
		next++
		move := func(plane int, limit byte) {
			s.steps = append(s.steps, step{uint32(plane * blockRows), leaf * fourTimes, next * fourTimes, uint32(limit) * fourTimes})
		}
		c := &p.columns[p.columnOf[n.Input]]
		if n.Set == 0 {
			rank, _ := slices.BinarySearch(c.thresholds, n.Threshold)
			move(p.rankPlane(c, int32(rank-rank%planeRanks), n.MissingLeft), signed(int32(rank%planeRanks)))
			leafOf[n.Left], leafOf[n.Right] = leaf, next
			continue
		}
		for _, member := range t.Sets[n.Set-1] {
			move(p.flagPlane(c, 1+int(member)), 0)
		}
		if n.MissingLeft {
			move(p.flagPlane(c, 0), 0)
		}
		leafOf[n.Left], leafOf[n.Right] = next, leaf
	}
	return s
}

// signed keeps the order of 0 to 255 under a signed comparison.
func signed(rank int32) byte { return byte(rank) ^ 0x80 }

func (p *program) rankPlane(c *column, first int32, missingLeft bool) int {
	for _, r := range c.ranked {
		if r.first == first && r.missingLeft == missingLeft {
			return r.plane
		}
	}
	c.ranked = append(c.ranked, rankPlane{first, missingLeft, p.planes})
	p.planes++
	return p.planes - 1
}

func (p *program) flagPlane(c *column, flag int) int {
	c.flags = append(c.flags, make([]int, max(0, flag+1-len(c.flags)))...)
	if c.flags[flag] == 0 {
		p.planes++
		c.flags[flag] = p.planes
	}
	return c.flags[flag] - 1
}

func (p *program) fillPlanes(b *block, rows int) {
	b.planes = slices.Grow(b.planes[:0], p.planes*blockRows)[:p.planes*blockRows]
	clear(b.planes)
	for i := range p.columns {
		c, x := &p.columns[i], b.x[i*b.stride:][:rows]
		if c.ranked != nil {
			c.edges.Rank(b.ranks[:rows], x)
		}
		for _, r := range c.ranked {
			r.fill(b.planes[r.plane*blockRows:], b.ranks[:rows])
		}
		for row := 0; c.flags != nil && row < rows; row++ {
			flag := 1 + int(categoryOf(x[row]))
			if flag < len(c.flags) && c.flags[flag] > 0 && (flag > 0 || isMissing(x[row])) {
				b.planes[(c.flags[flag]-1)*blockRows+row] = 1
			}
		}
	}
}

func (r rankPlane) fill(plane []byte, ranks []int32) {
	// As an unsigned number, the rank of a missing value is above all others.
	mask := int32(math.MaxInt32)
	if r.missingLeft {
		mask = -1
	}
	plane = plane[:len(ranks)]
	for row, rank := range ranks {
		plane[row] = signed(min(max(rank&mask-r.first, 0), planeRanks))
	}
}
