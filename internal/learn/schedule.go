package learn

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
)

// Rounds are sized by arithmetic, never by the clock, so that every machine cuts a run alike.
const (
	leastRoundFLOPs      = 2e9  // less would be lost in the engine's cost for a round
	mostRoundFLOPs       = 5e12 // about a minute between checkpoints, for each worker
	exampleFLOPs         = 5e3  // stands for fetching an example, which tiny models are bound by
	leastValidationFLOPs = 2e8  // for one worker
	mergingFLOPs         = 3e4  // takes as long as a round does for each weight, in the engine and the store
	fewRounds            = 11   // enough to pick a best one from; with validation, one job on any engine

	// Workers drift apart unless they meet twice an epoch, and meetings times the square
	// root of their number in all. They learn little from a round of fewer steps than leastRoundSteps.
	meetings        = 12
	leastRoundSteps = 5
	// Workers that merge directly can afford enough meetings to need no more epochs than a lone worker.
	periodicMeetings = 36
)

// Schedule maps a segment's rounds to steps, and steps to examples. It is a pure
// function of the job, the number of examples and where the segment began.
//
// A step takes Workers × batch size examples, but never crosses an epoch's end.
type Schedule struct {
	runfolder.Segment
	train job.Train
	// examples and validation count the rows of the two sets.
	examples, validation int64
	// flops is the arithmetic in learning from one.
	flops float64
}

// NewSchedule gives the schedule that goes on from c: that of c's own segment
// or, if the job now has other epochs or workers, a new one.
func NewSchedule(run runfolder.Run, c runfolder.Checkpoint, forwardFLOPs int64, weights int) Schedule {
	t := run.Job.Train
	s := Schedule{c.Segment, t, run.Counts.Training, run.Counts.Validation, TrainingFLOPs(forwardFLOPs)}
	if s.Epochs != t.Epochs || s.Workers != t.Workers && !c.Stopped {
		s.Segment = runfolder.Segment{Start: c.Position, Epochs: t.Epochs, Workers: t.Workers}
		s.Rounds = s.chooseRounds(weights)
		// A lone worker validates within a round. Several have one model only at its ends.
		s.Growing = s.Workers > 1 && s.validation > 0 && int64(s.Rounds) < s.epochsTouched()
	}
	return s
}

// TrainingFLOPs is about the arithmetic in learning from an example whose forward pass takes so many.
func TrainingFLOPs(forward int64) float64 { return 3*float64(forward) + exampleFLOPs }

func (s Schedule) chooseRounds(weights int) int {
	steps, epochs := s.Steps(), s.epochsTouched()
	if s.train.Sync == job.SyncStep {
		return int(steps)
	}
	epochFLOPs := s.flops * float64(s.examples) / float64(s.Workers)
	perEpoch := int64(math.Ceil(epochFLOPs / mostRoundFLOPs))
	rounds := epochs * perEpoch
	switch {
	case s.Workers > 1 && !s.train.Direct():
		wanted := max(2*epochs, int64(s.meetings()*math.Sqrt(float64(s.Workers))))
		affordable := int64(s.flops * float64(s.examples*epochs) / (mergingFLOPs * float64(weights+1)))
		rounds = max(rounds, min(wanted, max(affordable, fewRounds), steps/leastRoundSteps))
		rounds = min(rounds, max(steps/leastRoundSteps, fewRounds))
	case perEpoch == 1:
		rounds = min(epochs, max(fewRounds, int64(epochFLOPs*float64(epochs)/leastRoundFLOPs)))
	}
	return int(min(cmp.Or(int64(s.train.Rounds), rounds), steps))
}

func (s Schedule) meetings() float64 {
	if s.train.Sync == job.SyncPeriodic {
		return periodicMeetings
	}
	return meetings
}

// LastRound is the number of the segment's last, if each merge from now on is a round.
func (s Schedule) LastRound() int { return s.Start.Round + s.Rounds - s.Merged }

// Next gives the round that follows c, for a state of so many shards.
func (s Schedule) Next(c runfolder.Checkpoint, shards int) Round {
	r := Round{Last: s.LastRound(), Workers: s.Workers}
	if s.trains(c) {
		if r.Direct = s.mergesDirectly(); r.Direct {
			r.Last = s.lastDirectRound(c.Round)
		}
		r.Left, r.Shards = r.Last-c.Round, shards
	}
	if c.Unvalidated || r.Left > 0 && s.validation > 0 {
		r.Left++
	}
	return r
}

// advance moves c past the round that wrote these shards, in which the workers merged so many times among themselves.
func (s Schedule) advance(c runfolder.Checkpoint, shards []runfolder.ShardFile, merges int) runfolder.Checkpoint {
	c.Stopped = c.Stopped && c.Segment == s.Segment
	if s.mergesDirectly() {
		s.Merged, s.Apart = s.Merged+max(merges-1, 0), merges == 0
	}
	c.Segment, c.Position = s.Segment, s.After(c.Round+1)
	c.Unvalidated = s.validates(c.Round)
	c.Shards = shards
	if s.validation == 0 {
		c.Best = runfolder.Best{Position: c.Position}
	}
	return c
}

// trains reports whether a round of training follows c.
func (s Schedule) trains(c runfolder.Checkpoint) bool {
	return c.Round < s.LastRound() && (!c.Stopped || c.Segment != s.Segment)
}

