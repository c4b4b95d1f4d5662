// Package hlo writes StableHLO programs as text, and says what a [Device] that runs them must do.
//
// It keeps to old operators in their generic syntax, which plugins of any age can read.
package hlo

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// An Element is the type of a tensor's elements, under its name in MLIR.
type Element string

// The elements.
const (
	F32  Element = "f32"
	BF16 Element = "bf16"
	I32  Element = "i32"
	I64  Element = "i64"
	U8   Element = "ui8"
	U64  Element = "ui64"
	Bool Element = "i1"
)

// Type is the element and shape of a tensor.
type Type struct {
	Element Element
	Shape   []int
}

// TypeOf returns the type of one of our tensors.
func TypeOf(dtype tensor.DType, shape []int) Type {
	return Type{[...]Element{tensor.Float32: F32, tensor.Int64: I64, tensor.Bool: Bool}[dtype], shape}
}

// Size returns the number of elements.
func (t Type) Size() int { return tensor.Size(t.Shape) }

// Rank returns the number of axes.
func (t Type) Rank() int { return len(t.Shape) }

// Last returns the last axis.
func (t Type) Last() int { return len(t.Shape) - 1 }

func (t Type) String() string {
	text := "tensor<"
	for _, n := range t.Shape {
		text += strconv.Itoa(n) + "x"
	}
	return text + string(t.Element) + ">"
}

// A Value is a tensor in a [Func]. Its methods add operators to that.
type Value struct {
	Type
	*Func
	name string
}

// A Func is a program that is being written. The zero value is empty.
type Func struct {
	// Origin begins the messages of the checks that follow.
	Origin string

	params []string
	body   strings.Builder
	names  int
	checks Checks
	fault  *Value
}

func (f *Func) newValue(t Type) *Value {
	f.names++
	return &Value{t, f, "%v" + strconv.Itoa(f.names)}
}

// Param adds a parameter.
func (f *Func) Param(t Type) *Value {
	v := f.newValue(t)
	f.params = append(f.params, v.name+": "+t.String())
	return v
}

// Donated adds a parameter whose memory becomes that of a result.
func (f *Func) Donated(t Type, result int) *Value {
	v := f.Param(t)
	f.params[len(f.params)-1] += fmt.Sprintf(" {tf.aliasing_output = %d : i32}", result)
	return v
}

// Text returns the program that gives these results.
func (f *Func) Text(results []*Value) string {
	return fmt.Sprintf("func.func @main(%s) -> (%s) {\n%s\"func.return\"(%s) : (%[2]s) -> ()\n}\n",
		strings.Join(f.params, ", "), typesOf(results), f.body.String(), namesOf(results))
}

// A region is the body of a loop, or the function of a reduction.
type region struct {
	params []Type
	body   func(params []*Value) []*Value
}

func (f *Func) emit(op string, out Type, attributes string, in ...*Value) *Value {
	return f.emitAll("stablehlo."+op, []Type{out}, attributes, in)[0]
}

func (f *Func) emitAll(op string, out []Type, attributes string, in []*Value, regions ...region) []*Value {
	results := f.newValues(out)
	fmt.Fprintf(&f.body, "%s = %q(%s) ", namesOf(results), op, namesOf(in))
	if len(regions) > 0 {
		f.writeRegions(regions)
	}
	fmt.Fprintf(&f.body, "{%s} : (%s) -> (%s)\n", attributes, typesOf(in), typesOf(results))
	return results
}

func (f *Func) writeRegions(regions []region) {
	opening := "("
	for _, r := range regions {
		params := f.newValues(r.params)
		declared := join(params, func(v *Value) string { return v.name + ": " + v.String() })
		fmt.Fprintf(&f.body, "%s{\n^bb0(%s):\n", opening, declared)
		results := r.body(params)
		fmt.Fprintf(&f.body, "\"stablehlo.return\"(%s) : (%s) -> ()\n}", namesOf(results), typesOf(results))
		opening = ", "
	}
	f.body.WriteString(") ")
}

func (f *Func) newValues(types []Type) []*Value {
	values := make([]*Value, len(types))
	for i, t := range types {
		values[i] = f.newValue(t)
	}
	return values
}

// Scalar returns a constant of rank 0. The number is an int, an int64, a uint64, a float32 or a float64.
func (f *Func) Scalar(e Element, number any) *Value {
	text := fmt.Sprint(number)
	switch e {
	case F32:
		x, _ := strconv.ParseFloat(text, 32)
		text = fmt.Sprintf("0x%08X", math.Float32bits(float32(x)))
	case Bool:
		text = strconv.FormatBool(text != "0")
	default:
	}
	t := Type{Element: e}
	return f.emit("constant", t, fmt.Sprintf("value = dense<%s> : %v", text, t))
}

// Zeros returns a constant of type t.
func (f *Func) Zeros(t Type) *Value { return f.Scalar(t.Element, 0).Broadcast(t.Shape...) }

// Constant writes t into the program.
func (f *Func) Constant(t tensor.Tensor) *Value {
	a := ArrayOf(t)
	switch {
	case a.Size() == 0:
		return f.Zeros(a.Type)
	case a.Element == Bool: // MLIR would pack these into bits
		return f.literal(Type{U8, a.Shape}, a.Data).NotEqual(0)
	}
	return f.literal(a.Type, a.Data)
}

func (f *Func) literal(t Type, data []byte) *Value {
	return f.emit("constant", t, fmt.Sprintf("value = dense<\"0x%X\"> : %v", data, t))
}

// Iota returns integers that count from 0 along one axis of shape.
func (f *Func) Iota(e Element, axis int, shape ...int) *Value {
	return f.emit("iota", Type{e, shape}, fmt.Sprintf("iota_dimension = %d : i64", axis))
}

func join[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ", ")
}

func namesOf(values []*Value) string { return join(values, func(v *Value) string { return v.name }) }
func typesOf(values []*Value) string { return join(values, (*Value).String) }
func list(numbers []int) string      { return "[" + join(numbers, strconv.Itoa) + "]" }

func array(numbers []int) string {
	if len(numbers) == 0 {
		return "array<i64>"
	}
	return "array<i64: " + join(numbers, strconv.Itoa) + ">"
}

// Axes returns the numbers from first up to end.
func Axes(first, end int) []int {
	var axes []int
	for axis := first; axis < end; axis++ {
		axes = append(axes, axis)
	}
	return axes
}

// replaced returns a copy of numbers with another at i.
func replaced(numbers []int, i, n int) []int {
	numbers = slices.Clone(numbers)
	numbers[i] = n
	return numbers
}
