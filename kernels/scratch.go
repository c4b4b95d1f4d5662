package kernels

import (
	"math/bits"
	"sync"
)

// A buffer is borrowed working memory with arbitrary contents.
type buffer[T any] struct {
	data []T
	home *sync.Pool
}

// A lender keeps buffers by capacity, in powers of two. Go aligns those to cache lines.
type lender[T any] [bits.UintSize]sync.Pool

var (
	floats lender[float32]
	ints   lender[int]
	scales lender[scale]
)

func (l *lender[T]) borrow(n int) *buffer[T] {
	class := bits.Len(uint(max(n, 64) - 1))
	b, ok := l[class].Get().(*buffer[T])
	if !ok {
		b = &buffer[T]{data: make([]T, 1<<class), home: &l[class]}
	}
	b.data = b.data[:n]
	return b
}

// release returns b, which may be nil.
func (b *buffer[T]) release() {
	if b != nil {
		b.home.Put(b)
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, multiple int) int { return ceilDiv(a, multiple) * multiple }

// span returns the bounds of the i-th piece when total is cut into pieces of size.
func span(i, size, total int) (lo, hi int) { return min(i*size, total), min((i+1)*size, total) }

func fill(x []float32, value float32) {
	if len(x) > 0 {
		x[0] = value
		repeat(x, 1)
	}
}

// repeat copies the first period elements of x over the rest, again and again.
func repeat(x []float32, period int) {
	for ; 0 < period && period < len(x); period *= 2 {
		copy(x[period:], x[:period])
	}
}

// optional returns x[lo:hi], or nil if x is nil.
func optional(x []float32, lo, hi int) []float32 {
	if x == nil {
		return nil
	}
	return x[lo:hi]
}

// from returns ep for the part of the output that starts at an index, which is in column col.
func (ep Epilogue) from(index, col int) Epilogue {
	return Epilogue{
		Bias: optional(ep.Bias, col, len(ep.Bias)), Add: optional(ep.Add, index, len(ep.Add)),
		ReLU: ep.ReLU, Gate: optional(ep.Gate, index, len(ep.Gate)), Then: ep.Then,
	}
}

// evenSize returns the size that cuts total into as few pieces of at most limit
// as there can be, all about equal, and rounds it up to a multiple.
func evenSize(total, limit, multiple int) int {
	return roundUp(ceilDiv(max(total, 1), ceilDiv(max(total, 1), limit)), multiple)
}
