package mesh

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// seat is the note with which a worker takes its place in a meeting.
type seat struct {
	Worker  int    `json:"worker"`
	Host    string `json:"host"`
	Process int    `json:"process"`
	// Network is equal for workers that have the same loopback.
	Network   string            `json:"network"`
	Addresses []string          `json:"addresses"`
	Key       ed25519.PublicKey `json:"key"`
}

func (s seat) String() string {
	return fmt.Sprintf("worker %d (process %d on %s)", s.Worker, s.Process, s.Host)
}

func ownSeat(worker int) seat {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/net")
	return seat{Worker: worker, Host: host, Process: os.Getpid(), Network: host + " " + strings.TrimSpace(string(boot)) + " " + namespace}
}

var (
	errSeatTaken = errors.New("another copy of this worker has its seat")
	errTimedOut  = errors.New("timed out")
)

// join takes this worker's seat and connects it. A worker listens on loopback
// until it sees that others are elsewhere. The mesh is to be closed even with an error.
func (m *meeting) join(ctx context.Context) (*Mesh, error) {
	if _, err := m.look(ctx); err != nil {
		return nil, err
	}
	if m.shortage != nil {
		return nil, Verdict{Fallback, fmt.Sprintf("%s cannot connect: %v", ownSeat(m.Worker), m.shortage)}
	}
	seats, door, err := m.gather(ctx, "seat", false)
	if err == nil && slices.ContainsFunc(seats, func(s seat) bool { return s.Network != seats[0].Network }) {
		_ = door.Close()
		seats, door, err = m.gather(ctx, "address", true)
	}
	if err != nil {
		return nil, err
	}
	defer door.Close()
	mesh := newMesh(ctx, m.Worker, seats, m.Timeout)
	return mesh, m.connect(ctx, mesh, door)
}

// gather listens, posts where, and waits for everyone's notes of this kind.
func (m *meeting) gather(ctx context.Context, kind string, acrossHosts bool) ([]seat, *door, error) {
	own := ownSeat(m.Worker)
	door, err := m.listen(ctx, acrossHosts)
	if err != nil {
		return nil, nil, Verdict{Fallback, fmt.Sprintf("%s cannot listen: %v", own, err)}
	}
	own.Addresses, own.Key = door.addresses, m.key.public
	seats, err := m.exchangeNotes(ctx, kind, own)
	if err != nil {
		_ = door.Close()
	}
	return seats, door, err
}

func (m *meeting) exchangeNotes(ctx context.Context, kind string, own seat) ([]seat, error) {
	names := make([]string, m.Workers)
	for worker := range names {
		names[worker] = fmt.Sprintf("meeting%d-%s%d", m.number, kind, worker)
	}
	if err := m.post(ctx, names[m.Worker], own); errors.Is(err, fs.ErrExist) {
		return nil, errSeatTaken
	} else if err != nil {
		return nil, err
	}
	// Worker 0 reads all the notes and posts them as one, so that each of the others has only that to read.
	roster := fmt.Sprintf("meeting%d-%s-roster", m.number, kind)
	wanted := []string{roster}
	if m.Worker == 0 {
		wanted = names
	}
	var absent []string
	allThere := func(posted []string) (bool, error) {
		err := m.read(ctx, posted, wanted)
		absent = absent[:0]
		for worker, name := range names {
			if !slices.Contains(posted, name) || m.Worker == 0 && m.notes[name] == nil {
				absent = append(absent, strconv.Itoa(worker))
			}
		}
		if len(absent) == 0 && m.Worker > 0 && m.notes[roster] == nil {
			absent = append(absent, "0")
		}
		return len(absent) == 0, err
	}
	before := m.progress(ctx)
	err := m.await(ctx, allThere)
	for errors.Is(err, errTimedOut) {
		now := m.progress(ctx)
		if now.Equal(before) {
			return nil, m.judgeAbsence(absent)
		}
		before, err = now, m.await(ctx, allThere)
	}
	if err != nil {
		return nil, err
	}
	seats := make([]seat, m.Workers)
	if m.Worker > 0 {
		return seats, json.Unmarshal(m.notes[roster], &seats)
	}
	for worker, name := range names {
		if err := json.Unmarshal(m.notes[name], &seats[worker]); err != nil {
			return nil, err
		}
	}
	return seats, m.post(ctx, roster, seats)
}

// progress matters only after the first meeting, which may still be under way.
func (m *meeting) progress(ctx context.Context) time.Time {
	if m.number == 0 || m.Progress == nil {
		return time.Time{}
	}
	return m.Progress(ctx)
}

func (m *meeting) judgeAbsence(absent []string) Verdict {
	const mostNamed = 8
	who := "worker " + absent[0]
	if len(absent) > 1 {
		who = "workers " + strings.Join(absent[:min(len(absent), mostNamed)], ", ")
	}
	if len(absent) > mostNamed {
		who += fmt.Sprintf(" and %d more", len(absent)-mostNamed)
	}
	switch {
	case m.number == 0:
		return Verdict{Fallback, fmt.Sprintf("%s of %d did not start within %s of the others, so the engine may have too few free slots", who, m.Workers, m.Timeout)}
	case m.earlier != "":
		return Verdict{Failed, fmt.Sprintf("%s, and %s did not come back within %s", m.earlier, who, m.Timeout)}
	}
	return Verdict{Failed, fmt.Sprintf("the engine ran worker %d again, and %s did not join it within %s", m.Worker, who, m.Timeout)}
}

// await looks at the board, less and less often, until done or the timeout.
func (m *meeting) await(ctx context.Context, done func(posted []string) (bool, error)) error {
	const shortestPause, longestPause = 500 * time.Microsecond, 250 * time.Millisecond
	for began := time.Now(); ; {
		// A process that was held up gets one more look.
		waited := time.Since(began)
		posted, err := m.look(ctx)
		if err != nil {
			return err
		}
		if finished, err := done(posted); finished || err != nil {
			return err
		}
		if waited > m.Timeout {
			return errTimedOut
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(min(shortestPause+waited/8, longestPause)):
		}
	}
}

// look lists the board, and fails if something on it ends this meeting.
func (m *meeting) look(ctx context.Context) ([]string, error) {
	posted, err := m.Board.Names(ctx)
	if err != nil {
		return nil, err
	}
	if slices.Contains(posted, m.Result()) {
		return nil, ErrDone
	}
	for number := range m.number + 1 {
		name := verdictName(number)
		if err := m.read(ctx, posted, []string{name}); err != nil {
			return nil, err
		}
		var v Verdict
		switch {
		case json.Unmarshal(m.notes[name], &v) != nil:
		case number == m.number || v.Outcome != Again:
			return nil, v
		default:
			m.earlier = v.Reason
		}
	}
	return posted, nil
}

// read adds to m.notes those of the wanted that are posted and whole.
func (m *meeting) read(ctx context.Context, posted, wanted []string) error {
	var group errgroup.Group
	group.SetLimit(16)
	notes := make([][]byte, len(wanted))
	for i, name := range wanted {
		if m.notes[name] == nil && slices.Contains(posted, name) {
			group.Go(func() (err error) {
				notes[i], err = m.Board.Read(ctx, name)
				return err
			})
		}
	}
	err := group.Wait()
	for i, note := range notes {
		if json.Valid(note) {
			m.notes[wanted[i]] = note
		}
	}
	return err
}
