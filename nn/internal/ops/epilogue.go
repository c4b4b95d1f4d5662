package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/hlo"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
)

// A core is a kernel that can finish its result on the way to memory, with a
// kernels.Epilogue. Its result's last axis is the channel.
type core interface {
	bind(operands []*plan.Buffer, y *plan.Buffer) func(kernels.Epilogue)

	// flops returns the cost of one element of the result.
	flops() int
	stableHLO(operands []*hlo.Value, y hlo.Type) *hlo.Value
}

// A trainableCore is a core of the forward pass.
type trainableCore interface {
	gradient(b *plan.Builder, operands []*plan.Var, dy *plan.Var) []*plan.Var
}

// finished (bias, addend, gate, operands...) is a core with its epilogue. The
// first three inputs are optional.
type finished struct {
	Core core
	ReLU bool
	Then kernels.Activation // only where no gradient comes back
}

const epilogueInputs = 3

// chain is a call of finished, taken apart so that more can be fused into it.
type chain struct {
	finished
	out                plan.Type
	bias, addend, gate *plan.Var
	operands           []*plan.Var
}

// emitCore emits a core with an empty epilogue.
func emitCore(b *plan.Builder, c core, out plan.Type, operands ...*plan.Var) *plan.Var {
	return chain{finished: finished{Core: c}, out: out, operands: operands}.emit(b)
}

func (k finished) chain(in []*plan.Var, out plan.Type) chain {
	return chain{k, out, in[0], in[1], in[2], slices.Clone(in[epilogueInputs:])}
}

func (c chain) emit(b *plan.Builder) *plan.Var {
	return b.Emit(c.finished, c.out, append(vars(c.bias, c.addend, c.gate), c.operands...)...)
}

// linear reports whether the epilogue has at most a bias.
func (c chain) linear() bool {
	return c.addend == nil && !c.ReLU && c.gate == nil && c.Then == kernels.Identity
}

func (k finished) Bind(in, out []*plan.Buffer) func() {
	run := k.Core.bind(in[epilogueInputs:], out[0])
	return func() {
		run(kernels.Epilogue{Bias: floats(in[0]), Add: floats(in[1]), ReLU: k.ReLU, Gate: floats(in[2]), Then: k.Then})
	}
}

// Overwrites lets a layer with constant weights add to its residual where that lies.
func (k finished) Overwrites(input int) bool {
	switch k.Core.(type) {
	case packedConv, packedProduct:
		return input == 1
	}
	return false
}

func (k finished) FLOPs(call *plan.Instr) int64 {
	return int64(call.Out[0].Size()) * int64(k.Core.flops())
}

func (k finished) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	c, dy := k.chain(call.In, call.Out[0].Type), dOut[0]
	if k.ReLU {
		dy = gate(b, dy, call.Out[0])
	}
	dIn := make([]*plan.Var, epilogueInputs)
	if c.bias != nil {
		dIn[0] = sumTo(b, dy, c.bias.Shape)
	}
	if c.addend != nil {
		dIn[1] = b.Reshape(dy, c.addend.Shape...)
	}
	return append(dIn, k.Core.(trainableCore).gradient(b, c.operands, dy)...)
}

// String names the core, with a convolution's window.
func (k finished) String() string {
	name := plan.Name(k.Core)
	if c, ok := k.Core.(interface{ window() string }); ok {
		name += " " + c.window()
	}
	if k.ReLU {
		name += " ReLU"
	}
	if k.Then != kernels.Identity {
		name += " " + k.Then.String()
	}
	return name
}
