//go:build xla

package ops

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/hlo"
	"github.com/gradbeam/gradbeam/nn/internal/offload"
	"github.com/gradbeam/gradbeam/nn/internal/pjrt"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

func openDevice(t *testing.T) hlo.Device {
	t.Helper()
	path := os.Getenv("GRADBEAM_PJRT")
	if path == "" {
		t.Skip("set GRADBEAM_PJRT to a PJRT plugin")
	}
	device, err := pjrt.Open(path, &pjrt.GPU{}) // the CPU's plugin passes over a GPU's options
	if err != nil {
		t.Fatal(err)
	}
	return device
}

// TestXLAAgreesOnEachOp compares values and gradients. In training no parameter is folded on the host.
func TestXLAAgreesOnEachOp(t *testing.T) {
	device := openDevice(t)
	draws, err := strconv.ParseUint(cmp.Or(os.Getenv("GRADBEAM_DRAWS"), "2"), 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	for _, op := range All() {
		name := graph.OpName(op)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, build := range cases[name] {
				for seed := range draws {
					c := newCase(t, seed, build)
					weights := slices.Clone(c.weights)
					runner := offload.NewSession(device, weights).NewRunner(offload.Task{Passes: DevicePasses(&c.graph, Settings{}, true), Training: true})
					got, gotGradient := c.pass(func(env plan.Env) error {
						_, _, err := runner.Run(offload.Batch{Env: env})
						return err
					})
					want, wantGradient := c.pass(func(env plan.Env) error {
						_, err := plan.NewCache(c.weights, true, TrainingPasses(&c.graph, Settings{})...).Run(env)
						return err
					})
					requireClose(t, fmt.Sprintf("seed %d: output", seed), got, want, 1e-5)
					requireClose(t, fmt.Sprintf("seed %d: gradient", seed), gotGradient, wantGradient, 1e-4)
					requireClose(t, fmt.Sprintf("seed %d: statistics", seed), weights, c.weights, 1e-5)
				}
			}
		})
	}
}

// pass returns the output, and the gradient of a fixed combination of its elements.
func (c *testCase) pass(run func(plan.Env) error) (output, grad []float32) {
	c.t.Helper()
	grad = make([]float32, len(c.weights))
	err := run(plan.Env{
		Inputs:   append(slices.Clip(c.inputs), tensor.Vector[int64](-7)),
		Gradient: grad,
		Loss: func(y tensor.Tensor, dy []float32) {
			output = slices.Clone(y.Floats)
			for i := range dy {
				dy[i] = float32(math.Sin(float64(i*i + 1)))
			}
		},
		Rows: func(g plan.RowGradient) {
			g.Each(func(start int, row []float32, scale float32) { AddScaled(grad[start:][:len(row)], row, scale) })
		},
	})
	if err != nil {
		c.t.Fatal(err)
	}
	return output, grad
}

type unlowered struct{ Identity }

func (unlowered) Bind(_, _ []*plan.Buffer) func() { return func() {} }

func (op unlowered) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	return vars(b.Emit(op, in[0].Type, in[0]))
}

func TestXLAListsAllThatItCannotRun(t *testing.T) {
	c := newCase(t, 0, func(c *testCase) *graph.Value {
		x := c.input(2)
		for _, name := range []string{"one", "other"} {
			out, _ := c.graph.AddNode(name, unlowered{}, x)
			x = out[0]
		}
		return x
	})
	runner := offload.NewSession(openDevice(t), nil).NewRunner(offload.Task{Passes: DevicePasses(&c.graph, Settings{}, false)})
	_, _, err := runner.Run(offload.Batch{Env: plan.Env{Inputs: c.inputs}})
	if err == nil || !strings.Contains(err.Error(), `unlowered "one", unlowered "other"`) {
		t.Errorf("got %v", err)
	}
}
