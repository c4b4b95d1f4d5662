package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
)

// figures decodes what evaluate --json printed, which must be all that it printed.
func (d desk) figures(line string) (figures map[string]any) {
	d.Helper()
	d.check(json.Unmarshal([]byte(d.ok(line+" --json").stdout), &figures))
	return figures
}

func (d desk) near(got any, want float64) {
	d.Helper()
	if x, ok := got.(float64); !ok || math.Abs(x-want) > 1e-3 {
		d.Errorf("got %v, want %v", got, want)
	}
}

func TestEvaluateAClassifier(t *testing.T) {
	d := newDesk(t)
	// The logits are 3, 1, -1 and -3.
	d.write("test.csv", "calls,months,plan,Churned\n2,0,basic,yes\n0,0,basic,no\n0,0,pro,yes\n0,8,pro,no\n0,0,pro,\n")
	got := d.figures("evaluate --model . --data test.csv")
	for key, want := range map[string]float64{"rows": 4, "rejects": 1, "accuracy": 0.5, "auc": 0.75, "pr_auc": 5.0 / 6, "loss": 0.6809} {
		d.near(got[key], want)
	}
	d.contains(fmt.Sprint(got["classes"]), "label:yes", "precision:0.5", "recall:0.5", "support:2")
	d.contains(d.ok("evaluate --model . --data test.csv").stdout, "accuracy", "0.5")

	d.write("other.csv", "calls,months,plan,truth\n2,0,basic,yes\n2,0,gold,maybe\n")
	d.near(d.figures("evaluate --model . --data other.csv --label truth")["accuracy"], 0.5)
	printed := d.ok("evaluate --model . --data other.csv --label truth")
	d.contains(printed.stdout+printed.stderr, `"maybe"`, "a category that training did not see")

	d.write("none.csv", "calls,months,plan,churned\n")
	d.write("bad.csv", "calls,months,plan,churned\n1,1,pro,no\n"+strings.Repeat("1,1,pro,\n", 6))
	d.fails(exitFailed, "evaluate --model . --data other.csv", `no label column "churned"`, "--label")
	d.fails(exitFailed, "evaluate --model . --data other.csv --label truht", `did you mean "truth"`)
	d.fails(exitFailed, "evaluate --model . --data none.csv", "no rows")
	d.fails(exitFailed, "evaluate --model . --data bad.csv", "6 of 7 rows", "bad.csv line 3")
	d.fails(exitFailed, "evaluate --model . --data gone.csv", "no such file")
}

func TestARegressionIsInItsOwnUnits(t *testing.T) {
	d := newDesk(t)
	table := "rooms,price\n"
	for i := range 300 {
		table += fmt.Sprintf("%d.%d,%d\n", i/30, i%30/3, 2_000_000+i/3*10_000)
	}
	d.write("houses.csv", table)
	d.ok("train --data houses.csv --label price --model linear --epochs 30 --out run --set train.learning_rate=0.05")
	got := d.figures("evaluate --model run --data houses.csv")
	d.equal(slices.Sorted(maps.Keys(got)), "[mae r2 rejects rmse rows task]")
	d.ok("predict --model run --data houses.csv --keep price --out all.csv")
	var squares, sizes float64
	for _, row := range d.rows("all.csv") {
		var price, predicted float64
		_, err := fmt.Sscan(row[0]+" "+row[1], &price, &predicted)
		d.check(err)
		squares, sizes = squares+(price-predicted)*(price-predicted), sizes+math.Abs(price-predicted)
	}
	d.near(got["rmse"], math.Sqrt(squares/300))
	d.near(got["mae"], sizes/300)
	d.near(got["r2"], 1-squares/300/(1e8*(100*100-1)/12))
	if rmse := math.Sqrt(squares / 300); rmse > 5000 {
		t.Errorf("the prices are on a line, but are missed by %v", rmse)
	}
	d.write("one.csv", "rooms\n5\n")
	d.ok("predict --model run --data one.csv --out price.jsonl")
	var row struct{ Prediction float64 }
	d.check(json.Unmarshal([]byte(d.read("price.jsonl")), &row))
	if math.Abs(row.Prediction-2_500_000) > 10_000 {
		t.Errorf("got %s", d.read("price.jsonl"))
	}
	d.fails(exitFailed, "predict --model run --data one.csv --out p.csv --threshold 0.5", "is a regression")
}

func (d desk) writeJPEG(path string, c color.Color) {
	m := image.NewRGBA(image.Rect(0, 0, 8, 8))
	draw.Draw(m, m.Bounds(), image.NewUniform(c), image.Point{}, draw.Src)
	var file bytes.Buffer
	d.check(jpeg.Encode(&file, m, nil))
	d.write(path, file.String())
}

