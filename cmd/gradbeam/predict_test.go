package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/pipelines"
)

const threeCustomers = customerHeader + "007,3,4,basic\n9007199254740993,1,0,pro\n\"a,b\",0,12,pro\n"

func TestPredictWritesEachRowWithItsPrediction(t *testing.T) {
	d := newDesk(t)
	d.write("new.csv", threeCustomers)
	got := d.ok("predict --model . --data new.csv --out scores.csv")
	d.equal(got.stdout, "Wrote 3 rows to scores.csv (0 rejects)\n")
	d.contains(got.stderr, "Data: 1 csv file (comma-separated")
	d.equal(d.read("scores.csv"), "id,calls,months,plan,prediction,probability\n"+
		"007,3,4,basic,yes,0.95257413\n9007199254740993,1,0,pro,yes,0.5\n\"a,b\",0,12,pro,no,0.01798621\n")
	d.equal(d.layout("."), "model.onnx new.csv scores.csv")

	d.ok("predict --model model.onnx --data new.csv --out scores.jsonl --keep PLAN,id --threshold 0.6 --probabilities")
	d.equal(strings.Split(d.read("scores.jsonl"), "\n")[1],
		`{"plan":"pro","id":"9007199254740993","prediction":"no","probability":0.5,"probability_no":0.5,"probability_yes":0.5}`)

	// A Parquet file comes back as input.
	d.ok("predict --model . --data new.csv --out scores.parquet")
	d.ok("predict --model . --data scores.parquet --keep id --out again.csv")
	d.equal(d.rows("again.csv"), "[[007 yes 0.95257413] [9007199254740993 yes 0.5] [a,b no 0.01798621]]")
}

func TestOneFileIsInInputOrderAcrossSplits(t *testing.T) {
	d := newDesk(t)
	padding, ids := strings.Repeat("x", 900), numbered("", 20_600)
	var large strings.Builder // more than one split
	large.WriteString("note," + customerHeader)
	for _, id := range ids[:20_000] {
		fmt.Fprintf(&large, "%s,%s,1,0,pro\n", padding, id)
	}
	d.write("in/a.csv", large.String())
	for _, id := range ids[20_000:] { // and so are these
		d.write("in/b"+id+".csv", "note,"+customerHeader+"x,"+id+",1,0,pro\n")
	}
	d.ok("predict --model . --data in --keep id --out scores.csv")
	d.equal(d.read("scores.csv"), "id,prediction,probability\n"+strings.Join(ids, ",yes,0.5\n")+",yes,0.5\n")

	d.ok("predict --model . --data in --keep id --out parts")
	d.equal(d.ids("parts"), ids)
	d.equal(d.success("parts").Files, 601)
	if parts, _ := filepath.Glob("parts/part-*"); len(parts) < 4 {
		t.Errorf("the input made only the parts %v", parts)
	}
}

func TestRowsInAreRowsOutPlusRejects(t *testing.T) {
	d := newDesk(t)
	d.write("in/a.csv", customers(numbered("a", 20)...)+"short\nz,1,0,gold\ny,many,0,pro\n")
	got := d.ok("predict --model . --data in --out scores.csv --json")
	var result pipelines.PredictResult
	d.check(json.Unmarshal([]byte(got.stdout), &result))
	d.equal([]int64{result.Rows, result.Rejects, int64(len(d.rows("scores.csv")))}, "[22 1 22]")
	d.equal([]any{result.LastRun.UnseenCategories, result.LastRun.UnparsedCells}, "[map[plan:1] map[calls:1]]")
	d.contains(got.stderr, "1 row could not be scored (see scores.rejects.jsonl)", `column "plan": 1 cell held a category that training did not see`)
	d.contains(d.read("scores.rejects.jsonl"), `in/a.csv"`, `"line":22`, `"row":20`, `"reason":`)

	d.ok("predict --model . --data in --out parts --format jsonl")
	d.equal(d.layout("parts"), "_SUCCESS _ledger _ledger/ledger.jsonl _rejects _rejects/part.jsonl part.jsonl")
	d.contains(d.read("parts/_SUCCESS"), `{"rows":22,"rejects":1,"files":1,`)

	d.write("in/a.csv", customers("mended"))
	d.ok("predict --model . --data in --out scores.csv")
	if _, err := os.Stat("scores.rejects.jsonl"); err == nil {
		t.Error("an earlier run's rejects were left")
	}
}

