package nn

import (
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/offload"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Run computes the outputs for inputs given in the order of [Model.Inputs]. It is
// safe for concurrent use. The weights must not change after the first call; for
// new ones, use [Model.WithWeights].
func (m *Model) Run(inputs ...Tensor) ([]Tensor, error) {
	checked, err := m.appendInputs(nil, inputs, nil)
	if err != nil {
		return nil, err
	}
	if m.session != nil {
		return m.session(inputs)
	}
	var results []tensor.Tensor
	if env := (plan.Env{Inputs: checked}); m.runner != nil {
		results, _, err = m.runner.Run(offload.Batch{Env: env})
	} else {
		results, err = m.plans.Run(env)
	}
	if err != nil {
		return nil, err
	}
	outputs := make([]Tensor, len(results))
	for i, t := range results {
		outputs[i] = Tensor(t)
	}
	return outputs, nil
}

// appendInputs checks inputs against the graph's, and appends them to list.
func (m *Model) appendInputs(list []tensor.Tensor, inputs []Tensor, images []Images) ([]tensor.Tensor, error) {
	if len(inputs) != len(m.graph.Inputs) {
		return nil, fmt.Errorf("the model takes %d inputs, but got %d", len(m.graph.Inputs), len(inputs))
	}
	for i, declared := range m.graph.Inputs {
		t := tensor.Tensor(inputs[i])
		err := checkShape(declared, t.Shape)
		if j := slices.IndexFunc(images, func(im Images) bool { return im.Input == i }); err == nil && j >= 0 {
			err = images[j].check(declared, t.Shape)
		} else if err == nil {
			err = checkElements(declared, t)
		}
		if err != nil {
			return nil, fmt.Errorf("input %q: %w", declared.Name, err)
		}
		list = append(list, t)
	}
	return list, nil
}

func checkShape(declared *graph.Value, shape []int) error {
	if err := tensor.CheckShape(shape); err != nil {
		return err
	}
	if !slices.EqualFunc(declared.Dims, shape, func(d graph.Dim, n int) bool { return d.Size < 0 || d.Size == n }) {
		return fmt.Errorf("has shape %v, but the model takes %v (-1 is any size)", shape, sizesOf(declared.Dims))
	}
	return nil
}

func checkElements(declared *graph.Value, t tensor.Tensor) error {
	if t.Len() != tensor.Size(t.Shape) {
		return fmt.Errorf("has %d elements, but shape %v has %d", t.Len(), t.Shape, tensor.Size(t.Shape))
	}
	if held := [...]int{Float32: len(t.Floats), Int64: len(t.Ints), Bool: len(t.Bools)}; held[declared.DType] != t.Len() {
		return fmt.Errorf("its elements must be %v", declared.DType)
	}
	return nil
}

// FLOPs returns the arithmetic in running one example, counting a multiply-add
// as two. Free dimensions are taken as 1; if the model cannot run at that size,
// the result is two for each weight.
func (m *Model) FLOPs() int64 { return m.flops() }

func (m *Model) countFLOPs() int64 {
	b := plan.NewBuilder(surgery.Samples(m.graph, 1, 1), m.weights, false)
	if err := b.Apply(m.graph.Bind); err != nil {
		return 2 * int64(len(m.weights))
	}
	return b.FLOPs()
}
