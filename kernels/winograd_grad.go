package kernels

const (
	// gradChannels bounds the channels and the filters of one task, whose sums should stay in the L2 cache.
	gradChannels = 64
	// gradPatches is about how many patches share one pass over those sums.
	gradPatches = 48
)

// weightGradWinograd runs the forward method's steps backward: at each point, the
// transformed inputs times the transformed dy, summed over the patches.
func (c Conv) weightGradWinograd(dy, x []float32) partialSums {
	out := c.output(dy, c.Filters)
	j := winogradGradJob{
		x: source{c.input(x), c.PadTop, c.PadLeft}, dy: source{images: out}, bands: bandsOf(out),
		depth: evenSize(c.Channels, gradChannels, lineFloats), width: evenSize(c.Filters, gradChannels, lineFloats),
	}
	tasksEach := ceilDiv(c.Channels, j.depth) * ceilDiv(c.Filters, j.width)
	j.parts = c.partialSums(j.count, ceilDiv(gradPatches, j.patches), tasksEach)
	spread(j.parts.count*tasksEach, j)
	return j.parts
}

// A winogradGradJob has tasks of depth channels by width filters, over one part's bands.
type winogradGradJob struct {
	x, dy source
	bands
	depth, width int
	parts        partialSums
}

func (j winogradGradJob) run(task int) {
	down, across := ceilDiv(j.x.channels, j.depth), ceilDiv(j.dy.channels, j.width)
	part := task / (down * across)
	channel, lastChannel := span(task/across%down, j.depth, j.x.channels)
	filter, lastFilter := span(task%across, j.width, j.dy.channels)
	sums := borrowPlanes(lastChannel-channel, lastFilter-filter)
	defer sums.release()
	j.accumulate(sums, part, channel, lastChannel-channel, filter)

	half := floats.borrow(points / 2 * sums.gap)
	defer half.release()
	row := j.dy.channels // of the IHWO gradient
	cpu.winogradWeightGrad(transform{
		in: sums.data, out: half.data, rounds: 1, count: pointSide, length: (lastChannel - channel) * sums.width,
		inGap: pointSide * sums.gap, inStep: sums.gap, outGap: pointSide * sums.gap, outStep: sums.gap,
	})
	cpu.winogradWeightGrad(transform{
		in: half.data, out: j.parts.at(part)[channel*9*row+filter:], rounds: 3, count: lastChannel - channel, length: sums.width,
		inGap: sums.gap, inStep: sums.width, inLeap: pointSide * sums.gap, outGap: row, outStep: 9 * row, outLeap: 3 * row,
	})
}

// accumulate sets sums, whose rows are depth channels and whose columns are filters.
func (j *winogradGradJob) accumulate(sums planes, part, channel, depth, filter int) {
	first, end := span(part, j.parts.share, j.count)
	block := evenSize(end-first, ceilDiv(gradPatches, j.patches), 1)
	inputs, grads := borrowPlanes(block*j.patches, depth), borrowPlanes(block*j.patches, sums.width)
	defer inputs.release()
	defer grads.release()
	rows, whole := listRows(evenly(1), evenly(sums.width), 0, depth), ints.borrow(1)
	defer rows.release()
	defer whole.release()
	whole.data[0] = 0
	columns := panelsOf(sums.width)
	for lo := first; lo < end; lo += block {
		hi := min(lo+block, end)
		j.x.transform(cpu.winogradInput, pointSide, inputs, j.bands, lo, hi, channel)
		j.dy.transform(cpu.winogradOutputGrad, patchSide, grads, j.bands, lo, hi, filter)
		t := tile{segments: whole.data, length: (hi - lo) * j.patches, aStep: depth, bStride: sums.width}
		for point := range points {
			for panel := range columns.count() {
				col, cols, _ := columns.at(panel)
				t.a, t.b, t.c, t.cols = inputs.at(point), grads.at(point)[col:], sums.at(point)[col:], cols
				if lo > first {
					t.ep.Add = t.c
				}
				rows.multiply(&t, nil)
			}
		}
	}
}
