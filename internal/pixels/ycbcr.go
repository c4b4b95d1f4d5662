package pixels

import "image"

// A colourMatrix turns YCbCr into RGB, in 16-bit fixed point.
type colourMatrix struct{ black, luma, redCr, greenCb, greenCr, blueCb int32 }

var (
	fullRange = colourMatrix{0, 65536, 91881, 22554, 46802, 116130}
	// WebP's luma runs from 16 to 235, which Go's own conversion overlooks.
	videoRange = colourMatrix{16, 76309, 104597, 25675, 53279, 132201}
)

func fromYCbCr(src *image.YCbCr, webp bool) Image {
	m := fullRange
	if webp {
		m = videoRange
	}
	out := newImage(Shape{src.Rect.Dy(), src.Rect.Dx(), 3})
	blue, red := newUpsampler(src, src.Cb, webp), newUpsampler(src, src.Cr, webp)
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
	across, down  int   // pixels a sample
	width, height int   // in samples
	left, right   int32 // what is added to round each half of a sample
	blend         []int32
	out           []byte
}

func newUpsampler(src *image.YCbCr, plane []byte, webp bool) *upsampler {
	u := &upsampler{plane: plane, stride: src.CStride, across: 1, down: 1, left: 8, right: 7}
	switch src.SubsampleRatio {
	case image.YCbCrSubsampleRatio422:
		u.across, u.left, u.right = 2, 4, 8
	case image.YCbCrSubsampleRatio420:
		u.across, u.down = 2, 2
	case image.YCbCrSubsampleRatio440:
		u.down = 2
	case image.YCbCrSubsampleRatio411:
		u.across = 4
	case image.YCbCrSubsampleRatio410:
		u.across, u.down = 4, 2
	}
	if webp {
		u.right = u.left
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
	previous := u.blend[0]
	for x, v := range u.blend {
		next := u.blend[min(x+1, u.width-1)]
		u.out[2*x], u.out[2*x+1] = byte((3*v+previous+u.left)>>4), byte((3*v+next+u.right)>>4)
		previous = v
	}
	return u.out
}
