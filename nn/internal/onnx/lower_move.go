package onnx

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
)

// withAxes lowers Squeeze and Unsqueeze.
func withAxes(op graph.Op) lowering {
	return func(n *node) *graph.Value { return n.apply(op, n.in(0), n.list(1, "axes")) }
}

func lowerIdentity(n *node) *graph.Value { return n.in(0) }

func lowerConcat(n *node) *graph.Value {
	return n.apply(ops.Concat{Axis: n.requiredInt("axis")}, n.inputs...)
}

func lowerFlatten(n *node) *graph.Value {
	return n.apply(ops.Flatten{Axis: n.int("axis", 1)}, n.inputs...)
}

func lowerReshape(n *node) *graph.Value {
	return n.apply(ops.Reshape{AllowZero: n.flag("allowzero")}, n.inputs...)
}

func lowerSlice(n *node) *graph.Value {
	return n.apply(ops.Slice{}, n.in(0), n.list(1, "starts"), n.list(2, "ends"), n.list(3, "axes"), n.optional(4))
}

func lowerTranspose(n *node) *graph.Value { return n.transpose(n.in(0), n.ints("perm")...) }

// lowerSplit slices. Without sizes the parts are equal, but for a shorter last one.
func lowerSplit(n *node) *graph.Value {
	x, axis, sizes, parts := n.in(0), n.int("axis", 0), n.list(1, "split"), len(n.proto.Outputs)
	if stated := n.int("num_outputs", parts); stated != parts || parts == 0 {
		return n.failf("it has %d outputs, and num_outputs is %d", parts, stated)
	}
	if sizes == nil {
		sizes = n.apply(ops.Expand{}, n.div(n.add(n.dim(x, axis), integer(parts-1)), integer(parts)), ints(parts))
	}
	start := ints(0)
	for i := range parts {
		end := n.add(start, n.apply(ops.Gather{}, sizes, ints(i)))
		n.results[i], start = n.slice(x, axis, start, end), end
	}
	return n.results[0]
}

// lowerTile puts an axis of size 1 before each of x's, and expands those.
func lowerTile(n *node) *graph.Value {
	x, repeats := n.in(0), n.in(1)
	shape := n.shape(x)
	interleave := func(outer *graph.Value) *graph.Value {
		return n.regroup(n.concat(1, n.unsqueeze(outer, 1), n.unsqueeze(shape, 1)), -1)
	}
	tiles := n.apply(ops.Expand{}, n.reshape(x, interleave(n.ones(shape))), interleave(repeats))
	return n.reshape(tiles, n.mul(shape, repeats))
}

func lowerTrilu(n *node) *graph.Value {
	x, diagonal := n.in(0), n.optional(1)
	if diagonal == nil {
		diagonal = integer(0)
	}
	keep := ops.GreaterOrEqual
	if n.int("upper", 1) == 0 {
		keep = ops.LessOrEqual
	}
	return n.where(n.binary(keep, n.sub(n.positions(x, -1), n.positions(x, -2)), diagonal), x, zero(x))
}

func lowerDepthToSpace(n *node) *graph.Value {
	x, block := n.in(0), n.size("blocksize")
	batch, image := n.dim(x, 0), n.dims(x, 2, 4)
	if choice(n, "mode", "DCR", "CRD") == "DCR" {
		x = n.transpose(n.reshape(x, batch, ints(block, block, -1), image), 0, 3, 4, 1, 5, 2)
	} else {
		x = n.transpose(n.reshape(x, batch, ints(-1, block, block), image), 0, 1, 4, 2, 5, 3)
	}
	return n.reshape(x, batch, ints(-1), n.mul(image, integer(block)))
}

func lowerSpaceToDepth(n *node) *graph.Value {
	x, block := n.in(0), ints(n.size("blocksize"))
	height, width := n.div(n.dim(x, 2), block), n.div(n.dim(x, 3), block)
	perm := []int{0, 3, 5, 1, 2, 4}
	if choice(n, "mode", "DCR", "CRD") == "CRD" {
		perm = []int{0, 1, 3, 5, 2, 4}
	}
	blocks := n.transpose(n.reshape(x, n.dims(x, 0, 2), height, block, width, block), perm...)
	return n.reshape(blocks, n.dim(x, 0), ints(-1), height, width)
}