// After is the run's position once the given round is done.
func (s Schedule) After(round int) runfolder.Position {
	if s.Rounds == 0 {
		return s.Start
	}
	done, rounds, epochs := int64(round-s.Start.Round+s.Merged), int64(s.Rounds), s.epochsTouched()
	step := done * s.Steps() / rounds
	if s.Growing {
		step = s.stepsOfEpochs(done + (epochs-rounds)*done*done/(rounds*rounds))
	} else if rounds <= epochs {
		step = s.stepsOfEpochs(done * epochs / rounds)
	}
	return runfolder.Position{Round: round, Step: s.Start.Step + step, Examples: s.examplesAfter(step)}
}

// validates reports whether a round's weights are scored: at the end of an
// epoch, and whenever that costs little beside the round itself and cuts no round short.
func (s Schedule) validates(round int) bool {
	from, to := s.After(round-1).Examples, s.After(round).Examples
	cheap := to-from >= 4*s.validation && s.train.Sync != job.SyncPeriodic
	return s.validation > 0 && (from/s.examples != to/s.examples || cheap)
}

// ValidatesEpoch reports whether weights are scored when so many epochs end within
// a round: after each of the first 32, and then ever more rarely.
func (s Schedule) ValidatesEpoch(epochs int64) bool {
	return s.validation > 0 && epochs%(1<<bits.Len64(uint64(epochs/32))) == 0
}

func (s Schedule) globalBatch() int64 { return int64(s.Workers) * int64(s.train.BatchSize) }

func (s Schedule) epochsTouched() int64 { return int64(s.Epochs) - s.Start.Examples/s.examples }

// Steps counts those of the segment.
func (s Schedule) Steps() int64 { return s.stepsOfEpochs(s.epochsTouched()) }

// stepsOfEpochs counts the steps in the segment's first n epochs, of which the
// first may have been begun by an earlier segment.
func (s Schedule) stepsOfEpochs(n int64) int64 {
	if n <= 0 {
		return 0
	}
	first := s.examples - s.Start.Examples%s.examples
	return ceilDiv(first, s.globalBatch()) + (n-1)*ceilDiv(s.examples, s.globalBatch())
}

// examplesAfter is the run's count of examples after so many steps of the segment.
func (s Schedule) examplesAfter(steps int64) int64 {
	first := s.stepsOfEpochs(1)
	if steps < first {
		return s.Start.Examples + steps*s.globalBatch()
	}
	perEpoch, later := ceilDiv(s.examples, s.globalBatch()), steps-first
	return (s.Start.Examples/s.examples+1+later/perEpoch)*s.examples + later%perEpoch*s.globalBatch()
}

// A Share is a run of examples within one epoch.
type Share struct {
	Epoch int64
	// From and To are positions in the epoch's order.
	From, To int64
	// Limit is the position up to which its worker goes on in that epoch.
	Limit int64
	// Step is the number of steps that the run has taken before this share.
	Step int64
}

// Size counts the examples.
func (sh Share) Size() int64 { return sh.To - sh.From }

// Part gives one worker's part of some whole steps.
//
// In lanes, each worker has its own stretch of the epoch, so it fetches only the blocks that
// lie there. Otherwise the parts lie side by side, and a step has the examples that one worker with a larger batch would take.
func (s Schedule) Part(sh Share, worker int) Share {
	first, last := slice(sh.Size(), worker, s.Workers)
	own := Share{Epoch: sh.Epoch, From: sh.From + first, Limit: sh.From + last, Step: sh.Step}
	if s.Lanes {
		begun := max(s.Start.Examples-sh.Epoch*s.examples, 0) // by an earlier segment
		from, to := slice(s.examples-begun, worker, s.Workers)
		own.From, own.Limit = begun+from+(sh.From-begun)/int64(s.Workers), begun+to
	}
	own.To = own.From + last - first
	return own
}

// Batch is all workers' examples in the step that follows so many of the run.
func (s Schedule) Batch(step int64) Share {
	from, to := s.examplesAfter(step-s.Start.Step), s.examplesAfter(step-s.Start.Step+1)
	return Share{Epoch: from / s.examples, From: from % s.examples, To: from%s.examples + to - from, Step: step}
}

// Shares cuts a round into one run of examples for each worker and epoch, so that a worker reads few blocks.
func (s Schedule) Shares(round, worker int) []Share {
	var shares []Share
	start, end := s.After(round-1), s.After(round)
	for at, step := start.Examples, start.Step; at < end.Examples; {
		from := at % s.examples
		n := min(end.Examples-at, s.examples-from)
		shares = append(shares, s.Part(Share{Epoch: at / s.examples, From: from, To: from + n, Step: step}, worker))
		at, step = at+n, step+ceilDiv(n, s.globalBatch())
	}
	return shares
}

// End is the run's position after a lone worker's share, which ends an epoch within a round.
func (s Schedule) End(round int, sh Share) runfolder.Position {
	return runfolder.Position{Round: round, Step: sh.Step + ceilDiv(sh.Size(), s.globalBatch()), Examples: (sh.Epoch + 1) * s.examples}
}

// slice is part i of n things cut into nearly equal parts.
func slice(n int64, i, parts int) (from, to int64) {
	return n * int64(i) / int64(parts), n * int64(i+1) / int64(parts)
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }
