package onnx

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

var autoPadNames = []string{ops.NoAutoPad: "NOTSET", ops.SameUpper: "SAME_UPPER", ops.SameLower: "SAME_LOWER"}

// window returns the attributes that convolution and pooling share.
func (n *node) window(maxAxes int) (kernel []int, w ops.Window) {
	kernel = n.sizes("kernel_shape", 1)
	if len(kernel) > maxAxes {
		n.failf("%d spatial axes are not supported", len(kernel))
	}
	w = ops.Window{Strides: n.sizes("strides", 1), Dilations: n.sizes("dilations", 1), Pads: n.sizes("pads", 0)}
	if n.text("auto_pad", "") == "VALID" {
		w.Pads = nil
	} else {
		w.AutoPad = ops.AutoPad(slices.Index(autoPadNames, choice(n, "auto_pad", autoPadNames...)))
	}
	return kernel, w
}

func lowerConv(n *node) *graph.Value { return n.apply(n.convolution(), n.inputs...) }

func (n *node) convolution() ops.Conv {
	_, w := n.window(2) // the weights give the kernel's shape
	groups := n.int("group", 1)
	n.checkRange("group", 1, groups)
	return ops.Conv{Window: w, Groups: groups}
}

func lowerMaxPool(n *node) *graph.Value {
	n.ignore("storage_order") // of the indices, which are refused
	kernel, w := n.window(3)
	x := n.in(0) // its integers have 8 bits, which float32 holds
	return n.cast(n.apply(ops.MaxPool{Kernel: kernel, Window: w, Ceil: n.flag("ceil_mode")}, n.cast(x, tensor.Float32)), x.DType)
}

func lowerAveragePool(n *node) *graph.Value {
	kernel, w := n.window(3)
	op := ops.AveragePool{Kernel: kernel, Window: w, Ceil: n.flag("ceil_mode"), CountPads: n.flag("count_include_pad")}
	return n.apply(op, n.inputs...)
}

func lowerGlobalMaxPool(n *node) *graph.Value {
	return n.reduce(ops.ReduceMax, n.in(0), n.axesFrom(n.in(0), 2))
}

func lowerEinsum(n *node) *graph.Value {
	return n.apply(ops.Einsum{Equation: n.text("equation", "")}, n.inputs...)
}

func lowerGemm(n *node) *graph.Value {
	a, b := n.in(0), n.in(1)
	if n.flag("transA") {
		a = n.transpose(a, 1, 0)
	}
	if n.flag("transB") {
		b = n.transpose(b, 1, 0)
	}
	y := n.scaled(n.apply(ops.MatMul{}, a, b), n.float("alpha", 1))
	if beta := n.float("beta", 1); n.optional(2) != nil && beta != 0 {
		return n.add(y, n.scaled(n.in(2), beta))
	}
	return y
}

// lowerDropout keeps the rate for training. A file that asks for dropout in
// inference is refused.
func lowerDropout(n *node) *graph.Value {
	n.ignore("seed")
	if mode := n.optional(2); mode != nil && (mode.Const == nil || slices.Contains(mode.Const.Bools, true)) {
		return n.failf("training_mode is not supported (export the model in evaluation mode)")
	}
	x, rate := n.in(0), n.float("ratio", 0.5)
	if ratio := n.optional(1); ratio != nil {
		rate, _ = constantNumber(ratio)
	}
	if !(rate >= 0 && rate < 1) {
		return n.failf("the ratio cannot be %v", rate)
	}
	n.results[1] = n.apply(ops.Expand{}, scalar(true), n.shape(x))
	return n.apply(ops.Dropout{Rate: rate}, x)
}
