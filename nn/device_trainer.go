package nn

import (
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/offload"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Images are the batch of one input as bytes, which a [Device] turns into numbers itself.
// That input's tensor then has only its shape, [example, channel, row, column].
type Images struct {
	Input int
	// Pixels lie by example, row, column and channel. A byte v of channel c stands for (v/255 - Mean[c]) / Std[c].
	Pixels    []byte
	Mean, Std []float32
}

// A deviceTask is a whole step of an optimiser, or else a gradient.
type deviceTask struct {
	optimizer          Optimizer
	steps, sharesBatch bool
}

// The extra inputs of a device's programs.
const (
	extraTargets = iota
	extraWeights
	extraRates
)

func (t *Trainer) runner(key deviceTask) *offload.Runner {
	if r := t.onDevice[key]; r != nil {
		return r
	}
	m := t.model
	task := offload.Task{Passes: ops.DevicePasses(m.graph, m.settings, true), Training: true, Loss: t.loss.stableHLO}
	if key.sharesBatch {
		task.Passes = slices.Insert(task.Passes, 0, plan.ShareBatch)
	}
	if key.steps {
		task.Update = &offload.Update{Slots: key.optimizer.Slots(), Step: key.optimizer.stableHLO}
		for _, v := range m.graph.Params {
			if v.Param.Kind != graph.Frozen {
				task.Update.Params = append(task.Update.Params, *v.Param)
			}
		}
	}
	t.onDevice[key] = m.resident.NewRunner(task)
	return t.onDevice[key]
}

// deviceBatch is for the examples that were last loaded.
func (t *Trainer) deviceBatch() offload.Batch {
	ex, n := t.examples, t.env.Examples
	weights := slices.Repeat([]float32{1}, n)
	copy(weights, ex.Weights)
	b := offload.Batch{
		Env:   t.env,
		Extra: []tensor.Tensor{extraTargets: tensor.Vector(ex.Targets...), extraWeights: {Shape: []int{n, 1}, Floats: weights}},
		Check: func(scores []int) error {
			if t.loss.Terms != nil {
				return t.loss.checkTerms(tensor.Size(scores)/n, len(ex.Targets)/n)
			}
			return t.loss.check(scores, ex)
		},
	}
	for _, images := range ex.Images {
		b.Images = append(b.Images, offload.Images(images))
	}
	return b
}

func (t *Trainer) gradientOnDevice() (err error) {
	_, t.lossSum, err = t.runner(deviceTask{sharesBatch: t.sharing.Sum != nil}).Run(t.deviceBatch())
	return err
}

func (t *Trainer) stepOnDevice(ex Examples, opt Optimizer, state []float32, step int, rate float32) (lossSum float64, err error) {
	err = t.stepsOnDevice(opt, state, Course{
		First: step, Count: 1,
		Next: func(int) (Examples, float32, error) { return ex, rate, nil },
		Done: func(_ int, sum float64) error { lossSum = sum; return nil },
	})
	return lossSum, err
}

func (t *Trainer) stepsOnDevice(opt Optimizer, state []float32, c Course) error {
	if err := t.checkStep(opt, state, c.First); err != nil || c.Count <= 0 {
		return err
	}
	steps, err := t.runner(deviceTask{optimizer: opt, steps: true}).Begin(state)
	if err != nil {
		return err
	}
	defer steps.Close()
	start := func(step int) error {
		ex, rate, err := c.Next(step)
		if err == nil {
			err = t.load(ex, nil)
		}
		if err != nil {
			return err
		}
		batch := t.deviceBatch()
		batch.Extra = append(batch.Extra, opt.rates(step, rate))
		return steps.Start(batch)
	}
	if err := start(c.First); err != nil {
		return err
	}
	for step, last := c.First, c.First+c.Count-1; step <= last; step++ {
		if step < last {
			if err := start(step + 1); err != nil {
				return err
			}
		}
		lossSum, err := steps.Await()
		if err == nil {
			err = c.Done(step, lossSum)
		}
		if err != nil {
			return err
		}
	}
	return steps.Store()
}

// check compares the images with their input, which has that shape.
func (im Images) check(declared *graph.Value, shape []int) error {
	if len(shape) != 4 || declared.DType != tensor.Float32 || len(im.Mean) != shape[1] || len(im.Std) != shape[1] ||
		len(im.Pixels) != tensor.Size(shape) {
		return fmt.Errorf("%d bytes with %d means and %d deviations are not images of shape %v", len(im.Pixels), len(im.Mean), len(im.Std), shape)
	}
	return nil
}
