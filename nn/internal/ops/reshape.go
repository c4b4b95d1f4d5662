package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Identity (x) is x.
type Identity struct{}

func init() { register(Identity{}) }

// Types implements graph.Op.
func (Identity) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "T", 'T') }

// Reshape (x, shape) gives x another shape. One dimension may be -1, for what is
// left; 0 copies x's dimension, unless AllowZero.
type Reshape struct{ AllowZero bool }

func init() { register(Reshape{}) }

// Types implements graph.Op.
func (Reshape) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "Ti", 'T') }

// Flatten (x) makes a matrix whose rows are the axes before Axis.
type Flatten struct{ Axis int }

func init() { register(Flatten{}) }

// Types implements graph.Op.
func (Flatten) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "T", 'T') }

// Squeeze (x, [axes]) removes axes of size 1; by default, all of them.
type Squeeze struct{}

func init() { register(Squeeze{}) }

// Types implements graph.Op.
func (Squeeze) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "T|i", 'T') }

// Unsqueeze (x, axes) inserts axes of size 1, at those places in the result.
type Unsqueeze struct{}

func init() { register(Unsqueeze{}) }

// Types implements graph.Op.
func (Unsqueeze) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "Ti", 'T') }
