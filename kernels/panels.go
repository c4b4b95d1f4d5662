package kernels

// panels cut the n columns of a right operand into pieces that one tile spans.
// Packed, a panel is all its rows in turn, each padded to whole vectors.
type panels struct{ n, width int }

func panelsOf(n int) panels {
	return panels{n, evenSize(n, len(cpu.tiles)*cpu.lanes, cpu.lanes)}
}

func (p panels) count() int { return ceilDiv(p.n, p.width) }

// at returns a panel's first column, how many it has, and the length of its packed rows.
func (p panels) at(i int) (col, cols, stride int) {
	col, end := span(i, p.width, p.n)
	return col, end - col, roundUp(end-col, cpu.lanes)
}

// size returns how many floats k packed rows take.
func (p panels) size(k int) int { return k * roundUp(p.n, cpu.lanes) }

// A stack is a right operand made of matrices of depth rows, one below the other.
// A convolution has one for each tap.
type stack struct {
	Matrix
	layers grid // where each starts
	depth  int
}

func stackOf(b Matrix, k int) stack { return stack{b, evenly(0), max(k, 1)} }

// pack copies rows lo to hi of some columns to dst, whose rows are stride apart.
func (s *stack) pack(dst []float32, stride, lo, hi, col, cols int) {
	for lo < hi {
		src, row := s.Data[s.layers.at(lo/s.depth):], lo%s.depth
		rows := min(hi-lo, s.depth-row)
		if s.Trans {
			cpu.transpose(dst, src[col*s.Stride+row:], stride, s.Stride, cols, rows)
		} else {
			cpu.copyRows(dst, src[row*s.Stride+col:], stride, s.Stride, rows, cols)
		}
		dst, lo = dst[rows*stride:], lo+rows
	}
}

// packAll packs the first k rows of every panel.
func (s *stack) packAll(dst []float32, k int, p panels) {
	spread(ceilDiv(k, packRows), packJob{*s, dst, k, p})
}

const packRows = 32

type packJob struct {
	from stack
	dst  []float32
	k    int
	panels
}

func (j packJob) run(task int) {
	lo, hi := span(task, packRows, j.k)
	j.from.packSome(j.dst, lo, hi, j.k, j.panels)
}

// packSome packs rows lo to hi, out of k, of every panel.
func (s *stack) packSome(dst []float32, lo, hi, k int, p panels) {
	for i := range p.count() {
		col, cols, stride := p.at(i)
		s.pack(dst[col*k+lo*stride:], stride, lo, hi, col, cols)
	}
}
