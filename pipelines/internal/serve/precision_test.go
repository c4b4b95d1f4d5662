package serve

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/nn"
)

func TestTheFirstRowsAreComparedWithFloat32(t *testing.T) {
	// The model ignores its first number. If that is large, int8 loses all the others.
	const width = 16
	b := nn.NewBuilder()
	m := must(b.Model("y", b.Dense(b.Input("x", nn.Float32, width), width), 1))
	clear(m.Weights()[:width])
	path := filepath.Join(t.TempDir(), "dense.onnx")
	writeFile(t, path, must(m.MarshalONNX(nil)))
	config := Config{Model: predictor.Ref{Path: path, Setup: predictor.Setup{Precision: "int8"}}}
	rows := func(first string) string {
		return list(slices.Repeat([]string{`{"x":[` + first + strings.Repeat(",0.3", width-1) + "]}"}, 128)...)
	}

	s := start(t, config)
	for request := range 3 {
		s.has(s.predict(rows("1")), 200)
		if got := s.noticed("Precision: int8; beside float32, the outputs of 256 rows differ"); got != min(request, 1) {
			t.Errorf("after request %d the difference has been told %d times", request+1, got)
		}
	}

	s = start(t, config)
	s.has(s.predict(rows("1e6")), 200)
	s.has(s.predict(rows("1e6")), 500, "int8 does not suit")
	if err := s.stop(); err == nil || !strings.Contains(err.Error(), "int8 does not suit") {
		t.Errorf("the server ended with %v", err)
	}
	s.stop = func() error { return nil } // it has been looked at
}
