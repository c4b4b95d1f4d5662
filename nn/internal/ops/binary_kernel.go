package ops

import (
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

type number interface{ float32 | int64 }

// shortLine is the length below which a vector kernel is not worth calling.
const shortLine = 16

var vectorised = map[BinaryFn]func(z, x, y []float32){Add: kernels.Add, Sub: kernels.Sub, Mul: kernels.Mul, Div: kernels.Div}

// Bind implements plan.Kernel.
func (op Binary) Bind(in, out []*plan.Buffer) func() {
	z := out[0]
	switch dtype, compares := in[0].DType(), z.DType() == tensor.Bool; {
	case dtype == tensor.Bool:
		return zipElements(in, z, logic(op.Fn))
	case dtype == tensor.Int64 && compares:
		return zipElements(in, z, comparison[int64](op.Fn))
	case dtype == tensor.Int64:
		return op.bindInts(in, z)
	case compares:
		return zipElements(in, z, comparison[float32](op.Fn))
	default:
		return op.bindFloats(in, z)
	}
}

func (op Binary) bindFloats(in []*plan.Buffer, z *plan.Buffer) func() {
	x, y, w := in[0], in[1], broadcastWalk(in, z)
	vector := vectorised[op.Fn]
	switch {
	case vector != nil && isRowOf(x.Shape, z.Shape) && isRowOf(y.Shape, z.Shape):
		return func() { vector(z.Floats, x.Floats, y.Floats) }
	case vector != nil && w.repeatsLines():
		return w.parallelBlocks(func(start int, at, n offsets) {
			vector(z.Floats[start:][:max(n[0], n[1])], x.Floats[at[0]:][:n[0]], y.Floats[at[1]:][:n[1]])
		})
	case vector != nil && w.line.n >= shortLine:
		n := offsets{1, 1}.plus(w.line.stride, w.line.n-1)
		return w.parallel(func(start int, at offsets) {
			vector(z.Floats[start:][:w.line.n], x.Floats[at[0]:][:n[0]], y.Floats[at[1]:][:n[1]])
		})
	default:
		return zipElements(in, z, arithmetic(op.Fn, floatPow, floatRem))
	}
}

func (op Binary) bindInts(in []*plan.Buffer, z *plan.Buffer) func() {
	step := zipElements(in, z, arithmetic(op.Fn, intPow, func(x, y int64) int64 { return x % y }))
	if op.Fn != Div && op.Fn != Mod && op.Fn != FMod {
		return step
	}
	return func() {
		if slices.Contains(in[1].Ints, 0) {
			plan.Failf("an integer is divided by zero")
		}
		step()
	}
}

func zipElements[T, U tensor.Element](in []*plan.Buffer, out *plan.Buffer, f func(x, y T) U) func() {
	xs, ys, zs, w := elements[T](in[0]), elements[T](in[1]), elements[U](out), broadcastWalk(in, out)
	return w.parallel(func(start int, at offsets) {
		x, y, z := (*xs)[at[0]:], (*ys)[at[1]:], (*zs)[start:][:w.line.n]
		for i := range z {
			z[i] = f(x[i*w.line.stride[0]], y[i*w.line.stride[1]])
		}
	})
}

func arithmetic[T number](fn BinaryFn, pow, rem func(x, y T) T) func(x, y T) T {
	return map[BinaryFn]func(x, y T) T{
		Add:  func(x, y T) T { return x + y },
		Sub:  func(x, y T) T { return x - y },
		Mul:  func(x, y T) T { return x * y },
		Div:  func(x, y T) T { return x / y },
		Min:  func(x, y T) T { return min(x, y) },
		Max:  func(x, y T) T { return max(x, y) },
		Pow:  pow,
		FMod: rem,
		Mod: func(x, y T) T {
			r := rem(x, y)
			if r != 0 && (r < 0) != (y < 0) {
				r += y
			}
			return r
		},
	}[fn]
}

func floatPow(x, y float32) float32 { return float32(math.Pow(float64(x), float64(y))) }

func floatRem(x, y float32) float32 { return float32(math.Mod(float64(x), float64(y))) }

func intPow(x, y int64) int64 {
	if y < 0 {
		return int64(math.Pow(float64(x), float64(y)))
	}
	z := int64(1)
	for ; y > 0; x, y = x*x, y/2 {
		if y%2 == 1 {
			z *= x
		}
	}
	return z
}

// comparison returns nil for a function that is not one.
func comparison[T number](fn BinaryFn) func(x, y T) bool {
	switch fn {
	case Equal:
		return func(x, y T) bool { return x == y }
	case Less:
		return func(x, y T) bool { return x < y }
	case LessOrEqual:
		return func(x, y T) bool { return x <= y }
	case Greater:
		return func(x, y T) bool { return x > y }
	case GreaterOrEqual:
		return func(x, y T) bool { return x >= y }
	default:
		return nil
	}
}

func logic(fn BinaryFn) func(x, y bool) bool {
	return map[BinaryFn]func(x, y bool) bool{
		And:   func(x, y bool) bool { return x && y },
		Or:    func(x, y bool) bool { return x || y },
		Xor:   func(x, y bool) bool { return x != y },
		Equal: func(x, y bool) bool { return x == y },
	}[fn]
}
