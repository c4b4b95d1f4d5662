package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/pipelines/internal/report/page"
)

// A use is something that a run's time goes to. The first are the trace's phases.
type use int

const (
	preparing use = use(trace.Phases) + iota
	waiting
	engine
	launching
	uses
)

var useLooks = [uses]struct {
	name   string
	colour page.Colour
}{
	trace.Read:       {"reading", page.Orange},
	trace.Decode:     {"decoding", page.Yellow},
	trace.Compute:    {"computing", page.Blue},
	trace.Validate:   {"validating", page.Teal},
	trace.Exchange:   {"exchanging updates", page.Purple},
	trace.Checkpoint: {"checkpoints", page.Green},
	trace.Write:      {"writing", page.Brown},
	trace.Compile:    {"compiling", page.Ink},
	trace.Copy:       {"copying to and from the device", page.Brown},
	preparing:        {"preparing the data", page.Brown},
	waiting:          {"waiting for other workers", page.Red},
	engine:           {"waiting for the engine", page.Grey},
	launching:        {"starting and ending jobs", page.Pale},
}

// A split divides a run's seconds on the clock among their uses.
type split [uses]float64

func (s split) total() (seconds float64) {
	for _, part := range s {
		seconds += part
	}
	return seconds
}

func (s split) largest() use { return use(slices.Index(s[:], slices.Max(s[:]))) }

// addPhases divides seconds in the proportions of work's phases.
func (s *split) addPhases(seconds float64, work trace.Span) {
	for p := range trace.Phases {
		if work.In(p) > 0 {
			s[p] += seconds * work.In(p) / work.Phased()
		}
	}
}

var preparation = []trace.Stage{trace.Survey, trace.Profile, trace.Encode, trace.Pack}

func splitOf(t trace.Trace) (s split) {
	s[preparing] = trace.Covered(t.Of(preparation...))
	s.addPhases(trace.Covered(t.Of(trace.Predict)), trace.Sum(t.Of(trace.Predict)))
	threads := max(t.Usage().Threads, 1)
	for _, round := range byRound(t.Of(trace.Train, trace.Shard, trace.Plan)) {
		s.addRound(trace.Trace{Spans: round}, threads)
	}
	s[launching] = max(0, trace.Covered(t.Spans)-s.total())
	return s
}

// addRound follows a round's path: the workers, the shards, the plan, and the engine between them.
func (s *split) addRound(round trace.Trace, threads int) {
	workers := round.Of(trace.Train)
	if len(workers) == 0 {
		return
	}
	work, n := trace.Sum(workers), float64(len(workers))
	s[engine] += work.Engine / n
	window := (work.Seconds + work.Idle) / n
	for _, stage := range []trace.Stage{trace.Shard, trace.Plan} {
		var longest float64
		for _, span := range round.Of(stage) {
			longest = max(longest, min(span.Seconds, span.End-span.Start, window))
		}
		s.addPhases(longest, trace.Sum(round.Of(stage)))
		window -= longest
	}
	// Workers that take turns on a process's threads keep it busy.
	lanes := 0
	for process, spans := range groupBy(workers, func(s trace.Span) string { return s.Process }) {
		if process == "" {
			lanes += len(spans)
		} else {
			lanes += min(len(spans), threads)
		}
	}
	busy := min(window, work.Seconds/float64(lanes))
	s.addPhases(busy, work)
	s[waiting] += window - busy
}

func groupBy[T any, K comparable](values []T, key func(T) K) map[K][]T {
	groups := map[K][]T{}
	for _, v := range values {
		groups[key(v)] = append(groups[key(v)], v)
	}
	return groups
}

// inOrder gives the groups by their keys.
func inOrder[T any, K cmp.Ordered](groups map[K][]T) (ordered [][]T) {
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		ordered = append(ordered, groups[key])
	}
	return ordered
}

func byRound(spans []trace.Span) [][]trace.Span {
	return inOrder(groupBy(spans, func(s trace.Span) int { return s.Round }))
}

// median takes the higher of two middle values.
func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
