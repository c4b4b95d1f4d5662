package hlo

import (
	"fmt"
	"math"
	"slices"
)

// combiner applies op to two scalars or, with no op, takes the second.
func combiner(op string, e Element) region {
	return region{[]Type{{Element: e}, {Element: e}}, func(p []*Value) []*Value {
		if op == "" {
			return p[1:]
		}
		return []*Value{p[0].With(op, p[1])}
	}}
}

// neutral returns the element that op leaves others alone with.
func (x *Value) neutral(op string) *Value {
	number := map[string]Operand{"add": 0, "or": 0, "multiply": 1, "maximum": math.Inf(-1), "minimum": math.Inf(1)}[op]
	if limit, ok := map[string]int64{"maximum": math.MinInt64, "minimum": math.MaxInt64}[op]; ok && x.Element == I64 {
		number = limit
	}
	return x.Scalar(x.Element, number)
}

// Reduce combines the elements along axes, and leaves those with size 1.
func (x *Value) Reduce(op string, axes ...int) *Value {
	if len(axes) == 0 {
		return x
	}
	var rest []int
	kept := slices.Clone(x.Shape)
	for axis, n := range x.Shape {
		if slices.Contains(axes, axis) {
			kept[axis] = 1
		} else {
			rest = append(rest, n)
		}
	}
	in := []*Value{x, x.neutral(op)}
	y := x.emitAll("stablehlo.reduce", []Type{{x.Element, rest}}, "dimensions = "+array(axes), in, combiner(op, x.Element))
	return y[0].Reshape(kept...)
}

// Sum is Reduce by adding.
func (x *Value) Sum(axes ...int) *Value { return x.Reduce("add", axes...) }

// Mean is Sum over the number of elements.
func (x *Value) Mean(axes ...int) *Value {
	sum := x.Sum(axes...)
	if x.Size() == 0 {
		return sum
	}
	return sum.Div(x.Size() / sum.Size())
}

// LogSoftmax gives the logarithms of probabilities along an axis.
func (x *Value) LogSoftmax(axis int) *Value {
	shifted := x.Sub(x.Reduce("maximum", axis))
	return shifted.Sub(shifted.Exp().Sum(axis).Apply("log"))
}

// A Slide is how a window moves along one axis. Its numbers are at least 1, but for the padding.
type Slide struct {
	Size, Stride  int
	Dilation      int // of the window
	Spread        int // the dilation of what it moves over
	Before, After int
}

// Still is the slide along an axis that is left as it is.
var Still = Slide{Size: 1, Stride: 1, Dilation: 1, Spread: 1}

// Reach returns the distance from the window's first element to its last.
func (s Slide) Reach() int { return (s.Size - 1) * s.Dilation }

func (s Slide) places(n int) int { return ((n-1)*s.Spread+s.Before+s.After-s.Reach())/s.Stride + 1 }

func arrayOf(slides []Slide, field func(Slide) int) string {
	var numbers []int
	for _, s := range slides {
		numbers = append(numbers, field(s))
	}
	return array(numbers)
}

// windowAttributes has what convolutions and pools share, under their names for the two dilations.
func windowAttributes(slides []Slide, spread, dilation string) string {
	return fmt.Sprintf("window_strides = %s, %s = %s, %s = %s, padding = dense<[%s]> : tensor<%dx2xi64>",
		arrayOf(slides, func(s Slide) int { return s.Stride }),
		spread, arrayOf(slides, func(s Slide) int { return s.Spread }),
		dilation, arrayOf(slides, func(s Slide) int { return s.Dilation }),
		join(slides, func(s Slide) string { return list([]int{s.Before, s.After}) }), len(slides))
}

// Pool combines the elements under a window, which has a slide for each axis.
func (x *Value) Pool(op string, slides ...Slide) *Value {
	out := Type{Element: x.Element}
	for axis, s := range slides {
		out.Shape = append(out.Shape, s.places(x.Shape[axis]))
	}
	attributes := windowAttributes(slides, "base_dilations", "window_dilations") +
		", window_dimensions = " + arrayOf(slides, func(s Slide) int { return s.Size })
	return x.emitAll("stablehlo.reduce_window", []Type{out}, attributes, []*Value{x, x.neutral(op)}, combiner(op, x.Element))[0]
}
