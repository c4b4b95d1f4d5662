package predictor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/learn/neural/architecture"
	"github.com/gradbeam/gradbeam/internal/model/network"
	"github.com/gradbeam/gradbeam/io/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// specOf returns a spec with one unscaled number, x, and the label y.
func specOf(classes ...string) *features.Spec {
	spec := &features.Spec{
		Label:   features.Label{Name: "y", Task: features.Classify, Classes: classes},
		Columns: []features.Column{{Name: "x", Type: "number", Numbers: []features.Scaling{{Low: -1e38, High: 1e38, Scale: 1}}}},
	}
	if len(classes) == 0 {
		spec.Label = features.Label{Name: "y", Task: features.Regress, Mean: 5e9, Scale: 2}
	}
	return spec
}

// untrained returns a model of a preset with its first, random weights.
func untrained(spec *features.Spec, preset string) *Predictor {
	outputs := len(spec.Label.Classes)
	if outputs <= 2 {
		outputs = 1
	}
	design := must(architecture.Design{Preset: preset}.Resolve(spec.Inputs(), 1000))
	return New(network.New(must(architecture.Build(design, spec.Inputs(), architecture.Head{Outputs: outputs}, 1)), spec, nil))
}

func withClassWeights(p *Predictor, weights ...float32) *Predictor {
	return New(network.New(p.Network, p.Spec, weights))
}

// linear returns a model whose logits are x times each slope.
func linear(spec *features.Spec, slopes ...float32) *Predictor {
	p := untrained(spec, "linear")
	clear(p.Network.Weights())
	copy(p.Network.Weights()[p.Network.Params()[0].Offset:], slopes)
	return p
}

func save(t *testing.T, p *Predictor) string {
	path := filepath.Join(t.TempDir(), fileName)
	write(t, path, must(p.Marshal()))
	return path
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

// reopened returns p as it comes back from a file.
func reopened(t *testing.T, p *Predictor) *Predictor {
	return must(Open(context.Background(), save(t, p)))
}

// textBatch makes a batch as a text format does, from lines of cells split by bars.
func textBatch(header string, lines ...string) table.Batch {
	var fields []arrow.Field
	var columns []arrow.Array
	for i, name := range strings.Split(header, "|") {
		cells := make([]string, len(lines))
		for row, line := range lines {
			cells[row] = strings.Split(line, "|")[i]
		}
		fields = append(fields, arrow.Field{Name: name, Type: arrow.BinaryTypes.String})
		columns = append(columns, build(array.NewStringBuilder, cells))
	}
	return table.NewBatch(array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(len(lines))))
}

// render gives a batch's columns with their types, its rows and its rejects.
func render(b table.Batch) string {
	var header []string
	for _, f := range b.Record.Schema().Fields() {
		header = append(header, f.Name+":"+f.Type.Name())
	}
	lines := []string{strings.Join(header, " ")}
	for row := range b.Len() {
		var cells []string
		for _, column := range b.Record.Columns() {
			if floats, ok := column.(*array.Float32); ok {
				cells = append(cells, fmt.Sprintf("%.4g", floats.Value(row)))
			} else {
				cells = append(cells, column.ValueStr(row))
			}
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	for _, r := range b.Rejects {
		lines = append(lines, "! "+r.Reason)
	}
	return strings.Join(lines, "\n")
}

func wantPredictions(t *testing.T, p *Predictor, b table.Batch, o Options, want ...string) {
	t.Helper()
	if err := p.CheckPredict(b.Record.Schema(), o); err != nil {
		t.Fatal(err)
	}
	out, _, err := p.Predict(b, o)
	if err != nil {
		t.Fatal(err)
	}
	if got := render(out); got != strings.Join(want, "\n") {
		t.Errorf("got\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
	if len(out.Origins) != out.Len() || out.Len()+len(out.Rejects) != b.Len()+len(b.Rejects) {
		t.Errorf("%d rows became %d, with %d origins and %d rejects", b.Len(), out.Len(), len(out.Origins), len(out.Rejects))
	}
	if empty, _, err := p.Predict(b.Keep(nil), o); err != nil || !empty.Record.Schema().Equal(out.Record.Schema()) {
		t.Errorf("an empty batch gives the columns %s, %v", render(empty), err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// manyRows is the most that go through a network at once.
const manyRows = 256
