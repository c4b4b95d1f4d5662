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

func rows() table.Batch { return batchOf(string(must(os.ReadFile("testdata/rows.csv")))) }

func batchOf(csv string) table.Batch {
	lines := strings.Split(strings.TrimSpace(csv), "\n")
	var fields []arrow.Field
	var columns []arrow.Array
	for i, name := range strings.Split(lines[0], ",") {
		b := array.NewLargeStringBuilder(memory.DefaultAllocator)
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

// stump is a LightGBM model of the column x, which gives 1 on the left and 2 on the right.
func stump(split, categories string) string {
	return "tree\nobjective=regression\nnum_tree_per_iteration=1\nmax_feature_idx=0\nfeature_names=x\n" +
		"Tree=0\nnum_leaves=2\nsplit_feature=0\nleft_child=-1\nright_child=-2\nleaf_value=1 2\n" + split +
		"\nend of trees\n[categorical_feature: 0]\npandas_categorical:" + categories
}

func answerOf(t *testing.T, model, csv string) predictor.Answers {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model")
	must(0, os.WriteFile(path, []byte(model), 0o600))
	return must(must(predictor.Open(t.Context(), path)).Answer(batchOf(csv), predictor.Options{}))
}

func TestCellsMeanWhatTheyDidInTraining(t *testing.T) {
	const belowHalf, firstCategory = "decision_type=2\nthreshold=0.5", "decision_type=1\nthreshold=0\ncat_boundaries=0 1\ncat_threshold=1"
	for _, c := range []struct{ split, categories, cells string }{
		{belowHalf, "[]", "False True false TRUE"},
		{"decision_type=2\nthreshold=20240104.5", "[]", "20240104 20240105 -3 1e9"},
		{firstCategory, "[[false, true]]", "False True false 1"},
		{firstCategory, `[["1", "1.0", "2"]]`, "1 1.0 1 2"},
		{firstCategory, "[[1.0, 2.0]]", "1 2 1.0 2.0"},
	} {
		got := answerOf(t, stump(c.split, c.categories), "x\n"+strings.ReplaceAll(c.cells, " ", "\n")).Values
		if !slices.Equal(got, []float64{1, 2, 1, 2}) {
			t.Errorf("%s with the categories %s: got %v", c.cells, c.categories, got)
		}
	}
}

func TestAModelWithNoNamesComparesFineNumbersExactly(t *testing.T) {
	// The second tree adds nothing, but shows how near the thresholds lie.
	const near = "\nTree=1\nnum_leaves=2\nsplit_feature=0\nleft_child=-1\nright_child=-2\nleaf_value=0 0\ndecision_type=2\nthreshold=-40.7128"
	for threshold, cells := range map[string][]string{
		"20240104.5":          {"20240104", "20240105", "0", "1e9"},
		"-40.71277515" + near: {"-40.7127752", "-40.7127751", "-41", "0"},
	} {
		model := strings.Replace(stump("decision_type=2\nthreshold="+threshold, "[]"), "0\nfeature_names=x", "1\nfeature_names=Column_0 Column_1", 1)
		for _, csv := range []string{"a,b\n" + strings.Join(cells, ",7\n") + ",7", "v\n[" + strings.Join(cells, " 7]\n[") + " 7]"} {
			if got := answerOf(t, model, csv).Values; !slices.Equal(got, []float64{1, 2, 1, 2}) {
				t.Errorf("%q: got %v", csv, got)
			}
		}
	}
}

func TestSpacesAtTheEndsOfLightGBMsLinesMeanNothing(t *testing.T) {
	model := strings.ReplaceAll(stump("decision_type=2\nthreshold=0.5", "[]"), "\n", " \t\r\n")
	if got := answerOf(t, model, "x\n0\n1").Values; !slices.Equal(got, []float64{1, 2}) {
		t.Errorf("got %v", got)
	}
}

func TestASoftmaxOverTwoClassesAndAnInfiniteConditionAreRead(t *testing.T) {
	tree := func(condition, leaves string) string {
		return `{"left_children":[1,-1,-1],"right_children":[2,-1,-1],"split_indices":[0,0,0],"sum_hessian":[2,1,1],` +
			`"default_left":[1,0,0],"split_conditions":[` + condition + "," + leaves + "]}"
	}
	a := answerOf(t, `{"learner":{"feature_names":["x"],"objective":{"name":"multi:softprob"},
		"learner_model_param":{"base_score":"[1,2]","num_class":"2","num_feature":"1"},
		"gradient_booster":{"name":"gbtree","model":{"tree_info":[0,1],"trees":[`+tree("5", "3,1")+","+tree("-Infinity", "9,2")+"]}}}}", "x\n0\n7")
	// The classes' scores are 4 and 4, and then 2 and 4.
	if want := 1 / (1 + math.Exp(-2)); a.Probability[0] != 0.5 || math.Abs(float64(a.Probability[1])-want) > 1e-6 {
		t.Errorf("got %v, want 0.5 and %v", a.Probability, want)
	}
}

func TestAnEncoderKnowsTheWordNoneAndRefusesNewWords(t *testing.T) {
	a := must(must(predictor.Open(t.Context(), "testdata/strict.onnx")).Answer(batchOf("veneer\nNone\nglass\nbrick\nstone"), predictor.Options{}))
	if !slices.Equal(a.Rows, []int{0, 2, 3}) || !slices.Equal(a.Values, []float64{1, 2, 3}) {
		t.Errorf("got %v for the rows %v", a.Values, a.Rows)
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
