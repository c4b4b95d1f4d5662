package neural

import (
	"iter"
	"slices"

	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/learn/compress"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/nn"
)

// gradients is exact synchronous training: the shard runs the optimiser on the
// mean gradient. A running statistic's place holds its change.
//
// It is the reference for sync: allreduce, so it adds as that does: floats, in worker order.
type gradients struct {
	params    []nn.Param
	optimizer nn.Optimizer
	schedule  schedule
}

func (g gradients) contribute(w worker, sp span, before runfolder.Shard, portion float32) learn.Update {
	values := slices.Clone(sp.of(w.local.gradient))
	for i := range statistics(g.params, sp) {
		values[i] = w.local.weights[sp.Offset+i] - before.Weights[i]
	}
	for i := range values {
		values[i] *= portion
	}
	return w.task.Part(compress.Bytes(values))
}

func (g gradients) apply(shard *runfolder.Shard, sp span, sum learn.Update, step int64) {
	mean := make([]float32, sp.Size)
	for _, part := range sum.Parts {
		_, _ = compress.Exact{}.Add(mean, part.Data, 1) // a shard's parts have its length
	}
	moveStatistics(g.params, sp, shard.Weights, mean)
	g.optimizer.Apply(g.params, sp.Offset, shard.Weights, mean, shard.Optimizer, int(step)+1, g.schedule.rateAt(step))
}

// moveStatistics averages running statistics and clears their part of change, so no optimiser sees it.
func moveStatistics(params []nn.Param, sp span, weights, change []float32) {
	for i := range statistics(params, sp) {
		weights[i], change[i] = weights[i]+change[i], 0
	}
}

// statistics yields the indices, within a shard, of running statistics.
func statistics(params []nn.Param, sp span) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, p := range params {
			if p.Kind != nn.Statistic {
				continue
			}
			for i := max(p.Offset, sp.Offset); i < min(p.Offset+p.Size(), sp.Offset+sp.Size); i++ {
				if !yield(i - sp.Offset) {
					return
				}
			}
		}
	}
}
