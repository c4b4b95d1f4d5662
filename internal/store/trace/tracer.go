package trace

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gradbeam/gradbeam/internal/base/scratch"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/io/storage"
)

// A Tracer is this process's way into one trace folder.
type Tracer struct {
	journal *journal
	run     Run
}

// A Run is what a tracer has to ask of the run that it traces.
type Run struct {
	// Allow fails once the job was given up, which must then leave nothing behind.
	Allow func(context.Context) error
	// Rounds gives the figures of each round so far. It may be nil.
	Rounds func(context.Context) ([]Progress, error)
}

// For gives the tracer of a folder.
func For(dir string, run Run) *Tracer { return &Tracer{journalOf(dir), run} }

// Start begins to time a worker's part in a round.
func (t *Tracer) Start(stage Stage, round, worker int) *Timer {
	if t == nil {
		return nil
	}
	span := Span{Stage: stage, Round: round, Worker: worker, Process: processName(), Tasks: 1}
	return &Timer{journal: t.journal, span: span, began: time.Now(), sampleAt: sampleEvery}
}

// StartTask begins to time a task outside the rounds, in the first lane of this process that is free.
func (t *Tracer) StartTask(stage Stage) *Timer {
	if t == nil {
		return nil
	}
	timer := t.Start(stage, 0, t.journal.takeLane())
	timer.ownLane = true
	return timer
}

// Best records how the weights of a round did, which are the best so far.
func (t *Tracer) Best(round int, tally *metrics.Tally) Record {
	if t == nil {
		return nil
	}
	return Trace{Validation: &Validation{round, tally.Report(), tally.Pairs(), tally.Curves()}}.record()
}

// Save stores a record in the background.
func (t *Tracer) Save(r Record) {
	if t != nil {
		t.journal.add(t.run.Allow, decode(r))
	}
}

// SaveRound stores, in the background, the records of all tasks of a round that
// began at issued and ends now. The gaps between them are the engine's time.
func (t *Tracer) SaveRound(issued time.Time, records []Record) {
	if t != nil {
		round := decode(records...)
		round.Spans = settleRound(round.Spans, time.Since(issued).Seconds())
		t.journal.add(t.run.Allow, round)
	}
}

// Flush waits for what was saved. A process that may end soon has to call it.
func (t *Tracer) Flush() {
	if t != nil && !t.journal.isAttended() {
		t.journal.write()
	}
}

// A journal holds what this process has not yet stored of a trace.
type journal struct {
	dir string
	// writing is held while the folder is written to, and taken before mu.
	writing sync.Mutex

	mu      sync.Mutex
	pending Trace
	allow   func(context.Context) error
	due     bool
	// attended is set while a driver in this process will collect, so writes can wait.
	attended bool
	closed   bool
	lanes    []bool
	sampler  sampler
}

// journals is shared by the process, since a DoFn is never told that its job has ended.
var journals struct {
	sync.Mutex
	recent []*journal
}

const keptJournals = 64

func journalOf(dir string) *journal {
	journals.Lock()
	defer journals.Unlock()
	if i := slices.IndexFunc(journals.recent, func(j *journal) bool { return j.dir == dir }); i >= 0 {
		return journals.recent[i]
	}
	j := &journal{dir: dir, sampler: newSampler()}
	journals.recent = append(journals.recent[max(0, len(journals.recent)-keptJournals+1):], j)
	return j
}

// attend begins afresh, since the process may have done other work since it last sampled.
func (j *journal) attend() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.attended, j.pending, j.sampler = true, Trace{}, newSampler()
}

// close waits for a write that is under way, and prevents any more.
func (j *journal) close() {
	journals.Lock()
	journals.recent = slices.DeleteFunc(journals.recent, func(other *journal) bool { return other == j })
	journals.Unlock()
	j.writing.Lock()
	defer j.writing.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closed, j.pending = true, Trace{}
}

func (j *journal) isAttended() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.attended
}

func (j *journal) add(allow func(context.Context) error, more Trace) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return
	}
	j.pending.add(more)
	if j.allow = allow; j.due {
		return
	}
	j.due = true
	var delay time.Duration
	if j.attended {
		delay = 2 * time.Second
		if !storage.IsLocal(j.dir) {
			delay = 15 * time.Second
		}
	}
	time.AfterFunc(delay, j.write)
}

func (j *journal) takePending() (Trace, func(context.Context) error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	pending := j.pending
	j.pending, j.due = Trace{}, false
	return pending, j.allow
}

// storeTimeout bounds how long a store that hangs can hold up a job for its traces.
const storeTimeout = 30 * time.Second

// write stores all that is pending as one part.
func (j *journal) write() {
	j.writing.Lock()
	defer j.writing.Unlock()
	pending, allow := j.takePending()
	if pending.isEmpty() {
		return
	}
	text := pending.record()
	defer charge(time.Now())
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	if allow(ctx) == nil {
		name := fmt.Sprintf("%016x-%s.json", time.Now().UnixMicro(), strings.ToLower(rand.Text()[:8]))
		_ = storage.WriteFile(scratch.Context(ctx), storage.Join(j.dir, partsDir, name), text) // the trace then has a gap
	}
}

func (j *journal) takeLane() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	lane := slices.Index(j.lanes, false)
	if lane < 0 {
		lane, j.lanes = len(j.lanes), append(j.lanes, false)
	}
	j.lanes[lane] = true
	return lane
}

func (j *journal) leaveLane(lane int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lanes[lane] = false
}

func (j *journal) sample(after time.Duration) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.sampler.sample(after)
}

// takeSamples gives the samples that no record has yet, after taking one more unless the last is fresh.
func (j *journal) takeSamples(last bool) []Sample {
	j.mu.Lock()
	defer j.mu.Unlock()
	if last || !j.sampler.sampled {
		j.sampler.sample(0)
	} else {
		j.sampler.sample(sampleEvery / 4)
	}
	samples := j.sampler.samples
	j.sampler.samples = nil
	return samples
}
