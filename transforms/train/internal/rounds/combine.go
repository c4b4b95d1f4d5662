package rounds

import (
	"cmp"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/learn"
)

func init() {
	beam.RegisterDoFn(&sumFn{})
	register.Function2x2(keyByShard)
}

// update is what a worker sends to one shard, or the sum over some workers.
type update struct {
	Shard int
	Group learn.Group
	// Workers counts those that it covers.
	Workers int
	// Plan is set if it covers the first worker of a group.
	Plan    *plan
	Content learn.Update
	// Reports go with shard 0, in worker order.
	Reports []report
}

func (u *update) Buffers() []*[]byte { return u.Content.Buffers() }

// key is the same for the updates of one group to one shard.
func (u *update) key() int64 { return int64(u.Shard*u.Group.Of + u.Group.Number) }

// add takes v into u, which began empty.
func (u *update) add(v update) {
	u.Shard, u.Group, u.Workers, u.Plan = v.Shard, v.Group, u.Workers+v.Workers, cmp.Or(u.Plan, v.Plan)
	u.Content.Add(v.Content)
	u.Reports = append(u.Reports, v.Reports...)
	slices.SortFunc(u.Reports, func(a, b report) int { return cmp.Compare(a.Worker, b.Worker) })
}

// complete reports whether u covers its whole group.
func (u *update) complete() bool { return u.Workers == u.Group.Size }

// sumFn adds a group's updates as they arrive. The sums are of whole numbers, so
// any order gives the same bits, and only the accumulator has to fit in memory.
type sumFn struct{}

func (*sumFn) CreateAccumulator() update { return update{} }

func (*sumFn) AddInput(sum, u update) update {
	sum.add(u)
	return sum
}

func (*sumFn) MergeAccumulators(a, b update) update {
	if b.Workers > 0 {
		a.add(b)
	}
	return a
}

func (*sumFn) ExtractOutput(sum update) update {
	sum.Content.Round()
	return sum
}

// A lifted combiner adds up the updates of one bundle's workers before they leave the
// process. Flink and Spark do not do that for a combiner written in Go.
type lifted struct {
	sumFn
	sums map[int64]update
}

// add emits a group's sum as soon as it is complete.
func (l *lifted) add(updates []update, emit func(int64, update)) {
	if l.sums == nil {
		l.sums = map[int64]update{}
	}
	for _, u := range updates {
		sum := l.AddInput(l.sums[u.key()], u)
		if l.sums[u.key()] = sum; sum.complete() {
			delete(l.sums, u.key())
			emit(u.key(), l.ExtractOutput(sum))
		}
	}
}

// flush emits the sums whose other terms are in other bundles.
func (l *lifted) flush(emit func(int64, update)) {
	for key, sum := range l.sums {
		emit(key, sum)
	}
	l.sums = nil
}

func keyByShard(_ int64, sum update) (int64, update) { return int64(sum.Shard), sum }
