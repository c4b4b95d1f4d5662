package report

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/scorefolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/nn"
)

// A cluster makes up the traces of runs that one machine cannot have.
type cluster struct {
	rounds, workers, threads int
	engine                   float64
	// place gives a worker's process in a round, and its seconds there.
	place func(round, worker int) (process string, seconds float64)
}

func (c cluster) run() Run {
	r := Run{Path: "run", Training: &runfolder.Run{Job: job.Job{Train: job.Train{Sync: job.SyncRounds, Workers: c.workers}}}}
	now := 1e9
	for round := 1; round <= c.rounds; round++ {
		var spans []trace.Span
		for worker := range c.workers {
			process, seconds := c.place(round, worker)
			spans = append(spans, trace.Span{
				Stage: trace.Train, Round: round, Worker: worker, Process: process, Tasks: 1,
				Start: now, End: now + seconds, Seconds: seconds, Compute: seconds, Engine: c.engine, Rows: 1000,
			})
		}
		end := trace.Sum(spans).End
		for _, s := range spans {
			s.Idle = end - s.End
			r.Trace.Spans = append(r.Trace.Spans, s)
			r.Trace.Samples = append(r.Trace.Samples, trace.Sample{Process: s.Process, Start: now, End: end, CPU: s.Seconds, Threads: c.threads, Cores: 8, HostCores: 8})
		}
		now = end + c.engine
	}
	return r
}

func wantFinding(t *testing.T, r Run, kind Kind, words string) {
	t.Helper()
	found := r.Diagnose().Findings
	if kind == "" && len(found) > 0 || kind != "" && (len(found) != 1 || found[0].Kind != kind || !strings.Contains(found[0].Evidence+found[0].Remedy, words)) {
		t.Errorf("got %+v, want %q with %q", found, kind, words)
	}
}

func TestFindingsOnClusters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	slowIf := func(slow bool) float64 { return map[bool]float64{false: 10, true: 25}[slow] + random.Float64() }
	ownHost := func(worker int) string { return fmt.Sprintf("h%d:1", worker) }
	for name, c := range map[string]struct {
		cluster
		kind  Kind
		words string
	}{
		"even":          {cluster{20, 4, 8, 1, func(_, w int) (string, float64) { return ownHost(w), slowIf(false) }}, "", ""},
		"each in turn":  {cluster{20, 4, 8, 1, func(r, w int) (string, float64) { return ownHost(w), slowIf(r%4 == w) }}, "", ""},
		"two in turn":   {cluster{20, 2, 8, 1, func(r, w int) (string, float64) { return ownHost(w), slowIf(r%2 == w) }}, "", ""},
		"one is faster": {cluster{20, 3, 2, 1, func(_, w int) (string, float64) { return "h:1", slowIf(w < 2) }}, "", ""},
		"a slow host": {cluster{20, 4, 8, 1, func(r, w int) (string, float64) {
			return fmt.Sprintf("h%d:%d", (r+w)%4, r), slowIf((r+w)%4 == 2)
		}}, Straggler, "The host h2 took 2."},
		"a slow process": {cluster{20, 4, 4, 1, func(_, w int) (string, float64) { return fmt.Sprint("h:", w/2), slowIf(w < 2) }}, Straggler, "The process h:0"},
		"a slow worker":  {cluster{20, 4, 8, 1, func(_, w int) (string, float64) { return "h:1", slowIf(w == 3) }}, Straggler, "Worker 3"},
		"a shared host":  {cluster{20, 4, 8, 1, func(_, w int) (string, float64) { return fmt.Sprint("h:", w), 10 }}, TooManyThreads, "--threads 2"},
		"new processes":  {cluster{20, 1, 8, 1, func(r, _ int) (string, float64) { return fmt.Sprint("h:", r), 10 }}, "", ""},
		"a slow engine":  {cluster{200, 2, 8, 1, func(_, w int) (string, float64) { return ownHost(w), 0.4 }}, ShortRounds, "Each of 200 rounds held 400 ms"},
		"a tiny run":     {cluster{11, 2, 8, 1, func(_, w int) (string, float64) { return ownHost(w), 0.01 }}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := c.run()
			wantFinding(t, r, c.kind, c.words)
			if got, want := splitOf(r.Trace).total(), trace.Sum(r.Trace.Spans).End+c.engine-1e9; got < want-0.01 || got > want+0.01 {
				t.Errorf("the split has %v seconds of %v", got, want)
			}
		})
	}
}