func TestImageFolders(t *testing.T) {
	d := newDesk(t)
	colours := map[string]func(uint8) color.Color{
		"2":   func(v uint8) color.Color { return color.RGBA{R: v, A: 255} },
		"10":  func(v uint8) color.Color { return color.RGBA{G: v, A: 255} },
		"sky": func(v uint8) color.Color { return color.RGBA{B: v, A: 255} },
	}
	for class, colour := range colours {
		for i := range 12 {
			d.writeJPEG(fmt.Sprintf("photos/%s/%d.jpg", class, i), colour(uint8(130+10*i)))
		}
	}
	d.ok("train --data photos --model linear --epochs 10 --out run --set train.learning_rate=0.02")

	// The test folder lacks a class, and has a broken image.
	d.writeJPEG("test/2/a.jpg", colours["2"](200))
	d.writeJPEG("test/sky/b.jpg", colours["sky"](200))
	d.write("test/sky/broken.jpg", d.read("test/sky/b.jpg")[:100])
	d.write("test/sky/.DS_Store", "x")
	got := d.figures("evaluate --model run --data test")
	d.equal([]any{got["rows"], got["rejects"], got["accuracy"]}, "[2 1 1]")

	predicted := func() (lines []string) {
		for _, row := range d.rows("scores/part-*") {
			lines = append(lines, row[0][strings.Index(row[0], "test/"):]+"="+row[1])
		}
		return slices.Sorted(slices.Values(lines))
	}
	d.contains(d.ok("predict --model run --data test --out scores").stderr, "broken.jpg")
	d.equal(predicted(), "[test/2/a.jpg=2 test/sky/b.jpg=sky]")
	d.writeJPEG("test/sky/broken.jpg", colours["10"](200))
	d.ok("predict --model run --data test --out scores")
	d.equal(predicted(), "[test/2/a.jpg=2 test/sky/b.jpg=sky test/sky/broken.jpg=10]")
	d.equal(d.lastRun(), "scored 1, unchanged 2, dropped 0, holds 3")
	d.equal(d.success("scores").Rejects, 0)

	d.write("colours.txt", "red\ngreen\nblue\n")
	d.write("job.yaml", "predict:\n  labels: colours.txt\n  image: {resize: 4, crop: 4, mean: [0.5], std: [0.25]}\n")
	foreign := " --data test --out foreign.csv --model " + fixtures + "/colour_first.onnx"
	d.fails(exitFailed, "predict"+foreign, "--preprocess")
	for _, settings := range []string{"job.yaml", "--preprocess imagenet --labels colours.txt"} {
		d.ok("predict --top 2 " + settings + foreign)
		rows := d.rows("foreign.csv")
		d.equal([]string{rows[0][1], rows[1][1], rows[2][3]}, "[red blue green]")
		d.contains(d.read("foreign.csv"), "path,prediction,probability,top1,top1_probability,top2,top2_probability\n")
	}
}

func TestIDXFiles(t *testing.T) {
	d := newDesk(t)
	const n = 60
	images, labels := []byte{0, 0, 8, 3, 0, 0, 0, n, 0, 0, 0, 2, 0, 0, 0, 2}, []byte{0, 0, 8, 1, 0, 0, 0, n}
	for i := range n {
		pixels := make([]byte, 4)
		pixels[i%3] = byte(190 + i)
		images, labels = append(images, pixels...), append(labels, byte(i%3))
	}
	d.write("t-images-idx3-ubyte", string(images))
	d.write("t-labels-idx1-ubyte", string(labels))
	d.ok("train --data t-images-idx3-ubyte --model linear --epochs 20 --out run --set train.learning_rate=0.1")
	d.near(d.figures("evaluate --model run --data t-images-idx3-ubyte")["accuracy"], 1)
	d.ok("predict --model run --data t-images-idx3-ubyte --out scores.csv")
	d.contains(d.read("scores.csv"), "index,label,prediction,probability\n0,0,0,", "\n59,2,2,")
}

func TestForeignModelsOnTextAndNumbers(t *testing.T) {
	d := newDesk(t)
	d.write("mail.csv", "id,subject,remark\n1,x,Good\n2,y,greatly bad bad bad bad\n")
	d.ok("predict --data mail.csv --text remark --keep id --output embedding --out v.jsonl --model " + fixtures + "/text/encoder.onnx")
	d.equal(d.read("v.jsonl"), `{"id":"1","embedding":[4,1]}`+"\n"+`{"id":"2","embedding":[5.25,1]}`+"\n")
	d.write("alone.onnx", d.read(fixtures+"/text/encoder.onnx"))
	d.fails(exitFailed, "predict --data mail.csv --out w.jsonl --model alone.onnx", "--tokenizer")
	d.ok("predict --data mail.csv --text remark --keep id --output embedding --out w.jsonl --model alone.onnx --tokenizer " + fixtures + "/text")
	d.equal(d.read("w.jsonl"), d.read("v.jsonl"))

	d.write("numbers.csv", "id,a,b,c\nx,1,2,3\n")
	d.ok("predict --data numbers.csv --keep id --out n.csv --model " + fixtures + "/fixed_inside.onnx")
	d.equal(d.read("n.csv"), "id,scores,total\nx,\"[321,-1]\",320\n")
	d.fails(exitFailed, "predict --data numbers.csv --out u --model "+fixtures+"/unsupported.onnx", "Frobnicate", "Quux")
}
