package kernels

// slideKernel returns the routine that slides c's window along a row, or one with no
// pixels if there is none. It needs each group of channels to lie within a vector.
func (c Conv) slideKernel() (best slideKernel) {
	channels, filters := c.groupSize()
	_, width := c.Output()
	if channels != filters || cpu.lanes%channels != 0 || c.Channels < cpu.lanes || c.Groups == 1 ||
		c.DilationH*c.DilationW != 1 || max(c.PadLeft, c.PadRight) > c.KernelW/2 {
		return best
	}
	for _, k := range cpu.slides {
		fits := k.taps == c.KernelW && k.stride == c.StrideW && k.grouped == (channels > 1) && k.pixels <= width
		if fits && (best.pixels == 0 || roundUp(width, k.pixels) < roundUp(width, best.pixels)) {
			best = k
		}
	}
	return best
}

func (c Conv) slides() bool { return c.slideKernel().pixels > 0 }

// slideSize returns how many floats the weights of one vector of channels take.
func (c Conv) slideSize() int { return c.taps() * c.Channels / c.Groups * cpu.lanes }

// turnedLane returns the lane that a turn brings to this one, within its group of channels.
func turnedLane(lane, turn, group int) int { return lane - lane%group + (lane+turn)%group }

// packSlides lays weights out as [vector, tap's row, turn, tap's column, lane].
func (c Conv) packSlides(packed, weights []float32) {
	group := c.Channels / c.Groups
	for first := 0; first < c.Channels; first += cpu.lanes {
		for lane := range cpu.lanes {
			filter := min(first, c.Channels-cpu.lanes) + lane
			for turn := range group {
				taps := weights[(filter*group+turnedLane(lane, turn, group)%group)*c.taps():][:c.taps()]
				for tap, weight := range taps {
					row, col := tap/c.KernelW, tap%c.KernelW
					packed[((row*group+turn)*c.KernelW+col)*cpu.lanes+lane] = weight
				}
			}
		}
		packed = packed[c.slideSize():]
	}
}

var (
	slideBlocks lender[slideBlock]
	laneNumbers lender[int32]
)

func (c Conv) forwardSlides(y, x, packed []float32, ep Epilogue) {
	kernel, group := c.slideKernel(), c.Channels/c.Groups
	j := slideJob{Conv: c, kernel: kernel.run, in: c.input(x), out: c.output(y, c.Filters), ep: ep}
	blocks, turns := slideBlocks.borrow(ceilDiv(j.out.width, kernel.pixels)), laneNumbers.borrow(group*cpu.lanes)
	defer blocks.release()
	defer turns.release()
	for i := range blocks.data {
		blocks.data[i] = c.slideBlock(min(i*kernel.pixels, j.out.width-kernel.pixels), kernel.pixels)
	}
	for i := range turns.data {
		turns.data[i] = int32(turnedLane(i%cpu.lanes, i/cpu.lanes, group))
	}
	j.slide = slide{
		weights: packed, bias: ep.Bias, blocks: blocks.data, turns: turns.data,
		channels: c.Channels, inRowGap: j.in.offset(0, 1, 0), weightGap: c.slideSize(),
	}
	j.lines = ceilDiv(chunk, j.out.width*c.Channels)
	spread(ceilDiv(c.Batch*j.out.height, j.lines), j)
}

// slideBlock describes some pixels of a row of the output, from the first on.
func (c Conv) slideBlock(first, pixels int) slideBlock {
	left, edge := first*c.StrideW-c.PadLeft, c.KernelW/2
	right := left + (pixels-1)*c.StrideW + c.KernelW - edge
	block := slideBlock{in: left * c.Channels, out: first * c.Channels}
	for i := range edge {
		for side, col := range [...]int{left + i, right + i} {
			if col >= 0 && col < c.Width {
				block.inside[side*edge+i] = -1
			}
		}
	}
	return block
}

// A slideJob has tasks of some lines of the output.
type slideJob struct {
	Conv
	kernel  func(slide)
	slide   slide
	in, out images
	ep      Epilogue
	lines   int
}

func (j slideJob) run(task int) {
	down, _ := j.axes()
	s, size := j.slide, j.out.offset(0, 1, 0)
	// The routine knows only Bias and ReLU. For more, a line is staged, since Add may be the output.
	var staged *buffer[float32]
	if j.ep.Add != nil || j.ep.Gate != nil {
		staged, j.ep.Bias = floats.borrow(size), nil
		defer staged.release()
	}
	s.relu = j.ep.ReLU && staged == nil
	for line, end := span(task, j.lines, j.Batch*j.out.height); line < end; line++ {
		rows, out := down.reading(line%j.out.height), j.out.data[line*size:][:size]
		s.out, s.tapRows = out, rows.count
		if rows.count > 0 {
			s.in = j.in.data[j.in.offset(line/j.out.height, rows.other, 0):]
			s.weights = j.slide.weights[rows.tap*s.weightGap/j.KernelH:]
		}
		if staged != nil {
			s.out = staged.data
		}
		j.kernel(s)
		if staged != nil {
			cpu.finishRows(out, staged.data, 0, 0, 1, size, j.ep.from(line*size, 0))
		}
		j.ep.Then.onRows(out, 1, size, 0)
	}
}
