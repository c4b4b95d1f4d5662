package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/io/table"

	"github.com/gradbeam/gradbeam/transforms/eval"
)

const sliced = "calls,months,plan,churned\n3,0,basic,yes\n2,0,basic,no\n0,4,basic,no\n1,0,pro,yes\n0,12,pro,no\n"

func TestEvaluateBySliceAndThreshold(t *testing.T) {
	d := newDesk(t)
	d.write("test.csv", sliced)
	var report eval.Report
	d.check(json.Unmarshal([]byte(d.ok("evaluate --model model.onnx --data test.csv --by plan --threshold 0.96 --json").stdout), &report))
	// The probabilities are 0.98, 0.95, 0.5, 0.5 and 0.02.
	d.equal([]any{*report.Accuracy, len(report.Slices)}, []any{0.8, 2})
	for i, want := range []string{"basic 3 1", "pro 2 0.5"} {
		d.equal(fmt.Sprintf("%s %d %v", report.Slices[i].Value, report.Slices[i].Rows, *report.Slices[i].Accuracy), want)
	}
	d.fails(1, "evaluate --model model.onnx --data test.csv --by plans", `--by: the data has no column "plans"`)
}

func TestEvaluateComparesModelsAndTreesAreReported(t *testing.T) {
	d := newDesk(t)
	d.write("test.csv", sliced)
	d.write("train.csv", sliced+strings.Repeat(sliced[strings.Index(sliced, "\n")+1:], 30))
	d.contains(d.ok("train --data train.csv --label churned --trees 30 --out run").stdout, "30 trees")
	table := strings.Join(strings.Fields(d.ok("evaluate --model model.onnx --model run --data test.csv --by plan").stdout), " ")
	d.contains(table, "model rows accuracy loss auc pr_auc model.onnx 5 0.6000", " run 5 1.0000", `model.onnx, "basic" 3 0.3333`)
	d.ok("report run")
	_, page, _ := strings.Cut(d.read("run/report.html"), "Importance")
	page, _, _ = strings.Cut(page, "Learning curves")
	d.contains(page, "calls", "Against the baseline", "ROC curve", "Precision and recall", "Calibration")
	d.fails(1, "predict --model run --data test.csv --output embedding --out e.csv", "--model mlp")
}

func TestFiguresOfOtherLabelsOrWeightsAreNotCompared(t *testing.T) {
	d := newDesk(t)
	d.write("rows.csv", "calls,months,plan,churned,w,left,v\n"+strings.Repeat("3,0,basic,yes,1,no,2\n0,4,pro,no,5,yes,1\n", 20))
	d.ok("train --data rows.csv --label churned --weight w --ignore left,v --trees 2 --out run")
	d.fails(1, "evaluate --model model.onnx --model run --data rows.csv", "only one of model.onnx and run weighs the rows")
	d.ok("train --data rows.csv --label left --weight v --ignore churned,w --trees 2 --out other")
	const both = "evaluate --model run --model other --data rows.csv"
	d.fails(1, both, `run has its labels in "churned" and other in "left"`, "--label")
	d.fails(1, both+" --label left", `run weighs the rows by "w" and other by "v"`)
}

func TestWhereReadsCellsAsTheModelDoes(t *testing.T) {
	d := newDesk(t)
	d.write("rows.csv", "id,x,y\n"+strings.Repeat("1,1.234,a\n2,-999,b\n3,7,b\n", 10))
	d.ok("train --data rows.csv --label y --ignore id --set data.decimal=, --set data.missing=-999 --trees 2 --out run")
	d.write("new.csv", "id,x\n1,1.234\n2,-999\n3,7\n")
	for flags, want := range map[string]string{"x>1000": "[1]", "x<10": "[3]", "x<10 --set data.decimal=.": "[1 3]"} {
		d.ok("predict --model run --data new.csv --out scores.csv --where " + flags)
		d.equal(d.cells(table.Source{Path: "scores.csv"}, "id"), want)
	}
}

func TestPredictExplains(t *testing.T) {
	d := newDesk(t)
	d.write("new.csv", "calls,months,plan\n2,16,pro\n")
	d.ok("predict --model model.onnx --data new.csv --keep plan --explain 2 --out why.csv")
	// The model is linear, so each effect is its weight times its number.
	d.equal(d.read("why.csv"), "plan,prediction,probability,reason1,reason1_effect,reason2,reason2_effect\npro,no,0.047425874,months,-4,calls,2\n")
}
