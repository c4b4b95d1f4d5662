package onnx_test

import (
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/internal/onnx/onnxpb"
)

func TestRunRowsGivesEveryRowItsResult(t *testing.T) {
	x := nn.Tensor{Shape: []int{5, 2}, Floats: []float32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}}
	want := nn.Tensor{Shape: []int{5, 2}, Floats: []float32{-1, -2, -3, -4, -5, -6, -7, -8, -9, -10}}
	for name, c := range map[string]struct{ batch, rows, columns int64 }{
		"free":                                {-1, -1, 2},
		"fixed at 1":                          {1, 1, 2},
		"fixed at 2":                          {2, 2, 2},
		"fixed at the size given":             {5, 5, 2},
		"fixed at 8":                          {8, 8, 2},
		"free, but a Reshape fails":           {-1, 1, 2},
		"free, but a Reshape merges the rows": {-1, 1, -1},
	} {
		file := fileOf(node("Reshape x shape a"), node("Neg a y"))
		file.Graph.Inputs = matrix("x", c.batch)
		initialize(file, "shape", ints(c.rows, c.columns))
		if got, err := must(load(file)).RunRows(x); err != nil || !sameBits(got[0], want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestRunRowsRefuses(t *testing.T) {
	for want, c := range map[string]struct {
		node onnxpb.Node
		x    nn.Tensor
	}{
		`output "y" has shape [2 3], which is not 3 rows`: {node("Transpose x y"), nn.Tensor(randomFloats(3, 2))},
		"but the model takes [-1 2]":                      {node("Neg x y"), nn.Tensor(randomFloats(3, 4))},
		"is not 3 rows":                                   {node("Neg x y"), nn.Tensor{Shape: []int{3, 2}}},
		"no rows":                                         {node("Neg x y"), nn.Tensor(randomFloats(0, 2))},
	} {
		if _, err := must(load(fileOf(c.node))).RunRows(c.x); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAHugeDeclaredInputIsNotAllocated(t *testing.T) {
	file := fileOf(node("Neg x y"))
	file.Graph.Inputs = matrix("x", 1<<50)
	m := must(load(file))
	if _, err := m.Embedding(); err == nil || !strings.Contains(err.Error(), "over the limit") || m.FLOPs() != 0 {
		t.Errorf("got %v, and %d FLOPs", err, m.FLOPs())
	}
}
