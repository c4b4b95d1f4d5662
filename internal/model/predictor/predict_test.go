package predictor

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/data/pixels"
	"github.com/gradbeam/gradbeam/io/table"
)

func TestTwoClassesGiveThePositiveOnesProbability(t *testing.T) {
	p, b := reopened(t, linear(specOf("no", "yes"), 1)), textBatch("id| X", "007|-2", "008|0", "009|1")
	wantPredictions(t, p, b, Options{},
		"id:utf8  X:utf8 prediction:utf8 probability:float32", "007 -2 no 0.1192", "008 0 yes 0.5", "009 1 yes 0.7311")
	wantPredictions(t, p, b, Options{Keep: []string{"x", "ID", "id"}, Threshold: new(0.7), AllProbabilities: true},
		" X:utf8 id:utf8 prediction:utf8 probability:float32 probability_no:float32 probability_yes:float32",
		"-2 007 no 0.1192 0.8808 0.1192", "0 008 no 0.5 0.5 0.5", "1 009 yes 0.7311 0.2689 0.7311")
	wantPredictions(t, p, b, Options{Keep: []string{}, Threshold: new(0.0)},
		"prediction:utf8 probability:float32", "yes 0.1192", "yes 0.5", "yes 0.7311")
}

func TestMoreClassesGiveThePredictedOnesProbability(t *testing.T) {
	p := reopened(t, linear(specOf("-1", "2", "10"), -1, 0, 1))
	wantPredictions(t, p, textBatch("x", "1", "-500"), Options{AllProbabilities: true},
		"x:utf8 prediction:int64 probability:float32 probability_-1:float32 probability_2:float32 probability_10:float32",
		"1 10 0.6652 0.09003 0.2447 0.6652", "-500 -1 1 1 0 0")
}

func TestLabelsKeepTheirSpelling(t *testing.T) {
	for classes, want := range map[string]string{
		"0 1": "int64", "true false": "bool", "1 007": "utf8", "0.0 1.0": "utf8", "False True": "utf8", "1 99999999999999999999": "utf8",
	} {
		labels := strings.Fields(classes)
		wantPredictions(t, linear(specOf(labels...), 1), textBatch("x", "-99", "99"), Options{Keep: []string{}, Threshold: new(1.0)},
			"prediction:"+want+" probability:float32", labels[0]+" 1.009e-43", labels[1]+" 1")
	}
}

func TestRegressionIsInTheLabelsUnits(t *testing.T) {
	wantPredictions(t, reopened(t, linear(specOf(), 1)), textBatch("x", "0.25", "-1"), Options{},
		"x:utf8 prediction:float64", "0.25 5.0000000005e+09", "-1 4.999999998e+09")
}

// At its optimum, training with class weights gives log(weight × true share).
func TestClassWeightsAreUndone(t *testing.T) {
	ln := func(x float64) float32 { return float32(math.Log(x)) }
	two := linear(specOf("no", "yes"), ln(50*0.02/(0.5*0.98)))
	two = withClassWeights(two, 0.5, 50)
	wantPredictions(t, reopened(t, two), textBatch("x", "1"), Options{}, "x:utf8 prediction:utf8 probability:float32", "1 no 0.02")

	three := linear(specOf("a", "b", "c"), ln(1*0.7), ln(2*0.2), ln(30*0.1))
	three = withClassWeights(three, 1, 2, 30)
	wantPredictions(t, reopened(t, three), textBatch("x", "1"), Options{}, "x:utf8 prediction:utf8 probability:float32", "1 a 0.7")
}

func TestARowThatOverflowsIsRejectedAlone(t *testing.T) {
	b := textBatch("x", "0", "1e38", "0.001").WithRejects(table.Reject{Reason: "the reader's"})
	wantPredictions(t, linear(specOf("no", "yes"), 1000), b, Options{},
		"x:utf8 prediction:utf8 probability:float32", "0 yes 0.5", "0.001 yes 0.7311", "! the reader's", "! "+notFinite)
}

func TestOddCellsAreCounted(t *testing.T) {
	spec := specOf("no", "yes")
	spec.Columns = append(spec.Columns, features.Column{Name: "city", Type: "category", Vocabulary: []string{"Oslo", "Rome"}})
	out, remarks, err := linear(spec).Predict(textBatch("x|city", "ten|Oslo", "1|Lima", "2|Lima"), Options{})
	if err != nil || out.Len() != 3 || fmt.Sprint(remarks.Notices) != "{map[city:2] map[x:1] 0}" {
		t.Errorf("%d rows, notices %v, error %v", out.Len(), remarks.Notices, err)
	}
}

func imageModel() *Predictor {
	spec := specOf("dark", "light")
	picture := &features.Image{Shape: pixels.Shape{Height: 1, Width: 1, Channels: 1}, Mean: []float32{0.5}, Scale: []float32{0.5}}
	spec.Columns = []features.Column{{Name: "image", Type: "image", Image: picture}}
	return linear(spec, 1)
}

