package offload

import (
	"iter"

	"github.com/gradbeam/gradbeam/nn/internal/hlo"
)

// Steps are those that a device takes while it holds the weights and the optimiser's state.
// They belong to one goroutine, which must close them.
type Steps struct {
	runner *Runner
	state  []float32
	held   []hlo.Buffer
	// running are the steps that have been started and not awaited, in order.
	running []*run
}

// Begin uploads the weights and state, for a task that has an Update.
func (r *Runner) Begin(state []float32) (*Steps, error) {
	s := &Steps{runner: r, state: state}
	for t, vector := range s.vectors() {
		buffer, err := r.upload(hlo.Array{Type: t, Data: hlo.Bytes(vector)})
		if err != nil {
			s.Close()
			return nil, err
		}
		s.held = append(s.held, buffer)
	}
	return s, nil
}

// vectors yields the host's place for each held buffer.
func (s *Steps) vectors() iter.Seq2[hlo.Type, []float32] {
	weights, update := s.runner.session.weights, s.runner.task.Update
	return func(yield func(hlo.Type, []float32) bool) {
		for _, p := range update.Params {
			t, flat := hlo.Type{Element: hlo.F32, Shape: p.Shape}, weights
			for i := range update.vectors(p) {
				if i > 0 {
					flat = s.state[(i-1)*len(weights):]
				}
				if !yield(t, flat[p.Offset:][:t.Size()]) {
					return
				}
			}
		}
	}
}

// Start uploads a batch and queues its step. The batch's memory is free again when it returns.
func (s *Steps) Start(batch Batch) error {
	n, err := s.runner.newRun(batch)
	if err != nil {
		return err
	}
	held, err := n.start(n.stages[0], s.held)
	if err != nil {
		free(n.device)
		return err
	}
	free(s.held)
	s.held, s.running = held, append(s.running, n)
	return nil
}

// Await waits for the earliest step that is still running, and returns the sum of its losses.
func (s *Steps) Await() (lossSum float64, err error) {
	n := s.running[0]
	s.running = s.running[1:]
	defer free(n.device)
	if err := n.await(n.stages[0]); err != nil {
		return 0, err
	}
	return n.lossSum()
}

// Store copies the weights and state back to the host.
func (s *Steps) Store() error {
	i := 0
	for _, vector := range s.vectors() {
		if err := s.runner.download(s.held[i], vector); err != nil {
			return err
		}
		i++
	}
	return nil
}

// Close frees all that the device holds for the steps.
func (s *Steps) Close() {
	free(s.held)
	for _, n := range s.running {
		free(n.device)
	}
}
