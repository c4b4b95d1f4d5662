package hlo

import (
	"cmp"
	"fmt"
	"slices"
)

// An Operand is a *[Value] or a number. Operands are broadcast against each other, as in NumPy.
type Operand any

func (f *Func) operand(e Element, x Operand) *Value {
	if v, ok := x.(*Value); ok {
		return v
	}
	return f.Scalar(e, x)
}

// together broadcasts values to one shape.
func together(values ...*Value) []*Value {
	var shape []int
	for _, v := range values {
		shape = append(slices.Repeat([]int{1}, max(v.Rank()-len(shape), 0)), shape...)
		for i, n := range v.Shape {
			if n != 1 {
				shape[len(shape)-v.Rank()+i] = n
			}
		}
	}
	for i, v := range values {
		values[i] = v.Broadcast(shape...)
	}
	return values
}

// Apply applies an operator of one operand, such as "tanh".
func (x *Value) Apply(op string) *Value { return x.emit(op, x.Type, "", x) }

// With applies an operator of two operands, such as "power".
func (x *Value) With(op string, y Operand) *Value {
	in := together(x, x.operand(x.Element, y))
	return x.emit(op, in[0].Type, "", in...)
}

// Erf is the error function.
func (x *Value) Erf() *Value { return x.emitAll("chlo.erf", []Type{x.Type}, "", []*Value{x})[0] }

// Add is x + y.
func (x *Value) Add(y Operand) *Value { return x.With("add", y) }

// Sub is x - y.
func (x *Value) Sub(y Operand) *Value { return x.With("subtract", y) }

// From is y - x.
func (x *Value) From(y Operand) *Value { return x.operand(x.Element, y).Sub(x) }

// Mul is x × y.
func (x *Value) Mul(y Operand) *Value { return x.With("multiply", y) }

// Div is x / y.
func (x *Value) Div(y Operand) *Value { return x.With("divide", y) }

// Inverse is 1 / x.
func (x *Value) Inverse() *Value { return x.Scalar(x.Element, 1).Div(x) }

// Square is x × x.
func (x *Value) Square() *Value { return x.Mul(x) }

// Max is the larger of x and y.
func (x *Value) Max(y Operand) *Value { return x.With("maximum", y) }

// Min is the smaller of x and y.
func (x *Value) Min(y Operand) *Value { return x.With("minimum", y) }

// And is true where both are.
func (x *Value) And(y Operand) *Value { return x.With("and", y) }

// Or is true where either is.
func (x *Value) Or(y Operand) *Value { return x.With("or", y) }

// Neg is -x.
func (x *Value) Neg() *Value { return x.Apply("negate") }

// Exp is eˣ.
func (x *Value) Exp() *Value { return x.Apply("exponential") }

// Sigmoid is 1 / (1 + e⁻ˣ).
func (x *Value) Sigmoid() *Value { return x.Apply("logistic") }

// Softplus is log(1 + eˣ).
func (x *Value) Softplus() *Value {
	return x.Max(0).Add(x.Apply("abs").Neg().Exp().Apply("log_plus_one"))
}

// Compare compares in a direction: EQ, NE, LT, LE, GT or GE.
func (x *Value) Compare(direction string, y Operand) *Value {
	in := together(x, x.operand(x.Element, y))
	// Without its kind, MLIR folds a comparison of constants as if they were unsigned.
	kind := map[Element]string{F32: "FLOAT", I32: "SIGNED", I64: "SIGNED"}[x.Element]
	attributes := fmt.Sprintf("comparison_direction = #stablehlo<comparison_direction %s>, compare_type = #stablehlo<comparison_type %s>",
		direction, cmp.Or(kind, "UNSIGNED"))
	return x.emit("compare", Type{Bool, in[0].Shape}, attributes, in...)
}

// Equal is x == y.
func (x *Value) Equal(y Operand) *Value { return x.Compare("EQ", y) }

// NotEqual is x != y.
func (x *Value) NotEqual(y Operand) *Value { return x.Compare("NE", y) }

// Less is x < y.
func (x *Value) Less(y Operand) *Value { return x.Compare("LT", y) }

// Greater is x > y.
func (x *Value) Greater(y Operand) *Value { return x.Compare("GT", y) }

// AtLeast is x >= y.
func (x *Value) AtLeast(y Operand) *Value { return x.Compare("GE", y) }

// IsNaN is true where x is no number.
func (x *Value) IsNaN() *Value { return x.NotEqual(x) }

// Select takes yes where x is true, and otherwise no. Two numbers are taken as F32.
func (x *Value) Select(yes, no Operand) *Value {
	e := F32
	for _, choice := range []Operand{yes, no} {
		if v, ok := choice.(*Value); ok {
			e = v.Element
		}
	}
	in := together(x, x.operand(e, yes), x.operand(e, no))
	return x.emit("select", in[1].Type, "", in...)
}

// Convert gives x another element.
func (x *Value) Convert(e Element) *Value {
	if x.Element == e {
		return x
	}
	return x.emit("convert", Type{e, x.Shape}, "", x)
}
