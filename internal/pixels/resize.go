package pixels

import "math"

// weightBits is the precision of filter weights: a weighted byte fits an int32.
const weightBits = 22

// A tap gives an output pixel as a weighted run of input pixels.
type tap struct {
	first   int
	weights []int32
}

// triangleTaps returns the bilinear filter. When shrinking, the triangle widens
// to cover every input pixel, which is what antialiases.
func triangleTaps(in, out int) []tap {
	scale := float64(in) / float64(out)
	radius := max(scale, 1)
	taps := make([]tap, out)
	weights := make([]int32, 0, out*(2*int(radius)+3))
	for i := range taps {
		centre := float64((float64(i) + 0.5) * scale)
		first, end := max(int(centre-radius+0.5), 0), min(int(centre+radius+0.5), in)
		height := func(x int) float64 { return max(1-math.Abs(float64(x)+0.5-centre)/radius, 0) }
		var total float64
		for x := first; x < end; x++ {
			total += height(x)
		}
		start := len(weights)
		for x := first; x < end; x++ {
			weights = append(weights, int32(math.Round(height(x)/total*(1<<weightBits))))
		}
		taps[i] = tap{first, weights[start:]}
	}
	return taps
}

func unweigh(sum int32) byte { return clamp((sum + 1<<(weightBits-1)) >> weightBits) }

func (m Image) resizeWidth(width int) Image {
	out := newImage(Shape{m.Height, width, m.Channels})
	taps := triangleTaps(m.Width, width)
	for y := range m.Height {
		if m.Channels == 3 {
			resizeColourRow(out.row(y), m.row(y), taps)
		} else {
			resizeRow(out.row(y), m.row(y), taps, m.Channels)
		}
	}
	return out
}

func resizeRow(dst, src []byte, taps []tap, channels int) {
	for x, t := range taps {
		for c := range channels {
			run := src[t.first*channels+c:]
			var sum int32
			for i, w := range t.weights {
				sum += w * int32(run[i*channels])
			}
			dst[x*channels+c] = unweigh(sum)
		}
	}
}

// resizeColourRow is resizeRow for three channels, in one pass.
func resizeColourRow(dst, src []byte, taps []tap) {
	for x, t := range taps {
		run := src[3*t.first:]
		var r, g, b int32
		for i, w := range t.weights {
			p := (*[3]byte)(run[3*i : 3*i+3])
			r += w * int32(p[0])
			g += w * int32(p[1])
			b += w * int32(p[2])
		}
		dst[3*x], dst[3*x+1], dst[3*x+2] = unweigh(r), unweigh(g), unweigh(b)
	}
}

func (m Image) resizeHeight(height int) Image {
	out := newImage(Shape{height, m.Width, m.Channels})
	sums := make([]int32, m.Width*m.Channels)
	for y, t := range triangleTaps(m.Height, height) {
		clear(sums)
		for i, w := range t.weights {
			for x, v := range m.row(t.first + i)[:len(sums)] {
				sums[x] += w * int32(v)
			}
		}
		dst := out.row(y)
		for x, sum := range sums {
			dst[x] = unweigh(sum)
		}
	}
	return out
}
