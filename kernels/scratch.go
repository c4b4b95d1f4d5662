package kernels

import (
	"fmt"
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

// checkLen panics unless every operand has n elements. The assembly checks nothing.
func checkLen(call string, n int, operands ...[]float32) {
	for _, x := range operands {
		if len(x) != n {
			panic(fmt.Sprintf("kernels: %s: an operand has %d elements, want %d", call, len(x), n))
		}
	}
}

// checkOptional is checkLen for operands that may be nil.
func checkOptional(call string, n int, operands ...[]float32) {
	for _, x := range operands {
		if x != nil {
			checkLen(call, n, x)
		}
	}
}

// countRows returns n/cols and panics unless that is whole.
func countRows(call string, n, cols int) int {
	if n == 0 {
		return 0
	}
	if cols <= 0 || n%cols != 0 {
		panic(fmt.Sprintf("kernels: %s: %d elements are not whole rows of %d", call, n, cols))
	}
	return n / cols
}
