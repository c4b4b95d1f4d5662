package onnx

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
)

// A spread is one spatial axis of a transposed convolution.
type spread struct{ kernel, stride, dilation, extra int }

func (s spread) reach() int { return (s.kernel-1)*s.dilation + 1 }

// taps is how many inputs meet in one output.
func (s spread) taps() int { return (s.reach() + s.stride - 1) / s.stride }

// lowerConvTranspose is an ordinary convolution with a channel for each place within a
// stride, whose results are then interleaved. So no product is spent on inserted zeros.
func lowerConvTranspose(n *node) *graph.Value {
	kernel, window := n.window(2)
	groups := n.int("group", 1)
	n.checkRange("group", 1, groups)
	axes := n.spreads(kernel, window)
	if n.err != nil {
		return n.in(0)
	}
	var margins []int
	for _, s := range axes {
		margins = append(margins, s.taps()-1)
	}
	conv := ops.Conv{Window: ops.Window{Pads: slices.Concat(margins, margins)}, Groups: groups}
	y := n.interleave(n.apply(conv, n.in(0), n.phases(n.in(1), axes, groups)), axes)
	for i := range axes {
		y = n.trimSpread(y, i, axes, window)
	}
	if bias := n.optional(2); bias != nil {
		y = n.add(y, n.along(bias, y, 1))
	}
	return y
}

func (n *node) spreads(kernel []int, w ops.Window) (axes []spread) {
	if len(kernel) == 0 {
		shape := declaredShape(n.in(1))
		kernel = shape[min(2, len(shape)):]
	}
	if len(kernel) == 0 || len(kernel) > 2 || slices.Min(kernel) < 1 {
		n.failf("a kernel of shape %v is not supported: it needs one or two spatial axes of known size", kernel)
		return nil
	}
	extras := n.sizes("output_padding", 0)
	for i, size := range kernel {
		axes = append(axes, spread{size, at(w.Strides, i, 1), at(w.Dilations, i, 1), at(extras, i, 0)})
		if max(size, axes[i].stride, axes[i].dilation, axes[i].reach()) > maxReach {
			n.failf("a kernel or a stride that reaches over %d elements is not supported", maxReach)
		}
	}
	return axes
}

const maxReach = 1 << 16

func at(values []int, i, otherwise int) int {
	if i < len(values) {
		return values[i]
	}
	return otherwise
}

func declaredShape(v *graph.Value) (shape []int) {
	switch {
	case v.Param != nil:
		return v.Param.Shape
	case v.Const != nil:
		return v.Const.Shape
	}
	for _, d := range v.Dims {
		shape = append(shape, d.Size)
	}
	return shape
}

// phases turns weights [C, M/groups, kernel...] into [M × strides..., C/groups, taps...].
func (n *node) phases(w *graph.Value, axes []spread, groups int) *graph.Value {
	sizes, places, taps := []int{0, 0}, []int{}, []int{}
	for i, s := range axes {
		// One zero after the kernel stands for all its gaps.
		var sources []int
		for tap := s.taps() - 1; tap >= 0; tap-- {
			for j := tap * s.stride; j < (tap+1)*s.stride; j++ {
				source := min(j/s.dilation, s.kernel)
				if j%s.dilation != 0 {
					source = s.kernel
				}
				sources = append(sources, source)
			}
		}
		w = n.apply(ops.Gather{Axis: 2 + i}, n.padAxis(w, 2+i, ints(0, 1)), ints(sources...))
		sizes, taps, places = append(sizes, s.taps(), s.stride), append(taps, 3+2*i), append(places, 4+2*i)
	}
	w = n.regroup(w, sizes...)
	w = n.reshape(w, ints(groups, -1), n.dims(w, 1, toEnd))
	w = n.transpose(w, slices.Concat([]int{0, 2}, places, []int{1}, taps)...)
	return n.reshape(w, ints(-1), n.dims(w, 2+len(axes), toEnd))
}

func (n *node) padAxis(x *graph.Value, axis int, pads *graph.Value) *graph.Value {
	return n.apply(ops.Pad{Mode: ops.PadConstant}, x, pads, number(0), ints(axis))
}

// interleave turns [N, M × strides..., sizes...] into [N, M, each size × its stride...].
func (n *node) interleave(y *graph.Value, axes []spread) *graph.Value {
	strides, order := []int{}, []int{0, 1}
	for i, s := range axes {
		strides, order = append(strides, s.stride), append(order, 2+len(axes)+i, 2+i)
	}
	sizes := n.dims(y, 2, toEnd)
	y = n.transpose(n.reshape(y, n.dim(y, 0), ints(-1), ints(strides...), sizes), order...)
	return n.reshape(y, n.dims(y, 0, 2), n.mul(sizes, ints(strides...)))
}

// trimSpread cuts spatial axis i to the size that the attributes ask for.
func (n *node) trimSpread(y *graph.Value, i int, axes []spread, w ops.Window) *graph.Value {
	s := axes[i]
	surplus := s.taps()*s.stride - s.reach() - s.extra
	before, after := ints(at(w.Pads, i, 0)), ints(at(w.Pads, len(axes)+i, 0))
	var total *graph.Value
	if wanted := n.sizes("output_shape", 1); len(wanted) >= len(axes) {
		total = n.sub(n.dim(y, 2+i), ints(surplus+wanted[len(wanted)-len(axes)+i]))
	} else if w.AutoPad != ops.NoAutoPad {
		total = ints(s.reach() + s.extra - s.stride)
	}
	if total != nil {
		cut := n.binary(ops.Max, total, ints(0))
		if before = n.div(cut, ints(2)); w.AutoPad != ops.SameUpper {
			before = n.sub(cut, before)
		}
		after = n.sub(total, before)
	}
	return n.padAxis(y, 2+i, n.concat(0, n.sub(ints(0), before), n.sub(ints(-surplus), after)))
}
