package nn

import (
	"errors"
	"fmt"
	"sync"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/offload"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
)

// Model is an op graph with its weights.
type Model struct {
	graph     *graph.Graph
	params    []Param
	weights   []float32
	settings  ops.Settings
	plans     *plan.Cache // for inference
	batchings *sync.Map   // by the shapes of a row
	flops     func() int64

	// These are set for a model on a device.
	resident *offload.Session
	runner   *offload.Runner // for inference

	// These are set for a model that runs on another engine.
	engine     Engine
	session    func([]Tensor) ([]Tensor, error)
	unreadable error // why the graph has only the file's inputs and outputs
}

// newModel takes over g and weights, which holds g.Params one after another.
func newModel(g *graph.Graph, weights []float32) (*Model, error) {
	if len(weights) != g.WeightCount() {
		return nil, fmt.Errorf("the model has %d weights, but %d were given", g.WeightCount(), len(weights))
	}
	if len(g.Outputs) == 0 {
		return nil, errors.New("the model has no outputs")
	}
	m := &Model{graph: g, weights: weights}
	for _, v := range g.Params {
		m.params = append(m.params, Param{v.Name, v.Param.Shape, v.Param.Offset, ParamKind(v.Param.Kind)})
	}
	return m.WithWeights(weights), nil
}

// Inputs describes the inputs, in the order that Run takes them.
func (m *Model) Inputs() []ValueInfo { return describe(m.graph.Inputs) }

// Outputs describes the outputs, in the order that Run returns them.
func (m *Model) Outputs() []ValueInfo { return describe(m.graph.Outputs) }

// AxisNames gives the name of each axis of input i. An axis that has none gets "".
func (m *Model) AxisNames(i int) (names []string) {
	for _, d := range m.graph.Inputs[i].Dims {
		names = append(names, d.Name)
	}
	return names
}

func describe(values []*graph.Value) []ValueInfo {
	infos := make([]ValueInfo, len(values))
	for i, v := range values {
		infos[i] = ValueInfo{Name: v.Name, DType: DType(v.DType), Shape: sizesOf(v.Dims)}
	}
	return infos
}

func sizesOf(dims []graph.Dim) []int {
	sizes := make([]int, len(dims))
	for i, d := range dims {
		sizes[i] = d.Size
	}
	return sizes
}

// Params lists the tensors in the flat vector, in order. The caller must not
// change the list.
func (m *Model) Params() []Param { return m.params }

// Weights returns the flat vector itself.
func (m *Model) Weights() []float32 { return m.weights }

// WithWeights returns a model with the same graph that uses w, without copying
// it. It panics unless w is as long as m's weights.
func (m *Model) WithWeights(w []float32) *Model {
	if len(w) != len(m.weights) {
		panic(fmt.Sprintf("nn: the model has %d weights, but %d were given", len(m.weights), len(w)))
	}
	next := &Model{graph: m.graph, params: m.params, weights: w, settings: m.settings}
	return next.replanned().On(m.device())
}

// replanned has a new copy of a model forget the plans of its original.
func (m *Model) replanned() *Model {
	m.plans, m.batchings = plan.NewCache(m.weights, false, ops.InferencePasses(m.graph, m.settings)...), new(sync.Map)
	m.flops, m.runner = sync.OnceValue(m.countFLOPs), m.newRunner()
	return m
}
