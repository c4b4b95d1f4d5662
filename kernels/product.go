package kernels

const (
	// blockRows bounds the rows of a block. It is a multiple of every tile's height.
	blockRows = 96
	// blockCols is how many columns share one pass over the rows of a block.
	blockCols = 64
	// sharedWork is the fewest multiplications that are worth waking another thread for.
	sharedWork = 1 << 18
)

// A product is c = ep(a·b) for any operands that a [tile] can read. The tiles
// continue each sum in order, so how it is cut into blocks leaves its bits alone.
type product struct {
	a, c         []float32
	m            int
	aRows, cRows grid
	// Each row of a is count segments of length elements, aStep apart.
	segments             grid
	count, length, aStep int

	// In int8, each of these serves sharing rows of a.
	scales  []scale
	sharing int

	// b is not read if packed has data. Its precision is that of both operands.
	b      stack
	packed packed
	panels panels
	// groups, if more than one, are products side by side in a and in c. They must be packed.
	groups int

	ep Epilogue
}

// read makes o the left operand. Each of its scales serves sharing rows.
func (p *product) read(o operand, sharing int) {
	p.a, p.sharing = o.words.data, sharing
	if o.scales != nil {
		p.scales = o.scales.data
	}
}

// run computes p on all threads.
func (p *product) run() {
	k, count, threads := p.count*p.length, p.panels.count(), Threads()
	if p.m*max(p.panels.size(k), p.panels.n)*max(1, p.groups) < sharedWork {
		threads = 1
	}
	group := max(1, blockCols/p.panels.width)
	groups := ceilDiv(count, group)
	if p.m <= 3*blockRows && (groups%threads == 0 || groups >= 4*threads) {
		// Each task takes all the rows, so it alone reads and packs its panels.
		spreadIf(threads > 1, groups, productJob{*p, p.m, group})
		return
	}
	blocks := roundUp(ceilDiv(p.m, blockRows), threads)
	job := productJob{*p, roundUp(ceilDiv(p.m, blocks), cpu.tiles[p.panels.width/cpu.lanes-1][0].height), count}
	if blocks = ceilDiv(p.m, job.rows); blocks < threads {
		job.group = ceilDiv(count, ceilDiv(threads, blocks))
	}
	if p.packed.data == nil && blocks > 1 && k > 0 {
		packed := floats.borrow(p.panels.size(k))
		defer packed.release()
		p.b.packAll(packed.data, k, p.panels)
		job.packed.data = packed.data
	}
	spreadIf(threads > 1, blocks*ceilDiv(count, job.group), job)
}

// A productJob has tasks of some rows by a group of panels.
type productJob struct {
	product
	rows, group int
}

func (j productJob) run(task int) {
	groups := ceilDiv(j.panels.count(), j.group)
	rowLo, rowHi := span(task/groups, j.rows, j.m)
	panelLo, panelHi := span(task%groups, j.group, j.panels.count())
	j.block(rowLo, rowHi, panelLo, panelHi, 0, j.count)
	for n := j.panels.n; j.groups > 1; j.groups-- {
		j.a, j.c, j.ep = j.a[j.length:], j.c[n:], j.ep.from(n, n)
		j.packed = j.packed.from(j.panels.size(j.count*j.length), n)
		j.block(rowLo, rowHi, panelLo, panelHi, 0, j.count)
	}
}

