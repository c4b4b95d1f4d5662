package nn

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/onnx"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
)

// WithOutputs returns a model whose outputs are the tensors that have these
// names in m's ONNX file. It shares m's weights, and computes only what they need.
func (m *Model) WithOutputs(names ...string) (*Model, error) {
	if m.unreadable != nil {
		return nil, m.unreadable
	}
	named := m.graph.Named()
	values := make([]*graph.Value, len(names))
	for i, name := range names {
		if values[i] = cmp.Or(named[name], named[strings.TrimPrefix(name, onnx.NetworkPrefix)]); values[i] == nil {
			return nil, fmt.Errorf("the model has no tensor %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(named))))
		}
		if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("tensor %q is asked for twice", name)
		}
	}
	return m.derive(surgery.Expose(m.graph, m.weights, values, names))
}

// Embedding returns a model that shares m's weights and has one output,
// "embedding", of shape [batch, width]. That is what m's last dense layer reads
// or, if m does not end in one, its first output. A sequence is averaged over the
// positions where an input such as attention_mask is 1, and an image over its pixels.
func (m *Model) Embedding() (*Model, error) {
	if m.unreadable != nil {
		return nil, m.unreadable
	}
	return m.derive(surgery.Embedding(m.graph, m.weights, "embedding"))
}

// TrainingLast returns a model that shares m's weights, and in which only the
// last layers are trained: 1 is the head, and any number from that of the layers
// up is all. The parameters before them are [Frozen], statistics included.
//
// A layer is a dense, convolutional, recurrent or embedding one, with the bias
// and normalisation that follow it.
func (m *Model) TrainingLast(layers int) (*Model, error) {
	if m.unreadable != nil {
		return nil, m.unreadable
	}
	if layers < 1 {
		return nil, errors.New("at least one layer must be trained")
	}
	return m.beside(surgery.TrainLast(m.graph, layers), m.weights)
}

// WithFixedStatistics returns a model that shares m's weights, and whose BatchNorm
// layers use their running statistics in training too. Those become [Frozen].
func (m *Model) WithFixedStatistics() (*Model, error) {
	if m.unreadable != nil {
		return nil, m.unreadable
	}
	return m.beside(surgery.FixStatistics(m.graph), m.weights)
}

// TableOf returns the place in [Model.Params] of the embedding that an input is looked up in, or -1.
func (m *Model) TableOf(input int) int { return surgery.TableOf(m.graph, input) }

// WithHeights returns a model in which some embeddings, by their places in [Model.Params],
// have other numbers of rows. Its weights are what allocate gives, and none is copied.
func (m *Model) WithHeights(heights map[int]int, allocate func(size int) ([]float32, error)) (*Model, error) {
	g := surgery.WithHeights(m.graph, heights)
	if g.WeightCount() > maxWeights {
		return nil, fmt.Errorf("its embeddings take the model over the limit of %d weights", maxWeights)
	}
	weights, err := allocate(g.WeightCount())
	if err != nil {
		return nil, err
	}
	return m.beside(g, weights)
}

// derive returns a model of g with m's weights, on m's engine.
func (m *Model) derive(g *graph.Graph, err error) (*Model, error) {
	if err != nil {
		return nil, err
	}
	derived, err := newModel(g, m.weights)
	if err != nil {
		return nil, err
	}
	derived.settings, derived.resident = m.settings, m.resident
	if m.engine == nil {
		return derived.replanned(), nil
	}
	return derived, derived.moveTo(m.engine)
}
