package main

import (
	"strings"
	"testing"
)

func TestASettingThatWouldBeLostIsAnError(t *testing.T) {
	d := newDesk(t)
	for line, want := range map[string]string{
		"train --label a --label b":                       "given twice",
		"train --out a --out b":                           "given twice",
		"train --label a --set data.label=b":              `data.label is given twice: as "a" by --label`,
		"train --set train.epochs=1 --set train.epochs=2": "train.epochs is given twice",
		"train --floor auc=0.5 --floor auc=0.6":           "has a floor already",
		"predict --model a --model b":                     "given twice",
		"predict --threshold 0.1 --threshold 0.2":         "given twice",
		"serve --listen :1 --listen :2":                   "given twice",
		"report run --out a --out b":                      "given twice",
		"train --set predict.labels=x":                    "predict.labels has no effect on train",
		"train --set tune.trials=3":                       "no effect on train",
		"predict --set train.epochs=3":                    "no effect on predict",
		"predict --set data.label=y":                      "no effect on predict",
		"predict --set data.columns.x=category":           "no effect on predict",
		"predict --set data.image.height=8":               "no effect on predict",
		"evaluate --set predict.output=embedding":         "no effect on evaluate",
		"evaluate --set data.sample=10":                   "no effect on evaluate",
		"serve --set platform.runner=flink":               "no effect on serve",
		"doctor --set model=mlp":                          "no effect on doctor",
	} {
		d.fails(exitUsage, line, want)
	}
}

func TestFlagsAddUpInAnyOrder(t *testing.T) {
	d := newDesk(t)
	d.write("rows.csv", "a,b,c,y\n"+strings.Repeat("1,2,3,no\n2,3,4,yes\n", 20))
	got := d.ok("train --data rows.csv --label y --ignore a --ignore b --set model.hidden=7 --model mlp --dry-run")
	d.contains(got.stdout, "mlp", "dense 7")
}
