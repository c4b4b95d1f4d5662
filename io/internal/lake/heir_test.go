package lake

import (
	"testing"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/io/table"
)

func TestRowsOfAnEarlierPartitioningMayBeAnywhere(t *testing.T) {
	for _, repartitioned := range []bool{false, true} {
		plan, err := (&Table{Repartitioned: repartitioned}).Plan(table.Source{}, "", "", func(visit func(File) error) error {
			if err := visit(File{Path: "/t/a", Outdated: repartitioned, Reading: Reading{Partition: "old"}}); err != nil {
				return err
			}
			return visit(File{Path: "/t/b", Reading: Reading{Partition: "new"}})
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"old", "emptied", "new"} {
			partition := mix.String(name) | 1
			want := partition
			if repartitioned && name != "new" {
				want = 0
			}
			if got := plan.Snapshot.Heir(partition); got != want || plan.Snapshot.FilesIn(0) != 2 {
				t.Errorf("repartitioned %t: %s has the heir %d, want %d, among %d files", repartitioned, name, got, want, plan.Snapshot.FilesIn(0))
			}
		}
	}
}
