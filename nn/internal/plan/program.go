package plan

import (
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Type is the element type and shape of a variable.
type Type struct {
	DType tensor.DType
	Shape []int
}

// Floats returns the type of a float32 tensor.
func Floats(shape ...int) Type { return Type{tensor.Float32, shape} }

// Size returns the number of elements.
func (t Type) Size() int { return tensor.Size(t.Shape) }

// Rank returns the number of axes.
func (t Type) Rank() int { return len(t.Shape) }

// Var is a tensor in a program. It is written once.
type Var struct {
	Type
	Def *Instr // what computes it; nil for inputs, weights and constants

	home   home
	index  int     // of the input, or into the flat vector
	role   Role    // of a weight
	value  *Buffer // of a constant, or once computed while compiling
	fixed  bool    // it depends on constants alone
	learns bool    // it depends on a weight that is trained
	reads  int     // by calls and as an output; kept by Rewrite
}

// Role says what training does to a weight.
type Role uint8

// The roles of weights.
const (
	Untrained    Role = iota
	Trained           // its gradient goes to the flat gradient vector
	TrainedByRow      // its gradient goes to Env.Rows
	Statistic         // a call without results updates it
)

// home says where a variable's elements lie.
type home uint8

const (
	inArena home = iota
	inInput
	inWeights
	inGradient
	inConstant
)

// Fixed reports whether v is the same in every run, so that what is computed
// from it alone costs nothing.
func (v *Var) Fixed() bool { return v.fixed }

// Learns reports whether v depends on a weight that is trained, and so needs a
// gradient.
func (v *Var) Learns() bool { return v.learns }

// DependsOn reports whether v, which may be nil, is computed from an input.
func (v *Var) DependsOn(input *Var) bool {
	seen := map[*Var]bool{nil: true}
	var depends func(v *Var) bool
	depends = func(v *Var) bool {
		if seen[v] || v.fixed {
			return false
		}
		seen[v] = true
		return v.home == inInput && v.index == input.index || v.Def != nil && slices.ContainsFunc(v.Def.In, depends)
	}
	return depends(v)
}

// Role returns the role of a weight in training, and otherwise Untrained.
func (v *Var) Role() Role { return v.role }

// Instr is one call of a kernel. A call without results is there for its
// effect, and is always kept.
type Instr struct {
	Kernel  Kernel
	In, Out []*Var // In has nil for an optional input that is left out

	origin string // the node that it came from, for messages
}

// Buffer is where a running kernel finds a variable.
type Buffer struct {
	tensor.Tensor
	Packed any // in place of elements, for weights in a kernel's own format
}

// A Kernel computes variables from variables. It is plain data without
// pointers: two that print alike with %#v compute the same.
type Kernel interface {
	// Bind prepares a call. Shapes are final, but the elements move between
	// runs, so the step must fetch the slices from the buffers each time. It
	// overwrites all of out, leaves in alone, and allocates nothing. A call
	// whose results are all empty is never bound.
	Bind(in, out []*Buffer) (step func())
}

// Differentiable is a Kernel that training can go through.
type Differentiable interface {
	// Gradient emits the gradients of call.In, given those of call.Out (nil
	// for a result that the loss does not depend on). It may leave out those
	// of inputs that do not learn.
	Gradient(b *Builder, call *Instr, dOut []*Var) (dIn []*Var)
}

// InPlace is a Kernel whose first result may lie on top of an input of the
// same type and size that nothing reads afterwards.
type InPlace interface {
	Overwrites(input int) bool
}

// Costly is a Kernel whose arithmetic counts towards a model's cost.
type Costly interface {
	FLOPs(call *Instr) int64
}

// failure is the panic of Failf.
type failure struct{ error }

// Failf ends the compilation or run in progress with an error, to which the
// node's name is added. A step must call it on its own goroutine.
func Failf(format string, args ...any) {
	panic(failure{fmt.Errorf(format, args...)})
}

// catch, when deferred, turns the panic of Failf into an error.
func catch(err *error, origin *string) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.error
		if *origin != "" {
			*err = fmt.Errorf("%s: %w", *origin, r.error)
		}
	default:
		panic(r)
	}
}
