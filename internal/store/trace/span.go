// Package trace records where a run's time goes, and alone knows how that is stored.
//
// A [Timer] measures one task and gives a [Record]. Records travel with a round's
// messages or go straight to a [Tracer], which stores them as small parts in the
// background. One process, the driver if there is one, collects the parts into
// the tables that docs/traces.md describes.
//
// Tracing never fails a job, and with a nil Tracer or Timer it does nothing.
package trace

import (
	"math"
	"time"
)

// A Stage is a kind of task.
type Stage string

// The stages, in the order in which a run meets them.
const (
	Command Stage = "command" // a whole command, as its driver saw it
	Survey  Stage = "survey"
	Profile Stage = "profile"
	Encode  Stage = "encode"
	Pack    Stage = "pack"
	Train   Stage = "train" // a worker's part in a round
	Shard   Stage = "shard"
	Plan    Stage = "plan"
	Predict Stage = "predict"
)

// A Phase is what a task spends time on.
type Phase int

// The phases.
const (
	Read Phase = iota
	Decode
	Compute
	Validate
	Exchange
	Checkpoint
	Write
	Compile // for a device
	Copy    // to and from it
	Phases  // how many there are
)

func (p Phase) String() string {
	return [...]string{"read", "decode", "compute", "validate", "exchange", "checkpoint", "write", "compile", "copy"}[p]
}

// A Counter is something that a task counts.
type Counter int

// The counters. Bytes are read and written on a store, and sent and received between tasks.
const (
	Rows Counter = iota
	BytesRead
	BytesWritten
	BytesSent
	BytesReceived
	counters
)

// A Span is a line of spans.jsonl: one task or, in a long run, the sum of several.
// Start and End are Unix times.
type Span struct {
	Stage Stage `json:"stage"`
	// Round is 0 outside the rounds. In a sum it is the first.
	Round int `json:"round"`
	// Worker is a logical worker in the stage Train, and elsewhere a lane of its process.
	Worker  int     `json:"worker"`
	Process string  `json:"process"`
	Tasks   int     `json:"tasks"`
	Start   float64 `json:"start"`
	End     float64 `json:"end"`
	Seconds float64 `json:"seconds"`

	Read       float64 `json:"read_seconds"`
	Decode     float64 `json:"decode_seconds"`
	Compute    float64 `json:"compute_seconds"`
	Validate   float64 `json:"validate_seconds"`
	Exchange   float64 `json:"exchange_seconds"`
	Checkpoint float64 `json:"checkpoint_seconds"`
	Write      float64 `json:"write_seconds"`
	Compile    float64 `json:"compile_seconds"`
	Copy       float64 `json:"copy_seconds"`
	// Engine and Idle are the rest of a worker's round: the time when none of the
	// round's tasks ran, and the time when only others did.
	Engine float64 `json:"engine_seconds"`
	Idle   float64 `json:"idle_seconds"`

	Rows          int64 `json:"rows"`
	BytesRead     int64 `json:"read_bytes"`
	BytesWritten  int64 `json:"written_bytes"`
	BytesSent     int64 `json:"sent_bytes"`
	BytesReceived int64 `json:"received_bytes"`
}

func (s *Span) phases() [Phases]*float64 {
	return [...]*float64{&s.Read, &s.Decode, &s.Compute, &s.Validate, &s.Exchange, &s.Checkpoint, &s.Write, &s.Compile, &s.Copy}
}

func (s *Span) counts() [counters]*int64 {
	return [...]*int64{&s.Rows, &s.BytesRead, &s.BytesWritten, &s.BytesSent, &s.BytesReceived}
}

// In gives the seconds spent in a phase.
func (s Span) In(p Phase) float64 { return *s.phases()[p] }

// Phased gives the seconds spent in all phases, which may have run side by side.
func (s Span) Phased() (seconds float64) {
	for p := range Phases {
		seconds += s.In(p)
	}
	return seconds
}

// Add makes s the sum of itself and other. The zero Span is the empty sum.
func (s *Span) Add(other Span) {
	if s.Tasks == 0 {
		*s = other
		return
	}
	if s.Process != other.Process {
		s.Process = ""
	}
	s.Round, s.Tasks = min(s.Round, other.Round), s.Tasks+other.Tasks
	s.Start, s.End = min(s.Start, other.Start), max(s.End, other.End)
	s.Seconds, s.Engine, s.Idle = micro(s.Seconds+other.Seconds), micro(s.Engine+other.Engine), micro(s.Idle+other.Idle)
	for p, seconds := range s.phases() {
		*seconds = micro(*seconds + other.In(Phase(p)))
	}
	for c, n := range s.counts() {
		*n += *other.counts()[c]
	}
}

// micro rounds seconds to what is worth storing.
func micro(seconds float64) float64 { return math.Round(seconds*1e6) / 1e6 }

func unix(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }
