package rounds_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// workersPeak gives the most bytes that any of four worker processes held in a round of sync: server.
func workersPeak(b *testing.B, users, rows, width int) (peak uint64) {
	text := []byte("user,item,rating\n")
	for i := range rows {
		text = fmt.Appendf(text, "u%d,i%d,%d.5\n", i%users, i%1999, i%users%4+i%1999%3)
	}
	data := filepath.Join(b.TempDir(), "ratings.csv")
	noError(b, os.WriteFile(data, text, 0o600))
	dir, _ := trained(b, "", "data.path="+data, "data.label=rating", "data.task=regress", "data.columns.user=category",
		"model=recommender", fmt.Sprint("model.embedding=", width), "train.sync=server", "train.workers=4", "train.epochs=1", "train.batch_size=1024")
	for _, p := range newHosts(b, 4, dir).bridged().start(0, 1, 2, 3) {
		_, err := p.result()
		noError(b, err)
		var held uint64
		_, err = fmt.Sscanf(p.said.String(), peakFormat, &held)
		noError(b, err)
		peak = max(peak, held)
	}
	return peak
}

// BenchmarkServerMemory compares a million users with a thousand, so that the program's own memory is left out.
func BenchmarkServerMemory(b *testing.B) {
	needNamespaces(b)
	const users, width = 1_000_000, 32
	const whole = 3 * 4 * users * width // the table, and Adam's two moments
	for b.Loop() {
		small, large := workersPeak(b, 1000, 3*users, width), workersPeak(b, users, 3*users, width)
		b.ReportMetric(float64(large)/(1<<20), "peak-MB")
		b.ReportMetric(100*float64(large-small)/whole, "%-of-table")
	}
}
