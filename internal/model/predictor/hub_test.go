package predictor

import (
	"context"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/io/table"
)

const tinyModels = "testdata/hub"

// references are what testdata/references.py wrote.
type references struct {
	Texts []string
	Cases []struct {
		Model  string
		Setup  Setup
		Images bool
		Rows   []referenceRow
	}
}

type referenceRow struct {
	Embedding     []float64
	Score         *float64
	Prediction    string
	Probabilities []float64
	Entities      []Entity
}

func readReferences(dir string) (r references) {
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "cases.json"))), &r))
	return r
}

// pairsOf has the columns text and other, which is the next row's text.
func pairsOf(texts []string) table.Batch {
	fields := []arrow.Field{{Name: "text", Type: arrow.BinaryTypes.String}, {Name: "other", Type: arrow.BinaryTypes.String}}
	columns := []arrow.Array{build(array.NewStringBuilder, texts), build(array.NewStringBuilder, slices.Concat(texts[1:], texts[:1]))}
	return table.NewBatch(array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, -1))
}

func photosIn(dir string) table.Batch {
	files := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	for _, path := range must(filepath.Glob(filepath.Join(dir, "photos", "*"))) {
		files.Append(must(os.ReadFile(path)))
	}
	schema := arrow.NewSchema([]arrow.Field{table.ImageField("image")}, nil)
	return table.NewBatch(array.NewRecordBatch(schema, []arrow.Array{files.NewArray()}, -1))
}

func openWith(path string, s Setup) (*Predictor, error) {
	return new(pool).get(context.Background(), Ref{Path: path, Setup: s})
}

func TestTinyModelsAnswerAsTheirLibrariesDo(t *testing.T) { compareWithReferences(t, tinyModels) }

func compareWithReferences(t *testing.T, dir string) {
	all := readReferences(dir)
	for _, c := range all.Cases {
		t.Run(c.Model, func(t *testing.T) {
			path := must(hub.Fetch(t.Context(), c.Model, hub.Watcher{}))
			if !hub.IsName(c.Model) {
				path = filepath.Join(dir, c.Model)
			}
			rows := pairsOf(all.Texts)
			if c.Images {
				rows = photosIn(dir)
			}
			p, err := openWith(path, c.Setup)
			if err != nil {
				t.Fatal(err)
			}
			a, err := p.Answer(rows, Options{AllProbabilities: c.Rows[0].Probabilities != nil})
			if err != nil || len(a.Rows) != len(c.Rows) {
				t.Fatalf("%d of %d rows: %v %v", len(a.Rows), len(c.Rows), err, a.Rejects)
			}
			var worst float64
			for i, want := range c.Rows {
				worst = max(worst, compareRow(t, a, i, want))
			}
			t.Logf("off by at most %.2g; %s", worst, p.Describe(c.Model))
		})
	}
}

// compareRow gives the largest difference in a probability or a score, or 1 less the cosine.
func compareRow(t *testing.T, a Answers, i int, want referenceRow) (off float64) {
	t.Helper()
	allowed := 1e-4
	switch {
	case want.Embedding != nil:
		got := a.Outputs[0].Row(i)
		norm, wantedNorm := math.Sqrt(dot(got, got)), math.Sqrt(dot(want.Embedding, want.Embedding))
		if a.Outputs[0].Name != "embedding" || len(got) != len(want.Embedding) || !(math.Abs(norm/wantedNorm-1) < 1e-3) {
			t.Fatalf("row %d: %d of %s with a norm of %v, want %d with %v", i, len(got), a.Outputs[0].Name, norm, len(want.Embedding), wantedNorm)
		}
		off, allowed = 1-dot(got, want.Embedding)/norm/wantedNorm, 1e-4
	case want.Score != nil:
		off = math.Abs(a.Outputs[0].Row(i)[0] - *want.Score)
	case want.Probabilities != nil:
		if got := a.Labels[a.Classes[i]]; got != want.Prediction {
			t.Errorf("row %d: predicted %q, want %q", i, got, want.Prediction)
		}
		for class, p := range want.Probabilities {
			off = max(off, math.Abs(float64(a.Probabilities[i*len(a.Labels)+class])-p))
		}
	default:
		same := slices.EqualFunc(a.Entities[i], want.Entities, func(got, want Entity) bool {
			off = max(off, math.Abs(float64(got.Probability-want.Probability)))
			got.Probability = want.Probability
			return got == want
		})
		if !same {
			t.Errorf("row %d: entities\n%v, want\n%v", i, a.Entities[i], want.Entities)
		}
	}
	if !(off <= allowed) {
		t.Errorf("row %d is off by %.3g", i, off)
	}
	return off
}

func dot(x, y []float64) (sum float64) {
	for i := range min(len(x), len(y)) {
		sum += x[i] * y[i]
	}
	return sum
}
