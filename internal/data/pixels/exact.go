package pixels

import (
	"math"
	"slices"
)

// A Library is one whose resizing a [Recipe] follows to the last bit. That is slower than
// our own, whose results are off by a level here and there. A pretrained classifier
// notices even that, in the third digit of a probability.
type Library string

// The libraries.
const (
	// Timm resizes with Pillow, and rounds a crop's margin to even.
	Timm Library = "timm"
	// Transformers resizes with torchvision, and rounds the margin down.
	Transformers Library = "transformers"
)

// pillowBits is how many bits Pillow's weights have after the point.
const pillowBits = 22

// A tap has the weights of one output pixel, from the input pixel first on.
type tap struct {
	first   int
	weights []int32
}

// taps gives those of w's pixels, and the bits that they have after the point.
func (l Library) taps(k kernel, in int, w window) (taps []tap, bits int) {
	var largest float64
	// The largest weight is at an end, where the kernel is cut, or else in any long stretch.
	for i := range min(w.whole, MaxSide) {
		_, shares := k.shares(in, w.whole, (w.whole-1+i)%w.whole)
		largest = max(largest, slices.Max(shares))
	}
	bits = pillowBits
	for l == Transformers && largest*float64(int(1)<<bits)+0.5 >= 1<<15 { // torchvision's weights fit 16 bits
		bits--
	}
	for i := range w.size {
		first, shares := k.shares(in, w.whole, w.first+i)
		weights := make([]int32, len(shares))
		for j, share := range shares {
			weights[j] = int32(math.Round(share * float64(int(1)<<bits)))
		}
		taps = append(taps, tap{first, weights})
	}
	return taps, bits
}

// shares says what pixel i of out takes from each input pixel from first on.
func (k kernel) shares(in, out, i int) (first int, shares []float64) {
	scale := float64(in) / float64(out)
	width, centre := max(scale, 1), float64((float64(i)+0.5)*scale)
	radius := float64(k.radius * width)
	first, end := max(int(centre-radius+0.5), 0), min(int(centre+radius+0.5), in)
	shares = make([]float64, end-first)
	var total float64
	for j := range shares {
		shares[j] = k.height(math.Abs(float64(first+j)+0.5-centre) / width)
		total += shares[j]
	}
	for j := range shares {
		shares[j] /= total
	}
	return first, shares
}

// resizeLike is [scratch.resize] in a library's own arithmetic.
func (s *scratch) resizeLike(l Library, out, m Image, k kernel, down, across window) {
	columns, columnBits := l.taps(k, m.Width, across)
	rows, rowBits := l.taps(k, m.Height, down)
	last := rows[len(rows)-1]
	top, stride := rows[0].first, across.size*m.Channels
	s.narrowed = sized(s.narrowed, (last.first+len(last.weights)-top)*stride)
	for y := range len(s.narrowed) / stride {
		narrow(s.narrowed[y*stride:], m.row(top+y), columns, m.Channels, uint(columnBits))
	}
	sums := make([]int32, stride)
	for y, t := range rows {
		clear(sums)
		for j, weight := range t.weights {
			for x, v := range s.narrowed[(t.first+j-top)*stride:][:len(sums)] {
				sums[x] += weight * int32(v)
			}
		}
		row := out.row(y)
		for x, sum := range sums {
			row[x] = rounded(sum, uint(rowBits))
		}
	}
}

func narrow(dst, src []byte, columns []tap, channels int, bits uint) {
	for x, t := range columns {
		pixels := src[t.first*channels:]
		if channels == 3 {
			var r, g, b int32
			for j, weight := range t.weights {
				p := (*[3]byte)(pixels[3*j:])
				r, g, b = r+weight*int32(p[0]), g+weight*int32(p[1]), b+weight*int32(p[2])
			}
			*(*[3]byte)(dst[3*x:]) = [3]byte{rounded(r, bits), rounded(g, bits), rounded(b, bits)}
			continue
		}
		for c := range channels {
			var sum int32
			for j, weight := range t.weights {
				sum += weight * int32(pixels[j*channels+c])
			}
			dst[x*channels+c] = rounded(sum, bits)
		}
	}
}

func rounded(sum int32, bits uint) byte { return clamp((sum + 1<<(bits-1)) >> bits) }
