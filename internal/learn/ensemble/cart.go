package ensemble

import (
	"cmp"
	"container/heap"
	"math/bits"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/gradbeam/gradbeam/internal/model/trees"
)

// A cart grows one tree of a forest, best split first. A split lowers the squared error of
// the label or, for classes, of a 1 for the row's own among zeros, which is Gini's impurity.
type cart struct {
	*table
	classWeights  []float32
	width         int
	leaves, depth int
	// tried is how many of fields are drawn for a split.
	tried  int
	fields []int
	random *rand.Rand
	draws  []draw

	tree trees.Tree
	open buds
	// impurity is what the leaves leave, out of the root's weight.
	impurity float64

	// These are for the field at hand, by bin: the weight, and width weighted sums.
	weights [256]float64
	sums    []float64
	left    []float64
	present []byte
}

// A draw is a row, with its weight times how often it was drawn. Its value counts towards the sum of its class.
type draw struct {
	cells         *byte
	weight, value float32
	class         int32
}

func (d *draw) bin(field int) byte { return *(*byte)(unsafe.Add(unsafe.Pointer(d.cells), field)) }

// A bud is a leaf with its best split.
type bud struct {
	node, depth int
	draws       []draw
	weight      float64
	sums        []float64
	split       split
}

// buds is a heap with the largest gain first.
type buds []*bud

func (b buds) Len() int           { return len(b) }
func (b buds) Less(i, j int) bool { return b[i].split.gain > b[j].split.gain }
func (b buds) Swap(i, j int)      { b[i], b[j] = b[j], b[i] }
func (b *buds) Push(x any)        { *b = append(*b, x.(*bud)) }

func (b *buds) Pop() any {
	last := (*b)[len(*b)-1]
	*b = (*b)[:len(*b)-1]
	return last
}

// grow calls goOn between large splits, and stops at its error.
func (c *cart) grow(goOn func() error) error {
	c.tree = trees.Tree{Width: c.width, Nodes: make([]trees.Node, 1)}
	c.plant(0, 0, c.draws)
	for leaves := 1; leaves < c.leaves && len(c.open) > 0; leaves++ {
		b := heap.Pop(&c.open).(*bud)
		if len(b.draws) > slabRows {
			if err := goOn(); err != nil {
				return err
			}
		}
		middle := 0
		for i, d := range b.draws {
			b.draws[i], b.draws[middle] = b.draws[middle], d
			middle += b.split.bins.has(d.bin(b.split.field))
		}
		c.impurity -= b.split.gain
		left := c.bins[b.split.field].split(&c.tree, b.node, b.split.field, b.split.bins)
		c.plant(left, b.depth+1, b.draws[:middle])
		c.plant(left+1, b.depth+1, b.draws[middle:])
	}
	for _, b := range c.open {
		c.makeLeaf(b)
	}
	return nil
}

// loss is the mean squared error, or Gini's impurity, on the tree's own rows.
func (c *cart) loss() float64 { return max(c.impurity, 0) / max(float64(c.tree.Nodes[0].Cover), 1e-30) }

// plant makes a node a bud or, if nothing splits it, a leaf.
func (c *cart) plant(node, depth int, draws []draw) {
	b := &bud{node: node, depth: depth, draws: draws, sums: make([]float64, c.width)}
	squares := 0.0
	for _, d := range draws {
		weighted := float64(d.weight) * float64(d.value)
		b.weight, squares = b.weight+float64(d.weight), squares+float64(weighted*float64(d.value))
		b.sums[d.class] += weighted
	}
	c.tree.Nodes[node].Cover = float32(b.weight)
	impurity := squares - squareOf(b.sums)/max(b.weight, 1e-30)
	if node == 0 {
		c.impurity = impurity
	}
	// Fields that are the same in all the rows do not count as tried.
	pure := impurity <= 1e-12*squares
	for i, tried := 0, 0; !pure && depth < c.depth && i < len(c.fields) && tried < c.tried; i++ {
		other := i + c.random.IntN(len(c.fields)-i)
		c.fields[i], c.fields[other] = c.fields[other], c.fields[i]
		tried += bit(c.try(b, c.fields[i]))
	}
	if b.split.gain > 0 {
		heap.Push(&c.open, b)
	} else {
		c.makeLeaf(b)
	}
}

func squareOf(sums []float64) (square float64) {
	for _, s := range sums {
		square += float64(s * s)
	}
	return square
}

