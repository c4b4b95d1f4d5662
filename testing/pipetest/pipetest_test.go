package pipetest_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/ptest"

	"github.com/gradbeam/gradbeam/testing/pipetest"
)

func TestMain(m *testing.M) { pipetest.Main(m) }

func init() { beam.RegisterDoFn(&numberFn{}) }

var numbered = beam.NewCounter("pipetest", "numbered")

type numberFn struct{ Seen state.Value[int] }

func (f *numberFn) ProcessElement(ctx context.Context, sp state.Provider, _ int, _ string) (int, error) {
	numbered.Inc(ctx, 1)
	n, _, err := f.Seen.Read(sp)
	if err != nil {
		return 0, err
	}
	return n, f.Seen.Write(sp, n+1)
}

func TestStateAndMetrics(t *testing.T) {
	result := ptest.BuildAndRun(t, func(s beam.Scope) {
		keyed := beam.AddFixedKey(s, beam.Create(s, "a", "b", "c"))
		passert.Equals(s, beam.ParDo(s, &numberFn{state.MakeValueState[int]("seen")}, keyed), 0, 1, 2)
	})
	if counters := result.Metrics().AllMetrics().Counters(); len(counters) != 1 || counters[0].Result() != 3 {
		t.Errorf("counters: %v", counters)
	}
}

func TestAFalseAssertionFails(t *testing.T) {
	p, s, numbers := ptest.Create([]any{1, 2})
	passert.Equals(s, numbers, 1, 3)
	if err := ptest.Run(p); err == nil || !strings.HasPrefix(err.Error(), "actual PCollection does not match") {
		t.Errorf("got %v", err)
	}
}

// Beam's direct runner would panic on state, and its Prism would log.
func TestBeamsLocalRunnersLeadHereAndStaySilent(t *testing.T) {
	for _, name := range []string{"direct", "prism"} {
		out, err := exec.CommandContext(t.Context(), os.Args[0], "-runner="+name, "-test.run=StateAndMetrics|FalseAssertion").CombinedOutput()
		if err != nil || !strings.HasPrefix(string(out), "PASS\n") {
			t.Errorf("-runner=%s: %v\n%s", name, err, out)
		}
	}
}
