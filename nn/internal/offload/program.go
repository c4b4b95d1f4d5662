package offload

import (
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/nn/internal/hlo"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// A program is a task, compiled for some shapes. It never changes.
type program struct {
	signature plan.Signature
	extra     [][]int  // shapes
	images    []Images // without their pixels
	slots     []slot
	stages    []stage
	outputs   []use
	scores    []int // the shape of what the loss reads
	losses    int   // the slot of each example's loss, or none
}

const none = -1

// A slot holds a tensor during a run.
type slot struct {
	plan.Type
	source   source
	index    int           // of the input, or into the flat vector
	constant tensor.Tensor // if the host reads it
	buffer   hlo.Buffer    // of a constant, if the device reads it
}

type source uint8

const (
	computed source = iota
	fromInput
	fromExtra
	fromImages
	fromWeights
	fromConstant
)

// A use is a slot under the shape that one reader gives it.
type use struct {
	slot  int
	shape []int
}

// A stage is some calls on the host, and then a function on the device, if there is one.
type stage struct {
	calls      []hostCall
	executable hlo.Executable
	// In a whole step, the weights and the optimiser's state come before both of these.
	arguments, results []int
	// checks explain the slot fault, which is the last result if there are any.
	checks hlo.Checks
}

type hostCall struct {
	kernel  plan.Kernel
	origin  string
	duty    plan.Duty
	offset  int
	in, out []use
}

func (p *program) serves(b Batch) bool {
	return p.signature.Serves(b.Inputs) &&
		slices.EqualFunc(p.extra, b.Extra, func(shape []int, t tensor.Tensor) bool { return slices.Equal(shape, t.Shape) }) &&
		slices.EqualFunc(p.images, b.Images, func(x, y Images) bool {
			return x.Input == y.Input && slices.Equal(x.Mean, y.Mean) && slices.Equal(x.Std, y.Std)
		})
}

// A compiler makes a program.
type compiler struct {
	*Runner
	*program
	builder   *plan.Builder
	batch     Batch
	constants plan.Constants
	slotOf    map[*plan.Var]int
	// Calls run in the order of their levels. The host has the even ones, and the device the odd.
	levels map[*plan.Instr]int
	// leaves has the variables that are read outside their own level.
	leaves map[*plan.Var]bool
}

func (r *Runner) compile(b *plan.Builder, batch Batch) *program {
	c := compiler{
		Runner: r, program: &program{losses: none}, builder: b, batch: batch, constants: plan.NewConstants(),
		slotOf: map[*plan.Var]int{}, levels: map[*plan.Instr]int{}, leaves: map[*plan.Var]bool{},
	}
	if c.sharesGradient() {
		b.FetchRows()
	}
	calls := b.Calls()
	c.checkCalls(calls)
	for level, some := range c.schedule(calls) {
		if level%2 == 0 {
			c.stages = append(c.stages, stage{calls: c.hostCalls(some)})
		} else {
			c.compileFunction(&c.stages[level/2], some)
		}
	}
	c.outputs, c.signature = c.uses(b.Outputs()), b.Signature()
	for _, t := range batch.Extra {
		c.extra = append(c.extra, slices.Clone(t.Shape))
	}
	for _, images := range batch.Images {
		c.images = append(c.images, Images{Input: images.Input, Mean: slices.Clone(images.Mean), Std: slices.Clone(images.Std)})
	}
	return c.program
}

func (c *compiler) sharesGradient() bool { return c.task.Training && c.task.Update == nil }

// checkCalls names all that the device cannot run, and finds the scores.
func (c *compiler) checkCalls(calls []*plan.Instr) {
	var lacking []string
	for _, call := range calls {
		duty, _ := call.Duty()
		if _, ok := call.Kernel.(Kernel); !ok && duty == plan.NoDuty && !c.onHost(call) {
			lacking = append(lacking, call.Origin())
		}
		if duty == plan.TakeLoss {
			c.scores = call.In[0].Shape
		}
	}
	if lacking != nil {
		plan.Failf("these nodes cannot run on a device: %s", strings.Join(slices.Compact(lacking), ", "))
	}
	if c.batch.Check != nil {
		must(c.batch.Check(c.scores))
	}
}

func must(err error) {
	if err != nil {
		plan.Failf("%w", err)
	}
}

func (c *compiler) onHost(call *plan.Instr) bool {
	if !c.sharesGradient() {
		return false
	}
	if duty, _ := call.Duty(); duty == plan.TakeLoss {
		return c.task.Loss == nil
	}
	_, isHook := call.Kernel.(plan.Hook)
	picker, picks := call.Kernel.(plan.RowPicker)
	return isHook || len(call.Out) == 0 || picks && picker.PicksRows() && call.In[0].Role() == plan.TrainedByRow
}

// schedule returns the calls of each level. Each comes as early as it can, but for those that hand
// over what has been computed: they come last, when running statistics are final too.
func (c *compiler) schedule(calls []*plan.Instr) [][]*plan.Instr {
	levels := make([][]*plan.Instr, 1)
	var last []*plan.Instr
	for _, call := range calls {
		duty, _ := call.Duty()
		if c.onHost(call) && len(call.Out) == 0 && duty != plan.FetchRows {
			last = append(last, call)
			continue
		}
		level := 0
		for _, v := range call.In {
			if v != nil {
				level = max(level, c.levels[v.Base().Def])
			}
		}
		if c.onHost(call) != (level%2 == 0) {
			level++
		}
		if level == len(levels) {
			levels = append(levels, nil)
		}
		c.levels[call], levels[level] = level, append(levels[level], call)
	}
	if len(levels)%2 == 0 {
		levels = append(levels, nil)
	}
	levels[len(levels)-1] = append(levels[len(levels)-1], inHandOverOrder(last)...)
	c.findLeaves(levels)
	return levels
}

// inHandOverOrder puts the gradients of dense weights after all else.
func inHandOverOrder(calls []*plan.Instr) []*plan.Instr {
	var others, gradients []*plan.Instr
	for _, call := range calls {
		if duty, _ := call.Duty(); duty == plan.TakeGradient {
			gradients = append(gradients, call)
		} else {
			others = append(others, call)
		}
	}
	return append(others, gradients...)
}

func (c *compiler) findLeaves(levels [][]*plan.Instr) {
	for level, calls := range levels {
		for _, call := range calls {
			for _, v := range call.In {
				if v != nil && c.levels[v.Base().Def] != level {
					c.leaves[v.Base()] = true
				}
			}
		}
	}
	for _, v := range c.builder.Outputs() {
		c.leaves[v.Base()] = true
	}
}

func (c *compiler) hostCalls(calls []*plan.Instr) (host []hostCall) {
	for _, call := range calls {
		duty, offset := call.Duty()
		host = append(host, hostCall{call.Kernel, call.Origin(), duty, offset, c.uses(call.In), c.uses(call.Out)})
	}
	return host
}

// uses returns how the host finds variables.
func (c *compiler) uses(vars []*plan.Var) []use {
	uses := make([]use, len(vars))
	for i, v := range vars {
		if v == nil {
			uses[i].slot = none
			continue
		}
		uses[i] = use{c.slot(v.Base()), v.Shape}
		if v.Fixed() {
			c.slots[uses[i].slot].constant = c.builder.Value(v.Base())
		}
	}
	return uses
}

// slot returns that of a variable that is no view.
func (c *compiler) slot(v *plan.Var) int {
	if i, ok := c.slotOf[v]; ok {
		return i
	}
	s := slot{Type: v.Type}
	if v.Fixed() {
		s.source = fromConstant
	} else if offset, ok := v.Weight(); ok {
		s.source, s.index = fromWeights, offset
	} else if input, ok := v.Input(); ok {
		s.source, s.index = fromInput, input
		if i := slices.IndexFunc(c.batch.Images, func(images Images) bool { return images.Input == input }); i >= 0 {
			s.source, s.index = fromImages, i
		}
	}
	c.slotOf[v] = c.addSlot(s)
	return c.slotOf[v]
}

func (c *compiler) addSlot(s slot) int {
	c.slots = append(c.slots, s)
	return len(c.slots) - 1
}

// stored returns the type that a slot has on the device.
func (s slot) stored() hlo.Type {
	if s.source == fromImages {
		return hlo.Type{Element: hlo.U8, Shape: []int{s.Shape[0], s.Shape[2], s.Shape[3], s.Shape[1]}}
	}
	return hlo.TypeOf(s.DType, s.Shape)
}
