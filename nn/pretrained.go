package nn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Pretrained adds all of base but its head, with a copy of its weights, and
// returns what [Model.Embedding] would give for inputs. A fixed batch is freed.
//
// There is one of inputs for each of base's, but a result of [Builder.Tokens]
// alone serves a text encoder, whose mask and token types are made from it.
// Images are transposed for a model that has channels last, and may have another
// size than it declares if its layers allow that.
func (b *Builder) Pretrained(base *Model, inputs ...Value) Value {
	if b.err != nil {
		return Value{}
	}
	var body *graph.Graph
	if b.err = base.unreadable; b.err == nil {
		body, b.err = surgery.Embedding(base.graph, base.weights, "")
	}
	if b.err == nil {
		body, b.err = surgery.FreeBatch(body, base.weights)
	}
	if b.err != nil {
		return Value{}
	}
	copies := b.connect(body.Inputs, inputs)
	for _, n := range body.Nodes {
		for _, v := range n.Inputs {
			if v != nil && v.Param != nil && copies[v] == nil {
				p := v.Param
				copies[v] = b.param(v.Name, ParamKind(p.Kind), start{values: base.weights[p.Offset:][:tensor.Size(p.Shape)]}, p.Shape...)
			}
		}
	}
	if b.err != nil {
		return Value{}
	}
	for _, n := range body.Nodes {
		if _, same := n.Op.(ops.Identity); same {
			copies[n.Outputs[0]] = copies.Of(n.Inputs)[0]
		} else {
			b.graph.CopyNode(n, copies.Of(n.Inputs), copies)
		}
	}
	y, width := b.shaped(copies[body.Outputs[0]]), body.Outputs[0].Dims[1].Size
	if b.err != nil || width > 0 && y.shape[0] != width {
		b.err = fmt.Errorf("the pretrained model takes shape %v, and does not work on %v an example", sizesOf(body.Inputs[0].Dims), inputs[0].shape)
	}
	return y
}

// connect finds the value that goes into each input of a pretrained model.
func (b *Builder) connect(wanted []*graph.Value, given []Value) graph.Copies {
	copies := graph.Copies{}
	if len(given) == 1 && given[0].mask != nil && len(wanted) > 1 {
		given = b.encoderInputs(wanted, given[0])
	}
	if !b.require(len(given) == len(wanted), "the pretrained model takes %d inputs, not %d", len(wanted), len(given)) {
		return copies
	}
	for i, v := range wanted {
		x, shape := given[i], sizesOf(v.Dims[min(1, len(v.Dims)):])
		wantedSizes, sizes := shape, x.shape
		switch {
		case len(shape) != 3 || len(x.shape) != 3:
		case shape[0] != x.shape[0] && shape[2] == x.shape[0]:
			x, wantedSizes, sizes = b.channelsLast("pretrained", x), shape[2:], sizes[:1]
		default:
			wantedSizes, sizes = shape[:1], sizes[:1]
		}
		fits := slices.EqualFunc(wantedSizes, sizes, func(want, n int) bool { return want < 0 || want == n })
		if !b.require(fits, "the pretrained model's input %q has shape %v an example, not %v", v.Name, shape, given[i].shape) {
			return copies
		}
		copies[v] = b.edit(func(e *surgery.Editor) *graph.Value { return e.Cast(x.value, v.DType) }).value
	}
	return copies
}

// encoderInputs makes a text encoder's inputs from tokens, going by their names.
func (b *Builder) encoderInputs(wanted []*graph.Value, tokens Value) (inputs []Value) {
	fed := false
	for _, v := range wanted {
		x := tokens
		switch name := strings.ToLower(v.Name); {
		case surgery.IsMask(name):
			x.value = tokens.mask
		case strings.Contains(name, "type"), strings.Contains(name, "segment"):
			x = b.node("", ops.Binary{Fn: ops.Mul}, tokens.value, surgery.Scalar[int64](0))
		default:
			b.require(!fed, "the pretrained model's input %q is neither token ids, a mask nor token types", v.Name)
			fed = true
		}
		inputs = append(inputs, x)
	}
	return inputs
}
