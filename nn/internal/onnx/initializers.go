package onnx

import (
	"fmt"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/memory"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/onnx/onnxpb"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// addInitializers makes each initializer a parameter or a constant, and returns
// the flat vector.
func (im *importer) addInitializers(g onnxpb.Graph) ([]float32, error) {
	if err := checkTotalSize(g.AllInitializers()); err != nil {
		return nil, err
	}
	uses, levels := usesIn(g), readOnlyAsLevels(g)
	weights := make([]float32, 0, im.storedFloats(g))
	for _, t := range g.Initializers {
		x, err := t.Decode(im.files)
		if err != nil {
			return nil, err
		}
		kind, isParam := statedKind(t)
		if !isParam {
			kind, isParam = guessKind(x, uses[t.Name])
		}
		if levels[t.Name] && t.Type.Size() == 1 && len(x.Ints) > 1 { // as int64 they would take twice the room
			x, kind, isParam = asFloats(x), graph.Frozen, true
		}
		v := graph.Constant(x)
		im.stored[v] = t.Type
		if isParam {
			v = im.graph.AddParam(t.Name, kind, x.Shape...)
			weights = append(weights, x.Floats...)
		}
		if err := im.define(t.Name, v); err != nil {
			return nil, err
		}
	}
	return weights, nil
}

// storedFloats estimates the length of the flat vector from the bytes that are
// there, as shapes may be false.
func (im *importer) storedFloats(g onnxpb.Graph) (count int) {
	files, _ := g.ExternalFiles(im.files) // decoding reports any error, with its tensor
	for _, data := range files {
		count += len(data) / tensor.Float32.Bytes()
	}
	for _, t := range g.Initializers {
		if t.Type.DType() == tensor.Float32 {
			count += len(t.Raw) / t.Type.Size()
		}
	}
	return count
}

// checkTotalSize is needed because tensors can share their stored bytes.
func checkTotalSize(tensors []onnxpb.Tensor) error {
	total := 0.0 // does not overflow
	for _, t := range tensors {
		size := 1.0
		for _, d := range t.Shape {
			size *= float64(max(d, 0))
		}
		if total += size; total > tensor.MaxSize {
			return fmt.Errorf("with tensor %q %v, the weights are over the limit of %d elements", t.Name, t.Shape, tensor.MaxSize)
		}
	}
	return memory.Check("the model", int64(total)*int64(tensor.Float32.Bytes()))
}

// statedKind returns the kind that Export gave a parameter.
func statedKind(t onnxpb.Tensor) (kind graph.ParamKind, ok bool) {
	name, _ := onnxpb.Lookup(t.Metadata, kindKey)
	index := slices.Index(kindNames, name)
	return graph.ParamKind(index), index >= 0 && t.Type.DType() == tensor.Float32
}

// A use is how one node reads a value.
type use uint8

const (
	asWeight use = iota
	asTable
	asStatistic
	asSetting // such as the bounds of Clip, which nobody trains
)

func usesIn(g onnxpb.Graph) map[string][]use {
	uses := map[string][]use{}
	for _, n := range g.AllNodes() {
		for i, name := range n.Inputs {
			uses[name] = append(uses[name], useBy(n, i))
		}
	}
	return uses
}

func useBy(n onnxpb.Node, input int) use {
	switch n.Operator {
	case "Gather":
		if !slices.ContainsFunc(n.Attributes, func(a onnxpb.Attribute) bool { return a.Name == "axis" && a.Int != 0 }) {
			return asTable
		}
	case "BatchNormalization":
		if input >= 3 {
			return asStatistic
		}
	case "Clip", "Dropout", "OneHot", "Pad", "Pow", "Range", "Resize":
		if input >= 1 {
			return asSetting
		}
	}
	return asWeight
}

// guessKind tells from its uses what an initializer of another program's file
// is. Scalars, settings and masks of infinities are constants.
func guessKind(x tensor.Tensor, uses []use) (kind graph.ParamKind, isParam bool) {
	infinite := func(v float32) bool { return math.IsInf(float64(v), 0) }
	switch {
	case len(x.Floats) == 0 || len(x.Shape) == 0 || len(uses) == 0,
		slices.Contains(uses, asSetting), slices.ContainsFunc(x.Floats, infinite):
		return 0, false
	case slices.Contains(uses, asStatistic) && len(uses) > 1: // an update would reach the other uses
		return graph.Frozen, true
	case slices.Contains(uses, asStatistic):
		return graph.Statistic, true
	case len(x.Shape) == 2 && !slices.Contains(uses, asWeight):
		return graph.Rows, true
	}
	return graph.Dense, true
}

// untie replaces each Identity of an initializer with a copy. That is how
// PyTorch stores parameters that happen to be equal, and they must train apart.
func untie(g onnxpb.Graph) onnxpb.Graph {
	foreign := map[string]onnxpb.Tensor{}
	for _, t := range g.Initializers {
		if _, ours := statedKind(t); !ours {
			foreign[t.Name] = t
		}
	}
	g.Nodes = slices.DeleteFunc(g.Nodes, func(n onnxpb.Node) bool {
		if operatorName(n) != "Identity" || len(n.Inputs) != 1 || len(n.Outputs) != 1 {
			return false
		}
		t, ok := foreign[n.Inputs[0]]
		if ok {
			t.Name = n.Outputs[0]
			g.Initializers = append(g.Initializers, t)
		}
		return ok
	})
	return g
}
