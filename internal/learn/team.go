package learn

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/learn/mesh"
	"github.com/gradbeam/gradbeam/internal/store/trace"
)

// A Team is the workers of a round, who swap messages or add up whole numbers together. Such sums
// do not depend on how the rows are shared out, so any team gets the same.
type Team struct {
	Worker, Workers int
	peers           *mesh.Mesh
	inboxes         []chan []byte
	timer           *trace.Timer
}

// ErrOutOfStep is the error for a message that is not the one that was due.
var ErrOutOfStep = errors.New("the workers are out of step")

// Join gives a task's team. Where the workers could not meet, the first does all the work, and the others get nil.
func Join(task Task) *Team {
	if task.Peers == nil && task.Worker > 0 {
		return nil
	}
	t := &Team{Workers: 1, peers: task.Peers, timer: task.Timer}
	if t.peers == nil {
		return t
	}
	t.Worker, t.Workers = t.peers.Worker(), t.peers.Workers()
	for range t.Workers {
		// A peer can send its sum, and then its part of the next, before it has to wait.
		t.inboxes = append(t.inboxes, make(chan []byte, 4))
	}
	t.peers.Serve(func(from int, message []byte) error {
		select {
		case t.inboxes[from] <- message:
			return nil
		default:
			return ErrOutOfStep
		}
	})
	return t
}

// Share gives this worker's part of n things.
func (t *Team) Share(n int64) (from, to int64) { return slice(n, t.Worker, t.Workers) }

// Sum replaces values with their sums over all workers. Each sends a slice to its owner, who sends back the total.
func (t *Team) Sum(values []int64) error {
	const leastOwned = 4096
	if t.Workers == 1 || len(values) == 0 {
		return nil
	}
	owners := min(t.Workers, 1+len(values)/leastOwned)
	part := func(owner int) []int64 {
		from, to := slice(int64(len(values)), owner, owners)
		return values[from:to]
	}
	add := func(owner int, words []int64) error {
		sums := part(owner)
		if len(words) != len(sums) {
			return ErrOutOfStep
		}
		for i, n := range words {
			sums[i] += n
		}
		return nil
	}
	err := t.SwapWords(t.Workers, owners,
		func(owner int) []int64 { return append(Words(len(part(owner))), part(owner)...) },
		func(_ int, words []int64) error { return add(t.Worker, words) })
	if err != nil {
		return err
	}
	return t.SwapWords(owners, t.Workers,
		func(int) []int64 { return append(Words(len(part(t.Worker))), part(t.Worker)...) },
		func(owner int, words []int64) error {
			clear(part(owner))
			return add(owner, words)
		})
}

// Max gives the largest of the workers' numbers, none of which is negative.
func (t *Team) Max(x float32) (float32, error) {
	all := make([]int64, t.Workers)
	all[t.Worker] = int64(math.Float32bits(x))
	err := t.Sum(all)
	return math.Float32frombits(uint32(slices.Max(all))), err
}

// Swap has each of the first senders send each of the first receivers the message that write makes for it.
// It gives a receiver its messages, its own among them, by sender.
func (t *Team) Swap(senders, receivers int, write func(to int) []byte) ([][]byte, error) {
	for turn := 1; turn < t.Workers && t.Worker < senders; turn++ {
		if to := (t.Worker + turn) % t.Workers; to < receivers { // so that no worker is called on by all at once
			t.post(to, write(to))
		}
	}
	if t.Worker >= receivers {
		return nil, nil
	}
	messages := make([][]byte, senders)
	if t.Worker < senders {
		messages[t.Worker] = write(t.Worker)
	}
	for from := range t.others(senders) {
		select {
		case <-t.peers.Context().Done():
			return nil, context.Cause(t.peers.Context())
		case messages[from] = <-t.inboxes[from]:
			t.timer.Count(trace.BytesReceived, int64(len(messages[from])))
		}
	}
	return messages, nil
}

// SwapWords is Swap for whole numbers, which write appends to [Words] and read may not keep. No worker sends to itself.
func (t *Team) SwapWords(senders, receivers int, write func(to int) []int64, read func(from int, words []int64) error) error {
	if t.Workers == 1 {
		return nil
	}
	t.timer.Lap(trace.Compute)
	defer t.timer.Lap(trace.Exchange)
	messages, err := t.Swap(senders, receivers, func(to int) []byte {
		if to == t.Worker {
			return nil
		}
		return arrow.GetBytes(write(to))
	})
	for from := range t.others(len(messages)) {
		if err := read(from, arrow.GetData[int64](messages[from])); err != nil {
			return err
		}
		mesh.Recycle(messages[from])
	}
	return err
}

// Words gives an empty message with room for n whole numbers.
func Words(n int) []int64 { return arrow.GetData[int64](mesh.Buffer(8 * n)) }

// others yields the first n workers, less this one.
func (t *Team) others(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for worker := range n {
			if worker != t.Worker && !yield(worker) {
				return
			}
		}
	}
}

func (t *Team) post(to int, message []byte) {
	t.timer.Count(trace.BytesSent, int64(len(message)))
	t.peers.Send(to, message)
}
