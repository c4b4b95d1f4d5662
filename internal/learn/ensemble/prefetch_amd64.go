//go:build !purego

package ensemble

// prefetch has the cache fetch cells[row*stride] for each row, and waits for none.
//
//go:noescape
func prefetch(cells []byte, stride int, rows []uint16)
