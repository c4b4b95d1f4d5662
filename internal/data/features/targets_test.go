package features

import (
	"fmt"
	"testing"

	"github.com/gradbeam/gradbeam/internal/job"
)

func TestSeveralLabelsShareARecord(t *testing.T) {
	b := batchOf(
		text("x", "1.5", "2.5", "3.5", "4.5"),
		text("price", "1.5", "NA", "4.5", ""),
		text("kind", "no", "yes", "no", "NA"),
		text("tags", "b|a", "", "B", "NA"),
		text("curve", "[1, 2.5]", "[1, null]", "[2.5, 1]", "NA"),
	)
	spec := specOf(t, Options{Data: job.Data{Label: "price, kind,tags,curve", Task: "auto,auto,multilabel,auto"}}, b)
	label, task := spec.Settings()
	wantEqual(t, "settings", label+" "+task, "price,kind,tags,curve regress,classify,multilabel,regress")
	encoded := encode(t, spec, b, Training)
	wantEqual(t, "rows that have any label", encoded.Rows, "[0 1 2]")
	for row, want := range []string{"[-1 0 1 1]", "[NaN 1 0 0]", "[1 0 0 1]"} {
		truths := spec.AppendTruths(nil, encoded.Records[row], 0)
		wantEqual(t, "truths", truths[:4], want)
		curve := fmt.Sprintf("%.3g %.3g", spec.More[2].Value(truths[4]), spec.More[2].Value(truths[5]))
		wantEqual(t, "curve", curve, []string{"1 2.5", "1 NaN", "2.5 1"}[row])
	}
}

func TestWhatALabelOfListsIs(t *testing.T) {
	for want, cells := range map[string][]string{
		"multilabel [] [a b]":              {`["a"]`, `["b", "a"]`, "[]"},
		"multilabel [] [3 7 12]":           {"[3]", "[12, 7]", "[7]"},
		"classify [3] [0 1]":               {"[0, 1, 1]", "[1, 0, 0]", "[0, 0, 0]"},
		"regress [2 2] []":                 {"[[1, 2], [3, 4.5]]", "[[0, 2], [3, 4]]", "[[1, 2], [3, 4]]"},
		"classify [] [[0, 10] [10, 20]]":   {"[0, 10]", "[10, 20]", "[0, 10]"},
		"classify [] [[old] yes [new] no]": {"[old] yes", "[new] no", "[old] yes"},
	} {
		l := specOf(t, Options{Data: job.Data{Label: "y"}}, batchOf(text("x", "1.5", "2", "3"), text("y", cells...))).Label
		if got := fmt.Sprint(l.Task, " ", l.Shape, " ", l.Classes); got != want {
			t.Errorf("%q: got %s, want %s", cells, got, want)
		}
	}
}

func TestALabelMayHaveACommaInItsName(t *testing.T) {
	b := batchOf(text("a", "1.5", "2"), text("b", "3.5", "1"), text("a,b", "yes", "no"))
	wantEqual(t, "labels", specOf(t, Options{Data: job.Data{Label: "a,b"}}, b).LabelNames(), "[a,b]")
}
