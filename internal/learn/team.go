package learn

import (
	"context"
	"fmt"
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
	joined          []int64
	timer           *trace.Timer
}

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
			return fmt.Errorf("worker %d is out of step", from)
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
	t.timer.Lap(trace.Compute)
	defer t.timer.Lap(trace.Exchange)
	owners := min(t.Workers, 1+len(values)/leastOwned)
	part := func(owner int) []int64 {
		from, to := slice(int64(len(values)), owner, owners)
		return values[from:to]
	}
	for owner := range t.others(owners) {
		t.send(owner, part(owner))
	}
	if t.Worker < owners {
		if err := t.own(part(t.Worker)); err != nil {
			return err
		}
	}
	for owner := range t.others(owners) {
		clear(part(owner))
		if err := t.addFrom(owner, part(owner)); err != nil {
			return err
		}
	}
	return nil
}

// SumAll is Sum for several lists in one exchange.
func (t *Team) SumAll(lists [][]int64) error {
	if t.Workers == 1 {
		return nil
	}
	t.joined = t.joined[:0]
	for _, list := range lists {
		t.joined = append(t.joined, list...)
	}
	err := t.Sum(t.joined)
	rest := t.joined
	for _, list := range lists {
		rest = rest[copy(list, rest):]
	}
	return err
}

// Max gives the largest of the workers' numbers, none of which is negative.
func (t *Team) Max(x float32) (float32, error) {
	all := make([]int64, t.Workers)
	all[t.Worker] = int64(math.Float32bits(x))
	err := t.Sum(all)
	return math.Float32frombits(uint32(slices.Max(all))), err
}

// Swap sends each worker, this one too, the message that write makes for it, and gives theirs to this one.
func (t *Team) Swap(write func(to int) []byte) ([][]byte, error) {
	for turn := range t.Workers {
		to := (t.Worker + 1 + turn) % t.Workers // so that no worker is called on by all at once
		t.post(to, append(write(to), 0))        // a message may not be empty
	}
	messages := make([][]byte, t.Workers)
	for from := range messages {
		message, err := t.receive(from)
		if err != nil {
			return nil, err
		}
		messages[from] = message[:len(message)-1]
	}
	return messages, nil
}

func (t *Team) own(part []int64) error {
	for peer := range t.others(t.Workers) {
		if err := t.addFrom(peer, part); err != nil {
			return err
		}
	}
	for peer := range t.others(t.Workers) {
		t.send(peer, part)
	}
	return nil
}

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

func (t *Team) receive(from int) ([]byte, error) {
	select {
	case <-t.peers.Context().Done():
		return nil, context.Cause(t.peers.Context())
	case message := <-t.inboxes[from]:
		t.timer.Count(trace.BytesReceived, int64(len(message)))
		return message, nil
	}
}

func (t *Team) send(to int, values []int64) {
	t.post(to, append(mesh.Buffer(8*len(values)), arrow.Int64Traits.CastToBytes(values)...))
}

func (t *Team) addFrom(peer int, sums []int64) error {
	message, err := t.receive(peer)
	if err != nil {
		return err
	}
	defer mesh.Recycle(message)
	if len(message) != 8*len(sums) {
		return fmt.Errorf("worker %d is out of step", peer)
	}
	for i, n := range arrow.Int64Traits.CastFromBytes(message) {
		sums[i] += n
	}
	return nil
}
