package predictor

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/io/table"
)

// The files in testdata/stored have the first format of trees and of clusters. They are never written again.
func TestStoredTreesAndClustersKeepTheirAnswers(t *testing.T) {
	var fields []arrow.Field
	for _, name := range []string{"calls", "months", "plan", "spend"} {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true})
	}
	row := strings.NewReader(`[{"calls": "3", "months": "4", "plan": "pro"}]`)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), row)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]float32{"boost": 0.43684056, "forest": 0.6676501, "kmeans": 2.2481573} {
		path := filepath.Join("testdata", "stored", name+".onnx")
		a := must(must(Open(t.Context(), path)).Answer(table.NewBatch(record), Options{}))
		if got := append(a.Probability, a.Distances...); len(got) != 1 || math.Abs(float64(got[0]-want)) > 1e-6 {
			t.Errorf("%s gives %v, want %v", name, got, want)
		}
		damaged := filepath.Join(t.TempDir(), "model.onnx")
		must(0, os.WriteFile(damaged, bytes.Replace(must(os.ReadFile(path)), []byte(`"rows":`), []byte(`"Rows":`), 1), 0o600))
		_, err := Open(t.Context(), damaged)
		wantError(t, err, "damaged")
	}
}
