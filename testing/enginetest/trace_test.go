//go:build linux

package enginetest_test

import (
	"github.com/gradbeam/gradbeam/internal/report"
	"github.com/gradbeam/gradbeam/internal/trace"
	"github.com/gradbeam/gradbeam/io/storage"
)

// checkTraces checks that what workers in other processes measured has reached the site's traces.
func (s site) checkTraces() {
	s.t.Helper()
	for name, stage := range map[string]trace.Stage{"run": trace.Train, "churn": trace.Train, "scores": trace.Predict} {
		r, _, err := report.Read(s.t.Context(), storage.Join(s.dir, name))
		check(s.t, err)
		var want int64
		for _, line := range r.Rounds {
			want += line.Examples
		}
		if r.Scored != nil {
			want = r.Scored.Rows
		}
		got, driver := trace.Sum(r.Trace.Of(stage)), trace.Sum(r.Trace.Of(trace.Command))
		if got.Rows != want || got.Compute <= 0 || r.Trace.Usage().CPU <= 0 || got.Process != "" && got.Process == driver.Process {
			s.t.Errorf("%s has %d rows, and its spans add up to %+v", name, want, got)
		}
	}
}
