package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// fuse saves passes over memory. Biases, residuals, activations and the gradients of
// ReLUs become the epilogue of the core before them; constant scales, and so
// BatchNorm in inference, go into its weights.
func fuse(b *plan.Builder) {
	b.Rewrite(func(b *plan.Builder, k plan.Kernel, in []*plan.Var, out plan.Type) *plan.Var {
		if v := fuseCall(b, k, in, out); v != nil {
			return b.Reshape(v, out.Shape...)
		}
		return nil
	})
}

func fuseCall(b *plan.Builder, k plan.Kernel, in []*plan.Var, out plan.Type) *plan.Var {
	switch k := k.(type) {
	case Binary:
		if k.Fn == Div && in[1].Fixed() && in[1].DType == tensor.Float32 && in[1].Size() == 1 {
			return fuseBinary(b, Mul, in[0], unary(b, Reciprocal, in[1]), out)
		}
		if v := fuseBinary(b, k.Fn, in[0], in[1], out); v != nil {
			return v
		}
		return fuseBinary(b, k.Fn, in[1], in[0], out)
	case Unary:
		return fuseActivation(b, k, in[0])
	case unaryGrad:
		if k.Fn == Relu {
			return fuseGate(b, in[0], in[2])
		}
	case Transpose:
		return fuseTranspose(b, in[0], k.Perm, out)
	case reduction:
		return sumBeforeUnpooling(b, k, in[0], out)
	case finished:
		return foldBatchNorm(b, k.chain(in, out))
	}
	return nil
}

// chainOf returns the call of a core that computes v, if nothing else reads it.
func chainOf(v *plan.Var) (chain, bool) {
	v = v.Base()
	k, ok := kernelOf[finished](v)
	if !ok || v.Shared() {
		return chain{}, false
	}
	return k.chain(v.Def.In, v.Type), true
}

// fuseActivation makes f the end of x's core. Only ReLU's gradient can do without x.
func fuseActivation(b *plan.Builder, f Unary, x *plan.Var) *plan.Var {
	c, ok := chainOf(x)
	if !ok || c.gate != nil || c.Then != kernels.Identity {
		return nil
	}
	_, convolves := c.Core.(conv)
	then, known := activations[f.Fn]
	if f == (Unary{Fn: Clip, Beta: 6}) {
		then, known = kernels.ReLU6, true
	}
	switch {
	case f.Fn == Relu:
		c.ReLU = true
	case known && !b.Training() && (convolves || isProduct(c)):
		c.Then = then
	default:
		return nil
	}
	return c.emit(b)
}

// fuseBinary fuses adding y to x, or multiplying x by y, into x's core.
func fuseBinary(b *plan.Builder, fn BinaryFn, x, y *plan.Var, out plan.Type) *plan.Var {
	c, ok := chainOf(x)
	if !ok || !c.linear() || x.Size() != out.Size() {
		return nil
	}
	perChannel := y.Size() == lastDim(c.out.Shape) && isRowOf(y.Shape, out.Shape)
	// A lone row is both a bias and a residual by its shape. In inference it must be fused as in a batch.
	isBias, isResidual := perChannel && (b.Training() || y.Fixed()), y.Size() == out.Size() && (b.Training() || !y.Fixed())
	switch _, normalises := c.Core.(batchNorm); {
	case fn == Add && isBias && c.bias == nil && !normalises:
		c.bias = b.Reshape(y, y.Size())
	case fn == Add && perChannel && c.bias != nil && c.bias.Fixed() && y.Fixed():
		c.bias = binary(b, Add, c.bias, b.Reshape(y, y.Size()))
	case fn == Add && isResidual:
		c.addend = y
	case fn == Mul && y.Fixed() && (perChannel || y.Size() == 1) && c.scalable():
		c = c.scaled(b, b.Reshape(y, y.Size()))
	case fn == Mul && y.Fixed() && y.Size() == 1 && isProduct(c) && c.bias == nil: // attention's scores, through its queries
		queries, ok := chainOf(c.operands[0])
		if !ok || !queries.scalable() {
			return nil
		}
		c.operands[0] = b.Reshape(queries.scaled(b, b.Reshape(y, 1)).emit(b), c.operands[0].Shape...)
	default:
		return nil
	}
	return c.emit(b)
}

