package rounds_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/internal/job"
)

// cost is what one worker spends on a round, or on one of its steps.
type cost struct {
	wall, cpu time.Duration
	bytes     float64
}

// beyond shares out what c takes more than base among so many steps or merges.
func (c cost) beyond(base cost, n int) cost {
	return cost{(c.wall - base.wall) / time.Duration(n), (c.cpu - base.cpu) / time.Duration(n), (c.bytes - base.bytes) / float64(n)}
}

const (
	roundCost         = 1200 * time.Millisecond // of the slowest engine, as a standalone cluster
	projectedExamples = 6_000_000               // in an epoch
)

var (
	fastLine, slowLine = line{100 * time.Microsecond, 10_000}, line{250 * time.Microsecond, 1000}
	delayedLines       = []line{{2 * time.Millisecond, 1000}, {10 * time.Millisecond, 1000}, {2 * time.Millisecond, 200}}
)

// workload is a Fashion-MNIST model, with how many workers' steps make a fair measurement.
type workload struct {
	name, dir string
	steps     int
}

func fashion(b *testing.B, name string, steps int) workload {
	needNamespaces(b)
	if os.Getenv("FASHION_MNIST") == "" {
		b.Skip("FASHION_MNIST is not set; see docs/development.md")
	}
	dir, _ := trained(b, "../../../../examples/fashion-"+name+".yaml", "train.sync=allreduce", "train.epochs=1", "platform.trace=false",
		"data.path="+filepath.Join(os.Getenv("FASHION_MNIST"), "train-images-idx3-ubyte.gz"))
	return workload{name, dir, steps}
}

// round runs a round of about so many steps, on one host if there is no line.
func (w workload) round(b *testing.B, t job.Train, l *line, steps int) (c cost, taken int) {
	b.Helper()
	var h *hosts
	if l == nil {
		h = newHosts(b, 1, w.dir)
	} else {
		h = newHosts(b, t.Workers, w.dir).delayed(*l)
	}
	run, err := h.Folder.ReadRun(b.Context())
	noError(b, err)
	train := &run.Job.Train
	train.Workers, train.Sync, train.Staleness, train.Compression = t.Workers, t.Sync, t.Staleness, t.Compression
	train.BatchSize, train.Rounds = cmp.Or(t.BatchSize, train.BatchSize), cmp.Or(t.Rounds, train.Rounds)
	noError(b, train.ResolveSync())
	perEpoch := min(steps, int(run.Counts.Training)/(t.Workers*train.BatchSize))
	train.Epochs, run.Counts.Training = steps/perEpoch, int64(perEpoch*t.Workers*train.BatchSize)
	noError(b, h.Folder.WriteRun(b.Context(), run))

	var workers []int
	for worker := range t.Workers {
		workers = append(workers, worker)
	}
	processes, began := h.start(workers...), time.Now()
	for _, p := range processes {
		_, err := p.result()
		noError(b, err)
		c.cpu += (p.ProcessState.UserTime() + p.ProcessState.SystemTime()) / time.Duration(t.Workers)
	}
	c.wall, c.bytes = time.Since(began), h.bytesSent()*float64(h.count)/float64(t.Workers)
	h.noticed(0)
	noError(b, os.RemoveAll(h.Folder.Dir))
	return c, train.Epochs * perEpoch
}

// bytesSent is what the first host's interfaces have sent, by the kernel's count.
func (h *hosts) bytesSent() (bytes float64) {
	text, err := exec.CommandContext(h.t.Context(), "ip", "-n", h.name(0), "-json", "-statistics", "link").Output()
	noError(h.t, err)
	var interfaces []struct {
		Stats64 struct{ TX struct{ Bytes float64 } }
	}
	noError(h.t, json.Unmarshal(text, &interfaces))
	for _, i := range interfaces {
		bytes += i.Stats64.TX.Bytes
	}
	return bytes
}

// step is the difference between a long round and a short one.
func (w workload) step(b *testing.B, t job.Train, l *line, steps int) cost {
	b.Helper()
	short, few := w.round(b, t, l, 4)
	long, many := w.round(b, t, l, 4+steps)
	return long.beyond(short, many-few)
}

// over is the model: a worker's CPU time, a push and its answer, and its bytes.
// With more workers than cores, they take turns.
func (c cost) over(l line, workersToACore float64) time.Duration {
	return time.Duration(float64(c.cpu)*max(1, workersToACore)) + 2*l.latency + l.transfer(c.bytes)
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f", d.Seconds()*1e3) }

func row(cells ...any) {
	fmt.Printf("|"+strings.Repeat(" %v |", len(cells))+"\n", cells...)
}

func errorOf(formula, measured time.Duration) string {
	return fmt.Sprintf("%+.0f%%", 100*(float64(formula)/float64(measured)-1))
}

// BenchmarkModes prints the times of docs/benchmarks.md for workers that share every step.
func BenchmarkModes(b *testing.B) {
	w := fashion(b, "mlp", 2400)
	row("sync", "staleness", "compression", "ms a step on one host", "at 2 ms and 1 Gb/s")
	for _, t := range []job.Train{
		{Sync: job.SyncAllReduce},
		{Sync: job.SyncAllReduce, Compression: job.CompressBF16},
		{Sync: job.SyncAllReduce, Compression: job.CompressThreshold},
		{Sync: job.SyncServer, Staleness: "0"},
		{Sync: job.SyncServer, Staleness: "2"},
		{Sync: job.SyncServer, Staleness: "2", Compression: job.CompressThreshold},
	} {
		t.Workers = 2
		row(t.Sync, t.Staleness, t.Compression, milliseconds(w.step(b, t, nil, 800).wall), milliseconds(w.step(b, t, &line{2 * time.Millisecond, 1000}, 200).wall))
	}
}
