//go:build linux

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

type tally struct {
	clients   int
	elapsed   time.Duration
	latencies []time.Duration
	versions  map[string]bool
	errors    int
	batches   float64
	err       error
}

func (t tally) String() string {
	slices.Sort(t.latencies)
	n := len(t.latencies)
	at := func(share float64) float64 { return t.latencies[int(share*float64(n-1))].Seconds() * 1e3 }
	return fmt.Sprintf("| %d | %d | %.0f | %d | %.2f | %.2f | %.1f | %d | %.1f |",
		t.clients, n, float64(n)/t.elapsed.Seconds(), t.errors, at(0.5), at(0.99), at(1), len(t.versions), float64(n)/t.batches)
}

// load keeps clients sending, each on a connection of its own, while meanwhile runs.
func (b *bench) load(clients int, meanwhile func()) tally {
	const batches = "gradbeam_batch_rows_count"
	before, errBefore := b.metric(batches)
	t, start := tally{clients: clients, versions: map[string]bool{}}, time.Now()
	var mu sync.Mutex
	var done atomic.Bool
	var group sync.WaitGroup
	for c := range clients {
		group.Go(func() {
			client := &http.Client{Transport: new(http.Transport)}
			defer client.CloseIdleConnections()
			for i := c; i == c || !done.Load(); i += clients {
				sent := time.Now()
				version, err := b.ask(client, i%len(b.rows))
				latency := time.Since(sent)
				mu.Lock()
				if t.latencies = append(t.latencies, latency); err != nil {
					t.errors, t.err = t.errors+1, cmp.Or(t.err, err)
				} else {
					t.versions[version] = true
				}
				mu.Unlock()
			}
		})
	}
	meanwhile()
	done.Store(true)
	group.Wait()
	t.elapsed = time.Since(start)
	after, errAfter := b.metric(batches)
	t.batches, t.err = after-before, cmp.Or(t.err, errBefore, errAfter)
	return t
}

func (b *bench) ask(client *http.Client, row int) (version string, err error) {
	response, err := client.Post(b.url+"/predict", "application/json", bytes.NewReader(b.rows[row]))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	version = response.Header.Get("Gradbeam-Model")
	if want := b.answers[version]; err == nil && (want == nil || !bytes.Equal(got, want[row])) {
		return "", fmt.Errorf("row %d: model %q answered %s, %s, which predict did not write", row, version, response.Status, bytes.TrimSpace(got))
	}
	if err == nil && version != b.first {
		b.swapSeen.Store(true)
	}
	return version, err
}

func (b *bench) metric(name string) (value float64, err error) {
	response, err := http.Get(b.url + "/metrics")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(page), "\n"+name+" ")
	if _, err := fmt.Sscan(rest, &value); err != nil {
		return 0, fmt.Errorf("the metrics have no %s", name)
	}
	return value, nil
}
