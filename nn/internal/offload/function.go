package offload

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/hlo"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// A function is the device's part of a stage, while it is being written.
type function struct {
	*compiler
	*stage
	hlo.Func
	values  map[*plan.Var]*hlo.Value
	extras  []*hlo.Value
	returns []*hlo.Value
	// held are the weights of a whole step, by their places in the flat vector.
	held map[int]*held
}

func (c *compiler) compileFunction(s *stage, calls []*plan.Instr) {
	f := &function{compiler: c, stage: s, values: map[*plan.Var]*hlo.Value{}}
	if c.task.Update != nil {
		f.holdWeights()
	}
	for _, call := range calls {
		f.Origin = call.Origin()
		f.lower(call)
	}
	var updated []*hlo.Value
	if c.task.Update != nil {
		updated = f.update()
	}
	if fault, checks := f.Fault(); fault != nil {
		s.checks = checks
		f.give(fault, c.addSlot(slot{Type: plan.Type{DType: tensor.Int64, Shape: fault.Shape}}))
	}
	results := append(updated, f.returns...)
	executable, err := c.session.Device.Compile(f.Text(results), len(results))
	must(err)
	s.executable = executable
}

func (f *function) give(v *hlo.Value, slot int) {
	f.returns, f.results = append(f.returns, v), append(f.results, slot)
}

func (f *function) take(slot int) *hlo.Value {
	f.arguments = append(f.arguments, slot)
	return f.Param(f.slots[slot].stored())
}

func (f *function) lower(call *plan.Instr) {
	in, out := make([]*hlo.Value, len(call.In)), make([]hlo.Type, len(call.Out))
	for i, v := range call.In {
		if v != nil {
			in[i] = f.value(v.Base()).Reshape(v.Shape...)
		}
	}
	for i, v := range call.Out {
		out[i] = hlo.TypeOf(v.DType, v.Shape)
	}
	for i, result := range f.resultsOf(call, in, out) {
		if len(out) == 0 {
			offset, _ := call.In[i].Weight()
			f.held[offset].vectors[0] = result
			continue
		}
		v := call.Out[i]
		f.values[v] = result.Reshape(v.Shape...)
		if f.leaves[v] {
			f.give(f.values[v], f.slot(v))
		}
	}
}

func (f *function) resultsOf(call *plan.Instr, in []*hlo.Value, out []hlo.Type) (results []*hlo.Value) {
	switch duty, offset := call.Duty(); {
	case duty == plan.TakeLoss:
		losses, gradient := f.task.Loss(in[0], f.extraValues())
		f.losses = f.addSlot(slot{Type: plan.Floats(losses.Shape...)})
		f.give(losses, f.losses)
		return []*hlo.Value{gradient}
	case duty == plan.TakeGradient:
		f.held[offset].gradient = in[0]
	case duty == plan.TakeRows:
		f.held[offset].addRows(in[0], in[1], in[2])
	case len(out) > 0 && !slices.ContainsFunc(out, func(t hlo.Type) bool { return t.Size() > 0 }):
		for _, t := range out {
			results = append(results, f.Zeros(t))
		}
	default:
		return call.Kernel.(Kernel).StableHLO(in, out)
	}
	return results
}

// value returns a variable that is no view. One that the function has not computed becomes its parameter.
func (f *function) value(v *plan.Var) *hlo.Value {
	if offset, ok := v.Weight(); ok && !v.Fixed() && f.held != nil {
		return f.held[offset].vectors[0]
	}
	if f.values[v] != nil {
		return f.values[v]
	}
	switch i := f.slot(v); f.slots[i].source {
	case fromConstant:
		f.values[v] = f.constant(v, i)
	case fromImages:
		f.values[v] = f.normalised(f.take(i), f.batch.Images[f.slots[i].index])
	default:
		f.values[v] = f.take(i)
	}
	return f.values[v]
}

// constant writes a small one into the text, for XLA to simplify. Weights are always
// parameters, so that one compiled function serves a model through all its training.
func (f *function) constant(v *plan.Var, slot int) *hlo.Value {
	const small = 64
	if v.Size() == 0 || v.Size() <= small && !f.constants.FromWeights(v) {
		return f.Constant(f.builder.Value(v)).Reshape(v.Shape...)
	}
	buffer, err := f.session.constant(f.constants.Recipe(v), func() tensor.Tensor {
		t := f.builder.Value(v)
		t.Shape = v.Shape
		return t
	})
	must(err)
	f.slots[slot].buffer = buffer
	return f.take(slot)
}

func (f *function) normalised(pixels *hlo.Value, images Images) *hlo.Value {
	mean, std := f.Constant(tensor.Vector(images.Mean...)), f.Constant(tensor.Vector(images.Std...))
	return pixels.Convert(hlo.F32).Div(255).Sub(mean).Div(std).Transpose(0, 3, 1, 2)
}

func (f *function) extraValues() []*hlo.Value {
	for i := len(f.extras); i < len(f.batch.Extra); i++ {
		t := f.batch.Extra[i]
		s := slot{Type: plan.Type{DType: t.DType(), Shape: slices.Clone(t.Shape)}, source: fromExtra, index: i}
		f.extras = append(f.extras, f.take(f.addSlot(s)))
	}
	return f.extras
}
