package trace

import (
	"encoding/json"
	"sync/atomic"
	"time"

	"github.com/gradbeam/gradbeam/internal/model/metrics"
)

// A Timer measures one task. Lap and Stop are for the task's own goroutine; any may call Add and Count.
type Timer struct {
	journal *journal
	span    Span
	ownLane bool
	began   time.Time
	// lap and sampleAt count from began.
	lap, sampleAt time.Duration
	phases        [Phases]atomic.Int64
	counts        [counters]atomic.Int64
}

// Lap puts the time since the last lap, or the start, down to p. It costs one look at the clock.
func (t *Timer) Lap(p Phase) {
	if t == nil {
		return
	}
	now := time.Since(t.began)
	t.phases[p].Add(int64(now - t.lap))
	if t.lap = now; now >= t.sampleAt {
		t.journal.sample(sampleEvery)
		t.Skip()
		t.sampleAt = t.lap + sampleEvery
	}
}

// Skip puts the time since the last lap down to no phase.
func (t *Timer) Skip() {
	if t != nil {
		t.lap = time.Since(t.began)
	}
}

// Add puts time that was spent beside the task's own goroutine down to p.
func (t *Timer) Add(p Phase, d time.Duration) {
	if t != nil {
		t.phases[p].Add(int64(d))
	}
}

// Count adds n to a counter.
func (t *Timer) Count(c Counter, n int64) {
	if t != nil {
		t.counts[c].Add(n)
	}
}

// Stop ends the task. The record also carries the machine's samples since the last one did.
func (t *Timer) Stop() Record {
	if t == nil {
		return nil
	}
	s, took := t.span, time.Since(t.began)
	s.Start, s.End, s.Seconds = unix(t.began), unix(t.began.Add(took)), micro(took.Seconds())
	for p, seconds := range s.phases() {
		*seconds = micro(time.Duration(t.phases[p].Load()).Seconds())
	}
	for c, n := range s.counts() {
		*n = t.counts[c].Load()
	}
	if t.ownLane {
		t.journal.leaveLane(s.Worker)
	}
	return Trace{Spans: []Span{s}, Samples: t.journal.takeSamples(s.Stage == Command)}.record()
}

// A Record is an encoded piece of a trace, cheap to send along in a message. It may be empty.
type Record []byte

func (t Trace) record() Record {
	defer charge(time.Now())
	text, _ := json.Marshal(t) // a figure that is no number costs only this record
	return text
}

// Validation is how a round's weights did on the held-out rows.
type Validation struct {
	Round int `json:"round"`
	metrics.Report
	// Sample has some rows of a regression.
	Sample []metrics.Pair `json:"sample,omitempty"`
	// Curves is set for two classes.
	Curves *metrics.Curves `json:"curves,omitempty"`
}

// spent is the time that this process has given to tracing, laps aside.
var spent atomic.Int64

func charge(since time.Time) { spent.Add(int64(time.Since(since))) }

// Spent is how long this process has taken to sample, encode, store and collect traces.
func Spent() time.Duration { return time.Duration(spent.Load()) }
