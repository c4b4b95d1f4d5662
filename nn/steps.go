package nn

import "fmt"

// A Course is a run of consecutive steps.
type Course struct {
	// First is the number of the first, counted from 1, and Count says how many there are.
	First, Count int
	// Next gives a step's batch and learning rate. The batch may be overwritten by the next call.
	Next func(step int) (ex Examples, rate float32, err error)
	// Done is told the sum of each step's weighted losses, in order.
	Done func(step int, lossSum float64) error
}

// Steps takes a course of steps as [Trainer.Step] would. A [Device] keeps the weights and state until the
// end, and gets each batch while it works on the one before. After an error, their values are undefined.
func (t *Trainer) Steps(opt Optimizer, state []float32, c Course) error {
	if t.onDevice != nil {
		return t.stepsOnDevice(opt, state, c)
	}
	for step := c.First; step < c.First+c.Count; step++ {
		ex, rate, err := c.Next(step)
		if err != nil {
			return err
		}
		lossSum, err := t.Step(ex, opt, state, step, rate)
		if err == nil {
			err = c.Done(step, lossSum)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Trainer) checkStep(opt Optimizer, state []float32, step int) error {
	if want := opt.Slots() * len(t.model.weights); len(state) != want {
		return fmt.Errorf("the optimiser needs %d numbers of state, but got %d", want, len(state))
	}
	if step < 1 {
		return fmt.Errorf("steps count from 1, but got %d", step)
	}
	return nil
}
