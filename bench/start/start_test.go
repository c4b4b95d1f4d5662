// Package start times how soon a cluster runs a command's first job, with the files carried and with them copied by hand.
package start

import (
	"errors"
	"io"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/testing/enginetest"
	"github.com/gradbeam/gradbeam/testing/pipetest"
)

func TestMain(m *testing.M) { pipetest.Main(m) }

// start does what a command does, up to the end of a job that has no work.
func start(b *testing.B, o runners.Options) time.Duration {
	began := time.Now()
	o.Log = io.Discard
	r, err := runners.Open(b.Context(), o)
	if err != nil {
		b.Fatal(err)
	}
	p, s := beam.NewPipelineWithRoot()
	beam.Reshuffle(s, beam.Create(s, 1, 2))
	err = r.Run(b.Context(), p)
	took := time.Since(began)
	if err := errors.Join(err, r.Close()); err != nil {
		b.Fatal(err)
	}
	return took
}

// BenchmarkSecondStart has two clusters take turns, so that a busy machine slows both alike.
func BenchmarkSecondStart(b *testing.B) {
	for _, e := range []enginetest.Engine{enginetest.Flink1, enginetest.Flink2, enginetest.Spark} {
		b.Run(string(e), func(b *testing.B) {
			_, installed := e.Cluster(b)
			_, bare := e.BareCluster(b)
			for _, o := range []runners.Options{installed, bare} {
				delete(o.Engine, "class_archive") // as users have it
				start(b, o)
			}
			var copied, carried time.Duration
			for b.Loop() {
				copied += start(b, installed)
				carried += start(b, bare)
			}
			b.ReportMetric(copied.Seconds()/float64(b.N), "s/copied")
			b.ReportMetric(carried.Seconds()/float64(b.N), "s/carried")
			b.ReportMetric(carried.Seconds()/copied.Seconds(), "x-copied")
		})
	}
}
