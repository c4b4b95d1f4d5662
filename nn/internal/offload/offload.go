// Package offload runs a program of kernel calls on an [hlo.Device].
//
// The program is the one that our own kernels would run, with its backward pass. A run of the
// model, or a whole step of training, becomes one compiled function. A gradient that is shared
// with other workers needs the host in between, to fetch rows of embeddings or to add up
// BatchNorm's sums. Such a program is cut into stages, and its tables never leave the host.
package offload

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gradbeam/gradbeam/nn/internal/hlo"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// A Kernel is a [plan.Kernel] that a device can run.
type Kernel interface {
	// StableHLO gives the results of a call, in any shapes of the right sizes. in has nil for an input
	// that is left out. A call without results gives the new values of its first inputs.
	StableHLO(in []*hlo.Value, out []hlo.Type) []*hlo.Value
}

// A Session is one vector of weights on one device. Its programs share their constants.
type Session struct {
	Device    hlo.Device
	weights   []float32
	constants *constants
	// These count nanoseconds.
	compiling, copying atomic.Int64
}

type constants struct {
	sync.Mutex
	byRecipe map[plan.Recipe]hlo.Buffer
}

// NewSession returns one that holds nothing yet.
func NewSession(device hlo.Device, weights []float32) *Session {
	s := &Session{Device: device, weights: weights, constants: &constants{byRecipe: map[plan.Recipe]hlo.Buffer{}}}
	runtime.AddCleanup(s, (*constants).free, s.constants)
	return s
}

// Close frees the constants at once. Nothing of the session may run afterwards.
func (s *Session) Close() { s.constants.free() }

// Spent returns the time that has not been computing, since the last call.
func (s *Session) Spent() (compiling, copying time.Duration) {
	return time.Duration(s.compiling.Swap(0)), time.Duration(s.copying.Swap(0))
}

func count(nanoseconds *atomic.Int64, since time.Time) { nanoseconds.Add(int64(time.Since(since))) }

func (c *constants) free() {
	c.Lock()
	defer c.Unlock()
	for _, buffer := range c.byRecipe {
		buffer.Free()
	}
	clear(c.byRecipe)
}

// constant returns the buffer with this recipe, and computes it only if there is none.
func (s *Session) constant(recipe plan.Recipe, compute func() tensor.Tensor) (buffer hlo.Buffer, err error) {
	s.constants.Lock()
	defer s.constants.Unlock()
	if buffer = s.constants.byRecipe[recipe]; buffer != nil {
		return buffer, nil
	}
	if buffer, err = s.Device.Upload(hlo.ArrayOf(compute())); err == nil {
		s.constants.byRecipe[recipe] = buffer
	}
	return buffer, err
}

// A Task says what to compile.
type Task struct {
	Passes   []plan.Pass
	Training bool
	// Loss gives each example's loss, and the gradient of the scores. If it is nil, Env.Loss is called on the host.
	Loss func(scores *hlo.Value, extra []*hlo.Value) (losses, gradient *hlo.Value)
	// Update, if set, makes the program a whole step, for [Runner.Begin].
	Update *Update
}

// A Batch is what one run reads.
type Batch struct {
	plan.Env
	// Extra is for the task's Loss and Update. Its shapes must follow from those of the inputs.
	Extra []tensor.Tensor
	// Images stand in for some inputs, which then have only their shapes.
	Images []Images
	// Check, if set, is given the shape of the scores before they are computed.
	Check func(scores []int) error
}

// Images are those of one input, as nn.Images describes them.
type Images struct {
	Input     int
	Pixels    []byte
	Mean, Std []float32
}

// maxPrograms bounds those that a runner keeps.
const maxPrograms = 256

// A Runner runs a task on inputs of any shapes. It is safe for concurrent use.
type Runner struct {
	session *Session
	task    Task

	mu       sync.Mutex
	programs []*program // the latest first
}

// NewRunner compiles nothing yet.
func (s *Session) NewRunner(task Task) *Runner { return &Runner{session: s, task: task} }

// Outline describes the calls for these inputs, without compiling them.
func (r *Runner) Outline(inputs []tensor.Tensor) (outline plan.Outline, err error) {
	err = r.apply(inputs, func(b *plan.Builder) { outline = b.Outline() })
	return outline, err
}

func (r *Runner) apply(inputs []tensor.Tensor, last plan.Pass) error {
	return plan.NewBuilder(inputs, r.session.weights, r.task.Training).Apply(append(slices.Clip(r.task.Passes), last)...)
}

func (r *Runner) programFor(batch Batch) (*program, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.programs, func(p *program) bool { return p.serves(batch) }); i >= 0 {
		if batch.Check != nil {
			return r.programs[i], batch.Check(r.programs[i].scores)
		}
		return r.programs[i], nil
	}
	defer count(&r.session.compiling, time.Now())
	var p *program
	if err := r.apply(batch.Inputs, func(b *plan.Builder) { p = r.compile(b, batch) }); err != nil {
		return nil, err
	}
	r.programs = slices.Insert(r.programs[:min(len(r.programs), maxPrograms-1)], 0, p)
	return p, nil
}

func (r *Runner) upload(a hlo.Array) (hlo.Buffer, error) {
	defer count(&r.session.copying, time.Now())
	return r.session.Device.Upload(a)
}

func (r *Runner) download(from hlo.Buffer, to []float32) error {
	defer count(&r.session.copying, time.Now())
	return from.Download(hlo.Bytes(to))
}

func free(buffers []hlo.Buffer) {
	for _, buffer := range buffers {
		if buffer != nil {
			buffer.Free()
		}
	}
	clear(buffers)
}
