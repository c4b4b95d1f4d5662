package backends

import (
	"errors"

	"github.com/gradbeam/gradbeam/internal/base/once"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/nn"
)

// compiler is set in a build with the tag xla.
var compiler interface {
	check(b job.Backend) error
	open(b job.Backend) (nn.Device, error)
	examine() ([]string, error)
}

// Compiles reports whether b has a device, which compiles a program for each shape.
func Compiles(b job.Backend) bool { return b.Engine == "xla" }

// Settle reports why t's back end could train on no machine. It clears one that only spells
// out the default, which suits every kind of model and so must not ask for a network.
func Settle(t *job.Train) error {
	b := t.Backend()
	if b.Engine == "onnxruntime" {
		return errors.New("`train.engine` is onnxruntime, which cannot train; choose from native, xla")
	}
	if !Compiles(b) {
		t.SetBackend(job.Backend{})
	}
	return check(b, "native", "xla")
}

type deviceKey struct {
	backend job.Backend
	worker  int
}

var devices once.Map[deviceKey, nn.Device]

// Device returns that of one of the workers that this process runs at once, for [nn.Model.On].
// It is nil for an engine that has none.
func Device(b job.Backend, worker int) (nn.Device, error) {
	if !Compiles(b) {
		return nil, nil //nolint:nilnil // nil is the native engine
	}
	if err := check(b); err != nil {
		return nil, err
	}
	return devices.Open(deviceKey{b, worker}, func() (nn.Device, error) { return compiler.open(b) })
}

// Examine measures this machine's devices, and gives a line for each.
func Examine() ([]string, error) {
	if compiler == nil {
		return nil, nil
	}
	return compiler.examine()
}
