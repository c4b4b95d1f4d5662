package ops

import (
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// recognise puts one kernel in place of the several calls with which exporters
// spell LayerNorm, hard-swish and a softmax that gives zeros for a row of -Inf.
// It also makes an attention mask once for all the layers.
func recognise(b *plan.Builder) {
	masks := map[maskKey]*plan.Var{}
	b.Rewrite(func(b *plan.Builder, k plan.Kernel, in []*plan.Var, out plan.Type) *plan.Var {
		var v *plan.Var
		switch k := k.(type) {
		case Binary:
			if v = recogniseBinary(b, k.Fn, in[0], in[1]); v == nil && (k.Fn == Add || k.Fn == Mul) {
				v = recogniseBinary(b, k.Fn, in[1], in[0])
			}
		case Where:
			if v = guardedSoftmax(b, in[0], in[1], in[2]); v == nil {
				v = sharedMask(b, masks, in, out)
			}
		}
		if v == nil || !slices.Equal(v.Shape, out.Shape) {
			return nil
		}
		return v
	})
}

func recogniseBinary(b *plan.Builder, fn BinaryFn, x, y *plan.Var) *plan.Var {
	if k, ok := kernelOf[layerNorm](x); ok && !x.Shared() && (fn == Add || fn == Mul) {
		scale, shift := x.Def.In[1], x.Def.In[2]
		if y.Size() != scale.Size() || !isRowOf(y.Shape, x.Shape) || y.Rank() > scale.Rank() {
			return nil
		}
		if fn == Mul {
			scale = binary(b, Mul, scale, y)
		}
		return b.Emit(k, x.Type, x.Def.In[0], scale, binary(b, fn, shift, y))
	}
	switch {
	case fn == Mul && isHardSigmoidOf(b, y, x):
		return unary(b, HardSwish, x)
	case fn == Div && isScalar(b, y, 6), fn == Mul && isScalar(b, y, 1.0/6):
		if p, q := operandsOf(x, Mul); p != nil && isShiftedReLU6Of(b, q, p) {
			return unary(b, HardSwish, p)
		}
	case fn == Div:
		return spelledLayerNorm(b, x, y)
	}
	return nil
}

// operandsOf returns the operands of v if it is a result of fn, and otherwise nil.
func operandsOf(v *plan.Var, fn BinaryFn) (x, y *plan.Var) {
	if v != nil {
		if k, ok := kernelOf[Binary](v); ok && k.Fn == fn {
			return v.Def.In[0], v.Def.In[1]
		}
	}
	return nil, nil
}

// argumentOf returns what k was called on to give v, and otherwise nil.
func argumentOf[K interface {
	plan.Kernel
	comparable
}](v *plan.Var, k K) *plan.Var {
	if v != nil {
		if found, ok := kernelOf[K](v); ok && found == k {
			return v.Def.In[0]
		}
	}
	return nil
}

// isShiftedReLU6Of reports whether v is min(max(x+3, 0), 6).
func isShiftedReLU6Of(b *plan.Builder, v, x *plan.Var) bool {
	shifted, three := operandsOf(argumentOf(v, Unary{Fn: Clip, Beta: 6}), Add)
	return shifted == x && isScalar(b, three, 3)
}

func isHardSigmoidOf(b *plan.Builder, v, x *plan.Var) bool {
	if clipped, six := operandsOf(v, Div); clipped != nil {
		return isScalar(b, six, 6) && isShiftedReLU6Of(b, clipped, x)
	}
	if clipped, sixth := operandsOf(v, Mul); clipped != nil {
		return isScalar(b, sixth, 1.0/6) && isShiftedReLU6Of(b, clipped, x)
	}
	return argumentOf(v, Unary{Fn: HardSigmoid, Alpha: 1.0 / 6, Beta: 0.5}) == x
}

// spelledLayerNorm recognises centred/deviation along the last axis. The scale
// and shift that follow are taken in afterwards.
func spelledLayerNorm(b *plan.Builder, centred, deviation *plan.Var) *plan.Var {
	x, mean := operandsOf(centred, Sub)
	variance, epsilon := operandsOf(argumentOf(deviation, Unary{Fn: Sqrt}), Add)
	p, q := operandsOf(argumentOf(variance, reduction{ReduceMean}), Mul)
	if x == nil || p != centred || q != centred || argumentOf(mean, reduction{ReduceMean}) != x {
		return nil
	}
	perRow := append(slices.Clone(x.Shape[:x.Rank()-1]), 1)
	if !slices.Equal(mean.Shape, perRow) || !slices.Equal(variance.Shape, perRow) || !epsilon.Fixed() || epsilon.Size() != 1 {
		return nil
	}
	width := lastDim(x.Shape)
	return b.Emit(layerNorm{b.Value(epsilon).Floats[0]}, x.Type, x, filled(b, 1, width), filled(b, 0, width))
}

// guardedSoftmax recognises Where(IsNaN(y), 0, y) for a softmax y.
func guardedSoftmax(b *plan.Builder, isNaN, zero, y *plan.Var) *plan.Var {
	x := argumentOf(y, softmax{})
	if x == nil || argumentOf(isNaN, Unary{Fn: IsNaN}) != y || !isScalar(b, zero, 0) {
		return nil
	}
	return b.Emit(softmax{ZeroNaN: true}, y.Type, x)
}

type maskKey struct {
	condition *plan.Var
	rest      string
}

// sharedMask emits each choice between two numbers only once.
func sharedMask(b *plan.Builder, known map[maskKey]*plan.Var, in []*plan.Var, out plan.Type) *plan.Var {
	if in[0].Fixed() || out.DType != tensor.Float32 || slices.ContainsFunc(in[1:], func(v *plan.Var) bool { return !v.Fixed() || v.Size() != 1 }) {
		return nil
	}
	key := maskKey{in[0], fmt.Sprint(b.Value(in[1]).Floats, b.Value(in[2]).Floats, out.Shape)}
	if known[key] == nil {
		known[key] = b.Emit(Where{}, out, in...)
	}
	return known[key]
}
