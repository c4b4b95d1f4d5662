package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Shape (x) gives all of x's dimensions. For some of them, Slice the result.
type Shape struct{}

func init() { register(Shape{}) }

// Types implements graph.Op.
func (Shape) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "T", 'i') }

// Range (start, limit, delta) counts from start up or down to just short of limit.
type Range struct{}

func init() { register(Range{}) }

// Types implements graph.Op.
func (Range) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "NNN", 'N') }
