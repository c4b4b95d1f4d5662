package ensemble

import (
	"encoding/binary"
	"math"
	"slices"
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

// A histogram has a sum for each bin of each field, and then the count of rows as the g of one more.
type histogram []sum

func (h histogram) rows() int64 { return h[len(h)-1].g }

func (h histogram) words() []int64 { return unsafe.Slice(&h[0].g, 2*len(h)) }

func (h histogram) subtract(part histogram) {
	for i, s := range part[:len(h)] {
		h[i] = h[i].minus(s)
	}
}

// A counter adds rows to a histogram. It packs a gradient and a hessian into one word,
// which halves the work and the cache that it takes, and unpacks them before they can overflow.
type counter struct {
	packed [][fieldGroup][256]int64
	// held is how many rows are in packed.
	held int

	// These are for the rows at hand: where they begin, and their packed gradients.
	starts    [countedRows]uint32
	gradients [countedRows]int64
}

const (
	mostHeld = 1 << 16
	// countedRows stay in the first cache while each group of fields is counted.
	countedRows = 256
)

// add counts rows of a slab. Those that were left out of the tree, or are learnt already, cost little.
func (c *counter) add(cells []byte, stride int, rows []uint16) {
	for some := range slices.Chunk(rows, countedRows) {
		n := 0
		for _, row := range some {
			start := int(row) * stride
			both := binary.LittleEndian.Uint32(cells[start : start+gradientBytes])
			c.starts[n%countedRows], c.gradients[n%countedRows] = uint32(start), int64(int16(both>>16))<<32|int64(uint16(both))
			n += bit(both != 0)
		}
		for group := range c.packed {
			countGroup(&c.packed[group], cells[gradientBytes+group*fieldGroup:], c.starts[:n], c.gradients[:n])
		}
		c.held += n
	}
}

// countGroup is where training spends its time. Each start has a whole row of cells after it.
func countGroup(packed *[fieldGroup][256]int64, cells []byte, starts []uint32, gradients []int64) {
	base := unsafe.Pointer(unsafe.SliceData(cells))
	for i, gradient := range gradients[:len(starts)] {
		bins := (*[fieldGroup]byte)(unsafe.Add(base, starts[i]))
		packed[0][bins[0]] += gradient
		packed[1][bins[1]] += gradient
		packed[2][bins[2]] += gradient
		packed[3][bins[3]] += gradient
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
			sums[bin] = sums[bin].plus(sum{both >> 32, int64(uint32(both))})
		}
		clear(packed)
		h = h[len(packed):]
	}
}
