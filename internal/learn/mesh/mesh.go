// Package mesh connects the workers of a round, each with each, over mutual TLS.
//
// They find each other through notes on a [Board], and [Run] ends for every one
// of them whatever happens to the others. Read run.go, gather.go and connect.go
// for how they meet, and this file and link.go for what they have then.
package mesh

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"time"
)

// Mesh is one worker's connections to all workers, itself included.
type Mesh struct {
	worker  int
	seats   []seat
	timeout time.Duration
	links   []link
	queues  []*queue

	ctx  context.Context
	fail context.CancelCauseFunc
	// running counts the goroutines, which end with a goodbye or a failure.
	running sync.WaitGroup
}

func newMesh(ctx context.Context, worker int, seats []seat, timeout time.Duration) *Mesh {
	m := &Mesh{worker: worker, seats: seats, timeout: timeout, links: make([]link, len(seats))}
	for range seats {
		m.queues = append(m.queues, newQueue())
	}
	m.ctx, m.fail = context.WithCancelCause(ctx)
	return m
}

// Worker is this worker's number.
func (m *Mesh) Worker() int { return m.worker }

// Workers is how many there are.
func (m *Mesh) Workers() int { return len(m.seats) }

// Context ends when a peer is lost, a handler fails or the work is cancelled,
// with that as its cause. Whatever waits for a message must watch it.
func (m *Mesh) Context() context.Context { return m.ctx }

// Send takes over a message, and never waits. Each receiver
// gets its messages in order.
func (m *Mesh) Send(to int, message []byte) {
	if len(message) > largestMessage {
		m.fail(fmt.Errorf("a worker's part of a tensor takes %d bytes, over the limit of 2 GiB: use more workers", len(message)))
		return
	}
	if message == nil {
		message = []byte{} // a queue takes nil for its end
	}
	m.queues[to].put(message)
}

// Serve hands each message that arrives to handle, on one goroutine for each
// sender. handle must not wait for other messages, and may [Recycle] its own.
// The work must call Serve once, and may take its time before that.
func (m *Mesh) Serve(handle func(from int, message []byte) error) {
	for peer := range m.seats {
		m.running.Go(func() {
			// Beam recovers panics only on its own goroutines.
			defer func() {
				if cause := recover(); cause != nil {
					m.fail(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
				}
			}()
			receive := m.receive
			if peer == m.worker {
				receive = m.receiveOwn
			}
			if err := receive(peer, handle); err != nil {
				m.fail(err)
			}
		})
	}
}

func (m *Mesh) receive(peer int, handle func(int, []byte) error) error {
	for {
		message, err := m.links[peer].read()
		if errors.Is(err, errGoodbye) {
			return nil
		} else if err != nil {
			return m.lost(peer, err)
		}
		if err := handle(peer, message); err != nil {
			return err
		}
	}
}

func (m *Mesh) receiveOwn(worker int, handle func(int, []byte) error) error {
	for q := m.queues[worker]; ; {
		select {
		case <-m.ctx.Done():
			return nil
		case <-q.filled:
		}
		for _, message := range q.takeAll() {
			if message == nil {
				return nil
			}
			if err := handle(worker, message); err != nil {
				return err
			}
		}
	}
}

// attach starts sending to a peer, so that it hears pings from now on.
func (m *Mesh) attach(peer int, l link) {
	l.socket.holding = true
	m.links[peer] = l
	m.running.Go(func() {
		if err := l.write(m.queues[peer], m.ctx.Done()); err != nil {
			m.fail(m.lost(peer, err))
		}
	})
}

// lostPeer is a failure that doing the work again may get past.
type lostPeer struct{ error }

func (m *Mesh) lost(peer int, cause error) error {
	if errors.Is(cause, os.ErrDeadlineExceeded) {
		return lostPeer{fmt.Errorf("%s has been silent for %s", m.seats[peer], m.timeout)}
	}
	return lostPeer{fmt.Errorf("%s broke off its connection (%w)", m.seats[peer], briefly(cause))}
}

// Traffic counts the bytes that have crossed this worker's connections, with all that TLS adds.
func (m *Mesh) Traffic() (sent, received int64) {
	for _, l := range m.links {
		if l.socket != nil {
			sent, received = sent+l.socket.sent.Load(), received+l.socket.received.Load()
		}
	}
	return sent, received
}

// part says goodbye and waits for everyone's, so that all know that all have finished.
func (m *Mesh) part() error {
	for _, q := range m.queues {
		q.put(nil)
	}
	go func() {
		m.running.Wait()
		m.fail(errGoodbye)
	}()
	<-m.ctx.Done()
	if cause := context.Cause(m.ctx); !errors.Is(cause, errGoodbye) {
		return cause
	}
	return nil
}

// close returns once no handler runs any more.
func (m *Mesh) close() {
	m.fail(nil)
	for _, l := range m.links {
		if l.socket != nil {
			_ = l.socket.Close()
		}
	}
	m.running.Wait()
}
