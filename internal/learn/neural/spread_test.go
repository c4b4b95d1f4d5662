package neural

import (
	"testing"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
)

func TestWorkersAreChosenByTheWork(t *testing.T) {
	numbers := features.Column{Name: "x", Type: features.TypeVector, Numbers: make([]features.Scaling, 784)}
	users := features.Column{Name: "user", Type: features.TypeCategory, Embedded: true, Buckets: 2_000_000}
	for _, c := range []struct {
		name    string
		column  features.Column
		rows    int64
		sync    string
		workers int
		want    string
	}{
		{"a small job", numbers, 54_000, "", 1, ""},
		{"one that names a mode", numbers, 54_000, job.SyncAllReduce, 2, ""},
		{"a larger one", numbers, 5_000_000, "", 10, job.SyncPeriodic},
		{"one with few workers", numbers, 2_000_000, "", 4, ""},
		{"work for all", numbers, 100_000_000, "", 64, job.SyncPeriodic},
		{"large embeddings", users, 1_000_000_000, "", 64, job.SyncServer},
	} {
		spec := &features.Spec{Label: features.Label{Task: features.Regress, Scale: 1}, Rows: c.rows, Columns: []features.Column{c.column}}
		asked := job.Job{Model: job.Model{Preset: "mlp", Hidden: []int{256, 128}}, Train: job.Train{Workers: 1, Sync: c.sync}}
		alone, err := Learner{}.Resolve(t.Context(), asked, spec)
		if err != nil {
			t.Fatal(err)
		}
		start, err := Learner{}.Start(t.Context(), alone, spec)
		if err != nil {
			t.Fatal(err)
		}
		if got := (Learner{}).Spread(asked, alone, start, 64); got.Workers != c.workers || got.Sync != c.want {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}
