package kernels

import "math"

// A grid is an endless list of offsets, made by three nested loops.
type grid struct {
	start                         int
	mids, inners                  int
	outerStep, midStep, innerStep int
}

// evenly returns the grid 0, step, 2*step and so on.
func evenly(step int) grid { return grid{mids: 1, inners: math.MaxInt, innerStep: step} }

func (g grid) at(i int) int {
	if i < g.inners {
		return g.start + i*g.innerStep
	}
	line := i / g.inners
	return g.start + line/g.mids*g.outerStep + line%g.mids*g.midStep + i%g.inners*g.innerStep
}

// list writes count offsets, from the first on, to every stride-th element of dst.
func (g grid) list(dst []int, stride, first, count int) {
	for i := 0; i < count; {
		offset := g.at(first + i)
		for end := i + min(count-i, g.inners-(first+i)%g.inners); i < end; i++ {
			dst[i*stride] = offset
			offset += g.innerStep
		}
	}
}

// A rowTable tells tiles where each of their rows starts in a and in c.
type rowTable struct {
	*buffer[int]
	rows   int
	tiles  [][]tileKernel
	scales []scale // of the rows, for tiles of levels
}

// listRows borrows the table of count rows, for tiles of floats.
func listRows(a, c grid, first, count int) rowTable {
	r := rowTable{buffer: ints.borrow(2 * (count + 2*maxHeight)), rows: count, tiles: cpu.tiles}
	a.list(r.data, 2, first, count)
	c.list(r.data[1:], 2, first, count)
	r.repeatLast(4 * maxHeight)
	return r
}

// repeatLast fills n more entries with the last row, so that it fills up the last tile.
func (r rowTable) repeatLast(n int) {
	for i := 2 * r.rows; i < 2*r.rows+n; i++ {
		r.data[i] = r.data[i-2]
	}
}

// multiply computes t for the table's rows. next is what the next call will read as b, or nil.
func (r rowTable) multiply(t *tile, next []float32) {
	kernels := r.tiles[ceilDiv(t.cols, cpu.lanes)-1]
	tallest := kernels[0]
	whole := r.rows - r.rows%tallest.height
	t.ahead, t.aheadStep, t.scales = t.b, 0, r.scales
	if whole > 0 {
		if turns := whole / tallest.height * len(t.segments) * (t.length / unrolled); next != nil && turns > 0 {
			t.ahead, t.aheadStep = next, min(lineBytes, ceilDiv(4*len(next), turns))
		}
		t.rows = r.data[:2*whole]
		tallest.run(*t)
	}
	for i := len(kernels) - 1; whole < r.rows; i-- {
		if k := kernels[i]; whole+k.height >= r.rows {
			t.rows, t.scales = r.data[2*whole:][:2*k.height], r.scales[min(whole, len(r.scales)):]
			k.run(*t)
			return
		}
	}
}

const (
	lineBytes  = 64
	lineFloats = lineBytes / 4
)
