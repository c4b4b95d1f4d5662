package kernels

// A 3×3 convolution by Winograd's method cuts the output into patches of 4×4. The
// 6×6 inputs of a patch and the weights are each transformed to 36 points, every
// point is one matrix product over the channels, and a last transform gives the
// patch: a quarter of the direct method's multiplications. A band is one row of
// patches of one image.
const (
	patchSide = 4
	pointSide = 6
	points    = pointSide * pointSide
)

// blockPatches is about how many patches share one pass over the weights.
const blockPatches = 32

// suitsWinograd does not look at the batch, so that an image's result does not depend on it.
func (c Conv) suitsWinograd() bool {
	height, width := c.Output()
	patches := ceilDiv(height, patchSide) * ceilDiv(width, patchSide)
	return c.KernelH == 3 && c.KernelW == 3 && c.Groups == 1 &&
		max(c.StrideH, c.StrideW, c.DilationH, c.DilationW) == 1 && max(c.PadTop, c.PadLeft) <= 2 && min(c.Height, c.Width) > 0 &&
		c.Channels%lineFloats == 0 && c.Filters%lineFloats == 0 && 2*points*patches <= c.taps()*height*width && patches > 0
}

// bands describe how an output is cut into patches.
type bands struct{ count, perImage, patches int }

func bandsOf(out images) bands {
	perImage := ceilDiv(out.height, patchSide)
	return bands{out.batch * perImage, perImage, ceilDiv(out.width, patchSide)}
}

// at returns the image of a band and its first row.
func (b bands) at(band int) (image, row int) { return band / b.perImage, band % b.perImage * patchSide }

// winograd sets out to the convolution of in with packed weights, finished by ep.
func winograd(out images, in source, packed []float32, ep Epilogue) {
	j := winogradJob{out: out, in: in, packed: packed, ep: ep, bands: bandsOf(out), panels: panelsOf(out.channels)}
	blocks := ceilDiv(j.count*j.patches, blockPatches)
	if blocks > Threads() {
		blocks -= blocks % Threads()
	}
	j.block = ceilDiv(j.count, blocks)
	blocks = ceilDiv(j.count, j.block)
	// With few patches, threads share the panels, and each transforms the input again.
	j.group = ceilDiv(j.panels.count(), ceilDiv(Threads(), blocks))
	spread(blocks*ceilDiv(j.panels.count(), j.group), j)
}

// A winogradJob has tasks of a block of bands by a group of panels.
type winogradJob struct {
	out    images
	in     source
	packed []float32
	ep     Epilogue
	bands
	panels       panels
	block, group int
}

func (j winogradJob) run(task int) {
	groups, depth := ceilDiv(j.panels.count(), j.group), j.in.channels
	first, end := span(task/groups, j.block, j.count)
	patches := (end - first) * j.patches
	inputs, sums := borrowPlanes(patches, depth), borrowPlanes(patches, j.panels.width)
	defer inputs.release()
	defer sums.release()
	j.in.transform(cpu.winogradInput, pointSide, inputs, j.bands, first, end, 0)

	rows, whole := listRows(evenly(depth), evenly(sums.width), 0, patches), ints.borrow(1)
	defer rows.release()
	defer whole.release()
	whole.data[0] = 0
	for panel, last := span(task%groups, j.group, j.panels.count()); panel < last; panel++ {
		col, cols, _ := j.panels.at(panel)
		t := tile{segments: whole.data, length: depth, aStep: 1, bStride: cols, cols: cols}
		if transformsLate(depth, j.panels.n) {
			multiplyTaps(t, rows, inputs, sums, j.packed[9*depth*col:])
		} else {
			multiplyPoints(t, rows, inputs, sums, j.packed[points*depth*col:])
		}
		j.store(sums, first, end, col, cols)
	}
}

// multiplyPoints sets the sums at each point from a panel of transformed weights.
func multiplyPoints(t tile, rows rowTable, inputs, sums planes, weights []float32) {
	size := t.length * t.cols
	for point := range points {
		t.a, t.b, t.c, weights = inputs.at(point), weights, sums.at(point), weights[size:]
		rows.multiply(&t, weights[:min(len(weights), size)])
	}
}

// multiplyTaps gives the same bits from a panel of taps, which it transforms a few channels at a time.
func multiplyTaps(t tile, rows rowTable, inputs, sums planes, taps []float32) {
	const channels = 2 * lineFloats
	depth, size := t.length, lineFloats*t.cols
	weights := borrowPlanes(channels, t.cols)
	defer weights.release()
	for first := 0; first < depth; first += channels {
		t.length = min(channels, depth-first)
		for at := 0; at < t.length*t.cols; at += size {
			transformTaps(weights.data[at:], weights.gap, taps, size)
			taps = taps[9*size:]
		}
		share := min(len(taps), 9*channels*t.cols) / points // of the next taps, to fetch meanwhile
		for point := range points {
			t.a, t.b, t.c = inputs.at(point)[first:], weights.at(point), sums.at(point)
			if first > 0 {
				t.ep.Add = t.c
			}
			rows.multiply(&t, taps[point*share:][:share])
		}
	}
}

// store transforms the sums of some bands back to pixels, and finishes them.
func (j *winogradJob) store(sums planes, first, end, col, cols int) {
	line := j.patches * patchSide * cols
	memory := floats.borrow((pointSide + patchSide) * line)
	defer memory.release()
	half, pixels := memory.data[:pointSide*line], memory.data[pointSide*line:]
	for band := first; band < end; band++ {
		cpu.winogradOutput(transform{
			in: sums.data[(band-first)*j.patches*sums.width:], out: half, rounds: pointSide, count: j.patches, length: cols,
			inGap: sums.gap, inStep: sums.width, inLeap: pointSide * sums.gap, outGap: cols, outStep: patchSide * cols, outLeap: line,
		})
		cpu.winogradOutput(transform{in: half, out: pixels, rounds: 1, count: 1, length: j.out.width * cols, inGap: line, outGap: line})
		image, top := j.at(band)
		for row := range min(patchSide, j.out.height-top) {
			at := j.out.offset(image, top+row, 0) + col
			cpu.finishRows(j.out.data[at:], pixels[row*line:], j.out.channels, cols, j.out.width, cols, j.ep.from(at, col))
			j.ep.Then.onRows(j.out.data[at:], j.out.width, cols, j.out.channels)
		}
	}
}
