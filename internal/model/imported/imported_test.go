package imported_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/model/imported"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/io/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// An answer is a library's own on testdata/rows.csv, as testdata/make.py stored it.
type answer struct {
	Values, Effects []float64
	Inputs          []string
}

func answers() (all map[string]answer) {
	must(0, json.Unmarshal(must(os.ReadFile("testdata/answers.json")), &all))
	return all
}

func rows() table.Batch {
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/rows.csv")))), "\n")
	var fields []arrow.Field
	var columns []arrow.Array
	for i, name := range strings.Split(lines[0], ",") {
		b := array.NewStringBuilder(memory.DefaultAllocator)
		for _, line := range lines[1:] {
			b.Append(strings.Split(line, ",")[i])
		}
		fields, columns = append(fields, arrow.Field{Name: name, Type: b.Type()}), append(columns, b.NewArray())
	}
	return table.NewBatch(array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(len(lines)-1)))
}

func TestModelsGiveTheirOwnLibrarysAnswers(t *testing.T) {
	b := rows()
	for name, want := range answers() {
		t.Run(name, func(t *testing.T) {
			p := must(predictor.Open(t.Context(), filepath.Join("testdata", name)))
			o := predictor.Options{Inputs: want.Inputs, AllProbabilities: len(want.Values) > b.Len(), Explain: len(want.Effects) / b.Len()}
			a := must(p.Answer(b, o))
			got := a.Values
			if o.AllProbabilities {
				a.Probability = a.Probabilities
			}
			for _, probability := range a.Probability {
				got = append(got, float64(probability))
			}
			if !slices.EqualFunc(got, want.Values, func(x, y float64) bool { return math.Abs(x-y) <= 1e-5 }) {
				t.Errorf("got\n%.5f, want\n%.5f", got, want.Values)
			}
			for i, reason := range a.Reasons {
				column := slices.Index([]string{"colour", "unit price", "size", "calls", "age"}, reason)
				if effect := want.Effects[i-i%o.Explain+column]; math.Abs(float64(a.Effects[i])-effect) > 1e-5 {
					t.Fatalf("row %d: %s has the effect %v, want %v", i/o.Explain, reason, a.Effects[i], effect)
				}
			}
			if len(a.Reasons) != len(want.Effects) {
				t.Errorf("there are %d reasons, want %d", len(a.Reasons), len(want.Effects))
			}
		})
	}
}

func TestAModelWithNoNamesIsNotGuessedAt(t *testing.T) {
	p := must(predictor.Open(t.Context(), "testdata/unnamed.json"))
	if _, err := p.Answer(rows(), predictor.Options{}); !strings.Contains(fmt.Sprint(err), "takes 2 columns by position, and is given 5") {
		t.Errorf("got %v", err)
	}
	a := must(p.Answer(rows(), predictor.Options{Keep: []string{"colour", "size", "calls"}}))
	if want := answers()["unnamed.json"].Values; math.Abs(a.Values[1]-want[1]) > 1e-5 {
		t.Errorf("got %v, want %v", a.Values, want)
	}
}

func TestDamagedFilesAreRefused(t *testing.T) {
	for _, c := range []struct{ file, old, new, want string }{
		{"binary.json", `"left_children":[1,`, `"left_children":[0,`, "reached twice"},
		{"binary.json", `"left_children":[1,`, `"left_children":[99,`, "absent"},
		{"binary.json", `"left_children":[1,`, `"left_children":[`, "differ in length"},
		{"binary.json", `"split_indices":[`, `"split_indices":[7`, "reads input"},
		{"binary.json", "binary:logistic", "binary:hinge", "not supported"},
		{"binary.json", `"num_class":"0","num_feature":"5"`, `"num_class":"0","num_feature":"999999999"`, "limit"},
		{"binary.json", `"version"`, ``, "cannot be read"},
		{"classes.ubj", "[$d#L\x00", "[$d#L\x7f", "cut short"},
		{"binary.txt", "left_child=", "left_child=0 ", "left_child has"},
		{"binary.txt", "end of trees", "", "cut short"},
		{"binary.txt", "is_linear=0", "is_linear=1", "linear"},
		{"forest.onnx", "BRANCH_LEQ", "BRANCH_XYZ", "BRANCH_XYZ"},
		{"forest.onnx", "\x22\x06Scaler", "\x22\x06Scalar", "not supported"},
	} {
		data := bytes.Replace(must(os.ReadFile(filepath.Join("testdata", c.file))), []byte(c.old), []byte(c.new), 1)
		if _, err := imported.Read(data); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s with %q: got %v, want %q", c.file, c.new, err, c.want)
		}
	}
}

func fuzzRead(f *testing.F, endings ...string) {
	for name := range answers() {
		if slices.Contains(endings, filepath.Ext(name)) {
			f.Add(must(os.ReadFile(filepath.Join("testdata", name))))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := imported.Read(data)
		if m == nil || err != nil {
			return
		}
		spec := m.Spec()
		must(0, m.Score(slices.Repeat([][]byte{make([]byte, spec.RecordSize())}, 30), func(_ int, scores []float32) {
			if len(scores) != spec.Label.Scores() {
				t.Fatalf("there are %d scores for the classes %v", len(scores), spec.Label.Classes)
			}
		}))
	})
}

func FuzzXGBoostJSON(f *testing.F)   { fuzzRead(f, ".json") }
func FuzzXGBoostUBJSON(f *testing.F) { fuzzRead(f, ".ubj") }
func FuzzLightGBM(f *testing.F)      { fuzzRead(f, ".txt") }
func FuzzPipeline(f *testing.F)      { fuzzRead(f, ".onnx") }
