package predictor

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/table"
)

// framed returns a PNG, 12 wide and 4 high, whose middle third has one colour and the rest another.
func framed(middle, sides color.RGBA) []byte {
	m := image.NewRGBA(image.Rect(0, 0, 12, 4))
	for i := range 48 {
		m.SetRGBA(i%12, i/12, []color.RGBA{sides, middle, sides}[i%12/4])
	}
	var file bytes.Buffer
	if err := png.Encode(&file, m); err != nil {
		panic(err)
	}
	return file.Bytes()
}

var red, green, blue = color.RGBA{R: 255, A: 255}, color.RGBA{G: 255, A: 255}, color.RGBA{B: 255, A: 255}

func filesBatch(files ...[]byte) table.Batch {
	column := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	column.AppendValues(files, nil)
	schema := arrow.NewSchema([]arrow.Field{table.ImageField("image")}, nil)
	return table.NewBatch(array.NewRecordBatch(schema, []arrow.Array{column.NewArray()}, int64(len(files))))
}

func labelsFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "labels.txt")
	write(t, path, []byte(content))
	return path
}

func TestImagesAreClassifiedInAnyLayout(t *testing.T) {
	setup := Setup{Preprocess: "unit", Labels: labelsFile(t, "red\ngreen\nblue\n"), Image: job.PredictImage{Crop: 4}}
	// One model ends in a softmax and the others do not. e²/(e²+2) is 0.787.
	for _, name := range []string{"colour_first", "colour_last", "colour_free"} {
		out, _, err := setUp(t, name, setup).Predict(filesBatch(framed(blue, blue), []byte("junk"), framed(green, green)), Options{Top: 2})
		want := "prediction:utf8 probability:float32 top1:utf8 top1_probability:float32 top2:utf8 top2_probability:float32\n" +
			"blue 0.787 blue 0.787 red 0.1065\ngreen 0.787 green 0.787 red 0.1065\n! "
		if got := render(out); err != nil || !strings.HasPrefix(got, want) || len(out.Rejects) != 1 {
			t.Errorf("%s: got\n%s\n%v", name, got, err)
		}
	}
}

func TestResizeCropMeanAndStd(t *testing.T) {
	setup := Setup{Output: []string{Embedding}, Image: job.PredictImage{Resize: new(4), Mean: []float32{0.5}, Std: []float32{0.5, 0.25, 0.125}}}
	wantPredictions(t, setUp(t, "colour_first", setup), filesBatch(framed(green, red)), Options{}, "embedding:list", "[-1,2,-4]")
}

func TestManyImagesKeepTheirOrder(t *testing.T) {
	var files [][]byte
	want := []string{"prediction:int64 probability:float32 top1:int64 top1_probability:float32"}
	for i := range 2*manyRows + 5 {
		c := []color.RGBA{red, green, blue}[i*i%7%3]
		files, want = append(files, framed(c, c)), append(want, fmt.Sprintf("%d 0.787 %[1]d 0.787", i*i%7%3))
	}
	wantPredictions(t, setUp(t, "colour_first", Setup{Preprocess: "unit"}), filesBatch(files...), Options{Top: 1}, want...)
}

func TestImageSettingsThatDoNotFit(t *testing.T) {
	images := filesBatch().Record.Schema()
	wantError(t, foreignModel(t, "colour_first").CheckPredict(images, Options{}), "predict.preprocess=imagenet")
	wantError(t, setUp(t, "colour_first", Setup{Preprocess: "unit"}).CheckPredict(textBatch("a|b").Record.Schema(), Options{}), "the data has none")
	two := setUp(t, "colour_first", Setup{Preprocess: "unit", Labels: labelsFile(t, "a\nb")})
	wantError(t, two.CheckPredict(images, Options{}), "names 2 classes", "has 3 values")
	for want, ref := range map[string]Ref{
		"takes images of 4 by 4":    {Path: "testdata/colour_first.onnx", Setup: Setup{Image: job.PredictImage{Crop: 8}}},
		"imagenet":                  {Path: "testdata/colour_first.onnx", Setup: Setup{Preprocess: "imagnet"}},
		"not that of images":        {Path: "testdata/free.onnx", Setup: Setup{Preprocess: "unit"}},
		"does not take text":        {Path: "testdata/colour_first.onnx", Setup: Setup{Text: job.PredictText{Column: "a"}}},
		"its own labels":            {Path: save(t, linear(specOf("a", "b"))), Setup: Setup{Preprocess: "unit"}},
		"nowhere.txt: no such file": {Path: "testdata/free.onnx", Setup: Setup{Labels: "nowhere.txt"}},
	} {
		_, err := ref.Load(t.Context())
		wantError(t, err, want)
	}
}

