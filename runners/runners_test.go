package runners_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/testing/pipetest"
)

func TestMain(m *testing.M) {
	if style := os.Getenv(asLogger); style != "" {
		logAroundAJob(style)
		return
	}
	pipetest.Main(m)
}

func init() {
	beam.RegisterDoFn(&failFn{})
	beam.RegisterDoFn(failMerge)
	beam.RegisterDoFn(pass)
	beam.RegisterDoFn(outOfRange)
	beam.RegisterDoFn(linger)
	beam.RegisterDoFn(failOnceLingering)
	beam.RegisterDoFn(countRuns)
	beam.RegisterDoFn(inflate)
	beam.RegisterDoFn(length)
	beam.RegisterDoFn(readVariable)
}

const complaint = "sales.csv line 3: \"12 EUR\" is not a number\n(set it to category)"

type failFn struct{ In string }

func (f *failFn) fail(method string) error {
	if f.In == method {
		return errors.New(complaint)
	}
	return nil
}

func (f *failFn) Setup() error                        { return f.fail("Setup") }
func (f *failFn) StartBundle(func(int)) error         { return f.fail("StartBundle") }
func (f *failFn) ProcessElement(int, func(int)) error { return f.fail("ProcessElement") }
func (f *failFn) FinishBundle(func(int)) error        { return f.fail("FinishBundle") }

func failMerge(int, int) (int, error) { return 0, errors.New(complaint) }
func pass(x int, emit func(int))      { emit(x) }
func outOfRange(i int) int            { return []int{}[i] }
func inflate(n int) []byte            { return make([]byte, n) }
func length(b []byte) int             { return len(b) }
func readVariable(name string) string { return os.Getenv(name) }

func open(t testing.TB, o runners.Options) *runners.Runner {
	t.Helper()
	r, err := runners.Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

func pipeline(build func(s beam.Scope)) *beam.Pipeline {
	p, s := beam.NewPipelineWithRoot()
	build(s)
	return p
}

func trivial() *beam.Pipeline {
	return pipeline(func(s beam.Scope) { passert.Equals(s, beam.ParDo(s, pass, beam.Create(s, 1)), 1) })
}

func TestAFailedJobReportsTheDoFnsOwnMessage(t *testing.T) {
	steps := map[string]func(beam.Scope, beam.PCollection){
		"combiner": func(s beam.Scope, in beam.PCollection) { beam.Combine(s, failMerge, in) },
		"keyed combiner": func(s beam.Scope, in beam.PCollection) {
			beam.CombinePerKey(s, failMerge, beam.AddFixedKey(s, in))
		},
	}
	for _, method := range []string{"Setup", "StartBundle", "ProcessElement", "FinishBundle"} {
		steps[method] = func(s beam.Scope, in beam.PCollection) { beam.ParDo(s, &failFn{method}, in) }
	}
	r := open(t, runners.Options{})
	for name, step := range steps {
		err := r.Run(t.Context(), pipeline(func(s beam.Scope) { step(s, beam.ParDo(s, pass, beam.Create(s, 1, 2))) }))
		if !errors.Is(err, runners.ErrDoFn) || err.Error() != complaint {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAPanicIsOneLineWithItsPlace(t *testing.T) {
	err := open(t, runners.Options{}).Run(t.Context(), pipeline(func(s beam.Scope) { beam.ParDo(s, outOfRange, beam.Create(s, 7)) }))
	want := regexp.MustCompile(`^panic in runners_test.outOfRange \(runners_test.go:\d+\): runtime error: index out of range \[7\] with length 0$`)
	if !want.MatchString(fmt.Sprint(err)) {
		t.Errorf("got %v", err)
	}
}

var (
	lingering chan struct{}
	lingered  atomic.Bool
	laterRuns atomic.Int32
)

// linger waits to be cancelled, and then takes a while to clean up.
func linger(ctx context.Context, x int) int {
	close(lingering)
	<-ctx.Done()
	time.Sleep(50 * time.Millisecond)
	lingered.Store(true)
	return x
}

func failOnceLingering(int) error {
	<-lingering
	return errors.New(complaint)
}

func countRuns([]byte, func(*int) bool) { laterRuns.Add(1) }

func TestRunOutlastsItsDoFnsAndStartsNoLaterStage(t *testing.T) {
	r := open(t, runners.Options{})
	interrupt := errors.New("interrupted")
	for _, want := range []string{interrupt.Error(), complaint} {
		lingering = make(chan struct{})
		lingered.Store(false)
		ctx, cancel := context.WithCancelCause(t.Context())
		p, s := beam.NewPipelineWithRoot()
		beam.ParDo0(s, countRuns, beam.Impulse(s), beam.SideInput{Input: beam.ParDo(s, linger, beam.Create(s, 1))})
		if want == complaint {
			beam.ParDo0(s, failOnceLingering, beam.Create(s, 1))
		} else {
			go func() { <-lingering; cancel(interrupt) }()
		}
		err := r.Run(ctx, p)
		cancel(nil)
		if fmt.Sprint(err) != want || !lingered.Load() || laterRuns.Load() > 0 {
			t.Errorf("want %q: got %v; DoFn returned: %v; later stage ran %d times", want, err, lingered.Load(), laterRuns.Load())
		}
	}
}

func TestCloseCancelsJobsAndRefusesNewOnes(t *testing.T) {
	r := open(t, runners.Options{})
	lingering = make(chan struct{})
	go func() { <-lingering; _ = r.Close() }()
	for _, p := range []*beam.Pipeline{pipeline(func(s beam.Scope) { beam.ParDo(s, linger, beam.Create(s, 1)) }), trivial()} {
		if err := r.Run(t.Context(), p); fmt.Sprint(err) != "the runner is closed" || errors.Is(err, runners.ErrDoFn) {
			t.Errorf("got %v", err)
		}
	}
}

func TestCancellingAtAnyMomentLeavesTheRunnerUsable(t *testing.T) {
	r := open(t, runners.Options{})
	for i := range 60 {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*300*time.Microsecond)
		if err := r.Run(ctx, trivial()); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("job %d: %v", i, err)
		}
		cancel()
	}
	if err := r.Run(t.Context(), trivial()); err != nil {
		t.Error(err)
	}
}

func TestALargeElementCrossesAShuffle(t *testing.T) {
	const size = 200 << 20
	err := open(t, runners.Options{}).Run(t.Context(), pipeline(func(s beam.Scope) {
		passert.Equals(s, beam.ParDo(s, length, beam.Reshuffle(s, beam.ParDo(s, inflate, beam.Create(s, size)))), size)
	}))
	if err != nil {
		t.Error(err)
	}
}

func TestEnvHoldsUntilClose(t *testing.T) {
	const name = "GRADBEAM_TEST_VARIABLE"
	t.Setenv(name, "before")
	r := open(t, runners.Options{Env: map[string]string{name: "during"}})
	err := r.Run(t.Context(), pipeline(func(s beam.Scope) { passert.Equals(s, beam.ParDo(s, readVariable, beam.Create(s, name)), "during") }))
	if err := errors.Join(err, r.Close()); err != nil || os.Getenv(name) != "before" {
		t.Errorf("error %v, and afterwards the variable is %q", err, os.Getenv(name))
	}
}

func TestOnlyVerboseLogsAndNoFileIsLeft(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	for _, verbose := range []bool{false, true} {
		var log bytes.Buffer
		r := open(t, runners.Options{Verbose: verbose, Log: &log})
		if err := errors.Join(r.Run(t.Context(), trivial()), r.Close()); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(log.String(), "pipeline done") != verbose {
			t.Errorf("verbose %v: logged %q", verbose, &log)
		}
	}
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestBeamsNamesMeanLocal(t *testing.T) {
	for _, name := range []string{"", "local", "direct", "prism", "DirectRunner"} {
		r := open(t, runners.Options{Runner: name, Engine: map[string]string{"rounds_per_job": "7"}})
		if r.Name() != "local" || r.Slots() != 1 || r.Traits().RoundsPerJob != 7 {
			t.Errorf("%q: got %s with %d slots and %d rounds", name, r.Name(), r.Slots(), r.Traits().RoundsPerJob)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	t.Setenv("HOME", t.TempDir()) // where no pool has left a secret
	t.Setenv("XDG_CONFIG_HOME", "")
	server := httptest.NewServer(nil)
	server.Close()
	closed := server.Listener.Addr().String()
	for want, o := range map[string]runners.Options{
		`unknown runner "flinq": use one of`:           {Runner: "flinq"},
		"takes no master or endpoint":                  {Master: closed},
		"so give one":                                  {Master: closed, Endpoint: closed},
		"parallelism is -1":                            {Parallelism: -1},
		`no engine option "version"`:                   {Engine: map[string]string{"version": "2.0"}},
		`workers is "docker"`:                          {Runner: "flink", Engine: map[string]string{"workers": "docker"}},
		"only for process workers":                     {Runner: "spark", Engine: map[string]string{"workers": "pool", "worker_command": "gradbeam"}},
		"no Beam job server answers at " + closed:      {Runner: "flink", Endpoint: closed},
		"no Flink cluster answers at http://" + closed: {Runner: "flink", Master: closed},
		"no Spark master answers at spark://" + closed: {Runner: "spark", Master: closed},
		"needs the engine options project":             {Runner: "dataflow"},
		"jars has no effect":                           {Runner: "spark", Endpoint: closed, Engine: map[string]string{"jars": "/opt/jars"}},
		"give the cluster as the master":               {Runner: "flink", Engine: map[string]string{"rest": closed}},
		"in the variable GRADBEAM_SPARK_SECRET":        {Runner: "spark", Engine: map[string]string{"spark.authenticate.secret": "made-up"}},
		"set GRADBEAM_POOL_SECRET":                     {Runner: "spark", Endpoint: closed, Engine: map[string]string{"workers": "pool"}},
		"GOGC is read when a process starts":           {Env: map[string]string{"GOGC": "17"}},
		`rounds_per_job is "0"`:                        {Engine: map[string]string{"rounds_per_job": "0"}},
	} {
		if _, err := runners.Open(t.Context(), o); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkTrivialJob(b *testing.B) {
	r := open(b, runners.Options{})
	for b.Loop() {
		if err := r.Run(b.Context(), trivial()); err != nil {
			b.Fatal(err)
		}
	}
}
