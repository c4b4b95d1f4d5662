package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/nn"
)

const wideColumns = 32

// wideTable has rows of numbers whose label is the sign of their sum. The first number is multiplied by first.
func wideTable(rows int, first float64) string {
	random, text := rand.New(rand.NewPCG(1, 2)), strings.Join(numbered("x", wideColumns), ",")+",label\n"
	for range rows {
		sum := 0.0
		for i := range wideColumns {
			x := random.NormFloat64()
			if sum += x; i == 0 {
				x *= first
			}
			text += fmt.Sprintf("%.3f,", x)
		}
		text += fmt.Sprintln(sum > 0)
	}
	return text
}

func TestANetworkTrainsAndScoresInLowerPrecisions(t *testing.T) {
	d := newDesk(t)
	d.write("rows.csv", wideTable(600, 1))
	const train = "train --data rows.csv --label label --model mlp --epochs 4 --set train.rounds=1 "
	d.ok(train + "--out full")
	d.ok(train + "--out rounded --precision bf16")
	accuracy := func(flags string) float64 {
		share, _ := d.figures("evaluate --data rows.csv --json " + flags)["accuracy"].(float64)
		return share
	}
	want := accuracy("--model full")
	for _, flags := range []string{"--model rounded", "--model full --precision int8"} {
		if got := accuracy(flags); want < 0.85 || math.Abs(got-want) > 0.02 {
			t.Errorf("%s has accuracy %v, and float32 %v", flags, got, want)
		}
	}
	d.equal(d.read("full/model.onnx") == d.read("rounded/model.onnx"), false)

	scores := map[string]bool{}
	for _, precision := range []string{"float32", "bf16", "int8"} {
		got := d.ok("predict --model full --data rows.csv --keep label --out scores.csv --precision " + precision)
		d.equal(strings.Contains(got.stderr, "Precision: "+precision+"; beside float32, "), precision != "float32")
		scores[d.read("scores.csv")] = true
	}
	d.equal(len(scores), 3)
}

func TestAPrecisionThatDoesNotSuitTheDataIsRefused(t *testing.T) {
	// The model ignores the first column, which is so large that int8 loses all the others.
	b := nn.NewBuilder()
	m, err := b.Model("y", b.Dense(b.Input("x", nn.Float32, wideColumns), 16), 1)
	if err != nil {
		t.Fatal(err)
	}
	clear(m.Weights()[:16])
	file, err := m.MarshalONNX(nil)
	if err != nil {
		t.Fatal(err)
	}
	d := newDesk(t)
	d.write("other.onnx", string(file))
	d.write("rows.csv", wideTable(20, 1e5))
	const predict = "predict --model other.onnx --data rows.csv --keep label --out scores.csv --precision "
	d.fails(1, predict+"int8", "int8 does not suit this model and data: beside float32, the outputs of 20 rows differ by", "try --precision bf16")
	d.equal(d.layout("."), "model.onnx other.onnx rows.csv")
	d.ok(predict + "bf16")

	d.fails(2, predict+"int4", `--precision: unknown precision "int4"`)
	d.fails(2, "train --data rows.csv --label label --out run --precision int8", "it must be one of float32, bf16")
}
