package compress

import (
	"encoding/binary"
	"math"
	"slices"
)

// Threshold keeps only the places and signs of the largest values, and their
// mean magnitude. It loses most of a vector, so the sender must carry what it did
// not send over to the next one.
//
// The encoding is the magnitude, the length of what follows, and for each value a
// varint of twice its distance from the one before, plus 1 if it is negative.
type Threshold struct{}

const (
	// One value in keptOneIn is sent, which takes a little over a byte.
	keptOneIn = 20
	samples   = 16 * keptOneIn

	signBit  = 1 << 31
	infinity = 0x7f800000
)

// thresholdOf estimates from a sample the magnitude that the kept values reach.
// Magnitudes are compared by their bits, by which a NaN is the largest.
func thresholdOf(values []float32) uint32 {
	var buffer [samples]uint32
	sample := buffer[:min(samples, len(values))]
	for i := range sample {
		at := i
		if len(values) > samples {
			// Steps by the golden ratio cover every column of a matrix, which a stride may not.
			at = int(uint64(uint32(i)*0x9e3779b9) * uint64(len(values)) >> 32)
		}
		sample[i] = math.Float32bits(values[at]) &^ signBit
	}
	slices.Sort(sample)
	return max(sample[len(sample)-1-len(sample)/keptOneIn], 1)
}

// Append implements [Codec].
func (Threshold) Append(message []byte, values []float32) []byte {
	head := len(message)
	message = append(message, make([]byte, 8)...)
	if len(values) == 0 {
		return message
	}
	threshold, next, count, total := min(thresholdOf(values), infinity), 0, 0, 0.0
	for i, v := range values {
		if bits := math.Float32bits(v); bits&^signBit >= threshold {
			message = binary.AppendUvarint(message, uint64(i-next)<<1|uint64(bits>>31))
			next, count, total = i+1, count+1, total+math.Abs(float64(v))
		}
	}
	size := len(message) - head - 8
	binary.LittleEndian.PutUint32(message[head:], math.Float32bits(float32(total/float64(max(count, 1)))))
	binary.LittleEndian.PutUint32(message[head+4:], uint32(size))
	return append(message, make([]byte, wholeWords(size)-size)...)
}

// Add implements [Codec].
func (Threshold) Add(sum []float32, message []byte, scale float32) ([]byte, error) {
	if len(message) < 8 {
		return nil, ErrMalformed
	}
	magnitude := float32(math.Float32frombits(binary.LittleEndian.Uint32(message)) * scale)
	size, message := int(binary.LittleEndian.Uint32(message[4:])), message[8:]
	if wholeWords(size) > len(message) {
		return nil, ErrMalformed
	}
	signed := [2]float32{magnitude, -magnitude}
	for codes := message[:size]; len(codes) > 0; {
		code, n := binary.Uvarint(codes)
		if n <= 0 || code>>1 >= uint64(len(sum)) {
			return nil, ErrMalformed
		}
		sum[code>>1] += signed[code&1]
		sum, codes = sum[code>>1+1:], codes[n:]
	}
	return message[wholeWords(size):], nil
}
