package lake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/io/table"
)

// An equality delete applies to all the older files of its partition. So a partition has one list
// of them, newest first, and each file says only how far down that list its own go.

// A Dated is an equality delete, with its place in the table's history.
type Dated struct {
	Delete
	Sequence int64
}

// A history is one partition's list. hashes[i] stands for its deletes up to i.
type history struct {
	deletes []Dated
	hashes  []uint64
}

// A Newest is the first deletes of a partition's list. Hash makes a file's stamp change when they do.
type Newest struct {
	Partition string
	Count     int
	Hash      uint64
}

// SetEqualities takes a partition's equality deletes, in any order.
func (t *Table) SetEqualities(partition string, deletes []Dated) {
	slices.SortFunc(deletes, func(a, b Dated) int {
		return cmp.Or(cmp.Compare(b.Sequence, a.Sequence), strings.Compare(a.Path, b.Path))
	})
	h, hash := history{deletes: deletes}, uint64(0)
	for _, d := range deletes {
		hash = mix.Hash(hash, mix.String(d.Path))
		h.hashes = append(h.hashes, hash)
	}
	if t.histories == nil {
		t.histories = map[string]history{}
	}
	t.histories[partition] = h
}

// EqualitiesAfter gives those of some partitions that came after a file.
func (t *Table) EqualitiesAfter(sequence int64, partitions ...string) (newest []Newest) {
	for _, partition := range partitions {
		h := t.histories[partition]
		if count := sort.Search(len(h.deletes), func(i int) bool { return h.deletes[i].Sequence <= sequence }); count > 0 {
			newest = append(newest, Newest{partition, count, h.hashes[count-1]})
		}
	}
	return newest
}

// detailOf gives the table with as much of each list as these files need.
func (t Table) detailOf(files []table.Piece) []byte {
	t.Equalities = map[string][]Dated{}
	for _, file := range files {
		var reading Reading
		_ = json.Unmarshal([]byte(file.Detail), &reading) // the plan wrote it
		for _, n := range reading.Equalities {
			t.Equalities[n.Partition] = t.histories[n.Partition].deletes[:max(n.Count, len(t.Equalities[n.Partition]))]
		}
	}
	detail, _ := json.Marshal(t) // as the plan has done before
	return detail
}

// deletesOf gives all of a file's deletes, from the detail of its split.
func (t *Table) deletesOf(path string, reading Reading) ([]Delete, error) {
	deletes := reading.Deletes
	for _, n := range reading.Equalities {
		list := t.Equalities[n.Partition]
		if n.Count < 0 || n.Count > len(list) {
			return nil, fmt.Errorf("cannot tell which rows of %s are deleted: its split was made for other files", path)
		}
		for _, d := range list[:n.Count] {
			deletes = append(deletes, d.Delete)
		}
	}
	return deletes, nil
}
