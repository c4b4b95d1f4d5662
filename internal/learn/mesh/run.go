package mesh

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Board holds the notes of one round, where all its workers can see them.
// Whoever can post on it can join them.
type Board interface {
	// Post adds a note, or fails with fs.ErrExist if one has that name.
	Post(ctx context.Context, name string, note []byte) error
	// Names lists the notes.
	Names(ctx context.Context) ([]string, error)
	// Read may give a part of a note that is just being posted.
	Read(ctx context.Context, name string) ([]byte, error)
}

// Config says how one worker joins the others.
type Config struct {
	Worker, Workers int
	Board           Board
	// FirstPort and LastPort bound the port to listen on. Zeros allow any.
	FirstPort, LastPort int
	// Interface is the name or the subnet of the network between hosts. Empty means all.
	Interface string
	// Timeout bounds each wait: for the others to come, to be reached, and to break a silence.
	Timeout time.Duration
	// Announce, which may be nil, gets each verdict at the one worker that proposed it.
	Announce func(Verdict)

	// An engine may run a worker twice. The copy that comes second stops waiting
	// with [ErrDone] once the note that [Config.Result] names is there, and does
	// not time out as long as Progress, which may be nil, keeps changing.
	Progress func(context.Context) time.Time
}

const resultPrefix = "result"

// Result names the note that the caller posts once [Run] has returned nil.
func (c Config) Result() string { return resultPrefix + strconv.Itoa(c.Worker) }

// ErrDone is the error of a worker whose work another copy of it has done.
var ErrDone = errors.New("the work has been done")

// A Verdict ends a meeting of the workers that did not go well. The first that
// is posted holds for all of them.
type Verdict struct {
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason"`
}

// Outcome is what follows a [Verdict].
type Outcome string

const (
	// Again has the workers meet anew, and do the work from its start.
	Again Outcome = "again"
	// Fallback says that they cannot all run at once, or cannot reach each other.
	Fallback Outcome = "apart"
	// Failed ends the work.
	Failed Outcome = "failed"
)

func (v Verdict) Error() string { return v.Reason }

const mostMeetings = 5

// Run calls work once all workers are connected, and returns nil once it has
// succeeded for all. If a peer is lost, the others meet again, and call work
// again if it comes back or the engine runs it anew. When they give up, the error
// is a [Verdict], the same for all but the one whose own error ended the work.
func Run(ctx context.Context, c Config, work func(*Mesh) error) error {
	key, err := newKey()
	if err != nil {
		return err
	}
	release, shortage := reserveDescriptors(c.Workers)
	defer release()
	m := meeting{Config: c, key: key, shortage: shortage, notes: map[string][]byte{}}
	for ; m.number < mostMeetings; m.number++ {
		err := m.hold(ctx, work)
		if v, _ := errors.AsType[Verdict](err); v.Outcome != Again && !errors.Is(err, errSeatTaken) {
			return err
		}
	}
	return Verdict{Failed, fmt.Sprintf("the workers began their round %d times and never finished it. %s", mostMeetings, m.earlier)}
}

// meeting is one try at doing the work together.
type meeting struct {
	Config
	key    key
	number int
	// shortage is set if the process lacks the file descriptors for this worker.
	shortage error
	// earlier is why the latest meeting before this one ended. If none did, this
	// one is between second copies of the workers.
	earlier string
	// notes are those that have been read whole. They never change.
	notes map[string][]byte
}

func (m *meeting) hold(ctx context.Context, work func(*Mesh) error) error {
	mesh, err := m.join(ctx)
	if mesh != nil {
		// The verdict comes before this, or peers would blame the one who leaves.
		defer mesh.close()
	}
	if err == nil {
		if err = work(mesh); err == nil {
			err = mesh.part()
		} else if mesh.ctx.Err() != nil {
			err = context.Cause(mesh.ctx)
		}
	}
	if err == nil || ctx.Err() != nil || errors.Is(err, ErrDone) || errors.Is(err, errSeatTaken) {
		return err
	}
	if v, ok := errors.AsType[Verdict](err); ok {
		return m.decide(ctx, v)
	}
	if _, ok := errors.AsType[lostPeer](err); ok {
		return m.decide(ctx, Verdict{Again, err.Error()})
	}
	_ = m.decide(ctx, Verdict{Failed, err.Error()}) // only so that the others need not wait
	return err
}

func verdictName(meeting int) string { return fmt.Sprintf("meeting%d-verdict", meeting) }

// decide proposes a verdict, and returns the one that holds.
func (m *meeting) decide(ctx context.Context, v Verdict) error {
	err := m.post(ctx, verdictName(m.number), v)
	if err == nil {
		if m.Announce != nil && (v.Outcome != Again || m.lossIsNews(ctx)) {
			m.Announce(v)
		}
		return v
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	// If this times out, the verdict's author died while writing it.
	err = m.await(ctx, func([]string) (bool, error) { return false, nil })
	if errors.Is(err, errTimedOut) {
		return Verdict{Failed, v.Reason}
	}
	return err
}

// lossIsNews is false where only spare copies of the workers lose a peer: in a
// meeting of second copies, or once others have finished the work.
func (m *meeting) lossIsNews(ctx context.Context) bool {
	if m.number > 0 && m.earlier == "" {
		return false
	}
	posted, _ := m.Board.Names(ctx) // in doubt, it is news
	return !slices.ContainsFunc(posted, func(name string) bool { return strings.HasPrefix(name, resultPrefix) })
}

func (m *meeting) post(ctx context.Context, name string, value any) error {
	note, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return m.Board.Post(ctx, name, note)
}