// block computes some rows of some panels, from segments first to end alone.
func (p *product) block(rowLo, rowHi, panelLo, panelHi, first, end int) {
	rows := listRows(p.aRows, p.cRows, rowLo, rowHi-rowLo)
	defer rows.release()
	if first == end || p.length == 0 {
		for panel := panelLo; panel < panelHi; panel++ {
			t := tile{}
			p.aim(&t, panel, false, false)
			rows.multiply(&t, nil)
			p.activate(&t, rows)
		}
		return
	}
	rows.tiles = p.packed.precision.format().tiles
	if p.packed.precision.integer() {
		memory := p.listScales(rowLo, rowHi)
		defer memory.release()
		rows.scales = memory.data
	}
	// A pass takes several short segments, or a piece of a long one.
	piece := evenSize(p.length, p.blockDepth(), lineFloats)
	together := evenSize(end-first, max(1, p.blockDepth()/p.length), 1)
	segments := ints.borrow(together)
	defer segments.release()
	var scratch *buffer[float32]
	if p.packed.data == nil {
		scratch = floats.borrow(together * min(piece, p.length) * p.panels.width)
		defer scratch.release()
	}
	for s := first; s < end; s += together {
		t := tile{segments: segments.data[:min(together, end-s)], aStep: p.aStep}
		p.segments.list(t.segments, 1, s, len(t.segments))
		for at := 0; at < p.length; at += piece {
			t.a, t.length = p.a[at*p.aStep:], min(piece, p.length-at)
			lo := s*p.length + at
			hi := lo + len(t.segments)*t.length
			for panel := panelLo; panel < panelHi; panel++ {
				p.aim(&t, panel, lo > first*p.length, hi < end*p.length)
				t.b, t.bStride = p.right(panel, lo, hi, scratch, rows.rows)
				rows.multiply(&t, p.upcoming(panel, panelLo, panelHi, lo, hi))
				p.activate(&t, rows)
			}
		}
	}
}

// listScales borrows the scales of some rows. As in a rowTable, the last is repeated.
func (p *product) listScales(lo, hi int) *buffer[scale] {
	list := scales.borrow(hi - lo + maxHeight)
	next, left := lo/p.sharing, p.sharing-lo%p.sharing
	for i := range list.data {
		if left == 0 && lo+i < hi {
			next, left = next+1, p.sharing
		}
		list.data[i], left = p.scales[next], left-1
	}
	return list
}

// activate finishes what t has just stored. Only rows that are evenly spaced have an activation.
func (p *product) activate(t *tile, rows rowTable) {
	t.ep.Then.onRows(t.c[rows.data[1]:], rows.rows, t.cols, p.cRows.innerStep)
}

// blockDepth bounds the steps of one pass over a block. Its operands should stay in the
// L2 cache, which is larger where vectors are wider. Strided rows take a line for each step.
func (p *product) blockDepth() int {
	if p.packed.precision.integer() { // a sum of integers cannot be stored and continued
		return mostInt8Depth
	}
	if p.aStep != 1 {
		return 256
	}
	return 64 * cpu.lanes
}

// aim points t at a panel of the output, for a pass that may continue an earlier one or leave some to a later.
func (p *product) aim(t *tile, panel int, continues, unfinished bool) {
	col, cols, _ := p.panels.at(panel)
	t.c, t.cols, t.ep = p.c[col:], cols, p.ep.from(col, col)
	if w := &p.packed; w.steps != nil {
		t.colSteps, t.colSums = w.steps[col:], w.sums[col:]
	}
	if continues {
		t.ep.Bias, t.ep.Add = nil, t.c
	}
	if unfinished {
		t.ep.ReLU, t.ep.Gate, t.ep.Then = false, nil, Identity
	}
}

// right returns rows lo to hi of a panel, and their stride, to be multiplied by m rows.
func (p *product) right(panel, lo, hi int, scratch *buffer[float32], m int) ([]float32, int) {
	col, cols, stride := p.panels.at(panel)
	switch b := &p.b; {
	case p.packed.data != nil:
		return p.packed.data[col*p.count*p.length+lo*stride:][:(hi-lo)*stride], stride
	case !b.Trans && hi <= b.depth && cols == stride && (b.Stride == stride || m <= maxHeight):
		return b.Data[b.layers.start+lo*b.Stride+col:], b.Stride
	default:
		b.pack(scratch.data, stride, lo, hi, col, cols)
		return scratch.data, stride
	}
}

// upcoming returns the packed rows that a block reads after rows lo to hi of a panel.
func (p *product) upcoming(panel, panelLo, panelHi, lo, hi int) []float32 {
	if panel++; panel == panelHi {
		panel, lo, hi = panelLo, hi, min(2*hi-lo, p.count*p.length)
	}
	if p.packed.data == nil || lo == hi {
		return nil
	}
	rows, _ := p.right(panel, lo, hi, nil, 0)
	return rows
}
