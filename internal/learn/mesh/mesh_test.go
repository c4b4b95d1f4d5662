package mesh_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/internal/learn/mesh"
	"github.com/gradbeam/gradbeam/internal/learn/mesh/meshtest"
)

func noError(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantVerdict(t *testing.T, err error, outcome mesh.Outcome, words string) {
	t.Helper()
	if v, _ := errors.AsType[mesh.Verdict](err); v.Outcome != outcome || !strings.Contains(v.Reason, words) {
		t.Errorf("got %#v, want %s with %q", err, outcome, words)
	}
}

// greetAll sends everyone a short and a long message, and checks those that arrive.
func greetAll(m *mesh.Mesh) error {
	greeting := func(from, to, i int) []byte { return bytes.Repeat(fmt.Appendf(nil, "%d>%d ", from, to), 1+i*100_000) }
	seen, arrived := make([]int, m.Workers()), make(chan struct{}, 2*m.Workers())
	m.Serve(func(from int, message []byte) error {
		if !bytes.Equal(message, greeting(from, m.Worker(), seen[from])) {
			return fmt.Errorf("message %d from %d is %.20q", seen[from], from, message)
		}
		seen[from]++
		arrived <- struct{}{}
		return nil
	})
	for i := range 2 * m.Workers() {
		m.Send(i/2, greeting(m.Worker(), i/2, i%2))
	}
	for range cap(arrived) {
		select {
		case <-arrived:
		case <-m.Context().Done():
			return context.Cause(m.Context())
		}
	}
	return nil
}

func TestEveryWorkerReachesEveryOther(t *testing.T) {
	for _, workers := range []int{2, 7} {
		noError(t, meshtest.RunAll(t.Context(), meshtest.Configs(t, workers), greetAll)...)
	}
}

// start runs a worker in the background, and waits until it has posted its address.
func start(ctx context.Context, t *testing.T, c mesh.Config, note string, work func(*mesh.Mesh) error) (address string, result chan error) {
	t.Helper()
	result = make(chan error, 1)
	go func() { result <- mesh.Run(ctx, c, work) }()
	var seat struct{ Addresses []string }
	for text := []byte(nil); json.Unmarshal(text, &seat) != nil; time.Sleep(time.Millisecond) {
		if text, _ = c.Board.Read(ctx, note); len(result) > 0 {
			t.Fatal(<-result)
		}
	}
	if len(seat.Addresses) != 1 || !netip.MustParseAddrPort(seat.Addresses[0]).Addr().IsLoopback() {
		t.Fatalf("a worker on one host listens at %v", seat.Addresses)
	}
	return seat.Addresses[0], result
}

// newCertificate is that of a client with a key of its own.
func newCertificate(t *testing.T) (*tls.Certificate, ed25519.PublicKey) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	noError(t, err)
	signed, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	noError(t, err)
	return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: private}, public
}

func TestOnlyThoseWithASeatAreAnswered(t *testing.T) {
	configs := meshtest.Configs(t, 2)
	address, first := start(t.Context(), t, configs[0], "meeting0-seat0", greetAll)
	// A seat with no worker behind it keeps the first one answering calls.
	seated, seatedKey := newCertificate(t)
	note, _ := configs[0].Board.Read(t.Context(), "meeting0-seat0")
	var seat map[string]any
	noError(t, json.Unmarshal(note, &seat))
	seat["worker"], seat["key"] = 1, seatedKey
	note, _ = json.Marshal(seat)
	noError(t, configs[0].Board.Post(t.Context(), "meeting0-seat1", note))

	greeted := func(certificate *tls.Certificate) error {
		config := &tls.Config{InsecureSkipVerify: true} //nolint:gosec // the test is of the other side's check
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate, nil }
		conn, err := (&tls.Dialer{Config: config}).DialContext(t.Context(), "tcp", address)
		noError(t, err)
		defer conn.Close()
		_, err = io.ReadFull(conn, make([]byte, 1))
		return err
	}
	mute, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	noError(t, err)
	defer mute.Close()
	if err := greeted(&tls.Certificate{}); err == nil || !strings.Contains(err.Error(), "certificate required") {
		t.Errorf("a client with no certificate got %v", err)
	}
	stranger, _ := newCertificate(t)
	if err := greeted(stranger); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("a client with a key of its own got %v", err)
	}
	if err := greeted(&tls.Certificate{Certificate: seated.Certificate, PrivateKey: stranger.PrivateKey}); err == nil {
		t.Error("a client that had only read the board was greeted")
	}
	if err := greeted(seated); err != nil {
		t.Errorf("a client with a seat got %v", err)
	}

	// None of them has harmed the worker, which goes on with its real peer.
	noError(t, configs[0].Board.Post(t.Context(), "meeting0-verdict", []byte(`{"outcome":"again"}`)))
	noError(t, mesh.Run(t.Context(), configs[1], greetAll), <-first)
}

func TestAnAbsentWorkerIsNamedAndLearnsOfItLater(t *testing.T) {
	configs := meshtest.Configs(t, 3)
	configs[0].Timeout = 50 * time.Millisecond
	_, second := start(t.Context(), t, configs[1], "meeting0-seat1", greetAll)
	for _, err := range []error{mesh.Run(t.Context(), configs[0], greetAll), <-second, mesh.Run(t.Context(), configs[2], greetAll)} {
		wantVerdict(t, err, mesh.Fallback, "worker 2 of 3 did not start")
	}
}

// A stuckBoard never returns from posting the roster, so its worker listens and does not answer.
type stuckBoard struct{ mesh.Board }

