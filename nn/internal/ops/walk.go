package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// taskSize is about how many elements make one task of a memory-bound kernel.
const taskSize = 16384

// walk visits a shape in row-major order, a line at a time, and follows up to
// three operands that each have strides of their own.
type walk struct {
	outer []walkAxis // at least one
	line  walkAxis
	lines int
}

type walkAxis struct {
	n      int
	stride offsets
}

// offsets has a position, or a distance, in each operand.
type offsets [3]int

// newWalk merges neighbouring axes wherever all operands allow, so that lines
// are as long as they can be.
func newWalk(shape []int, strides ...[]int) walk {
	var axes []walkAxis
	for i, n := range shape {
		if n == 1 {
			continue
		}
		axis, whole := walkAxis{n: n}, offsets{}
		for j, s := range strides {
			axis.stride[j], whole[j] = s[i], s[i]*n
		}
		if last := len(axes) - 1; last >= 0 && axes[last].stride == whole {
			axis.n *= axes[last].n
			axes = axes[:last]
		}
		axes = append(axes, axis)
	}
	for len(axes) < 2 {
		axes = slices.Insert(axes, 0, walkAxis{n: 1})
	}
	w := walk{outer: axes[:len(axes)-1], line: axes[len(axes)-1]}
	w.lines = tensor.Size(shape) / max(w.line.n, 1)
	return w
}

// A lineFunc gets where a line starts in row-major order, and in each operand.
type lineFunc func(start int, at offsets)

// visit calls f for lines lo to hi-1.
func (w walk) visit(lo, hi int, f lineFunc) {
	inner := w.outer[len(w.outer)-1]
	for lo < hi {
		at := w.locate(lo)
		for end := min(hi, lo+inner.n-lo%inner.n); lo < end; lo++ {
			f(lo*w.line.n, at)
			at = at.plus(inner.stride, 1)
		}
	}
}

// locate returns where a line starts in each operand.
func (w walk) locate(line int) offsets {
	var at offsets
	for _, axis := range slices.Backward(w.outer) {
		at = at.plus(axis.stride, line%axis.n)
		line /= axis.n
	}
	return at
}

func (o offsets) plus(stride offsets, n int) offsets {
	return offsets{o[0] + n*stride[0], o[1] + n*stride[1], o[2] + n*stride[2]}
}

// parallel returns a step that calls f for every line, on several threads.
func (w walk) parallel(f lineFunc) func() {
	return inRanges(w.lines, w.line.n, func(lo, hi int) { w.visit(lo, hi, f) })
}

// repeatsLines reports whether, from one line to the next, one of two operands
// runs on and the other either does too or starts its line again.
func (w walk) repeatsLines() bool {
	n, next := w.line.n, w.outer[len(w.outer)-1].stride
	return w.line.stride == offsets{1, 1} && (next == offsets{n, 0} || next == offsets{0, n})
}

// parallelBlocks is parallel for a walk that repeats lines. It hands f many lines
// at once, with how many elements of each operand they cover.
func (w walk) parallelBlocks(f func(start int, at, n offsets)) func() {
	inner := w.outer[len(w.outer)-1]
	return inRanges(w.lines, w.line.n, func(lo, hi int) {
		for lo < hi {
			lines := min(hi-lo, inner.n-lo%inner.n)
			f(lo*w.line.n, w.locate(lo), offsets{w.line.n, w.line.n}.plus(inner.stride, lines-1))
			lo += lines
		}
	})
}

// inRanges returns a step that spreads n items of size elements over the threads.
func inRanges(n, size int, f func(lo, hi int)) func() {
	each := max(1, taskSize/max(size, 1))
	task := func(i int) { f(i*each, min(n, (i+1)*each)) }
	return func() { kernels.Parallel((n+each-1)/each, task) }
}

// elements points to where a buffer will hold its elements when a step runs.
func elements[T tensor.Element](buffer *plan.Buffer) *[]T { return tensor.Field[T](&buffer.Tensor) }

// floats returns the elements of an optional buffer.
func floats(buffer *plan.Buffer) []float32 {
	if buffer == nil {
		return nil
	}
	return buffer.Floats
}