// scalable reports whether the channels can be scaled through constant weights.
func (c chain) scalable() bool {
	_, convolves := c.Core.(conv)
	return (convolves || isProduct(c)) && c.linear() && c.operands[1].Fixed()
}

// scaled multiplies the result by factor, a scalar or one number a channel.
func (c chain) scaled(b *plan.Builder, factor *plan.Var) chain {
	w, channelAxis := c.operands[1], 0
	if k, ok := c.Core.(product); ok {
		channelAxis = k.Y[len(k.Y)-1]
	}
	shape := withRank(nil, w.Rank())
	shape[channelAxis] = factor.Size()
	c.operands = vars(c.operands[0], binary(b, Mul, w, b.Reshape(factor, shape...)))
	if c.bias != nil {
		c.bias = binary(b, Mul, c.bias, factor)
	}
	return c
}

func foldBatchNorm(b *plan.Builder, norm chain) *plan.Var {
	k, ok := norm.Core.(batchNorm)
	if !ok || !norm.linear() || slices.ContainsFunc(norm.operands[1:], func(v *plan.Var) bool { return !v.Fixed() }) {
		return nil
	}
	c, ok := chainOf(norm.operands[0])
	if !ok || !c.scalable() || lastDim(c.out.Shape) != lastDim(norm.out.Shape) {
		return nil
	}
	shift, mean, factor := norm.operands[2], norm.operands[3], k.factor(b, norm.operands)
	if c.bias != nil {
		mean, c.bias = binary(b, Sub, mean, c.bias), nil
	}
	c = c.scaled(b, factor)
	c.bias = binary(b, Sub, shift, binary(b, Mul, mean, factor))
	return c.emit(b)
}

// fuseGate fuses the gradient of the ReLU that gave y. Behind a max pool it moves
// to the pooled side, which is smaller and lets go of y early.
func fuseGate(b *plan.Builder, dy, y *plan.Var) *plan.Var {
	if k, ok := kernelOf[maxPoolGrad](dy); ok && !dy.Shared() {
		dPooled, picks := dy.Def.In[0], dy.Def.In[1]
		if pool := picks.Def; pool.In[0] == y {
			return b.Emit(k, dy.Type, fuseGate(b, dPooled, pool.Out[0]), picks)
		}
	}
	if c, ok := chainOf(dy); ok && c.gate == nil {
		c.gate = y
		return b.Reshape(c.emit(b), dy.Shape...)
	}
	return gate(b, dy, y)
}

// sumBeforeUnpooling takes a bias's gradient from the small side of a max pool.
// Unpooling only moves elements within a channel, if each window picks one.
func sumBeforeUnpooling(b *plan.Builder, k reduction, x *plan.Var, out plan.Type) *plan.Var {
	pool, ok := kernelOf[maxPoolGrad](x)
	if !ok || k.Fn != ReduceSum || !slices.Equal(out.Shape, []int{1, 1, 1, pool.Channels}) ||
		pool.DilationH*pool.DilationW > 1 || max(pool.PadTop, pool.PadBottom) >= pool.KernelH || max(pool.PadLeft, pool.PadRight) >= pool.KernelW {
		return nil
	}
	return reduce(b, ReduceSum, x.Def.In[0], out.Shape)
}

// fuseTranspose has a product write its result already transposed.
func fuseTranspose(b *plan.Builder, z *plan.Var, perm []int, out plan.Type) *plan.Var {
	c, ok := chainOf(z)
	k, multiplies := c.Core.(product)
	if !ok || !multiplies || z != z.Base() || !c.linear() || c.bias != nil {
		return nil
	}
	n := len(perm)
	k.Z = permuted(inversePerm(perm), k.Z)
	if k.Z[n-2] == n-1 { // (xy)ᵀ = yᵀxᵀ
		flip := axisLast(n-2, n)
		k.X, k.Y, k.Z = permuted(k.Y, flip), permuted(k.X, flip), permuted(k.Z, flip)
		slices.Reverse(c.operands)
	}
	if k.Z[n-1] != n-1 {
		return nil
	}
	return emitCore(b, k, out, c.operands...)
}
