package hlo

import (
	"fmt"
	"slices"
)

// precision keeps a GPU from rounding float32 operands to ten bits, as it does by default.
func precision(e Element) string {
	level := "DEFAULT"
	if e == F32 {
		level = "HIGHEST"
	}
	return fmt.Sprintf("precision_config = [#stablehlo<precision %s>, #stablehlo<precision %[1]s>]", level)
}

// MatMul multiplies two batches of matrices, which are of one size. The result is F32.
func (x *Value) MatMul(y *Value) *Value {
	n := x.Rank() - 2
	batch := ""
	if n > 0 {
		batch = fmt.Sprintf("lhs_batching_dimensions = %s, rhs_batching_dimensions = %[1]s, ", list(Axes(0, n)))
	}
	attributes := fmt.Sprintf("dot_dimension_numbers = #stablehlo.dot<%slhs_contracting_dimensions = [%d], "+
		"rhs_contracting_dimensions = [%d]>, %s", batch, n+1, n, precision(x.Element))
	return x.emit("dot_general", Type{F32, slices.Concat(x.Shape[:n+1], y.Shape[n+1:])}, attributes, x, y)
}

// A Convolution says how to convolve over two axes.
type Convolution struct {
	// Layout names the axes of both operands and of the result, as StableHLO does.
	Layout                     string
	Slides                     []Slide
	FeatureGroups, BatchGroups int
}

// Convolve gives a result of that shape, and of the operands' element: cuDNN has no other.
func (x *Value) Convolve(w *Value, c Convolution, shape ...int) *Value {
	attributes := fmt.Sprintf("dimension_numbers = #stablehlo.conv<%s>, %s, feature_group_count = %d : i64, batch_group_count = %d : i64, %s",
		c.Layout, windowAttributes(c.Slides, "lhs_dilation", "rhs_dilation"), c.FeatureGroups, c.BatchGroups, precision(x.Element))
	return x.emit("convolution", Type{x.Element, shape}, attributes, x, w)
}
