package learn

import (
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
)

// A schedule for sync: periodic is one for sync: rounds with more rounds, most of which the
// workers end among themselves. Where they cannot meet, they go through the same merges as rounds.

func (s Schedule) mergesDirectly() bool {
	return s.train.Sync == job.SyncPeriodic && s.Workers > 1 && !s.Apart
}

// Merges counts those of a round whose workers meet. It ends with an epoch, or when a checkpoint is due.
func (s Schedule) Merges(round int) int {
	from := s.After(round - 1).Examples
	for end := round; ; end++ {
		to := s.After(end).Examples
		if end == s.LastRound() || from/s.examples != to/s.examples || s.flops*float64(to-from) >= mostRoundFLOPs*float64(s.Workers) {
			return end - round + 1
		}
	}
}

// PastMerge moves c past a merge that does not end the round after it.
func (s Schedule) PastMerge(c runfolder.Checkpoint) runfolder.Checkpoint {
	s.Merged++
	c.Segment, c.Position = s.Segment, s.After(c.Round)
	return c
}

// lastDirectRound is the number of the segment's last, if the workers meet in all that follow round.
func (s Schedule) lastDirectRound(round int) int {
	for ; round < s.LastRound(); round++ {
		s.Merged += s.Merges(round+1) - 1
	}
	return round
}
