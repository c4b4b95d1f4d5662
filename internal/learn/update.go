package learn

import (
	"cmp"
	"slices"

	"github.com/gradbeam/gradbeam/internal/store/runfolder"
)

// An Update is what a worker sends to a shard, or what several send together.
// It is empty if there was nothing to learn from.
type Update struct {
	// Sums are added to those of the other workers, each to the one in its place.
	Sums []Sum
	// Parts are what cannot be added. A shard gets all of them, in worker order.
	Parts []Part
	// Whole is set if the parts take the shard's place, so that it need not be loaded.
	Whole bool
	// Stored is set by a worker that has written the shard itself.
	Stored runfolder.ShardFile
}

// A Part is data in a learner's own format.
type Part struct {
	Worker int
	Data   []byte
}

// Part gives an update that holds some data of the task's worker.
func (t Task) Part(data []byte) Update { return Update{Parts: []Part{{t.Worker, data}}} }

// Add takes in v, and leaves it as it is. u must have begun empty. The order of the calls leaves no mark.
func (u *Update) Add(v Update) {
	u.Sums = append(u.Sums, make([]Sum, max(len(v.Sums)-len(u.Sums), 0))...)
	for i, sum := range v.Sums {
		u.Sums[i].Add(sum)
	}
	u.Parts = append(u.Parts, v.Parts...)
	slices.SortStableFunc(u.Parts, func(a, b Part) int { return cmp.Compare(a.Worker, b.Worker) })
	u.Whole, u.Stored = u.Whole || v.Whole, cmp.Or(u.Stored, v.Stored)
}

// Round is [Sum.Round] for each of the sums.
func (u *Update) Round() {
	for i := range u.Sums {
		u.Sums[i].Round()
	}
}

// Buffers points at the update's data, which it first stops sharing the places of.
func (u *Update) Buffers() (buffers []*[]byte) {
	u.Sums, u.Parts = slices.Clone(u.Sums), slices.Clone(u.Parts)
	for i := range u.Sums {
		buffers = append(buffers, &u.Sums[i].Data)
	}
	for i := range u.Parts {
		buffers = append(buffers, &u.Parts[i].Data)
	}
	return buffers
}

// Bytes is about how many the update takes on its way.
func (u Update) Bytes() (n int64) {
	for _, sum := range u.Sums {
		n += int64(len(sum.Data) + 4*len(sum.Rows))
	}
	for _, part := range u.Parts {
		n += int64(len(part.Data))
	}
	return n
}
