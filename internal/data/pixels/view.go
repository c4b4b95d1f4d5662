package pixels

// Copy writes this view of the image pix to dst. Both lie by row, column and channel.
func (v View) Copy(dst, pix []byte, s Shape) {
	dst = dst[:s.Size()]
	if v == (View{}) {
		copy(dst, pix)
		return
	}
	clear(dst)
	first, end := max(-v.Right, 0), min(s.Width-v.Right, s.Width)
	step, line := s.Channels, s.Width*s.Channels
	for y := max(-v.Down, 0); y < min(s.Height-v.Down, s.Height) && first < end; y++ {
		row, src := dst[y*line:][first*step:end*step], pix[(y+v.Down)*line:][:line]
		if v.Flip {
			mirror(row, src[(s.Width-end-v.Right)*step:][:len(row)], step)
		} else {
			copy(row, src[(first+v.Right)*step:])
		}
	}
}

// mirror copies pixels of so many channels in reverse order.
func mirror(dst, src []byte, channels int) {
	if channels == 3 {
		for ; len(dst) >= 3 && len(src) >= 3; dst, src = dst[3:], src[:len(src)-3] {
			last := src[len(src)-3:]
			dst[0], dst[1], dst[2] = last[0], last[1], last[2]
		}
		return
	}
	for at := 0; at < len(dst); at += channels {
		for c := range channels {
			dst[at+c] = src[len(src)-channels-at+c]
		}
	}
}
