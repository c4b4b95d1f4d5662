package hlo

import (
	"fmt"
	"slices"
)

// Reshape gives x another shape. One size may be -1, for what is left.
func (x *Value) Reshape(shape ...int) *Value {
	if i := slices.Index(shape, -1); i >= 0 {
		shape = replaced(shape, i, x.Size()/max(-Type{Shape: shape}.Size(), 1))
	}
	if slices.Equal(shape, x.Shape) {
		return x
	}
	return x.emit("reshape", Type{x.Element, shape}, "", x)
}

// Broadcast repeats x to fill a shape, whose last axes are its own.
func (x *Value) Broadcast(shape ...int) *Value {
	if slices.Equal(shape, x.Shape) {
		return x
	}
	axes := Axes(len(shape)-x.Rank(), len(shape))
	return x.emit("broadcast_in_dim", Type{x.Element, shape}, "broadcast_dimensions = "+array(axes), x)
}

// Transpose makes axis perm[i] the result's axis i.
func (x *Value) Transpose(perm ...int) *Value {
	if slices.IsSorted(perm) {
		return x
	}
	shape := make([]int, len(perm))
	for i, axis := range perm {
		shape[i] = x.Shape[axis]
	}
	return x.emit("transpose", Type{x.Element, shape}, "permutation = "+array(perm), x)
}

// Reverse turns axes round.
func (x *Value) Reverse(axes ...int) *Value {
	if len(axes) == 0 {
		return x
	}
	return x.emit("reverse", x.Type, "dimensions = "+array(axes), x)
}

// Slice takes, along each axis, so many elements that lie a step apart.
func (x *Value) Slice(first, count, step []int) *Value {
	if slices.Equal(count, x.Shape) {
		return x
	}
	end := make([]int, len(first))
	for i := range end {
		end[i] = first[i] + max((count[i]-1)*step[i]+1, 0)
	}
	attributes := fmt.Sprintf("start_indices = %s, limit_indices = %s, strides = %s", array(first), array(end), array(step))
	return x.emit("slice", Type{x.Element, count}, attributes, x)
}

// Unslice is the inverse of Slice: it puts x in its places among zeros of that shape.
func (x *Value) Unslice(first, shape, step []int) *Value {
	after, between := make([]int, len(first)), make([]int, len(first))
	for i, n := range x.Shape {
		after[i], between[i] = shape[i]-first[i]-(n-1)*step[i]-1, step[i]-1
	}
	return x.pad(0, shape, first, after, between)
}

// Narrow takes n positions of one axis.
func (x *Value) Narrow(axis, first, n int) *Value {
	return x.Slice(replaced(make([]int, x.Rank()), axis, first), replaced(x.Shape, axis, n), slices.Repeat([]int{1}, x.Rank()))
}

// Pad adds so many elements before and after each axis. A negative count removes some.
func (x *Value) Pad(value Operand, before, after []int) *Value {
	shape := slices.Clone(x.Shape)
	for i := range shape {
		shape[i] += before[i] + after[i]
	}
	return x.pad(value, shape, before, after, make([]int, len(shape)))
}

func (x *Value) pad(value Operand, shape, before, after, between []int) *Value {
	attributes := fmt.Sprintf("edge_padding_low = %s, edge_padding_high = %s, interior_padding = %s",
		array(before), array(after), array(between))
	return x.emit("pad", Type{x.Element, shape}, attributes, x, x.operand(x.Element, value))
}

// Concat joins values along an axis.
func Concat(axis int, parts ...*Value) *Value {
	size := 0
	for _, part := range parts {
		size += part.Shape[axis]
	}
	x := parts[0]
	return x.emit("concatenate", Type{x.Element, replaced(x.Shape, axis, size)}, fmt.Sprintf("dimension = %d : i64", axis), parts...)
}

// Take replaces an axis of x with the axes of indices. Those out of range are clamped.
func (x *Value) Take(axis int, indices *Value) *Value {
	shape := slices.Concat(x.Shape[:axis], indices.Shape, x.Shape[axis+1:])
	if x.Size() == 0 {
		return x.Zeros(Type{x.Element, shape})
	}
	kept := append(Axes(0, axis), Axes(axis+indices.Rank(), len(shape))...)
	attributes := fmt.Sprintf("dimension_numbers = #stablehlo.gather<offset_dims = %s, collapsed_slice_dims = [%d], "+
		"start_index_map = [%[2]d], index_vector_dim = %d>, slice_sizes = %s",
		list(kept), axis, indices.Rank(), array(replaced(x.Shape, axis, 1)))
	return x.emit("gather", Type{x.Element, shape}, attributes, x, indices)
}

// Put combines updates, which are shaped like the result of Take, with the elements that
// it would read. With no operator it replaces them. Indices out of range are passed over.
func (x *Value) Put(op string, axis int, indices, updates *Value) *Value {
	kept := append(Axes(0, axis), Axes(axis+indices.Rank(), updates.Rank())...)
	attributes := fmt.Sprintf("scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = %s, "+
		"inserted_window_dims = [%d], scatter_dims_to_operand_dims = [%[2]d], index_vector_dim = %d>",
		list(kept), axis, indices.Rank())
	return x.emitAll("stablehlo.scatter", []Type{x.Type}, attributes, []*Value{x, indices, updates}, combiner(op, x.Element))[0]
}

// Order gives the indices that sort the last axis. Equal elements keep their order.
func (x *Value) Order(before func(a, b *Value) *Value) *Value {
	places := x.Iota(I64, x.Last(), x.Shape...)
	key, place := Type{Element: x.Element}, Type{Element: I64}
	compare := region{[]Type{key, key, place, place}, func(p []*Value) []*Value { return []*Value{before(p[0], p[1])} }}
	attributes := fmt.Sprintf("dimension = %d : i64, is_stable = true", x.Last())
	return x.emitAll("stablehlo.sort", []Type{x.Type, places.Type}, attributes, []*Value{x, places}, compare)[1]
}