func TestTheRejectLimit(t *testing.T) {
	d := newDesk(t)
	d.write("five.csv", customers(numbered("", 30)...)+strings.Repeat("short\n", 5))
	d.write("six.csv", customers(numbered("", 30)...)+strings.Repeat("short\n", 6))
	d.write("large.csv", customers(numbered("", 990)...)+strings.Repeat("short\n", 10))
	d.ok("predict --model . --data five.csv --out scores.csv")
	earlier := d.read("scores.csv")
	for _, out := range []string{"scores.csv", "parts"} {
		d.fails(exitFailed, "predict --model . --data six.csv --out "+out, "6 of 36 rows", "data.max_rejects", "six.csv line 32")
	}
	d.equal(d.read("scores.csv"), earlier)
	d.fails(exitFailed, "predict --model . --data five.csv --out none.csv --set data.max_rejects=0", "more than 0 rows", "five.csv line 32")
	d.ok("predict --model . --data large.csv --out parts")
	d.ok("predict --model . --data six.csv --out scores.csv --set data.max_rejects=0.2")
}

func TestNoRowsStillGiveTheColumns(t *testing.T) {
	d := newDesk(t)
	d.write("in/empty.csv", customerHeader)
	d.ok("predict --model . --data in --keep id --out scores.csv")
	d.equal(d.read("scores.csv"), "id,prediction,probability\n")
	for range 2 {
		d.ok("predict --model . --data in --keep id --out parts")
		d.equal(d.layout("parts"), "_SUCCESS _ledger _ledger/ledger.jsonl part.csv")
	}
	d.write("in/more.csv", customers("a"))
	d.ok("predict --model . --data in --keep id --out parts")
	d.equal(d.layout("parts"), "_SUCCESS _ledger _ledger/ledger.jsonl part.csv")
	d.equal(d.ids("parts"), "[a]")
}

func TestFormulasAreNeutralisedInOneFileOnly(t *testing.T) {
	d := newDesk(t)
	d.write("in.csv", customers("=1+1", "-3"))
	d.contains(d.ok("predict --model . --data in.csv --keep id --out a.csv").stderr, "1 cell that a spreadsheet", "--verbatim")
	d.equal(d.rows("a.csv"), "[['=1+1 yes 0.5] [-3 yes 0.5]]")
	d.ok("predict --model . --data in.csv --keep id --out b.csv --verbatim")
	d.ok("predict --model . --data in.csv --keep id --out parts")
	d.equal(d.rows("b.csv"), "[[=1+1 yes 0.5] [-3 yes 0.5]]")
	d.equal(d.rows("parts/part-*"), d.rows("b.csv"))
}

func TestAFailedPredictLeavesNothing(t *testing.T) {
	d := newDesk(t)
	d.write("in/a.csv", threeCustomers)
	d.write("scored.csv", "Prediction,calls,months,plan\nx,1,2,pro\n")
	d.write("typo.csv", "calls,month,plan\n1,2,pro\n")
	d.write("uneven/a.csv", threeCustomers)
	d.write("uneven/b.csv", "id,calls\n1,2\n")
	d.write("spark/part-00000-c000.csv", "")
	d.check(os.Mkdir("empty", 0o755))
	for _, out := range []string{" --out scores.csv", " --out parts"} {
		for args, want := range map[string]string{
			"--model . --data gone.csv":                "gone.csv: no such file",
			"--model . --data empty":                   "holds no files",
			"--model . --data *.tsv":                   "no file matches",
			"--model gone --data in":                   "gone: no such file",
			"--model in/a.csv --data in":               "ONNX",
			"--model . --data scored.csv":              `"Prediction" clashes`,
			"--model . --data typo.csv":                `did you mean "month"`,
			"--model . --data in --keep idd":           `did you mean "id"`,
			"--model . --data uneven":                  "b.csv",
			"--model . --data in --labels in/a.csv":    "its own labels",
			"--model . --data in --output nonexistent": "nonexistent",
		} {
			d.fails(exitFailed, "predict "+args+out, want)
		}
	}
	d.fails(exitFailed, "predict --model . --data in --out spark", "another program's output")
	d.fails(exitFailed, "predict --model . --data in --out model.onnx", "is a file")
	for args, want := range map[string]string{
		"--data in --out o":                              "no model",
		"--model . --out o":                              "no data",
		"--model . --data in":                            "no output",
		"--model . --data in --out in/scores":            "inside the data folder",
		"--model . --data in --out in/a.csv":             "one of the input files",
		"--model . --data in --out o --threshold 2":      "from 0 to 1",
		"--model . --data in --out o --format xml":       `unknown format "xml"`,
		"--model . --data in --out o.csv --format jsonl": "not a name for jsonl",
		"--model . --data in --out o.csv --prune":        "for a folder",
		"--model . --data in --out o --date 2026-03-01":  "has no effect",
		"--model . --data in --out o --engine tensorrt":  "tensorrt",
	} {
		d.fails(exitUsage, "predict "+args, want)
	}
}

