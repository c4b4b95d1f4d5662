package blocks

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// rows is a view of a block's bytes, or of a piece's.
type rows struct {
	data []byte
	size int // of a row's fixed part
	// ends has where each row ends, if they have tails.
	ends []uint32
}

// cutRows gives a view of the whole rows in data. With tails, the last four bytes of a row's fixed part count those that follow it.
func cutRows(data []byte, featureBytes int, tails bool) rows {
	r := rows{data: data, size: rowHeader + featureBytes}
	if !tails {
		return r
	}
	r.ends = []uint32{}
	for end := r.size; end <= len(data); end += r.size {
		if end += int(binary.LittleEndian.Uint32(data[end-4:])); end <= len(data) {
			r.ends = append(r.ends, uint32(end))
		}
	}
	return r
}

func (r rows) count() int {
	if r.ends == nil {
		return len(r.data) / r.size
	}
	return len(r.ends)
}

func (r rows) at(i int) []byte {
	switch {
	case r.ends == nil:
		return r.data[i*r.size:][:r.size]
	case i == 0:
		return r.data[:r.ends[0]]
	}
	return r.data[r.ends[i-1]:r.ends[i]]
}

// A place is a row's key, and its number before sorting.
type place struct {
	key uint64
	row int
}

// sorted gives the rows in the order of their keys. It may move them within r.
func (r rows) sorted() []byte {
	places := make([]place, r.count())
	for i := range places {
		places[i] = place{binary.LittleEndian.Uint64(r.at(i)), i}
	}
	slices.SortFunc(places, func(a, b place) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return bytes.Compare(r.at(a.row), r.at(b.row))
	})
	if r.ends == nil {
		r.permute(places)
		return r.data
	}
	sorted := make([]byte, 0, len(r.data))
	for _, p := range places {
		sorted = append(sorted, r.at(p.row)...)
	}
	return sorted
}

// permute moves rows of one size along the cycles of the permutation, so no second block is needed.
func (r rows) permute(places []place) {
	first := make([]byte, r.size)
	for i := range places {
		if places[i].row == i {
			continue
		}
		copy(first, r.at(i))
		at := i
		for places[at].row != i {
			from := places[at].row
			copy(r.at(at), r.at(from))
			places[at].row, at = at, from
		}
		copy(r.at(at), first)
		places[at].row = at
	}
}
