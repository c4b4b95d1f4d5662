//go:build !purego

package ensemble

import (
	"golang.org/x/sys/cpu"

	"github.com/gradbeam/gradbeam/kernels"
)

func init() {
	if kernels.Tier() == "avx512" && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2 {
		partition = partitionAVX512
	}
}

// prefetch has the cache fetch cells[row*stride] for each row, and waits for none.
//
//go:noescape
func prefetch(cells []byte, stride int, rows []uint16)

// partitionAVX512 looks at the whole column, 64 cells at a time, which is quicker than gathering a few of them.
func partitionAVX512(rows []uint16, p *parting, cells []byte) int32 {
	if len(rows) <= sparseRows {
		return partitionGo(rows, p, cells)
	}
	markCells(&p.cellMarks, cells, &p.left)
	markRows(&p.rowMarks, rows, &p.cellMarks)
	lefts := moveMarked(rows, &p.rights, &p.rowMarks)
	copy(rows[lefts:], p.rights[:])
	return int32(lefts)
}

// markCells sets bit i of marks to left.has(cells[i]).
//
//go:noescape
func markCells(marks *cellMarks, cells []byte, left *binSet)

// markRows sets bit i of marks to bit rows[i] of cells.
//
//go:noescape
func markRows(marks *rowMarks, rows []uint16, cells *cellMarks)

// moveMarked moves the marked rows to the front, and the others to rights. It counts the first.
//
//go:noescape
func moveMarked(rows []uint16, rights *[slabRows]uint16, marks *rowMarks) int

// countPair is countGroup for two groups. Two more starts must follow the last.
//
//go:noescape
func countPair(packed *[2][fieldGroup][256]int64, cells []byte, starts []uint32, gradients []int64)
