package ensemble

import (
	"encoding/binary"
	"math"
	"unsafe"
)

// A row's gradient is an int16 and its hessian a uint16, in units that all workers agree on.
const (
	mostGradient = math.MaxInt16 - 1
	mostHessian  = math.MaxUint16 - 1
)

// A sum is that of some rows' gradients and hessians, in those units.
type sum struct{ g, h int64 }

func (s sum) plus(t sum) sum  { return sum{s.g + t.g, s.h + t.h} }
func (s sum) minus(t sum) sum { return sum{s.g - t.g, s.h - t.h} }

// packed gives s as one word. It must be the sum of at most mostHeld rows.
func (s sum) packed() int64 { return s.g<<32 | s.h }

func unpacked(both int64) sum { return sum{both >> 32, int64(uint32(both))} }

// A histogram has a sum for each bin of each field, and then the count of rows as the g of one more.
type histogram []sum

func (h histogram) rows() int64 { return h[len(h)-1].g }

func (h histogram) words() []int64 { return unsafe.Slice(&h[0].g, 2*len(h)) }

// of gives the bins of some fields.
func (h histogram) of(p fieldRange) histogram { return h[p.firstBin:p.endBin] }

// subtract takes other's rows out of some fields of h.
func (h histogram) subtract(other histogram, p fieldRange) {
	h[len(h)-1].g -= other.rows()
	bins := h.of(p)
	for i, s := range other.of(p) {
		bins[i] = bins[i].minus(s)
	}
}

// A counter adds rows to a histogram. It packs a gradient and a hessian into one word,
// which halves the work and the cache that it takes, and unpacks them before they can overflow.
type counter struct {
	packed [][fieldGroup][256]int64
	// held is how many rows are in packed.
	held int

	// These are for the rows at hand: where they begin, and their packed gradients.
	starts    [countedRows + 2]uint32
	gradients [countedRows]int64
}

const (
	mostHeld = 1 << 16
	// countedRows stay in the first cache while each group of fields is counted.
	countedRows = 256
)

// A batch is up to countedRows rows of a slab.
type batch struct {
	cells []byte
	rows  []uint16
}

// add counts a batch, and meanwhile has the next one fetched from memory.
// Rows that were left out of the tree, or are learnt already, cost little.
func (c *counter) add(b, next batch, stride int) {
	// No address in this loop depends on a row's content, so many rows are on their way at once.
	idle := 0
	for i, row := range b.rows {
		start := int(row) * stride
		both := binary.LittleEndian.Uint32(b.cells[start : start+gradientBytes])
		c.starts[byte(i)], c.gradients[byte(i)] = uint32(start), int64(int16(both>>16))<<32|int64(uint16(both))
		idle += bit(both == 0)
	}
	n := len(b.rows)
	if idle > 0 {
		n = c.dropIdle(n)
	}
	c.starts[n], c.starts[n+1] = 0, 0
	ahead, each := next.rows, 2*len(next.rows)/len(c.packed)+2
	for group := 0; group < len(c.packed); group += 2 {
		some := min(each, len(ahead))
		prefetch(next.cells, stride, ahead[:some])
		ahead = ahead[some:]
		if cells := b.cells[gradientBytes+group*fieldGroup:]; group+1 < len(c.packed) {
			countPair((*[2][fieldGroup][256]int64)(c.packed[group:]), cells, c.starts[:n], c.gradients[:n])
		} else {
			countGroup(&c.packed[group], cells, c.starts[:n], c.gradients[:n])
		}
	}
	c.held += n
}

// dropIdle leaves those of the rows at hand that have a gradient, and counts them.
func (c *counter) dropIdle(rows int) (kept int) {
	for i, gradient := range c.gradients[:rows] {
		c.starts[byte(kept)], c.gradients[byte(kept)] = c.starts[i], gradient
		kept += bit(gradient != 0)
	}
	return kept
}

// countGroup is where training spends its time. Each start has a whole row of cells after it.
func countGroup(packed *[fieldGroup][256]int64, cells []byte, starts []uint32, gradients []int64) {
	base := unsafe.Pointer(unsafe.SliceData(cells))
	// Where loads may not pass stores of unknown address, as in many virtual machines, the bins must be at hand early.
	var words [countedRows]uint32
	for i, start := range starts {
		words[byte(i)] = binary.LittleEndian.Uint32((*[fieldGroup]byte)(unsafe.Add(base, start))[:])
	}
	bins, next := words[0], words[1]
	for i, gradient := range gradients {
		afterNext := words[byte(i+2)]
		packed[0][byte(bins)] += gradient
		packed[1][byte(bins>>8)] += gradient
		packed[2][byte(bins>>16)] += gradient
		packed[3][bins>>24] += gradient
		bins, next = next, afterNext
	}
}

// flush moves what has been counted into h.
func (c *counter) flush(h histogram, bins []binning) {
	h[len(h)-1].g += int64(c.held)
	c.held = 0
	for f := range bins {
		packed := c.packed[f/fieldGroup][f%fieldGroup][:bins[f].count]
		sums := h[:len(packed)]
		for bin, both := range packed {
			sums[bin] = sums[bin].plus(unpacked(both))
		}
		clear(packed)
		h = h[len(packed):]
	}
}
