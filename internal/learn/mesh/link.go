package mesh

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A frame is a message after its length, or one of these in the length's place.
const (
	ping    = math.MaxUint32 - 1
	goodbye = math.MaxUint32

	largestMessage = math.MaxInt32
	pingsInTimeout = 8
)

// socket lies under TLS, which would otherwise make a system call for every
// 16 kB. It counts the bytes, and fails a read after a silence.
type socket struct {
	net.Conn
	in  *bufio.Reader
	out *bufio.Writer
	// holding is set once the handshake is over and the link flushes by itself.
	holding        bool
	timeout        time.Duration
	sent, received atomic.Int64
}

func newSocket(conn net.Conn, timeout time.Duration, workers int) *socket {
	s, size := &socket{Conn: conn, timeout: timeout}, min(max(2<<20/workers, 16<<10), 256<<10)
	s.in, s.out = bufio.NewReaderSize(readerFunc(s.receive), size), bufio.NewWriterSize(conn, size)
	return s
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (s *socket) receive(p []byte) (int, error) {
	if err := s.SetReadDeadline(time.Now().Add(s.timeout)); err != nil {
		return 0, err
	}
	n, err := s.Conn.Read(p)
	s.received.Add(int64(n))
	return n, err
}

func (s *socket) Read(p []byte) (int, error) { return s.in.Read(p) }

func (s *socket) Write(p []byte) (int, error) {
	s.sent.Add(int64(len(p)))
	if s.holding {
		return s.out.Write(p)
	}
	return s.Conn.Write(p)
}

// queue holds messages for one receiver. It has no limit, so that no sender
// ever waits; the protocol above bounds what is under way.
type queue struct {
	mu       sync.Mutex
	messages [][]byte
	filled   chan struct{}
}

func newQueue() *queue { return &queue{filled: make(chan struct{}, 1)} }

// put adds a message. A nil one is the last.
func (q *queue) put(message []byte) {
	q.mu.Lock()
	q.messages = append(q.messages, message)
	q.mu.Unlock()
	select {
	case q.filled <- struct{}{}:
	default:
	}
}

func (q *queue) takeAll() (messages [][]byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	messages, q.messages = q.messages, nil
	return messages
}

// link is the connection with one peer.
type link struct {
	socket *socket
	conn   *tls.Conn
}

// write sends what is queued, and pings in between, until the last message or stop.
func (l link) write(q *queue, stop <-chan struct{}) error {
	ticker := time.NewTicker(l.socket.timeout / pingsInTimeout)
	defer ticker.Stop()
	for {
		var messages [][]byte
		select {
		case <-stop:
			return nil
		case <-ticker.C:
			if err := l.writeFrame(ping, nil); err != nil {
				return err
			}
		case <-q.filled:
			messages = q.takeAll()
		}
		for _, message := range messages {
			if message == nil {
				return cmp.Or(l.writeFrame(goodbye, nil), l.socket.out.Flush())
			}
			if err := l.writeFrame(uint32(len(message)), message); err != nil {
				return err
			}
			Recycle(message)
		}
		if err := l.socket.out.Flush(); err != nil {
			return err
		}
	}
}

func (l link) writeFrame(length uint32, message []byte) error {
	if _, err := l.conn.Write(binary.LittleEndian.AppendUint32(nil, length)); err != nil {
		return err
	}
	_, err := l.conn.Write(message)
	return err
}

var errGoodbye = errors.New("the peer has finished")

// read returns the next message.
func (l link) read() ([]byte, error) {
	for {
		var head [4]byte
		if _, err := io.ReadFull(l.conn, head[:]); err != nil {
			return nil, err
		}
		switch length := binary.LittleEndian.Uint32(head[:]); {
		case length == ping:
		case length == goodbye:
			return nil, errGoodbye
		case length > largestMessage:
			return nil, fmt.Errorf("it announced a message of %d bytes", length)
		default:
			message := Buffer(int(length))[:length]
			_, err := io.ReadFull(l.conn, message)
			return message, err
		}
	}
}
