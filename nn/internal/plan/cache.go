package plan

import (
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// maxPlans bounds a cache. Plans are small, as they share weights and arenas.
const maxPlans = 256

// Cache runs one program on inputs of any shapes, and keeps the plans that it
// used last. It is safe for concurrent use.
type Cache struct {
	weights  []float32
	training bool
	passes   []Pass

	mu     sync.Mutex
	plans  []*plan  // the latest first
	arenas [][]byte // idle; there are as many as runs were ever under way at once
}

// NewCache returns a cache for the program that passes write. Outside training,
// weights must not change after the first run.
func NewCache(weights []float32, training bool, passes ...Pass) *Cache {
	return &Cache{weights: weights, training: training, passes: passes}
}

// Run runs the program and returns its outputs. A differentiated program has
// none, and allocates nothing once its plan is cached.
func (c *Cache) Run(env Env) ([]tensor.Tensor, error) {
	r, arena, err := c.acquire(env.Inputs)
	if err != nil {
		return nil, err
	}
	defer c.release(r, arena)
	return r.run(env, c.weights, arena)
}

// An Outline describes the plan for some inputs.
type Outline struct {
	Steps   []Step
	Outputs [][]int // shapes
	// ArenaBytes is the working memory of one run.
	ArenaBytes int
}

// Outline compiles the plan for inputs, without running it.
func (c *Cache) Outline(inputs []tensor.Tensor) (Outline, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p, err := c.planFor(inputs)
	if err != nil {
		return Outline{}, err
	}
	outline := Outline{ArenaBytes: p.arenaSize}
	for _, s := range p.steps {
		outline.Steps = append(outline.Steps, p.describe(s))
	}
	for _, slot := range p.outputs {
		outline.Outputs = append(outline.Outputs, p.slots[slot].Shape)
	}
	return outline, nil
}

// acquire compiles under the lock, so that weights are packed only once.
func (c *Cache) acquire(inputs []tensor.Tensor) (*instance, []byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p, err := c.planFor(inputs)
	if err != nil {
		return nil, nil, err
	}
	r := pop(&p.idle)
	if r == nil {
		r = p.instantiate()
	}
	arena := pop(&c.arenas)
	if len(arena) <= p.arenaSize {
		arena = newArena(p.arenaSize)
	}
	return r, arena, nil
}

func (c *Cache) release(r *instance, arena []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r.plan.idle = append(r.plan.idle, r)
	c.arenas = append(c.arenas, arena)
}

func (c *Cache) planFor(inputs []tensor.Tensor) (*plan, error) {
	for i, p := range c.plans {
		if p.Serves(inputs) {
			copy(c.plans[1:], c.plans[:i])
			c.plans[0] = p
			return p, nil
		}
	}
	return c.compile(inputs)
}

func (c *Cache) compile(inputs []tensor.Tensor) (*plan, error) {
	var p *plan
	finish := func(b *Builder) { p = b.finish(c.foldedBefore) }
	if err := NewBuilder(inputs, c.weights, c.training).Apply(append(slices.Clip(c.passes), finish)...); err != nil {
		return nil, err
	}
	c.plans = slices.Insert(c.plans[:min(len(c.plans), maxPlans-1)], 0, p)
	return p, nil
}

func (c *Cache) foldedBefore(r Recipe) *Buffer {
	for _, p := range c.plans {
		if buffer := p.folded[r]; buffer != nil {
			return buffer
		}
	}
	return nil
}

// pop takes the last element off a stack, or returns the zero value.
func pop[T any](stack *[]T) (top T) {
	if n := len(*stack); n > 0 {
		top, (*stack)[n-1] = (*stack)[n-1], top
		*stack = (*stack)[:n-1]
	}
	return top
}
