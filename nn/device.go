package nn

import (
	"errors"
	"time"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/hlo"
	"github.com/gradbeam/gradbeam/nn/internal/offload"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// A Device runs and trains models in place of this package's kernels. Only package xla makes them.
type Device interface {
	// String names the device and what drives it.
	String() string
}

// On returns a model that shares m's weights, and runs and trains on d. So do those derived from it.
// A nil d stands for this package's kernels. A model on another [Engine] is returned as it is.
func (m *Model) On(d Device) *Model {
	if m.engine != nil || d == nil && m.resident == nil {
		return m
	}
	next := *m
	next.resident = nil
	if d != nil {
		next.resident = offload.NewSession(d.(hlo.Device), m.weights)
	}
	return next.replanned()
}

// Release frees the model's copy of its weights on a [Device], without waiting for the garbage
// collector. Neither the model nor one that shares those weights with it may be used afterwards.
func (m *Model) Release() {
	if m.resident != nil {
		m.resident.Close()
	}
}

// DeviceTime returns how long the model and its trainers have compiled for a [Device],
// and copied to and from it, since the last call.
func (m *Model) DeviceTime() (compiling, copying time.Duration) {
	if m.resident == nil {
		return 0, 0
	}
	return m.resident.Spent()
}

func (m *Model) device() Device {
	if m.resident == nil {
		return nil
	}
	return m.resident.Device
}

// beside returns a new model on m's device.
func (m *Model) beside(g *graph.Graph, weights []float32) (*Model, error) {
	next, err := newModel(g, weights)
	if err != nil {
		return nil, err
	}
	return next.On(m.device()), nil
}

var errInt8OnDevice = errors.New("a device multiplies in float32 or bf16, and not in int8")

func (m *Model) newRunner() *offload.Runner {
	if m.resident == nil {
		return nil
	}
	passes := ops.DevicePasses(m.graph, m.settings, false)
	if Precision(m.settings.Precision) == Int8 {
		passes = []plan.Pass{func(*plan.Builder) { plan.Failf("%w", errInt8OnDevice) }}
	}
	return m.resident.NewRunner(offload.Task{Passes: passes})
}

// deviceBatching gives every run the same size, since the bits may depend on it. A GPU needs large ones.
func (m *Model) deviceBatching(two plan.Outline) batching {
	mostFLOPs, mostElements := int64(engineFLOPs), 1<<22
	if !m.resident.Device.IsCPU() {
		mostFLOPs, mostElements = 1<<39, 1<<26
	}
	flops, elements := int64(1), 1
	for _, step := range two.Steps {
		flops += step.FLOPs
		for _, shape := range step.Out {
			elements = max(elements, tensor.Size(shape))
		}
	}
	size := powerOfTwo(min(int(2*mostFLOPs/flops), 2*mostElements/elements))
	return batching{least: size, most: size}
}
