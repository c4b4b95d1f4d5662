package lake

import (
	"encoding/binary"
	"testing"
)

// vector has a chunk of each kind: runs, a list, and a bitmap.
func vector() []byte {
	full := make([]uint64, 1024)
	for i := range 65 {
		full[i] = 1<<64 - 1
	}
	var data []byte
	for _, part := range []any{
		uint32(vectorMagic), uint64(1), uint32(0), uint32(cookieWithRuns | 2<<16), byte(1),
		[]uint16{0, 3, 1, 1, 5, 65*64 - 1}, []uint16{2, 7, 2, 65535, 0}, []uint16{0, 9}, full,
	} {
		data, _ = binary.Append(data, binary.LittleEndian, part)
	}
	return data
}

func TestVector(t *testing.T) {
	p := positions{}
	if err := p.addVector(t.Context(), Delete{Inline: vector(), Count: 4 + 2 + 65*64}); err != nil {
		t.Fatal(err)
	}
	for row, want := range map[int64]bool{
		6: false, 7: true, 9: true, 10: false, 65535: true, 65536: true, 65537: false, 65545: true, 5<<16 + 4159: true, 5<<16 + 4160: false,
	} {
		if p.has(row) != want {
			t.Errorf("row %d is deleted: %t", row, !want)
		}
	}
	if err := (positions{}).addVector(t.Context(), Delete{Inline: vector(), Count: 7}); err == nil {
		t.Error("another count than the log's passed")
	}
}

func FuzzVector(f *testing.F) {
	f.Add(vector())
	f.Fuzz(func(t *testing.T, data []byte) {
		if p := (positions{}); p.decode(data) == nil && len(p) > len(data) {
			t.Errorf("%d chunks from %d bytes", len(p), len(data))
		}
	})
}
