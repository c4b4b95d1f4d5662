// Package backends finds what runs a model, by the name that a user gives.
package backends

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/nn"
)

// onnxRuntime is set in a build with the tag onnxruntime.
var onnxRuntime func(job.Predict) (nn.Engine, error)

// IsForeign reports whether s hands the model's file to another program.
func IsForeign(s job.Predict) bool { return s.Engine == "onnxruntime" }

// Named returns the engine that s names, for [nn.RunOn], or nil if the graph stays ours. It loads nothing.
func Named(s job.Predict) (nn.Engine, error) {
	precision, err := nn.ParsePrecision(s.Precision)
	switch {
	case err != nil:
		return nil, fmt.Errorf("`predict.precision`: %w", err)
	case Compiles(s.Backend()) && precision == nn.Int8:
		return nil, errors.New("`predict.precision` is int8, which is for the native engine; XLA has float32 and bf16")
	case !IsForeign(s):
		return nil, check(s.Backend(), "native", "onnxruntime", "xla")
	case precision != nn.FullPrecision:
		return nil, errors.New("`predict.precision` is for the native engine; ONNX Runtime runs a file as it is")
	case onnxRuntime == nil:
		return nil, errors.New("this binary was built without ONNX Runtime (build it with -tags onnxruntime; see docs/onnxruntime.md)")
	}
	return onnxRuntime(s)
}

// check is for an engine that runs our own graphs. known are all that could have been named.
func check(b job.Backend, known ...string) error {
	switch name := b.Engine; {
	case Compiles(b) && compiler == nil:
		return errors.New("this binary was built without XLA (build it with -tags xla; see docs/xla.md)")
	case Compiles(b):
		return compiler.check(b)
	case name != "" && name != "native":
		return fmt.Errorf("unknown engine %q%s; choose from %s", name, suggest.Hint(name, known), strings.Join(known, ", "))
	case b.MemoryShare != 0 || b.Device != "" && b.Device != "cpu":
		return errors.New("the native engine runs only on the CPU; a device or a memory share needs the engine " + strings.Join(known[1:], " or "))
	}
	return nil
}
