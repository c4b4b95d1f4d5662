package pipelines_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/testing/storetest"
)

// sparseRows gives LIBSVM rows of a million features, with up to 40 each. Of the first thousand, odd ones speak for the label 1.
func sparseRows(n int, seed uint64) string {
	r := rand.New(rand.NewPCG(seed, 1))
	var text []byte
	for range n {
		label := r.IntN(2)
		text = fmt.Appendf(text, "%d %d:1", label, 2+2*r.IntN(100)+label)
		for i := range r.IntN(40) {
			text = fmt.Appendf(text, " %d:1", 1000+25_000*i+r.IntN(25_000))
		}
		text = append(text, '\n')
	}
	return string(text)
}

func TestAMillionSparseFeatures(t *testing.T) {
	data, test := filepath.Join(t.TempDir(), "train.svm"), filepath.Join(t.TempDir(), "test.svm")
	noError(t, os.WriteFile(data, []byte(sparseRows(3000, 1)), 0o600))
	noError(t, os.WriteFile(test, []byte(sparseRows(500, 2)), 0o600))
	for _, model := range [][]string{{"data.block_mb=0.1"}, {"model.preset=mlp", "model.embedding=2", "train.epochs=3"}} {
		r := newTrial(t, data, "data.label=label").set(model...).train()
		r.said("sparse vectors: features (")
		if accuracy := r.figure("accuracy", test); accuracy < 0.97 {
			t.Errorf("%v: accuracy %v", model, accuracy)
		}
	}
}

// Under sync: server a worker holds only some rows of such an embedding, and under allreduce all.
func TestAServersWorkersLearnAsIfTheyHeldEveryRow(t *testing.T) {
	const users = 70_000
	text := []byte("user,x,rating\n")
	for i := range 3 * users {
		text = fmt.Appendf(text, "%d,%d,%d.5\n", i%users, i%3, i%users%5)
	}
	data := toyFile(t, string(text))
	run := func(sync string) *trial {
		return newTrial(t, data, "data.label=rating", "model.preset=linear", "model.embedding=2", "train.workers=2", "train.epochs=2",
			"train.batch_size=4096", "train.learning_rate=0.1", "data.block_mb=1", "train.sync="+sync).train().metEveryRound()
	}
	server, all := run("server"), run("allreduce")
	got, want := server.run().Outcome.Validation["r2"], all.run().Outcome.Validation["r2"]
	if !slices.Equal(server.weights(), all.weights()) || got != want || got < 0.5 {
		t.Errorf("the weights differ by %v, and the held-out r2 is %v and %v", largestGap(server.weights(), all.weights()), got, want)
	}
	if r2 := server.figure("r2", data); r2 < 0.5 {
		t.Errorf("the saved model has an r2 of %v, so it does not know its users", r2)
	}
}

func TestAFinishedRunKeepsOnlyWhatMoreEpochsNeed(t *testing.T) {
	r := toyTrial(t, "model.hidden=[1100, 1000]", "train.epochs=5", "train.rounds=5", "train.learning_rate=0.01").train()
	var stored int64
	for name := range r.files() {
		if info, err := os.Stat(filepath.Join(r.Out, name)); err == nil && strings.HasPrefix(name, "checkpoints/round") {
			stored += info.Size()
		}
	}
	// The last weights with Adam's two vectors, and the best weights.
	if most := 4 * int64(len(r.model())); stored > most {
		t.Errorf("the checkpoints take %d bytes, and four models %d", stored, most)
	}
	r.set("train.epochs=6").train().said("Resuming after round 5")
}

// countRequests trains on so many rows in a bucket. It gives the count of requests, and the least time between two writes of one object.
func countRequests(t testing.TB, rows int, delay time.Duration, settings ...string) (requests int, closest time.Duration) {
	t.Helper()
	gcs := storetest.StartGCS(t)
	var mu sync.Mutex
	written := map[string]time.Time{}
	closest = time.Hour
	gcs.Before(func(r *http.Request) {
		time.Sleep(delay)
		mu.Lock()
		defer mu.Unlock()
		requests++
		if name := r.URL.Query().Get("name"); r.Method == http.MethodPost && !r.URL.Query().Has("ifGenerationMatch") && !strings.Contains(name, "spill") {
			closest, written[name] = min(closest, time.Since(written[name])), time.Now()
		}
	})
	dir := t.TempDir()
	for i := range rows / 100_000 {
		noError(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".csv")), []byte(toyRows(100_000, uint64(i))), 0o600))
	}
	r := newTrial(t, dir, "data.label=label", "model.preset=linear", "train.epochs=2").set(settings...)
	r.Out = gcs.Root + "/run"
	r.train()
	return requests, closest
}

func BenchmarkRequests(b *testing.B) {
	for b.Loop() {
		few, _ := countRequests(b, 500_000, 50*time.Millisecond, "data.block_mb=1")
		many, closest := countRequests(b, 5_000_000, 50*time.Millisecond, "data.block_mb=1")
		b.ReportMetric(float64(few), "requests")
		b.ReportMetric(float64(many)/float64(few), "growth")
		b.ReportMetric(closest.Seconds(), "s-between-writes")
	}
}