func (b stuckBoard) Post(ctx context.Context, name string, note []byte) error {
	err := b.Board.Post(ctx, name, note)
	if strings.HasSuffix(name, "roster") {
		<-ctx.Done()
	}
	return err
}

func TestAWorkerOutOfReachIsNamedWithItsAddress(t *testing.T) {
	configs := meshtest.Configs(t, 2)
	configs[0].Board, configs[1].Timeout = stuckBoard{configs[0].Board}, 300*time.Millisecond
	address, _ := start(t.Context(), t, configs[0], "meeting0-seat0", greetAll)
	err := mesh.Run(t.Context(), configs[1], greetAll)
	wantVerdict(t, err, mesh.Fallback, "cannot reach worker 0")
	wantVerdict(t, err, mesh.Fallback, address)
}

func TestWorkersKeepToTheirPorts(t *testing.T) {
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	noError(t, err)
	defer taken.Close()
	c, port := meshtest.Configs(t, 2)[0], int(netip.MustParseAddrPort(taken.Addr().String()).Port())
	c.FirstPort, c.LastPort = port, port
	wantVerdict(t, mesh.Run(t.Context(), c, greetAll), mesh.Fallback, fmt.Sprintf("no port from %d to %d is free", port, port))

	c = meshtest.Configs(t, 2)[0]
	c.FirstPort, c.LastPort = port, port+20
	address, _ := start(t.Context(), t, c, "meeting0-seat0", greetAll)
	if got := int(netip.MustParseAddrPort(address).Port()); got <= port || got > port+20 {
		t.Errorf("the worker listens on %d, with %d taken", got, port)
	}
}

func TestTheWorkIsDoneAgainWhenALostWorkerComesBack(t *testing.T) {
	configs := meshtest.Configs(t, 3)
	announced := make(chan mesh.Verdict, 3)
	for i := range configs {
		configs[i].Announce = func(v mesh.Verdict) { announced <- v }
	}
	var calls atomic.Int32
	survivors := make(chan []error)
	go func() {
		survivors <- meshtest.RunAll(t.Context(), configs[:2], func(m *mesh.Mesh) error {
			calls.Add(1)
			return greetAll(m)
		})
	}()
	ctx, kill := context.WithCancel(t.Context())
	_ = mesh.Run(ctx, configs[2], func(*mesh.Mesh) error {
		for calls.Load() < 2 {
			time.Sleep(time.Millisecond)
		}
		kill()
		return ctx.Err()
	})
	wantVerdict(t, <-announced, mesh.Again, "worker 2 (process")
	noError(t, mesh.Run(t.Context(), configs[2], greetAll))
	noError(t, <-survivors...)
	if calls.Load() != 4 || len(announced) > 0 {
		t.Errorf("the two others worked %d times, with %d more verdicts", calls.Load(), len(announced))
	}
}

func TestOneWorkersErrorEndsAllInItsWords(t *testing.T) {
	own := errors.New("the loss became NaN")
	errs := meshtest.RunAll(t.Context(), meshtest.Configs(t, 3), func(m *mesh.Mesh) error {
		if m.Worker() == 1 {
			return own
		}
		return greetAll(m)
	})
	wantVerdict(t, errs[0], mesh.Failed, own.Error())
	wantVerdict(t, errs[2], mesh.Failed, own.Error())
	if !errors.Is(errs[1], own) {
		t.Errorf("the worker itself got %v", errs[1])
	}
}

func TestASecondCopyWaitsForTheResultWhileThereIsProgress(t *testing.T) {
	configs := meshtest.Configs(t, 2)
	noError(t, meshtest.RunAll(t.Context(), configs, greetAll)...)
	second, looks := configs[0], 0
	second.Timeout = time.Millisecond
	second.Progress = func(ctx context.Context) time.Time {
		if looks++; looks == 5 {
			noError(t, second.Board.Post(ctx, second.Result(), nil))
		}
		return time.Unix(int64(looks), 0)
	}
	if err := mesh.Run(t.Context(), second, greetAll); !errors.Is(err, mesh.ErrDone) {
		t.Errorf("got %v", err)
	}
}

func TestALossIsNoNewsOnceOtherCopiesHaveFinished(t *testing.T) {
	configs := meshtest.Configs(t, 2)
	configs[0].Announce = func(v mesh.Verdict) { t.Errorf("announced %#v", v) }
	working := make(chan struct{})
	_, first := start(t.Context(), t, configs[0], "meeting0-seat0", func(m *mesh.Mesh) error {
		close(working)
		return greetAll(m)
	})
	ctx, leave := context.WithCancel(t.Context())
	_ = mesh.Run(ctx, configs[1], func(*mesh.Mesh) error {
		<-working
		noError(t, configs[1].Board.Post(ctx, configs[1].Result(), nil))
		leave()
		return ctx.Err()
	})
	for seat := []byte(nil); seat == nil; time.Sleep(time.Millisecond) {
		seat, _ = configs[0].Board.Read(t.Context(), "meeting1-seat0")
	}
	noError(t, configs[0].Board.Post(t.Context(), configs[0].Result(), nil))
	if err := <-first; !errors.Is(err, mesh.ErrDone) {
		t.Errorf("got %v", err)
	}
}

func TestASecondCopyWithNoResultToWaitForFails(t *testing.T) {
	configs := meshtest.Configs(t, 2)
	noError(t, meshtest.RunAll(t.Context(), configs, greetAll)...)
	configs[1].Timeout = time.Millisecond
	wantVerdict(t, mesh.Run(t.Context(), configs[1], greetAll), mesh.Failed, "the engine ran worker 1 again")
}
