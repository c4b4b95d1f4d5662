package nn

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// ParamKind says how training treats a parameter.
type ParamKind uint8

const (
	// Dense parameters are stepped whole.
	Dense = ParamKind(graph.Dense)
	// Rows is an embedding table: only rows that have a gradient are stepped.
	Rows = ParamKind(graph.Rows)
	// Statistic is a running mean or variance, which the forward pass updates.
	Statistic = ParamKind(graph.Statistic)
	// Frozen parameters never change.
	Frozen = ParamKind(graph.Frozen)
)

// Param is one tensor in a model's flat vector of weights.
type Param struct {
	Name   string
	Shape  []int
	Offset int
	Kind   ParamKind
}

// Size returns the number of elements.
func (p Param) Size() int { return tensor.Size(p.Shape) }

// rowSize returns the number of elements for each index of the first axis.
func (p Param) rowSize() int { return tensor.Size(p.Shape[1:]) }
