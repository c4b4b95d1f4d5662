package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
)

// attention (q, k, v, [bias], [starts]) gives [batch, queries, heads, valueSize]. Its
// operands have a row for each token, in which the heads lie side by side from a
// column on. The bias is broadcast against [batch, heads, queries, keys].
//
// With starts, which [skipPadding] gives, the sequences have lengths of their own.
type attention struct {
	Keys, Size int
	Columns    [3]int
	ZeroNaN    bool
	Reach      reach
}

const (
	attentionBias   = 3
	attentionStarts = 4
)

func (k attention) FLOPs(call *plan.Instr) int64 {
	out := call.Out[0]
	return 2 * int64(out.Size()/lastDim(out.Shape)) * int64(k.Reach.keys(k.Keys)) * int64(k.Size+lastDim(out.Shape))
}

func (k attention) Bind(in, out []*plan.Buffer) func() {
	batch, queries, heads, valueSize := out[0].Shape[0], out[0].Shape[1], out[0].Shape[2], out[0].Shape[3]
	bias, starts := in[attentionBias], optional(in, attentionStarts)
	var biasStrides []int
	if bias != nil {
		biasStrides = broadcastStrides(bias.Shape, 4)
	}
	// A task takes all heads of a sequence, unless sequences are few.
	each := max(1, min(heads, heads*batch/(4*kernels.Threads())))
	groups := (heads + each - 1) / each
	task := func(i int) {
		sequence, first := i/groups, i%groups*each
		a := kernels.Attention{Heads: heads, Queries: queries, Keys: k.Keys, Size: k.Size, ValueSize: valueSize, ZeroNaN: k.ZeroNaN}
		firstQuery, firstKey := sequence*queries, sequence*k.Keys
		if starts != nil {
			firstQuery, a.Queries = int(starts.Ints[sequence]), int(starts.Ints[sequence+1]-starts.Ints[sequence])
			firstKey, a.Keys = firstQuery, a.Queries
		}
		operand := func(i, row, size int) kernels.Heads {
			width := in[i].Shape[1]
			return kernels.Heads{Data: in[i].Floats[row*width+k.Columns[i]:], Head: size, Row: width}
		}
		a.Q, a.K, a.V = operand(0, firstQuery, k.Size), operand(1, firstKey, k.Size), operand(2, firstKey, valueSize)
		a.Out = kernels.Heads{Data: out[0].Floats[firstQuery*heads*valueSize:], Head: valueSize, Row: heads * valueSize}
		if bias != nil {
			a.Bias = kernels.Heads{Data: bias.Floats[sequence*biasStrides[0]:], Head: biasStrides[1], Row: biasStrides[2]}
		}
		k.Reach.forward(a, first, first+each)
	}
	return func() { kernels.Parallel(batch*groups, task) }
}

// fuseAttention puts one call in place of two products and the softmax between them,
// with the scales and masks that come before it.
func fuseAttention(b *plan.Builder) {
	b.Rewrite(func(b *plan.Builder, k plan.Kernel, in []*plan.Var, out plan.Type) *plan.Var {
		f, ok := k.(finished)
		if !ok || !isProduct(f.chain(in, out)) || out.Size() == 0 {
			return nil
		}
		weights, values := f.chain(in, out).matrices(b)
		normalize, ok := kernelOf[softmax](weights.Base())
		if !ok || normalize.Log || weights.Shared() || lastDim(weights.Shape) != lastDim(weights.Base().Shape) {
			return nil
		}
		s, ok := scoresOf(b, b.Reshape(weights.Base().Def.In[0], weights.Shape...))
		if !ok || !s.suit(values) {
			return nil
		}
		return b.Reshape(s.attend(b, values, normalize.ZeroNaN), out.Shape...)
	})
}

// scores are queries·keys + bias. The keys are columns, and the bias may be nil.
type scores struct {
	queries, keys, bias *plan.Var
	reach               reach
}

// hidden is a score beside which any other vanishes in rounding.
const hidden = -1e9

// scoresOf takes v apart.
func scoresOf(b *plan.Builder, v *plan.Var) (s scores, ok bool) {
	if v.Def == nil || v.Fixed() || v.Shared() {
		return s, false
	}
	switch in := v.Def.In; k := v.Def.Kernel.(type) {
	case finished:
		c := k.chain(in, v.Type)
		if isProduct(c) {
			s.queries, s.keys = c.matrices(b)
		}
		return s, isProduct(c)
	case Binary:
		if s, ok = scoresOf(b, in[0]); ok {
			return s.combined(b, k.Fn, in[1], v.Shape)
		}
		if s, ok = scoresOf(b, in[1]); ok && k.Fn != Div {
			return s.combined(b, k.Fn, in[0], v.Shape)
		}
	case Where:
		for _, side := range []int{1, 2} {
			if s, ok = scoresOf(b, in[3-side]); ok && in[side].Fixed() && in[side].Size() == 1 && b.Value(in[side]).Floats[0] <= hidden {
				choice := slices.Clone(in)
				choice[3-side] = scalar(b, 0)
				return s.combined(b, Add, apply(b, Where{}, choice...), v.Shape)
			}
		}
	}
	return s, false
}

