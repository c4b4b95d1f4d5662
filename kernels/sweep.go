package kernels

// A run is evenly spaced pixels of a row whose windows are cut alike.
type run struct {
	reach
	first, pixels int
}

var runs lender[run]

// A sweep calls a strip routine on every pixel of its output. Going forward that
// is the window's output; going backward, for a gradient, the window's input.
type sweep struct {
	kernel   func(strip)
	strip    strip // all that does not depend on the pixel
	from, to images
	down     axis
	backward bool
	// weightRow and weightCol are how far apart the weights of neighbouring taps lie.
	weightRow, weightCol int

	runs []run
	rows int // of a task
}

// sweep runs kernel with the operands in s. The weights of neighbouring taps lie tapSize apart.
func (w Window) sweep(kernel func(strip), s strip, tapSize int, backward bool) {
	if len(s.out) == 0 {
		return
	}
	down, across := w.axes()
	j := sweep{
		kernel: kernel, from: w.input(s.in), to: w.output(s.out, w.Channels), down: down, backward: backward,
		weightRow: w.KernelW * tapSize, weightCol: tapSize,
	}
	rowTaps, rowGap, colTaps, colGap := 1, down.dilation, 1, across.dilation
	inStep, outStep, reachOf := across.stride, 1, axis.reading
	if backward {
		j.from, j.to = w.output(s.in, w.Channels), w.input(s.out)
		rowTaps, rowGap = down.gaps()
		colTaps, colGap = across.gaps()
		inStep, outStep, reachOf = 1, across.stride, axis.readers
	}
	s.channels, s.inStep, s.outStep = w.Channels, inStep*w.Channels, outStep*w.Channels
	s.inRowGap, s.inColGap = j.from.offset(0, rowGap, 0), colGap*w.Channels
	s.weightRowGap, s.weightColGap = rowTaps*j.weightRow, colTaps*j.weightCol

	memory := runs.borrow(j.to.width)
	defer memory.release()
	j.strip, j.runs, j.rows = s, memory.data[:0], max(1, chunk/(j.to.width*w.Channels))
	for phase := range outStep {
		for col := phase; col < j.to.width; col += outStep {
			r := reachOf(across, col)
			if last := len(j.runs) - 1; col > phase && j.runs[last].tap == r.tap && j.runs[last].count == r.count {
				j.runs[last].pixels++
			} else {
				j.runs = append(j.runs, run{r, col, 1})
			}
		}
	}
	spread(ceilDiv(w.Batch*j.to.height, j.rows), j)
}

func (j sweep) run(task int) {
	s := j.strip
	for line, end := span(task, j.rows, j.to.batch*j.to.height); line < end; line++ {
		image, row := line/j.to.height, line%j.to.height
		var rows reach
		if j.backward {
			rows = j.down.readers(row)
		} else {
			rows = j.down.reading(row)
		}
		for _, cols := range j.runs {
			s.inAt, s.outAt = j.from.offset(image, rows.other, cols.other), j.to.offset(image, row, cols.first)
			s.weightAt = rows.tap*j.weightRow + cols.tap*j.weightCol
			s.pixels, s.tapRows, s.tapCols = cols.pixels, rows.count, cols.count
			j.kernel(s)
		}
	}
}
