// Package backends finds what runs a model, by the name that a user gives.
package backends

import (
	"errors"
	"fmt"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/nn"
)

// onnxRuntime is set in a build with the tag onnxruntime.
var onnxRuntime func(job.Predict) (nn.Engine, error)

// IsNative reports whether s leaves a model on our own kernels.
func IsNative(s job.Predict) bool { return s.Engine == "" || s.Engine == "native" }

// Named returns the engine that s names, for [nn.RunOn], or nil for our own. It loads nothing.
func Named(s job.Predict) (nn.Engine, error) {
	precision, err := nn.ParsePrecision(s.Precision)
	switch name := s.Engine; {
	case err != nil:
		return nil, fmt.Errorf("`predict.precision`: %w", err)
	case name == "onnxruntime" && precision != nn.FullPrecision:
		return nil, errors.New("`predict.precision` is for the native engine; ONNX Runtime runs a file as it is")
	case name == "onnxruntime" && onnxRuntime != nil:
		return onnxRuntime(s)
	case name == "onnxruntime":
		return nil, errors.New("this binary was built without ONNX Runtime (build it with -tags onnxruntime; see docs/onnxruntime.md)")
	case !IsNative(s):
		return nil, fmt.Errorf("unknown engine %q%s; choose from native, onnxruntime", name, suggest.Hint(name, []string{"native", "onnxruntime"}))
	case s.MemoryShare != 0 || s.Device != "" && s.Device != "cpu":
		return nil, errors.New("the native engine runs only on the CPU; a device or a memory share needs the engine onnxruntime")
	}
	return nil, nil //nolint:nilnil // nil is the native engine
}
