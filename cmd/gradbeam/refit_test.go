package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestTheHeldOutRowsAreLearntOnlyAfterTheyAreMeasured(t *testing.T) {
	d := newDesk(t)
	rows := "x,y\n"
	for x := range 200 {
		rows += fmt.Sprintf("%d.5,%d.5\n", x, x*x)
	}
	d.write("rows.csv", rows)
	train := func(run, flags string) (heldOut string, rmse float64) {
		printed := d.ok("train --data rows.csv --label y --set train.learning_rate=0.5 --out " + run + flags).stdout
		_, heldOut, _ = strings.Cut(printed, "Held-out")
		heldOut, _, _ = strings.Cut(heldOut, "\n")
		var report struct{ RMSE float64 }
		d.check(json.Unmarshal([]byte(d.ok("evaluate --json --data rows.csv --model "+run).stdout), &report))
		return heldOut, report.RMSE
	}
	figures, once := train("once", " --set data.validation.fraction=0.1")
	same, twice := train("twice", "")
	if figures == "" || same != figures || twice >= once {
		t.Errorf("one fit: %s, and %v on all the rows; two: %s, and %v", figures, once, same, twice)
	}
}