func TestTextIsPooledWhateverItsBucket(t *testing.T) {
	// The ids are [CLS] 2, [SEP] 3, bad 5, fine 6, good 7, great 8 and ##ly 9.
	b := textBatch("id|text", "1|"+strings.Repeat("fine ", 14), "2|Good", "3|", "4|greatly bad bad bad bad")
	want := []string{"id:utf8 embedding:list", "1 [5.5625,1]", "2 [4,1]", "3 [2.5,1]", "4 [5.25,1]"}
	for _, name := range []string{"text/encoder", "text/classifier"} {
		wantPredictions(t, setUp(t, name, Setup{Output: []string{Embedding}}), b, Options{Keep: []string{"id"}}, want...)
	}
}

func TestTokenOutputsLoseTheirPadding(t *testing.T) {
	p := setUp(t, "text/encoder", Setup{Text: job.PredictText{Column: "Note", Length: 4}})
	wantPredictions(t, p, textBatch("text|note", "x|good bad fine", "y|bad"), onlyOutputs, "hidden:list", "[2,1,7,1,5,1,3,1]", "[2,1,5,1,3,1]")
}

func TestTwoForeignClassesGiveThePositiveOnesProbability(t *testing.T) {
	p := setUp(t, "text/classifier", Setup{Labels: labelsFile(t, `{"id2label": {"0": "no", "1": "yes"}}`)})
	b := textBatch("remark", "good", "great great great great great great")
	wantPredictions(t, p, b, onlyOutputs, "prediction:utf8 probability:float32", "no 0.2689", "yes 0.8355")
	wantPredictions(t, p, b, Options{Keep: []string{}, Threshold: new(0.2)}, "prediction:utf8 probability:float32", "yes 0.2689", "yes 0.8355")
	wantError(t, p.CheckPredict(textBatch("a|b").Record.Schema(), Options{}), `["a" "b"]`, "predict.text.column")
}

func TestOneNumberNeedsItsMeaning(t *testing.T) {
	b, setup := textBatch("a|b|c", "0|0.025|0"), Setup{Output: []string{"total"}, Labels: labelsFile(t, "no\nyes")}
	wantError(t, setUp(t, "free", setup).CheckPredict(b.Record.Schema(), Options{}), "predict.scores")
	for scores, want := range map[string]string{logitScores: "yes 0.5622", probabilityScores: "no 0.25"} {
		setup.Scores = scores
		wantPredictions(t, setUp(t, "free", setup), b, onlyOutputs, "prediction:utf8 probability:float32", want)
	}
}

func TestBucketsAreFewAndTight(t *testing.T) {
	feed := textFeed{foreign: foreignModel(t, "text/encoder").foreign}
	feed.limit = 500
	buckets := map[int]bool{}
	for length := 1; length <= feed.limit; length++ {
		padded := feed.bucket(length)
		if buckets[padded] = true; padded < length || padded > min(feed.limit, max(length+7, length*5/4)) {
			t.Errorf("%d tokens are padded to %d", length, padded)
		}
	}
	if len(buckets) > 20 {
		t.Errorf("%d buckets", len(buckets))
	}
}

func TestLabelFiles(t *testing.T) {
	for list, want := range map[string]string{`["ash","elm"]`: "[ash elm]", `[3,7]`: "[3 7]", ``: "[]", `[3,"a"]`: "[]"} {
		if got := fmt.Sprint(namedClasses(list)); got != want {
			t.Errorf("the classes %s give %s", list, got)
		}
	}
	want := []string{"tench, Tinca tinca", "é"}
	for _, file := range []string{
		"tench, Tinca tinca\né", "\ufefftench, Tinca tinca\r\n é \r\n\r\n", "tench, Tinca tinca\ré\r", `["tench, Tinca tinca", "é"]`,
		`{"1": "é", "0": "tench, Tinca tinca"}`, `{"0": ["n01", "tench, Tinca tinca"], "1": ["n02", "é"]}`,
	} {
		if got, err := parseLabels([]byte(file)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %q, %v", file, got, err)
		}
	}
	for file, want := range map[string]string{
		"": "fewer than two", "a\n\nb": "label 2 is blank", "a\n\xff": "UTF-8", `{"0": "a", "2": "b"}`: "id2label", `{"0": "a"`: "id2label",
	} {
		_, err := parseLabels([]byte(file))
		wantError(t, err, want)
	}
}

func TestOurOwnModelGivesTopClassesAndEmbeddings(t *testing.T) {
	b := textBatch("x", "1", "-1")
	wantPredictions(t, linear(specOf("a", "b", "c"), 0, 2, 1), b, Options{Keep: []string{}, Top: 2},
		"prediction:utf8 probability:float32 top1:utf8 top1_probability:float32 top2:utf8 top2_probability:float32",
		"b 0.6652 b 0.6652 c 0.2447", "a 0.6652 a 0.6652 c 0.2447")
	// What the head of a linear model reads is its input.
	p := must(Ref{Path: save(t, linear(specOf("a", "b"), 3)), Setup: Setup{Output: []string{Embedding}}}.Load(t.Context()))
	wantPredictions(t, p, b, onlyOutputs, "embedding:float32", "1", "-1")
	wantError(t, p.CheckPredict(b.Record.Schema(), Options{Top: 1}), "have no classes")
}
