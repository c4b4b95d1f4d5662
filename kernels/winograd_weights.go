package kernels

// transformsLate reports whether a layer keeps its nine taps, and transforms them as it
// runs. The points of so many weights take four times the memory, and about as long to fetch as to compute.
func transformsLate(channels, filters int) bool { return channels*filters >= wideLayer }

// winogradSize returns how many floats a layer's packed weights take.
func winogradSize(channels, filters int) int {
	if transformsLate(channels, filters) {
		return 9 * channels * filters
	}
	return points * channels * filters
}

// packWinograd packs nine taps of n columns. A panel is each point's rows in turn or,
// to be transformed late, the nine taps of each lineFloats rows in turn.
func packWinograd(packed []float32, taps stack, n int) {
	columns := panelsOf(n)
	spread(columns.count()*taps.depth/lineFloats, winogradPackJob{packed, taps, columns})
}

// A winogradPackJob has tasks of lineFloats rows of one panel.
type winogradPackJob struct {
	packed []float32
	taps   stack
	panels
}

func (j winogradPackJob) run(task int) {
	depth := j.taps.depth
	col, cols, _ := j.at(task * lineFloats / depth)
	row, size := task*lineFloats%depth, lineFloats*cols
	gather := func(taps []float32) {
		for tap := range 9 {
			j.taps.pack(taps[tap*size:], cols, tap*depth+row, tap*depth+row+lineFloats, col, cols)
		}
	}
	if transformsLate(depth, j.n) {
		gather(j.packed[9*(depth*col+row*cols):])
		return
	}
	taps := floats.borrow(9 * size)
	defer taps.release()
	gather(taps.data)
	transformTaps(j.packed[points*depth*col+row*cols:], depth*cols, taps.data, size)
}

// transformTaps turns nine taps of size floats each into the points, which lie gap apart.
func transformTaps(out []float32, gap int, taps []float32, size int) {
	cpu.winogradWeights(transform{in: taps, out: out, rounds: 1, count: 1, length: size, inGap: size, outGap: gap})
}
