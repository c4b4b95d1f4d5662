package onnx

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
)

func lowerGather(n *node) *graph.Value {
	return n.apply(ops.Gather{Axis: n.int("axis", 0)}, n.inputs...)
}

func lowerGatherElements(n *node) *graph.Value {
	return n.apply(ops.GatherElements{Axis: n.int("axis", 0)}, n.inputs...)
}

func lowerGatherND(n *node) *graph.Value {
	return n.apply(ops.GatherND{BatchDims: n.int("batch_dims", 0)}, n.inputs...)
}

func lowerScatterElements(n *node) *graph.Value {
	return n.apply(ops.ScatterElements{Axis: n.int("axis", 0), Combine: n.scatterFn()}, n.inputs...)
}

func lowerScatterND(n *node) *graph.Value {
	return n.apply(ops.ScatterND{Combine: n.scatterFn()}, n.inputs...)
}

func (n *node) scatterFn() ops.BinaryFn {
	name := choice(n, "reduction", "none", "add", "mul", "min", "max")
	return map[string]ops.BinaryFn{"add": ops.Add, "mul": ops.Mul, "min": ops.Min, "max": ops.Max}[name]
}

func lowerTopK(n *node) *graph.Value {
	n.ignore("sorted") // they always are
	return n.applyAll(ops.TopK{Axis: n.int("axis", -1), Largest: n.int("largest", 1) != 0}, n.inputs)
}

func lowerPad(n *node) *graph.Value {
	mode := choice(n, "mode", ops.PadConstant, ops.PadEdge, ops.PadReflect, ops.PadWrap)
	return n.apply(ops.Pad{Mode: mode}, n.inputs...)
}

func lowerResize(n *node) *graph.Value {
	n.ignore("extrapolation_value") // like the input roi, it serves only tf_crop_and_resize
	if n.opset < 11 {
		return n.failf("opset %d is not supported", n.opset)
	}
	return n.apply(ops.Resize{
		Mode: choice(n, "mode", "nearest", "linear", "cubic"),
		Coordinates: choice(n, "coordinate_transformation_mode",
			"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"),
		Rounding:       choice(n, "nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
		Aspect:         choice(n, "keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller"),
		Axes:           n.ints("axes"),
		CubicA:         n.float("cubic_coeff_a", -0.75),
		Antialias:      n.flag("antialias"),
		ExcludeOutside: n.flag("exclude_outside"),
	}, n.in(0), n.optional(2), n.optional(3))
}
