package lake

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/io/table"
)

// upserts plans a table in which each commit has added a file and an equality delete, and one delete more.
func upserts(t *testing.T, commits int, last Dated) []table.Split {
	lake, deletes := &Table{}, []Dated{last}
	for i := range commits {
		deletes = append(deletes, Dated{Delete{Path: fmt.Sprint("/t/delete", i)}, int64(i)})
	}
	lake.SetEqualities("p", deletes)
	lake.SetEqualities("other", []Dated{{Delete{Path: "/t/other"}, int64(commits)}})
	plan, err := lake.Plan(table.Source{}, "", "", func(visit func(File) error) (err error) {
		for i := 0; i < commits && err == nil; i++ {
			err = visit(File{Path: fmt.Sprintf("/t/%05d", i), Reading: Reading{Equalities: lake.EqualitiesAfter(int64(i), "p", "")}})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	var splits []table.Split
	for files := range slices.Chunk(slices.Collect(plan.Files), commits-3) {
		splits = append(splits, table.Split{Pieces: files, Detail: plan.DetailOf(files)})
	}
	return splits
}

func TestFilesShareTheirEqualityDeletes(t *testing.T) {
	const commits = 1000
	splits := upserts(t, commits, Dated{Delete{Path: "/t/late"}, commits - 2})
	if plan, _ := json.Marshal(splits); len(plan) > 400*commits {
		t.Errorf("the plan has %d bytes", len(plan))
	}
	var detail Table
	if err := json.Unmarshal(splits[1].Detail, &detail); err != nil || len(detail.Equalities) != 1 || len(detail.Equalities["p"]) != 3 {
		t.Fatalf("the last files' split has %v, %v", detail.Equalities, err)
	}
	changed := upserts(t, commits, Dated{Delete{Path: "/t/rewritten"}, commits - 2})
	for i, want := range [][]string{{"/t/delete999", "/t/delete998", "/t/late"}, {"/t/delete999"}, nil} {
		file, reading := splits[1].Pieces[i], Reading{}
		_ = json.Unmarshal([]byte(file.Detail), &reading)
		got, err := detail.deletesOf(file.Path, reading)
		if err != nil || !slices.EqualFunc(got, want, func(d Delete, path string) bool { return d.Path == path }) {
			t.Errorf("%s has the deletes %v, %v; want %v", file.Path, got, err, want)
		}
		if same := changed[1].Pieces[i].Detail == file.Detail; same != (i > 0) {
			t.Errorf("%s keeps its stamp: %t", file.Path, same)
		}
	}
}