func TestShortPeriodicRoundsAreNotMendedByFewerMerges(t *testing.T) {
	r := cluster{200, 2, 8, 1, func(_, w int) (string, float64) { return fmt.Sprintf("h%d:1", w), 0.4 }}.run()
	r.Training.Job.Train.Sync = job.SyncPeriodic
	wantFinding(t, r, ShortRounds, "train.sync=allreduce")
}

func TestALongRunKeepsItsFindingAndASmallPage(t *testing.T) {
	r := cluster{600, 64, 8, 1, func(_, w int) (string, float64) { return fmt.Sprintf("h%d:1", w), 10 + 20*float64(w/63) }}.run()
	r.Trace = r.Trace.Thinned(5000)
	wantFinding(t, r, Straggler, "h63 (worker 63) took 3.0 times as long for a row as the others, in 600 of 600 rounds")
	if html, err := r.Page(r.Diagnose(), time.Now()).HTML(); err != nil || len(html) > 600_000 {
		t.Errorf("the page has %d bytes, error %v", len(html), err)
	}
}

func TestLoadAloneMakesNoRunInputBound(t *testing.T) {
	r := Run{Trace: trace.Trace{
		Spans:   []trace.Span{{Stage: trace.Predict, Tasks: 1, Start: 1, End: 6, Seconds: 5, Read: 4, Compute: 1}},
		Samples: []trace.Sample{{Start: 1, End: 6, CPU: 0.5, CPUWait: 4.5}},
	}}
	wantFinding(t, r, "", "")
	r.Trace.Samples[0].CPUWait = 0.1
	wantFinding(t, r, InputBound, "80% of the run")
}

func TestOverfittingHasToLastAndToBeMoreThanChance(t *testing.T) {
	for _, c := range []struct {
		rows   int64
		losses []float64
		kind   Kind
	}{
		{5000, []float64{0.5, 0.4, 0.45, 0.5, 0.55, 0.6}, Overfitting},
		{30, []float64{0.5, 0.4, 0.45, 0.5, 0.55, 0.6}, ""},
		{5000, []float64{0.5, 0.4, 0.7, 0.7, 0.41, 0.6}, ""},
		{5000, []float64{0.05, 0.01, 0.02, 0.03, 0.04, 0.04}, ""},
		{5000, []float64{0.9, 0.8, 0.7, 0.6, 0.5, 0.4}, ""},
	} {
		r := Run{Training: &runfolder.Run{Counts: runfolder.Counts{Validation: c.rows}}}
		for i, loss := range c.losses {
			r.Rounds = append(r.Rounds, runfolder.Line{Epoch: float64(i + 1), Loss: 1 / float64(i+1), Validation: map[string]float64{"loss": loss}})
		}
		wantFinding(t, r, c.kind, "--epochs 2")
		// If training gets worse too, the rate is at fault.
		for i := range r.Rounds {
			r.Rounds[i].Loss = c.losses[i]
		}
		wantFinding(t, r, "", "")
	}
}

func TestAFasterPrecisionIsSuggestedWhereItWouldPay(t *testing.T) {
	suggested := func(seconds float64, change func(*Run)) string {
		r := cluster{20, 1, 8, 0.01, func(int, int) (string, float64) { return "h:1", seconds }}.run()
		change(&r)
		_, rest, _ := strings.Cut(r.Diagnose().Summary, "`--precision ")
		name, _, _ := strings.Cut(rest, "`")
		return name
	}
	trained := func(optimizer, precision string) func(*Run) {
		return func(r *Run) { r.Training.Job.Train.Optimizer, r.Training.Job.Train.Precision = optimizer, precision }
	}
	scored := func(precision string) func(*Run) {
		return func(r *Run) {
			r.Training, r.Scored = nil, &scorefolder.Result{LastRun: scorefolder.Scored{Precision: precision}}
		}
	}
	ifFast := func(p nn.Precision) string { return map[bool]string{true: p.String()}[p.Fast()] }
	for name, c := range map[string]struct{ got, want string }{
		"long training":   {suggested(10, trained("adamw", "")), ifFast(nn.BF16)},
		"long scoring":    {suggested(10, scored("float32")), ifFast(nn.Int8)},
		"short training":  {suggested(0.1, trained("adamw", "")), ""},
		"already in bf16": {suggested(10, trained("adamw", "bf16")), ""},
		"already in int8": {suggested(10, scored("int8")), ""},
		"training trees":  {suggested(10, trained("", "")), ""},
		"scoring trees":   {suggested(10, scored("")), ""},
	} {
		if c.got != c.want {
			t.Errorf("%s: %q is suggested, want %q", name, c.got, c.want)
		}
	}
}