// interrupt cancels a command once its job has a plan. It reports false if the command was quicker.
func (d desk) interrupt(line, plan string) bool {
	ctx, cancel := context.WithCancelCause(d.Context())
	defer cancel(nil)
	go func() {
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			if found, _ := filepath.Glob(plan); len(found) > 0 {
				cancel(errors.New("interrupted"))
			}
		}
	}()
	var stderr strings.Builder
	code := run(ctx, strings.Fields(line), io.Discard, &stderr)
	if code != 0 && (code != exitFailed || !strings.HasSuffix(stderr.String(), ")\ngradbeam: interrupted\n")) {
		d.Errorf("exit %d: %s", code, &stderr)
	}
	return code != 0
}

func TestAnInterruptLeavesTheRowsAsTheyWere(t *testing.T) {
	for out, c := range map[string]struct{ plan, rows string }{
		"scores.csv": {".scores.csv.lock/work/*-plan", "scores.csv"},
		"parts":      {"parts/_ledger/work/*-plan", "parts/part-*"},
	} {
		d, line, before := newDesk(t), "predict --model . --data in --keep id --out "+out, ""
		for try := 0; try == 0 || !d.interrupt(line, c.plan); try++ {
			if try == 20 {
				t.Fatal("the command always finished first")
			}
			d.write("in/a.csv", customers("old"))
			d.ok(line)
			before = strings.Replace(fmt.Sprint(d.tree(".")), " parts/_SUCCESS", "", 1)
			d.write("in/a.csv", customers(numbered("", 50_000)...))
		}
		d.equal(d.tree("."), before)
		d.equal(d.rows(c.rows), "[[old yes 0.5]]")
	}
}

func TestProbabilitiesAreCorrectedForClassWeights(t *testing.T) {
	d := newDesk(t)
	random, table := rand.New(rand.NewPCG(1, 2)), "x,fraud\n"
	positives := 0
	for range 2000 {
		x := random.NormFloat64()
		fraud := random.Float64() < 1/(1+math.Exp(3-x))
		if table += fmt.Sprintf("%.3f,%v\n", x, fraud); fraud {
			positives++
		}
	}
	d.write("rare.csv", table)
	d.ok("train --data rare.csv --label fraud --model linear --epochs 10 --out run --set train.class_weights=balanced --set train.learning_rate=0.02")
	d.ok("predict --model run --data rare.csv --keep x --out scores.csv")
	expected := 0.0
	for _, row := range d.rows("scores.csv") {
		p, err := strconv.ParseFloat(row[2], 64)
		d.check(err)
		expected += p
	}
	if math.Abs(expected/float64(positives)-1) > 0.2 {
		t.Errorf("the probabilities add up to %.0f, for %d positives", expected, positives)
	}

	// The same model serves for drift, which needs a summary of training's data.
	d.contains(d.ok("predict --model run --data rare.csv --out same").stderr, "Drift: no column has shifted")
	d.write("later.csv", "x\n"+strings.Repeat("2.5\n3.5\n", 200))
	d.contains(d.ok("predict --model run --data later.csv --out later").stderr, "drift in 1 of 1 column", "\n  x: ")
	if drift := d.success("later").LastRun.Drift; len(drift) != 1 || drift[0].Column != "x" || !drift[0].Shifted {
		t.Errorf("_SUCCESS has the drift %+v", drift)
	}
}

func TestAnEmptyKeepWritesOnlyTheAnswer(t *testing.T) {
	d := newDesk(t)
	d.write("new.csv", threeCustomers)
	d.ok("predict --model . --data new.csv --keep= --out scores.csv")
	d.equal(d.read("scores.csv"), "prediction,probability\nyes,0.95257413\nyes,0.5\nno,0.01798621\n")
}
