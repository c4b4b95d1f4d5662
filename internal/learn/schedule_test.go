package learn

import (
	"math/rand/v2"
	"testing"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
)

func scheduleOf(t job.Train, rows int64, from runfolder.Position, flops int64) Schedule {
	run := runfolder.Run{Job: job.Job{Train: t}, Counts: runfolder.Counts{Training: rows, Validation: rows / 9}}
	return NewSchedule(run, runfolder.Checkpoint{Position: from}, flops, 0)
}

func TestRoundsCoverEveryExampleOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		train := job.Train{
			Epochs: 1 + r.IntN(30), BatchSize: 1 + r.IntN(40), Workers: 1 + r.IntN(3)*r.IntN(20), Rounds: r.IntN(2) * r.IntN(60),
			Sync: []string{job.SyncRounds, job.SyncStep}[r.IntN(2)],
		}
		rows := 1 + r.Int64N(300)
		from := runfolder.Position{Round: r.IntN(5), Step: r.Int64N(99), Examples: r.Int64N(2) * r.Int64N(rows*int64(train.Epochs))}
		s := scheduleOf(train, rows, from, 1<<r.IntN(36))
		s.Lanes = r.IntN(2) == 0
		seen := make([]int, rows*int64(train.Epochs))
		for round := from.Round + 1; round <= from.Round+s.Rounds; round++ {
			before, after := s.After(round-1), s.After(round)
			if after.Step <= before.Step || train.Sync == job.SyncStep && after.Step != before.Step+1 {
				t.Fatalf("%+v: round %d goes from step %d to %d", s, round, before.Step, after.Step)
			}
			for worker := range train.Workers {
				for _, sh := range s.Shares(round, worker) {
					if last := sh.Step + ceilDiv(sh.To-sh.From, int64(train.BatchSize)); sh.Step < before.Step || last > after.Step {
						t.Fatalf("%+v: share %+v leaves the steps of round %d", s, sh, round)
					}
					for i := sh.From; i < sh.To; i++ {
						seen[sh.Epoch*rows+i]++
					}
				}
			}
		}
		for i, times := range seen {
			if (times == 1) != (int64(i) >= from.Examples) || times > 1 {
				t.Fatalf("%+v: example %d is used %d times", s, i, times)
			}
		}
	}
}

func TestRoundsSuitTheWork(t *testing.T) {
	for _, c := range []struct {
		name            string
		rows, flops     int64
		epochs, workers int
		want            int
	}{
		{"tiny data has few", 300, 1e4, 100, 1, fewRounds},
		{"one worker has one an epoch", 54_000, 5e5, 20, 1, 20},
		{"several workers meet twice an epoch", 54_000, 5e5, 20, 4, 40},
		{"more workers meet more often", 4_000_000, 5e5, 4, 64, 96},
		{"long epochs are cut up", 1_000_000, 1e7, 2, 1, 14},
	} {
		train := job.Train{Epochs: c.epochs, BatchSize: 128, Workers: c.workers, Sync: job.SyncRounds}
		if got := scheduleOf(train, c.rows, runfolder.Position{}, c.flops).Rounds; got != c.want {
			t.Errorf("%s: got %d rounds, want %d", c.name, got, c.want)
		}
	}
}

func TestAWorkerInALaneKeepsToItsPartOfTheEpoch(t *testing.T) {
	s := scheduleOf(job.Train{Epochs: 2, BatchSize: 7, Workers: 4, Sync: job.SyncAllReduce}, 1000, runfolder.Position{}, 1)
	s.Lanes = true
	for step := range s.Steps() {
		if own := s.Part(s.Batch(step), 2); own.From < 500 || own.To > 750 || own.Limit != 750 {
			t.Fatalf("step %d takes %+v", step, own)
		}
	}
}
