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

// secondStart is the mean time of a start after the first.
func secondStart(b *testing.B, o runners.Options) float64 {
	start(b, o)
	var total time.Duration
	for b.Loop() {
		total += start(b, o)
	}
	return total.Seconds() / float64(b.N)
}

func BenchmarkSecondStart(b *testing.B) {
	for _, e := range []enginetest.Engine{enginetest.Flink1, enginetest.Spark} {
		var copied float64
		b.Run(string(e)+"/copied", func(b *testing.B) {
			_, o := e.Cluster(b)
			copied = secondStart(b, o)
			b.ReportMetric(copied, "s/start")
		})
		b.Run(string(e)+"/carried", func(b *testing.B) {
			_, o := e.BareCluster(b)
			carried := secondStart(b, o)
			b.ReportMetric(carried, "s/start")
			b.ReportMetric(carried/copied, "x-copied")
		})
	}
}