// makeLeaf takes the classes' weights out again, so that the shares are those of the data.
func (c *cart) makeLeaf(b *bud) {
	total := b.weight
	for class, w := range c.classWeights {
		total -= b.sums[class] - b.sums[class]/float64(w)
		b.sums[class] /= float64(w)
	}
	c.tree.SetLeaf(b.node)
	for _, s := range b.sums {
		c.tree.Values = append(c.tree.Values, float32(s/max(total, 1e-30)))
	}
}

// try improves b's split if a field can, and reports whether the field varies. It touches only the bins that have rows.
func (c *cart) try(b *bud, field int) bool {
	var seen binSet
	sums, width := c.sums, c.width
	for i := range b.draws {
		d := &b.draws[i]
		bin := d.bin(field)
		seen.add(int(bin))
		c.weights[bin] += float64(d.weight)
		sums[int(bin)*width+int(d.class)] += float64(d.weight) * float64(d.value)
	}
	present := c.present[:0]
	for word, set := range seen {
		for ; set != 0; set &= set - 1 {
			present = append(present, byte(64*word+bits.TrailingZeros64(set)))
		}
	}
	c.present = present
	if len(present) > 1 && c.bins[field].isCategory() {
		c.tryCategory(b, field)
	} else if len(present) > 1 {
		c.tryNumber(b, field)
	}
	for _, bin := range present {
		c.weights[bin] = 0
		for k := range width {
			sums[int(bin)*width+k] = 0
		}
	}
	return len(present) > 1
}

func (c *cart) tryNumber(b *bud, field int) {
	order, missing := c.present, c.bins[field].missing()
	hasMissing := int(order[len(order)-1]) == missing
	choose := func(last int, order []byte, gain float64, missingLeft bool) {
		// The threshold goes midway to the next bin that has rows.
		b.split = split{gain: gain, field: field, bins: upTo((int(order[last]) + int(order[last+1]) - 1) / 2)}
		if int(order[last+1]) == missing {
			b.split.bins = upTo(missing - 1)
		}
		if missingLeft {
			b.split.bins.add(missing)
		}
	}
	if last, gain, heavier := c.scan(b, order, 0); last >= 0 {
		choose(last, order, gain, heavier && !hasMissing)
	}
	if hasMissing {
		order = append([]byte{byte(missing)}, order[:len(order)-1]...)
		if last, gain, _ := c.scan(b, order, 1); last >= 0 {
			choose(last, order, gain, true)
		}
	}
}

// tryCategory orders the categories by their mean, or by their share of one of the leaf's classes.
func (c *cart) tryCategory(b *bud, field int) {
	order, missing := c.present, c.bins[field].missing()
	class := int(b.draws[c.random.IntN(len(b.draws))].class)
	mean := func(bin byte) float64 { return c.sums[int(bin)*c.width+class] / c.weights[bin] }
	slices.SortStableFunc(order, func(x, y byte) int { return cmp.Compare(mean(x), mean(y)) })
	last, gain, heavier := c.scan(b, order, 0)
	if last < 0 {
		return
	}
	// The rare categories cannot be named, so the set is the side without them, or else the lighter.
	members := order[:last+1]
	if rare := slices.Index(order, byte(missing-1)); rare >= 0 && rare <= last || rare < 0 && heavier {
		members = order[last+1:]
	}
	b.split = split{gain: gain, field: field}
	for _, bin := range members {
		b.split.bins.add(int(bin))
	}
}

// scan moves bins left in order. It gives the last of the best left side from least on, or -1 if none beats b's split.
func (c *cart) scan(b *bud, order []byte, least int) (last int, gain float64, heavier bool) {
	whole := squareOf(b.sums) / b.weight
	last, best := -1, whole+b.split.gain
	left, total, weight := c.left, b.sums[:len(c.left)], 0.0
	clear(left)
	for i, bin := range order[:len(order)-1] {
		weight += c.weights[bin]
		var l, r float64
		for k, s := range c.sums[int(bin)*len(left):][:len(left)] {
			s += left[k]
			left[k] = s
			l, r = l+float64(s*s), r+float64((total[k]-s)*(total[k]-s))
		}
		rest := b.weight - weight
		if above, below := float64(l*rest)+float64(r*weight), weight*rest; above > best*below && i >= least && rest > 0 {
			last, best, heavier = i, above/below, weight >= rest
		}
	}
	return last, best - whole, heavier
}
