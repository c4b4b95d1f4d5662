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
	rows int
}

// listRows borrows the table of count rows. The last is repeated to fill a tile.
func listRows(a, c grid, first, count int) rowTable {
	table := ints.borrow(2 * (count + 2*maxHeight))
	a.list(table.data, 2, first, count)
	c.list(table.data[1:], 2, first, count)
	for i := 2 * count; i < len(table.data); i++ {
		table.data[i] = table.data[i-2]
	}
	return rowTable{table, count}
}

// multiply computes t for the table's rows. next is what the next call will read as b, or nil.
func (r rowTable) multiply(t *tile, next []float32) {
	kernels := cpu.tiles[ceilDiv(t.cols, cpu.lanes)-1]
	tallest := kernels[0]
	whole := r.rows - r.rows%tallest.height
	t.ahead, t.aheadStep = t.b, 0
	if whole > 0 {
		if turns := whole / tallest.height * len(t.segments) * (t.length / unrolled); next != nil && turns > 0 {
			t.ahead, t.aheadStep = next, min(lineBytes, ceilDiv(4*len(next), turns))
		}
		t.rows = r.data[:2*whole]
		tallest.run(*t)
	}
	for i := len(kernels) - 1; whole < r.rows; i-- {
		if k := kernels[i]; whole+k.height >= r.rows {
			t.rows = r.data[2*whole:][:2*k.height]
			k.run(*t)
			return
		}
	}
}

const (
	lineBytes  = 64
	lineFloats = lineBytes / 4
)
