//go:build long

package onnx_test

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/internal/onnx/onnxpb"
)

func realCase(t *testing.T, name string) folder {
	t.Helper()
	root := os.Getenv("GRADBEAM_MODELS")
	if root == "" {
		t.Skip("set GRADBEAM_MODELS to a folder written by testdata/fetch_models.py")
	}
	files, f := os.DirFS(filepath.Join(root, name)), folder{}
	for _, path := range append(must(fs.Glob(files, "*/*.pb")), "model.onnx") {
		f[path] = must(fs.ReadFile(files, path))
	}
	return f
}

// relativeError returns the largest difference, as a share of the largest value wanted.
func relativeError(got, want []float32) float64 {
	var worst, largest float64
	for i, w := range want {
		worst, largest = max(worst, math.Abs(float64(got[i]-w))), max(largest, math.Abs(float64(w)))
	}
	return worst / largest
}

func TestRealModelsMatchONNXRuntime(t *testing.T) {
	for _, name := range []string{"resnet18", "resnet18-batchnorm", "mobilenetv3", "vit", "minilm", "distilbert", "resnet50", "efficientnet", "regnet", "convnext", "bert"} {
		t.Run(name, func(t *testing.T) {
			f := realCase(t, name)
			inputs, _ := f.tensors(0, "input")
			want, _ := f.tensors(0, "output")
			share := relativeError(must(must(f.load()).Run(inputs...))[0].Floats, want[0].Floats)
			if t.Logf("differs by %.1e of the largest value", share); !(share <= 1e-3) {
				t.Fail()
			}
		})
	}
}

// Among millions of ReLUs a few lie within rounding of zero and go the other way,
// so gradients are compared by the length of their difference.
func TestResNet18GradientsMatchPyTorch(t *testing.T) {
	f := realCase(t, "resnet18-batchnorm")
	m := must(f.load())
	inputs, _ := f.tensors(0, "input")
	grad := make([]float32, len(m.Weights()))
	must(must(nn.NewTrainer(m, nn.Loss{})).Gradient(nn.Examples{Inputs: inputs, Targets: []float32{1, 7}}, grad))
	worst, compared := 0.0, 0
	for _, p := range m.Params() {
		if p.Kind != nn.Dense {
			continue
		}
		var apart, length float64
		for i, want := range must(must(onnxpb.UnmarshalTensor(f["gradients/"+p.Name+".pb"])).Decode(nil)).Floats {
			apart, length = math.Hypot(apart, float64(grad[p.Offset+i]-want)), math.Hypot(length, float64(want))
		}
		if worst, compared = max(worst, apart/length), compared+1; !(apart <= 2e-3*length) {
			t.Errorf("%s differs by %.1e of its length", p.Name, apart/length)
		}
	}
	if t.Logf("%d tensors differ by at most %.1e of their length", compared, worst); compared != 62 {
		t.Fail()
	}
}
