package nn

import "errors"

var errPending = errors.New("nn: not written yet")

func SetThreads(int)     {}
func Threads() int       { return 1 }
func KernelTier() string { return "" }

func (m *Model) Run(...Tensor) ([]Tensor, error) { return nil, errPending }
func (m *Model) FLOPs() int64                    { return 0 }

type Trainer struct{}

func NewTrainer(*Model, Loss) (*Trainer, error) { return nil, errPending }
func (t *Trainer) Step(ex Examples, opt Optimizer, state []float32, step int, rate float32) (float64, error) {
	return 0, errPending
}
func (t *Trainer) Gradient(ex Examples, grad []float32) (float64, error) { return 0, errPending }
func (o Optimizer) Apply(params []Param, offset int, weights, grad, state []float32, step int, rate float32) {
}
