package rounds_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn/learners"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
)

// BenchmarkProjection prints the tables of docs/benchmarks.md on sync: periodic.
func BenchmarkProjection(b *testing.B) {
	w := fashion(b, "cnn", 256)
	step := w.step(b, job.Train{Workers: 1, Sync: job.SyncAllReduce}, nil, w.steps).cpu
	alone := w.plan(b, 1)
	aloneTakes := time.Duration(alone.steps) * step // on the local runner, whose rounds cost next to nothing
	fmt.Printf("One worker: %s ms a step, %d steps, %.0f s\n", milliseconds(step), alone.steps, aloneTakes.Seconds())

	row("workers", "merges", "rounds", "CPU ms a merge", "kB a merge", "CPU ms to begin and end a round", "efficiency at 10 Gb/s", "at 1 Gb/s")
	for _, workers := range []int{16, 64} {
		p := w.plan(b, workers)
		merge, fixed := w.merge(b, workers)
		efficiency := func(l line) string {
			takes := time.Duration(p.steps)*step + time.Duration(p.merges)*merge.over(l, 1) + time.Duration(p.rounds)*(roundCost+fixed)
			return fmt.Sprintf("%.0f%%", 100*float64(aloneTakes)/float64(takes)/float64(workers))
		}
		row(workers, p.merges, p.rounds, milliseconds(merge.cpu), int(merge.bytes/1e3), milliseconds(fixed), efficiency(fastLine), efficiency(slowLine))
	}
	w.checkMerges(b)
}

// A course is what the schedule makes of a run.
type course struct{ steps, merges, rounds int }

// plan gives that of three epochs of the projection's examples.
func (w workload) plan(b *testing.B, workers int) course {
	run, trainer, err := learners.Open(b.Context(), runfolder.Folder{Dir: w.dir})
	noError(b, err)
	t := &run.Record.Job.Train
	t.Workers, t.Sync, t.Epochs, t.Rounds, run.Record.Counts.Training = workers, job.SyncPeriodic, 3, 0, projectedExamples
	schedule := run.Schedule(runfolder.Checkpoint{})
	return course{int(schedule.Steps()), schedule.Rounds, trainer.Next(runfolder.Checkpoint{}).Last}
}

// merge is the difference between the same tiny steps with many merges and with few. fixed is all of a round of one step.
func (w workload) merge(b *testing.B, workers int) (merge cost, fixed time.Duration) {
	const steps, few, many = 50, 10, 50 // the first merges still grow the heap
	t := job.Train{Workers: workers, Sync: job.SyncPeriodic, BatchSize: 1, Rounds: 1}
	least, _ := w.round(b, t, nil, 1)
	t.Rounds = few
	short, _ := w.round(b, t, nil, steps)
	t.Rounds = many
	long, _ := w.round(b, t, nil, steps)
	return long.beyond(short, many-few), least.cpu
}

// checkMerges compares the formula with workers that merge over delayed lines.
func (w workload) checkMerges(b *testing.B) {
	const period = 8
	row("workers", "latency", "Mb/s", "formula's ms for 8 steps and a merge", "measured ms", "error")
	for _, workers := range []int{2, 4} {
		// Steps are slower with all cores busy, so these are measured with as many workers.
		run := func(l *line, merges int) cost {
			took, _ := w.round(b, job.Train{Workers: workers, Sync: job.SyncPeriodic, Rounds: merges}, l, period*merges)
			return took
		}
		each := func(l *line) cost { return run(l, 10).beyond(run(l, 2), 8) }
		c := each(nil)
		for _, l := range delayedLines {
			want, got := c.over(l, float64(workers)/float64(runtime.GOMAXPROCS(0))), each(&l).wall
			row(workers, l.latency, l.megabits, milliseconds(want), milliseconds(got), errorOf(want, got))
		}
	}
}
