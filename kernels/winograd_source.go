package kernels

// planes are a matrix for each of Winograd's points.
type planes struct {
	*buffer[float32]
	width, gap int
}

func borrowPlanes(rows, width int) planes {
	// The extra line keeps the planes out of each other's sets in the cache.
	gap := rows*width + lineFloats
	return planes{floats.borrow(points * gap), width, gap}
}

func (p planes) at(point int) []float32 { return p.data[point*p.gap:] }

// A source is images seen with rows of zeros above and columns to the left, and
// any number on the other sides.
type source struct {
	images
	top, left int
}

// transform writes a row of the planes for each patch of bands first to end. It
// takes side×side pixels of the patch, and as many channels from channel on as
// the planes are wide.
func (s *source) transform(kernel func(transform), side int, to planes, b bands, first, end, channel int) {
	depth := to.width
	width := b.patches*patchSide + side - patchSide
	inside, line := min(s.width, width-s.left), width*depth
	memory := floats.borrow((pointSide + side) * line)
	defer memory.release()
	half, edge := memory.data[:pointSide*line], memory.data[pointSide*line:]
	for i := range pointSide {
		clear(half[i*line:][:s.left*depth])
		clear(half[i*line:][(s.left+inside)*depth : line])
	}
	for band := first; band < end; band++ {
		image, top := b.at(band)
		top -= s.top
		down := transform{out: half[s.left*depth:], rounds: 1, count: inside, length: depth, outGap: line, outStep: depth}
		if top >= 0 && top+side <= s.height {
			down.in, down.inGap, down.inStep = s.data[s.offset(image, top, 0)+channel:], s.width*s.channels, s.channels
		} else {
			down.in, down.inGap, down.inStep = edge, line, depth
			for i := range side {
				if row := top + i; row >= 0 && row < s.height {
					cpu.copyRows(edge[i*line:], s.data[s.offset(image, row, 0)+channel:], depth, s.channels, inside, depth)
				} else {
					clear(edge[i*line:][:inside*depth])
				}
			}
		}
		if down.inStep == depth {
			down.count, down.length = 1, inside*depth
		}
		kernel(down)
		kernel(transform{
			in: half, out: to.data[(band-first)*b.patches*depth:], rounds: pointSide, count: b.patches, length: depth,
			inGap: depth, inStep: patchSide * depth, inLeap: line, outGap: to.gap, outStep: depth, outLeap: pointSide * to.gap,
		})
	}
}
