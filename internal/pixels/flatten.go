package pixels

import (
	"image"
	"image/color"
)

// flatten converts any of the decoders' colour models to grey or RGB bytes.
func flatten(src image.Image, canvas image.Rectangle, format string) Image {
	switch src := src.(type) {
	case *image.Gray:
		return pick(src.Pix, src.Stride, canvas, 1, 1)
	case *image.NRGBA:
		return pick(src.Pix, src.Stride, canvas, 4, 3)
	case *image.RGBA:
		if src.Opaque() {
			return pick(src.Pix, src.Stride, canvas, 4, 3)
		}
	case *image.Paletted:
		return lookUp(src, canvas)
	case *image.YCbCr:
		return fromYCbCr(src, format == "webp")
	case *image.NYCbCrA:
		return fromYCbCr(&src.YCbCr, format == "webp")
	}
	out := newImage(Shape{canvas.Dy(), canvas.Dx(), 3})
	if isGrey(src.ColorModel()) {
		out = newImage(Shape{out.Height, out.Width, 1})
	}
	for y := range out.Height {
		row := out.row(y)
		for x := range out.Width {
			p := straight(src.At(x, y))
			copy(row[x*out.Channels:], p[:out.Channels])
		}
	}
	return out
}

// pick keeps the first channels of each pixel of step bytes.
func pick(pix []byte, stride int, canvas image.Rectangle, step, channels int) Image {
	out := newImage(Shape{canvas.Dy(), canvas.Dx(), channels})
	for y := range out.Height {
		dst, src := out.row(y), pix[y*stride:]
		if step == channels {
			copy(dst, src)
			continue
		}
		for x := range out.Width {
			*(*[3]byte)(dst[3*x:]) = [3]byte(src[step*x:])
		}
	}
	return out
}

// lookUp applies a palette. A GIF's frame may cover only part of the canvas.
func lookUp(src *image.Paletted, canvas image.Rectangle) Image {
	var table [256][3]byte
	for i, c := range src.Palette[:min(len(src.Palette), len(table))] {
		table[i] = straight(c)
	}
	out := newImage(Shape{canvas.Dy(), canvas.Dx(), 3})
	frame := src.Rect.Intersect(canvas)
	for y := frame.Min.Y; y < frame.Max.Y; y++ {
		dst := out.row(y)[3*frame.Min.X:]
		for x, index := range src.Pix[src.PixOffset(frame.Min.X, y):][:frame.Dx()] {
			*(*[3]byte)(dst[3*x:]) = table[index]
		}
	}
	if isGrey(src.Palette) {
		return out.grey()
	}
	return out
}

// straight returns a colour's red, green and blue, whatever its alpha.
func straight(c color.Color) [3]byte {
	switch c := c.(type) {
	case color.NRGBA:
		return [3]byte{c.R, c.G, c.B}
	case color.NRGBA64:
		return [3]byte{to8(uint32(c.R)), to8(uint32(c.G)), to8(uint32(c.B))}
	}
	r, g, b, a := c.RGBA()
	if a != 0 && a != 0xffff {
		r, g, b = min(r*0xffff/a, 0xffff), min(g*0xffff/a, 0xffff), min(b*0xffff/a, 0xffff)
	}
	return [3]byte{to8(r), to8(g), to8(b)}
}

// to8 scales 16 bits to the nearest of 8.
func to8(v uint32) byte { return byte((v + 128) / 257) }

// A colourMatrix turns YCbCr into RGB, in 16-bit fixed point.
type colourMatrix struct{ black, luma, redCr, greenCb, greenCr, blueCb int32 }

var (
	fullRange = colourMatrix{0, 65536, 91881, 22554, 46802, 116130}
	// WebP's luma runs from 16 to 235, which Go's own conversion overlooks.
	videoRange = colourMatrix{16, 76309, 104597, 25675, 53279, 132201}
)

func fromYCbCr(src *image.YCbCr, video bool) Image {
	m := fullRange
	if video {
		m = videoRange
	}
	out := newImage(Shape{src.Rect.Dy(), src.Rect.Dx(), 3})
	blue, red := newUpsampler(src, src.Cb), newUpsampler(src, src.Cr)
	for y := range out.Height {
		dst, cbs, crs := out.row(y), blue.row(y), red.row(y)
		for x, v := range src.Y[y*src.YStride:][:out.Width] {
			luma := (int32(v)-m.black)*m.luma + 1<<15
			cb, cr := int32(cbs[x])-128, int32(crs[x])-128
			*(*[3]byte)(dst[3*x:]) = [3]byte{
				clamp((luma + m.redCr*cr) >> 16),
				clamp((luma - m.greenCb*cb - m.greenCr*cr) >> 16),
				clamp((luma + m.blueCb*cb) >> 16),
			}
		}
	}
	return out
}

// An upsampler gives a chroma plane at full size, a row at a time. Halved
// planes are interpolated 3:1, as libjpeg and libwebp do; repeating samples
// would put coloured edges tens of levels away from theirs.
type upsampler struct {
	plane         []byte
	stride        int
	across, down  int // pixels a sample
	width, height int // in samples
	blend         []int32
	out           []byte
}

func newUpsampler(src *image.YCbCr, plane []byte) *upsampler {
	u := &upsampler{plane: plane, stride: src.CStride, across: 1, down: 1}
	switch src.SubsampleRatio {
	case image.YCbCrSubsampleRatio422:
		u.across = 2
	case image.YCbCrSubsampleRatio420:
		u.across, u.down = 2, 2
	case image.YCbCrSubsampleRatio440:
		u.down = 2
	case image.YCbCrSubsampleRatio411:
		u.across = 4
	case image.YCbCrSubsampleRatio410:
		u.across, u.down = 4, 2
	}
	u.width, u.height = (src.Rect.Dx()+u.across-1)/u.across, (src.Rect.Dy()+u.down-1)/u.down
	u.blend, u.out = make([]int32, u.width), make([]byte, u.width*u.across)
	return u
}

func (u *upsampler) row(y int) []byte {
	near := u.plane[y/u.down*u.stride:][:u.width]
	far := near
	if u.down == 2 {
		far = u.plane[min(max(y/2+y%2*2-1, 0), u.height-1)*u.stride:][:u.width]
	} else if u.across == 1 {
		return near
	}
	for x, v := range near {
		u.blend[x] = 3*int32(v) + int32(far[x])
	}
	if u.across != 2 {
		for x := range u.out {
			u.out[x] = byte((u.blend[x/u.across] + 1 + int32(y%2)) >> 2)
		}
		return u.out
	}
	// Left and right round differently, so that the errors cancel.
	left, right := int32(8), int32(7)
	if u.down == 1 {
		left, right = 4, 8
	}
	previous := u.blend[0]
	for x, v := range u.blend {
		next := u.blend[min(x+1, u.width-1)]
		u.out[2*x], u.out[2*x+1] = byte((3*v+previous+left)>>4), byte((3*v+next+right)>>4)
		previous = v
	}
	return u.out
}
