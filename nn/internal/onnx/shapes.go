package onnx

import (
	"math"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
)

// This file has the arithmetic on shapes from which lowerings are built.

// toEnd is the end of a slice that takes all the rest.
const toEnd = math.MaxInt

func (n *node) shape(x *graph.Value) *graph.Value { return n.apply(ops.Shape{}, x) }

// dim returns the size of an axis, as a vector of one.
func (n *node) dim(x *graph.Value, axis int) *graph.Value {
	return n.apply(ops.Gather{}, n.shape(x), ints(axis))
}

// dims returns the sizes of the axes from start to just before end.
func (n *node) dims(x *graph.Value, start, end int) *graph.Value {
	return n.apply(ops.Slice{}, n.shape(x), ints(start), ints(end))
}

// axesFrom lists the axes of x from start on.
func (n *node) axesFrom(x *graph.Value, start int) *graph.Value {
	return n.apply(ops.Slice{}, n.count(n.shape(n.shape(x))), ints(start), ints(toEnd))
}

// count returns 0, 1, ... size-1, for a size of any shape that has one element.
func (n *node) count(size *graph.Value) *graph.Value {
	return n.apply(ops.Range{}, integer(0), n.reshape(size, ints()), integer(1))
}

// ones returns a vector of ones as long as the vector v.
func (n *node) ones(v *graph.Value) *graph.Value {
	return n.apply(ops.Expand{}, integer(1), n.shape(v))
}

// along reshapes the vector v to be broadcast along an axis of x.
func (n *node) along(v, x *graph.Value, axis int) *graph.Value {
	if axis == -1 {
		return v
	}
	return n.reshape(v, n.shape(v), n.ones(n.dims(x, axis+1, toEnd)))
}

// positions returns each element's index along an axis, to be broadcast against x.
func (n *node) positions(x *graph.Value, axis int) *graph.Value {
	return n.along(n.count(n.dim(x, axis)), x, axis)
}

func (n *node) concat(axis int, parts ...*graph.Value) *graph.Value {
	if len(parts) == 1 {
		return parts[0]
	}
	return n.apply(ops.Concat{Axis: axis}, parts...)
}

// reshape gives x the shape that joins the vectors in parts.
func (n *node) reshape(x *graph.Value, parts ...*graph.Value) *graph.Value {
	return n.apply(ops.Reshape{AllowZero: true}, x, n.concat(0, parts...))
}

// regroup reshapes x to sizes, where 0 keeps the size at that place.
func (n *node) regroup(x *graph.Value, sizes ...int) *graph.Value {
	return n.apply(ops.Reshape{}, x, ints(sizes...))
}

func (n *node) unsqueeze(x *graph.Value, axes ...int) *graph.Value {
	return n.apply(ops.Unsqueeze{}, x, ints(axes...))
}

func (n *node) transpose(x *graph.Value, perm ...int) *graph.Value {
	return n.apply(ops.Transpose{Perm: perm}, x)
}

// slice takes a range of one axis; start and end are vectors of one.
func (n *node) slice(x *graph.Value, axis int, start, end *graph.Value) *graph.Value {
	return n.apply(ops.Slice{}, x, start, end, ints(axis))
}
