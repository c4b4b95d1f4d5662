package predictor

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/io/table"
)

// testdata/foreign.py describes these models.
func foreignModel(t *testing.T, name string) *Predictor {
	t.Helper()
	return setUp(t, name, Setup{})
}

func setUp(t *testing.T, name string, setup Setup) *Predictor {
	t.Helper()
	p, err := Ref{Path: "testdata/" + name + ".onnx", Setup: setup}.Load(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func typedBatch(t *testing.T, rows string, fields ...arrow.Field) table.Batch {
	t.Helper()
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows))
	if err != nil {
		t.Fatal(err)
	}
	return table.NewBatch(record)
}

const affineColumns = "scores:list total:float32"

var onlyOutputs = Options{Keep: []string{}}

func TestEveryRowIsScoredWhateverTheBatchAxis(t *testing.T) {
	var lines []string
	want := []string{affineColumns}
	for i := 1; i <= manyRows+3; i++ {
		lines = append(lines, fmt.Sprintf("%d|2|1", i))
		want = append(want, fmt.Sprintf("[%d,%d] 120", 120+i, -i))
	}
	for _, name := range []string{"free", "fixed_at_1", "fixed_at_4", "fixed_inside"} {
		t.Run(name, func(t *testing.T) {
			wantPredictions(t, foreignModel(t, name), textBatch("a|b|c", lines...), onlyOutputs, want...)
		})
	}
}

func TestASingleInputTakesTheNumericColumns(t *testing.T) {
	p := foreignModel(t, "free")
	wantPredictions(t, p, textBatch("a|name|b|c", "1|Ada|2|3", "1|Bo|two|3", "1|Cy||3", "1|Di|1,500|3", "4|Ed|5|6"), Options{},
		"a:utf8 name:utf8 b:utf8 c:utf8 "+affineColumns, "1 Ada 2 3 [321,-1] 320", "4 Ed 5 6 [654,-4] 650",
		`! column "b": "two" is not a number`, `! column "b": `+errMissing.Error(),
		`! column "b": the comma in "1,500" may mark decimals or thousands (set data.decimal)`)

	withID := textBatch("id|a|b|c", "7|1|2|3")
	wantPredictions(t, p, withID, Options{Keep: []string{"id"}}, "id:utf8 "+affineColumns, "7 [321,-1] 320")
	wantPredictions(t, p, withID, Options{}, "id:utf8 a:utf8 b:utf8 c:utf8 "+affineColumns, "7 1 2 3 [321,-1] 320")
	_, _, err := p.Predict(textBatch("age|a|b|c", "7|1|2|3"), Options{})
	wantError(t, err, "takes 3 numbers", "has 4 columns", "`Keep`")
	wantError(t, p.CheckPredict(textBatch("a|b").Record.Schema(), Options{}), "takes 3 numbers", "has 2 columns")
}

func TestASingleInputTakesAListColumn(t *testing.T) {
	p, list := foreignModel(t, "free"), arrow.ListOf(arrow.PrimitiveTypes.Float64)
	b := typedBatch(t, `[{"id": 1, "v": [1, 2, 3]}, {"id": 2, "v": [1, 2]}, {"id": 3, "v": [1, null, 3]}, {"id": 4}]`,
		arrow.Field{Name: "id", Type: arrow.PrimitiveTypes.Int64}, arrow.Field{Name: "v", Type: list, Nullable: true})
	wantPredictions(t, p, b, Options{Keep: []string{"id"}}, "id:int64 "+affineColumns, "1 [321,-1] 320",
		`! column "v": the list has 2 numbers and the model takes 3`, `! column "v": `+errMissing.Error(), `! column "v": `+errMissing.Error())

	wantPredictions(t, p, textBatch("id|x", "1|[1, 2, 3]"), onlyOutputs, affineColumns, "[321,-1] 320")
	// A coordinate that happens to have the input's name is no list.
	wantPredictions(t, p, textBatch("x|y|z", "1|2|3"), onlyOutputs, affineColumns, "[321,-1] 320")

	two := typedBatch(t, `[]`, arrow.Field{Name: "u", Type: list}, arrow.Field{Name: "v", Type: list})
	wantError(t, p.CheckPredict(two.Record.Schema(), Options{}), `["u" "v"]`, `to "x"`)
}

func TestSeveralInputsGoByName(t *testing.T) {
	p := foreignModel(t, "named")
	b := textBatch("Member|price|note|id", "no|2.5|a|9007199254740993", "true|4|b|-1", "no|1|c|1.5", "2|1|d|1")
	wantPredictions(t, p, b, onlyOutputs, "next:int64 due:float32 owes:bool", "9007199254740994 2.5 true", "0 0 false",
		`! column "id": the model takes an integer, not 1.5`, `! column "Member": the model takes true or false, not 2`)
	wantError(t, p.CheckPredict(textBatch("id|member|prize").Record.Schema(), Options{}), `input "price"`, `did you mean "prize"`)
	wantError(t, p.CheckPredict(textBatch("id|member|price|due").Record.Schema(), Options{}), `"due" clashes`)
}

func TestRowsOfFreeLengthKeepTheirOrder(t *testing.T) {
	b := textBatch("x", "[1, -2, 3]", "[4]", "[]", "[5, 6]", "[-7, 8, 9]")
	wantPredictions(t, foreignModel(t, "sequence"), b, onlyOutputs, "y:list", "[1,0,3]", "[4]", "[5,6]", "[0,8,9]",
		`! column "x": the list has 0 numbers and the model takes a multiple of 1, from 1 to 4194304`)
}

func TestARowThatFailsTheModelCostsOnlyItself(t *testing.T) {
	b := textBatch("input_ids|attention_mask|token_type_ids", "[1,2]|[1,1]|[0,0]", "[1,99]|[1,1]|[0,0]", "[5,6]|[1,1]|[0,0]")
	out, _, err := setUp(t, "text/encoder", Setup{Output: []string{Embedding}}).Predict(b, onlyOutputs)
	if got := render(out); err != nil || !strings.HasPrefix(got, "embedding:list\n[1.5,1]\n[5.5,1]\n! the model failed on this row") {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestATensorByName(t *testing.T) {
	p := setUp(t, "free", Setup{Output: []string{"flat", "total"}})
	wantPredictions(t, p, textBatch("a|b|c", "1|2|3"), onlyOutputs, "flat:list total:float32", "[1,2,3] 320")
	_, err := Ref{Path: "testdata/free.onnx", Setup: Setup{Output: []string{"flatt"}}}.Load(t.Context())
	wantError(t, err, `"flat"`)
}

func TestAllUnsupportedOperatorsAreListed(t *testing.T) {
	_, err := Open(t.Context(), "testdata/unsupported.onnx")
	wantError(t, err, "Frobnicate", "Quux", "predict.engine=onnxruntime")
}

func TestWhatAForeignModelCannotDo(t *testing.T) {
	p, schema := foreignModel(t, "free"), textBatch("a|b|c").Record.Schema()
	wantError(t, p.CheckEvaluate(schema, "c"), "has 2 columns for it") // the label is no input
	wantError(t, foreignModel(t, "sequence").CheckPredict(schema, Options{}), `input "x" has a free length`)
	wantError(t, foreignModel(t, "colour_free").CheckPredict(schema, Options{}), "has shape [-1 -1 -1 -1]", "predict.preprocess")
}
