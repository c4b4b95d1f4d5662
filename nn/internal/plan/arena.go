package plan

import (
	"slices"
	"unsafe"
)

// alignment is a cache line, and the widest vector.
const alignment = 64

// assignBuffers gives each computed variable a byte offset in the arena, reusing
// the space of those that are no longer read, and returns the arena's size.
func (b *Builder) assignBuffers() int {
	const released = -1
	last := b.lastUses()
	var space allocator
	for i, call := range b.instrs {
		if call.isView() {
			continue
		}
		dying := func(v *Var) bool { return v != nil && v.inArena() && last[v.Base()] == i }
		donor := donorOf(call, dying)
		for j, v := range call.Out {
			switch {
			case !v.inArena():
			case j == 0 && donor != nil:
				v.index = donor.index
				last[donor] = released
			default:
				v.index = space.take(v.bytes())
			}
		}
		for _, v := range slices.Concat(call.In, call.Out) {
			if dying(v) {
				space.release(v.Base().index, v.bytes())
				last[v.Base()] = released
			}
		}
	}
	return space.size
}

// lastUses returns, for each variable that is not a view, the index of the last
// call to touch it.
func (b *Builder) lastUses() map[*Var]int {
	last := map[*Var]int{}
	for i, call := range b.instrs {
		for _, v := range slices.Concat(call.In, call.Out) {
			if v != nil && !call.isView() {
				last[v.Base()] = i
			}
		}
	}
	for _, v := range b.outputs {
		last[v.Base()] = len(b.instrs)
	}
	return last
}

// donorOf returns an input on top of which the call may write its first result.
func donorOf(call *Instr, dying func(*Var) bool) *Var {
	kernel, ok := call.Kernel.(InPlace)
	if !ok {
		return nil
	}
	for _, v := range call.In {
		if !dying(v) || v.DType != call.Out[0].DType || v.Size() != call.Out[0].Size() {
			continue
		}
		allowed := true
		for i, w := range call.In {
			allowed = allowed && (w == nil || w.Base() != v.Base() || kernel.Overwrites(i))
		}
		if allowed {
			return v.Base()
		}
	}
	return nil
}

func (v *Var) inArena() bool { return !v.fixed && v.Base().home == inArena }

func (v *Var) bytes() int { return (v.Size()*v.DType.Bytes() + alignment - 1) &^ (alignment - 1) }

// allocator hands out ranges of an arena that grows as needed.
type allocator struct {
	size int
	free []gap // in order, and never adjacent
}

type gap struct{ lo, hi int }

// take returns the start of n bytes from the smallest gap that has room.
func (a *allocator) take(n int) int {
	best := -1
	for i, g := range a.free {
		if g.hi-g.lo >= n && (best < 0 || g.hi-g.lo < a.free[best].hi-a.free[best].lo) {
			best = i
		}
	}
	if best < 0 {
		if len(a.free) == 0 || a.free[len(a.free)-1].hi < a.size {
			a.free = append(a.free, gap{a.size, a.size})
		}
		best = len(a.free) - 1
		a.size = a.free[best].lo + n
		a.free[best].hi = a.size
	}
	start := a.free[best].lo
	if a.free[best].lo += n; a.free[best].lo == a.free[best].hi {
		a.free = slices.Delete(a.free, best, best+1)
	}
	return start
}

func (a *allocator) release(start, n int) {
	if n == 0 {
		return
	}
	freed := gap{start, start + n}
	i, _ := slices.BinarySearchFunc(a.free, start, func(g gap, start int) int { return g.lo - start })
	j := i
	if j < len(a.free) && a.free[j].lo == freed.hi {
		freed.hi = a.free[j].hi
		j++
	}
	if i > 0 && a.free[i-1].hi == freed.lo {
		i--
		freed.lo = a.free[i].lo
	}
	a.free = slices.Replace(a.free, i, j, freed)
}

// newArena returns at least size aligned bytes, and some even for size 0.
func newArena(size int) []byte {
	memory := make([]byte, size+2*alignment)
	skip := -uintptr(unsafe.Pointer(&memory[0])) % alignment
	return memory[skip:]
}

// elementsAt returns n elements of an arena, from a byte offset on.
func elementsAt[T any](arena []byte, offset, n int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&arena[offset])), n)
}
