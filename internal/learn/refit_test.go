package learn

import (
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/internal/data/blocks"
)

func TestOnlyFewRowsThatWereHeldOutUnaskedJoinALastFit(t *testing.T) {
	var r Run
	r.Index.Training, r.Index.Validation = blocks.Set{{Name: "a", Rows: 90}}, blocks.Set{{Name: "b", Rows: 10}}
	r.Record.Counts.Training, r.Record.Counts.Validation = 90, 10
	all := r.WithHeldOut(90)
	if !slices.Equal(all.Index.Training, blocks.Set{{Name: "a", Rows: 90}, {Name: "b", Rows: 10}}) || all.Record.Counts.Training != 100 {
		t.Errorf("got %v and %+v", all.Index.Training, all.Record.Counts)
	}
	if r.Index.Training.Rows() != 90 || r.WithHeldOut(89) != nil {
		t.Error("the run was changed, or too many rows joined")
	}
	r.Record.Requested.Data.Validation.Time = "day"
	if r.WithHeldOut(90) != nil {
		t.Error("rows that the user held out joined")
	}
}
