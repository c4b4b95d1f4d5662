package orcio

import (
	"encoding/binary"
)

const (
	shortestRun = 3
	longestRun  = 512
)

// byteRuns decodes bytes: each run is one byte repeated, or a list.
type byteRuns struct {
	*stream
	run  [130]byte
	rest []byte
}

func (r *byteRuns) read(into []byte) {
	for len(into) > 0 {
		if len(r.rest) == 0 {
			r.nextRun()
		}
		n := copy(into, r.rest)
		into, r.rest = into[n:], r.rest[n:]
	}
}

func (r *byteRuns) nextRun() {
	header := int(int8(r.byte()))
	if header < 0 {
		r.rest = r.run[:-header]
		r.fill(r.rest)
		return
	}
	r.rest = r.run[:header+shortestRun]
	repeated := r.byte()
	for i := range r.rest {
		r.rest[i] = repeated
	}
}

// bitRuns decodes booleans, eight to a byte from its highest bit.
type bitRuns struct {
	byteRuns
	bits [1]byte
	left int
}

func (r *bitRuns) next() bool {
	if r.left == 0 {
		r.read(r.bits[:])
		r.left = 8
	}
	r.left--
	return r.bits[0]>>r.left&1 != 0
}

// intRuns decodes integers in either version of the run-length encoding.
type intRuns struct {
	*stream
	signed, version2 bool

	run    [longestRun]int64
	rest   []int64
	packed [longestRun*8 + 16]byte // with room to load a whole word at the end
}

func (r *intRuns) read(into []int64) {
	for len(into) > 0 {
		if len(r.rest) == 0 {
			r.nextRun()
		}
		n := copy(into, r.rest)
		into, r.rest = into[n:], r.rest[n:]
	}
}

func unzigzag(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }

func (r *intRuns) value(stored uint64) int64 {
	if r.signed {
		return unzigzag(stored)
	}
	return int64(stored)
}

func (r *intRuns) nextRun() {
	const shortRepeat, direct, patchedBase = 0, 1, 2
	header := r.byte()
	if !r.version2 {
		r.firstVersion(int(int8(header)))
		return
	}
	if header>>6 == shortRepeat {
		r.sequence(int(header&7)+shortestRun, r.value(r.bigEndian(int(header>>3)+1)), 0)
		return
	}
	code := header >> 1 & 31
	r.rest = r.run[:int(header&1)<<8+int(r.byte())+1]
	switch header >> 6 {
	case direct:
		r.unpackBits(r.rest, widths[code])
		for i := 0; r.signed && i < len(r.rest); i++ {
			r.rest[i] = unzigzag(uint64(r.rest[i]))
		}
	case patchedBase:
		r.patched(widths[code])
	default:
		r.deltas(code)
	}
}

func (r *intRuns) firstVersion(header int) {
	if header >= 0 {
		step := int64(int8(r.byte()))
		r.sequence(header+shortestRun, r.value(r.uvarint()), step)
		return
	}
	r.rest = r.run[:-header]
	for i := range r.rest {
		r.rest[i] = r.value(r.uvarint())
	}
}

func (r *intRuns) sequence(n int, first, step int64) {
	r.rest = r.run[:n]
	for i := range r.rest {
		r.rest[i] = first + int64(i)*step
	}
}

func (r *intRuns) bigEndian(bytes int) (v uint64) {
	for range bytes {
		v = v<<8 | uint64(r.byte())
	}
	return v
}

// widths are the numbers of bits that five bits can name.
var widths = [32]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64}

// unpackBits rests on this: a value of over 32 bits starts on a byte, so every value lies within one word.
func (r *intRuns) unpackBits(into []int64, width int) {
	r.fill(r.packed[:(len(into)*width+7)/8])
	for i := range into {
		bit := i * width
		into[i] = int64(binary.BigEndian.Uint64(r.packed[bit>>3:]) << (bit & 7) >> (64 - width))
	}
}

func (r *intRuns) deltas(code byte) {
	first := r.value(r.uvarint())
	step := unzigzag(r.uvarint())
	if code == 0 || len(r.rest) <= 2 {
		r.sequence(len(r.rest), first, step)
		return
	}
	r.rest[0], r.rest[1] = first, first+step
	r.unpackBits(r.rest[2:], widths[code])
	for i := 2; i < len(r.rest); i++ {
		if step < 0 {
			r.rest[i] = -r.rest[i]
		}
		r.rest[i] += r.rest[i-1]
	}
}

// patched reads narrow distances from a base, and then the upper bits of the few that have any.
func (r *intRuns) patched(width int) {
	third, fourth := r.byte(), r.byte()
	baseBytes, patchWidth, gapWidth := int(third>>5)+1, widths[third&31], int(fourth>>5)+1
	stored, sign := r.bigEndian(baseBytes), uint64(1)<<(8*baseBytes-1)
	base := int64(stored &^ sign)
	if stored&sign != 0 {
		base = -base
	}
	r.unpackBits(r.rest, width)
	if patchWidth+gapWidth > 64 {
		panic(errDamaged)
	}
	code := 0
	for widths[code] < patchWidth+gapWidth {
		code++
	}
	var room [31]int64
	patches := room[:fourth&31]
	r.unpackBits(patches, widths[code])
	at := uint64(0)
	for _, patch := range patches {
		if at += uint64(patch) >> patchWidth; at >= uint64(len(r.rest)) {
			panic(errDamaged)
		}
		r.rest[at] |= patch & (1<<patchWidth - 1) << width
	}
	for i := range r.rest {
		r.rest[i] += base
	}
}
