package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// skipPadding returns a pass for sequences that end where a mask, [batch, length], has
// its last element that is not zero. Their tokens are moved together, the calls of a
// transformer work on those alone, and the padding comes back as zeros.
func skipPadding(g *graph.Graph, maskName string) plan.Pass {
	return func(b *plan.Builder) {
		maskInput := slices.IndexFunc(g.Inputs, func(v *graph.Value) bool { return v.Name == maskName })
		if maskInput < 0 {
			return
		}
		mask := b.Input(maskInput, g.Inputs[maskInput].DType)
		if mask.Rank() != 2 || mask.Size() == 0 {
			return
		}
		p := packer{Builder: b, mask: mask, packed: map[*plan.Var]*plan.Var{}}
		b.Rewrite(p.rewrite)
	}
}

type packer struct {
	*plan.Builder
	mask, starts *plan.Var
	packed       map[*plan.Var]*plan.Var
}

func (p *packer) rewrite(b *plan.Builder, k plan.Kernel, in []*plan.Var, out plan.Type) *plan.Var {
	batch, length := p.mask.Shape[0], p.mask.Shape[1]
	if a, ok := k.(attention); ok && out.Shape[0] == batch && out.Shape[1] == length && a.Keys == length && in[attentionBias].DependsOn(p.mask) {
		if p.starts == nil {
			p.starts = b.Emit(sequenceStarts{}, plan.Type{DType: tensor.Int64, Shape: []int{batch + 1}}, apply(b, Cast{tensor.Float32}, p.mask))
		}
		return p.unpack(b.Emit(a, out, p.pack(in[0]), p.pack(in[1]), p.pack(in[2]), in[attentionBias], p.starts), out)
	}
	rows := byRow(k, in, out, p.mask.Size())
	for i, x := range in {
		if rows != nil && rows[i] && isUnpacked(x) {
			return p.unpack(p.onTokens(k, in, rows, out), out)
		}
	}
	return nil
}

func isUnpacked(v *plan.Var) bool { return argumentOf(v.Base(), moveTokens{Apart: true}) != nil }

// pack returns v as a matrix whose first rows are the tokens.
func (p *packer) pack(v *plan.Var) *plan.Var {
	v = v.Base()
	if p.packed[v] != nil {
		return p.packed[v]
	}
	var rows []bool
	if k, ok := kernelOf[finished](v); ok { // the first projections
		rows = byRow(k, v.Def.In, v.Type, p.mask.Size())
	}
	switch {
	case isUnpacked(v):
		p.packed[v] = p.asRows(v.Def.In[0])
	case rows != nil:
		p.packed[v] = p.onTokens(v.Def.Kernel, v.Def.In, rows, v.Type)
	default:
		p.packed[v] = p.Emit(moveTokens{}, p.asRows(v).Type, p.asRows(v), p.starts)
	}
	return p.packed[v]
}

func (p *packer) unpack(v *plan.Var, out plan.Type) *plan.Var {
	return p.Reshape(p.Emit(moveTokens{Apart: true}, p.asRows(v).Type, p.asRows(v), p.starts), out.Shape...)
}

func (p *packer) asRows(v *plan.Var) *plan.Var {
	return p.Reshape(v, p.mask.Size(), v.Size()/p.mask.Size())
}

func (p *packer) onTokens(k plan.Kernel, in []*plan.Var, rows []bool, out plan.Type) *plan.Var {
	in = append(pickRowsOf(p.Builder, in, rows, p.pack), p.starts)
	return p.Emit(onTokens{k, rows}, plan.Floats(p.mask.Size(), out.Size()/p.mask.Size()), in...)
}

// sequenceStarts (mask) gives the row of each sequence's first token, and then the number of
// tokens. A sequence has at least one.
type sequenceStarts struct{}

func (sequenceStarts) Bind(in, out []*plan.Buffer) func() {
	width := in[0].Shape[1]
	return func() {
		starts := out[0].Ints
		starts[0] = 0
		for i := range len(starts) - 1 {
			length := width
			for length > 1 && in[0].Floats[i*width+length-1] == 0 {
				length--
			}
			starts[i+1] = starts[i] + int64(length)
		}
	}
}

// moveTokens (x, starts) moves the tokens of padded sequences together, or Apart again.
type moveTokens struct{ Apart bool }

func (k moveTokens) Bind(in, out []*plan.Buffer) func() {
	batch, width := in[1].Shape[0]-1, in[0].Shape[1]
	size := in[0].Shape[0] / batch * width
	return inRanges(batch, size, func(lo, hi int) {
		x, y, starts := in[0].Floats, out[0].Floats, in[1].Ints
		for i := lo; i < hi; i++ {
			first, end := int(starts[i])*width, int(starts[i+1])*width
			if k.Apart {
				padded := y[i*size:][:size]
				clear(padded[copy(padded, x[first:end]):])
			} else {
				copy(y[first:end], x[i*size:])
			}
		}
	})
}

// onTokens (inputs..., starts) calls a kernel on the rows that hold tokens. Rows tells which
// inputs have them. The kernel must take the number of rows from the length of its slices.
type onTokens struct {
	Kernel plan.Kernel
	Rows   []bool
}

func (k onTokens) Bind(in, out []*plan.Buffer) func() {
	starts := in[len(k.Rows)]
	whole := append(slices.Clone(in[:len(k.Rows)]), out[0])
	cut, rows := slices.Clone(whole), append(slices.Clone(k.Rows), true)
	for i := range cut {
		if rows[i] {
			cut[i] = new(*whole[i])
		}
	}
	step := k.Kernel.Bind(cut[:len(k.Rows)], cut[len(k.Rows):])
	return func() {
		tokens := int(starts.Ints[len(starts.Ints)-1])
		for i, x := range cut {
			if rows[i] {
				x.Floats = whole[i].Floats[:tokens*x.Shape[1]]
			}
		}
		step()
		for i, x := range cut {
			if rows[i] {
				x.Floats = nil // an idle plan must not hold on to an arena
			}
		}
	}
}

func (k onTokens) Overwrites(input int) bool {
	inPlace, ok := k.Kernel.(plan.InPlace)
	return ok && input < len(k.Rows) && inPlace.Overwrites(input)
}

func (k onTokens) FLOPs(call *plan.Instr) int64 {
	if costly, ok := k.Kernel.(plan.Costly); ok {
		return costly.FLOPs(call)
	}
	return 0
}

func (k onTokens) String() string { return plan.Name(k.Kernel) }
