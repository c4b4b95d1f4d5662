package ensemble

import "encoding/binary"

// A parting is the working memory for one split's partitions.
type parting struct {
	left binSet
	// sides has a 1 for each bin in left.
	sides     [256]byte
	rights    [slabRows]uint16
	cellMarks cellMarks
	rowMarks  rowMarks
}

// These have a bit for each cell of a column, with room to read two vectors on, and for each row of a node.
type (
	cellMarks [slabRows/16 + 64]uint16
	rowMarks  [slabRows / 32]uint32
)

func (p *parting) set(left binSet) {
	p.left = left
	for bin := range p.sides {
		p.sides[bin] = byte(left.has(byte(bin)))
	}
}

const (
	// overread is how many bytes must follow the last of a partition's cells.
	overread = 63
	// sparseRows of a slab, or fewer, leave much of a column's memory unread.
	sparseRows = 512
)

// partition puts first the rows whose cell goes left, and counts them. Both sides keep their order.
var partition = partitionGo

func partitionGo(rows []uint16, p *parting, cells []byte) int32 {
	rights, goLeft := &p.rights, &p.sides
	// Where loads may not pass stores of unknown address, as in many virtual machines, a load after
	// each row's stores would wait for them. So sides are found in a loop of their own, and rows loaded in fours.
	const last = slabRows - 1
	var found [256]byte
	l, at := 0, 0
	for at+4 <= len(rows) {
		some := rows[at:][:min(len(found), (len(rows)-at)&^3)]
		for i, row := range some {
			found[byte(i)] = goLeft[cells[row]]
		}
		for i := 0; i+4 <= len(some); i, at = i+4, at+4 {
			four, left := (*[4]uint16)(some[i:]), int(binary.LittleEndian.Uint32(found[i&252:]))
			a, b, c, d := four[0], four[1], four[2], four[3]
			rows[l], rights[(at-l)&last] = a, a
			l += left & 1
			rows[l], rights[(at+1-l)&last] = b, b
			l += left >> 8 & 1
			rows[l], rights[(at+2-l)&last] = c, c
			l += left >> 16 & 1
			rows[l], rights[(at+3-l)&last] = d, d
			l += left >> 24
		}
	}
	for ; at < len(rows); at++ {
		row := rows[at]
		rows[l], rights[(at-l)&last] = row, row
		l += int(goLeft[cells[row]])
	}
	copy(rows[l:], rights[:])
	return int32(l)
}
