package ledger

import (
	"errors"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// onePartition is a table of these live files, of which a run reads some.
func onePartition(t *testing.T, live, read []string) *table.Snapshot {
	t.Helper()
	listingOf := bridge.ListingOf.(func(fill func(add func(storage.File)) error) (storage.Listing, error))
	files, err := listingOf(func(add func(storage.File)) error {
		for _, path := range read {
			add(storage.File{Path: path})
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return &table.Snapshot{
		Table: "t", Files: files, Partial: len(read) < len(live),
		Partition: func(int64) uint64 { return 1 },
		FilesIn:   func(uint64) int { return len(live) },
		Heir:      func(partition uint64) uint64 { return partition },
		HasFile:   func(path string, _ int64) bool { return slices.Contains(live, path) },
	}
}

func TestARunOnPartOfAPartitionLosesNoScores(t *testing.T) {
	const dead, scored, rewritten, added = "/t/dead", "/t/scored", "/t/rewritten", "/t/added"
	l := &Ledger{
		Runs:  []Run{{Number: 1, Table: "t", Where: "day < 3"}},
		Parts: []Part{{Run: 1, Files: Pack([]File{{Path: dead, Partition: 1}, {Path: scored, Partition: 1}})}},
	}
	for _, c := range []struct {
		where string
		read  []string
		prune bool
		want  string
	}{
		{"day = 3", []string{added}, false, "stop"},
		{"day = 3", []string{added}, true, "drop"},
		{"day < 3", []string{rewritten, scored}, false, "drop"},
		{"day != 2", []string{rewritten, added}, false, "drop"},
		{"", []string{rewritten, scored, added}, false, "drop"},
		{"day = 4", nil, false, "keep"},
	} {
		// The dead file is in the live files' partition, or in one of an earlier partitioning with so many files left.
		for _, left := range []int{-1, 0, 1} {
			snapshot := onePartition(t, []string{scored, rewritten, added}, c.read)
			if left >= 0 {
				snapshot.Partition = func(int64) uint64 { return 3 }
				snapshot.FilesIn = func(partition uint64) int { return map[uint64]int{0: 3, 1: left, 3: 3 - left}[partition] }
				snapshot.Heir = func(uint64) uint64 { return 0 }
			}
			changes := Changes{
				request: Request{Run: Run{Where: c.where}, Files: snapshot.Files, Snapshot: snapshot, Prune: c.prune},
				root:    root{"/t", "/t"}, listed: make([]state, len(c.read)), fates: make([]fate, 2),
			}
			changes.followLog(l)
			err, got := changes.dropDead(l), "keep"
			if _, stopped := errors.AsType[*RewriteError](err); stopped {
				got = "stop"
			} else if err != nil {
				t.Fatal(err)
			} else if changes.fates[0].drop {
				got = "drop"
			}
			if got != c.want || changes.fates[1].drop {
				t.Errorf("%+v, %d left: got %s, with the fates %+v", c, left, got, changes.fates)
			}
		}
	}
}