// combined returns fn(s, y), which has that shape.
func (s scores) combined(b *plan.Builder, fn BinaryFn, y *plan.Var, shape []int) (scores, bool) {
	switch window := reachOf(b, y, shape); {
	case len(shape) != s.queries.Rank() || !slices.Equal(shape, s.shape()):
		return s, false
	case fn == Add && window > 0 && s.reach == 0:
		s.reach = window
	case fn == Add && s.bias == nil:
		s.bias = y
	case fn == Add:
		s.bias = binary(b, Add, s.bias, y)
	case (fn == Mul || fn == Div) && y.Fixed() && y.Size() == 1 && s.bias == nil && s.reach == 0:
		s.queries = binary(b, fn, s.queries, y)
	default:
		return s, false
	}
	return s, true
}

func (s scores) shape() []int {
	return append(slices.Clone(s.queries.Shape[:s.queries.Rank()-1]), lastDim(s.keys.Shape))
}

// suit reports whether every head has keys and values of its own.
func (s scores) suit(values *plan.Var) bool {
	n := s.queries.Rank() - 2
	batch := s.queries.Shape[:n]
	return (n == 1 || n == 2) && values.Rank() == n+2 && slices.Equal(s.keys.Shape[:n], batch) && slices.Equal(values.Shape[:n], batch)
}

// attend emits the call between transposes, which cancel those that split and join the heads.
func (s scores) attend(b *plan.Builder, values *plan.Var, zeroNaN bool) *plan.Var {
	byHead := func(x *plan.Var) *plan.Var {
		if shape := withRank(x.Shape, s.queries.Rank()); len(shape) == 3 {
			return b.Reshape(x, slices.Insert(shape, 1, 1)...)
		}
		return b.Reshape(x, withRank(x.Shape, 4)...)
	}
	swap := []int{0, 2, 1, 3}
	q, k, v := transpose(b, byHead(s.queries), swap), transpose(b, byHead(s.keys), []int{0, 3, 1, 2}), transpose(b, byHead(values), swap)
	kernel := attention{Keys: k.Shape[1], Size: k.Shape[3], ZeroNaN: zeroNaN, Reach: s.reach}
	in := make([]*plan.Var, attentionBias+1)
	for i, x := range vars(q, k, v) {
		in[i] = b.Reshape(x, x.Shape[0]*x.Shape[1], x.Shape[2]*x.Shape[3])
	}
	if s.bias != nil {
		bias := byHead(s.bias)
		in[attentionBias] = expand(b, bias, append(slices.Clone(bias.Shape[:3]), kernel.Keys))
	}
	return transpose(b, b.Emit(kernel, plan.Floats(q.Shape[0], q.Shape[1], q.Shape[2], v.Shape[3]), in...), swap)
}

// joinProjections has one product give the queries, keys and values that three took from the same tokens.
func joinProjections(b *plan.Builder) {
	b.Rewrite(func(b *plan.Builder, k plan.Kernel, in []*plan.Var, out plan.Type) *plan.Var {
		kernel, ok := k.(attention)
		if !ok {
			return nil
		}
		var tokens *plan.Var
		var weights, biases []*plan.Var
		width := 0
		for i, projected := range in[:attentionBias] {
			c, ok := chainOf(projected)
			if !ok || !isProduct(c) || !c.scalable() || !slices.Equal(c.out.Shape, projected.Shape) {
				return nil
			}
			x, w := c.matrices(b)
			if i > 0 && (x.Base() != tokens.Base() || !slices.Equal(x.Shape, tokens.Shape)) {
				return nil
			}
			if c.bias == nil {
				c.bias = filled(b, 0, w.Shape[1])
			}
			tokens, weights, biases = x, append(weights, w), append(biases, c.bias)
			kernel.Columns[i], width = width, width+w.Shape[1]
		}
		joined, _ := chainOf(matmul(b, tokens, apply(b, Concat{1}, weights...)))
		joined.bias = apply(b, Concat{0}, biases...)
		all := joined.emit(b)
		return b.Emit(kernel, out, all, all, all, in[attentionBias])
	})
}