// withImages adds a column of a white image and a broken one to two rows.
func withImages(t *testing.T, b table.Batch, field arrow.Field) table.Batch {
	var white bytes.Buffer
	if err := png.Encode(&white, &image.Gray{Pix: []byte{255}, Stride: 1, Rect: image.Rect(0, 0, 1, 1)}); err != nil {
		t.Fatal(err)
	}
	files := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	files.AppendValues([][]byte{[]byte("not an image"), white.Bytes()}, nil)
	schema := arrow.NewSchema(append(b.Record.Schema().Fields(), field), nil)
	return b.WithRecord(array.NewRecordBatch(schema, append(slices.Clone(b.Record.Columns()), files.NewArray()), 2))
}

func TestImagesAreNeverWrittenOut(t *testing.T) {
	p := reopened(t, imageModel())
	folder := withImages(t, textBatch("path|label", "a.png|dark", "b.png|light"), table.ImageField("image"))
	plain := withImages(t, textBatch("id|label", "1|dark", "2|light"), arrow.Field{Name: "Image", Type: arrow.BinaryTypes.Binary})
	for want, c := range map[string]struct {
		batch table.Batch
		keep  []string
	}{
		"path:utf8 prediction:utf8 probability:float32\nb.png light 0.7311":                  {folder, nil},
		"path:utf8 label:utf8 prediction:utf8 probability:float32\nb.png light light 0.7311": {folder, []string{"path", "label"}},
		"id:utf8 label:utf8 prediction:utf8 probability:float32\n2 light light 0.7311":       {plain, nil},
	} {
		out, _, err := p.Predict(c.batch, Options{Keep: c.keep})
		if got := render(out); err != nil || !strings.HasPrefix(got, want+"\n! column \"image\"") {
			t.Errorf("got\n%s\nand %v; want\n%s\nand a reject", got, err, want)
		}
		wantError(t, p.CheckPredict(c.batch.Record.Schema(), Options{Keep: []string{"image"}}), "images are not written out")
	}
}

func TestMistakesAreFoundFromTheSchema(t *testing.T) {
	two, three, values := linear(specOf("no", "yes")), linear(specOf("a", "b", "c")), linear(specOf())
	for _, c := range []struct {
		model   *Predictor
		header  string
		options Options
		want    []string
	}{
		{two, "z", Options{}, []string{`no column "x"`}},
		{two, "x|Prediction", Options{}, []string{`"Prediction" clashes`, "`Keep`"}},
		{two, "x|probability_no", Options{AllProbabilities: true}, []string{`"probability_no" clashes`}},
		{two, "x|customer", Options{Keep: []string{"costumer"}}, []string{`did you mean "customer"`}},
		{two, "x", Options{Threshold: new(1.5)}, []string{"from 0 to 1"}},
		{two, "x", Options{Threshold: new(math.NaN())}, []string{"from 0 to 1"}},
		{three, "x", Options{Threshold: new(0.5)}, []string{"needs two classes"}},
		{values, "x", Options{AllProbabilities: true}, []string{"is a regression"}},
	} {
		b := textBatch(c.header, "1|1")
		wantError(t, c.model.CheckPredict(b.Record.Schema(), c.options), c.want...)
		_, _, err := c.model.Predict(b, c.options)
		wantError(t, err, c.want...)
	}
	wantPredictions(t, two, textBatch("x|prediction", "1|old"), Options{Keep: []string{"x"}}, "x:utf8 prediction:utf8 probability:float32", "1 yes 0.5")
	_, _, err := two.Predict(table.Batch{}, Options{})
	wantError(t, err, "table.NewBatch")
}

func randomRows(n int) []string {
	random, lines := rand.New(rand.NewPCG(1, 2)), make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("%f|%c", random.NormFloat64(), 'a'+random.IntN(3))
	}
	return lines
}

func TestARowsBitsDoNotDependOnItsBatch(t *testing.T) {
	p, lines := untrained(specOf("a", "b", "c"), "mlp"), randomRows(2*manyRows+7)
	probabilities := func(size int) (all []float32) {
		for some := range slices.Chunk(lines, size) {
			all = append(all, must(p.Answer(textBatch("x|y", some...), Options{AllProbabilities: true})).Probabilities...)
		}
		return all
	}
	want := probabilities(len(lines))
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(want)))); distinct < len(lines) {
		t.Fatalf("only %d distinct probabilities", distinct)
	}
	for _, size := range []int{7, manyRows + 1} {
		if !slices.Equal(probabilities(size), want) {
			t.Errorf("batches of %d rows give other bits", size)
		}
	}
}

func BenchmarkPredict(b *testing.B) {
	p, batch := untrained(specOf("no", "yes"), "mlp"), textBatch("x|y", randomRows(4096)...)
	for b.Loop() {
		if _, _, err := p.Predict(batch, Options{}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*batch.Len())/b.Elapsed().Seconds(), "rows/s")
}
