package main

import (
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/ptest"

	"github.com/gradbeam/gradbeam/testing/pipetest"
	"github.com/gradbeam/gradbeam/transforms/infer"
)

func TestMain(m *testing.M) { pipetest.Main(m) }

func init() { register.Function3x0(followingTheRule) }

func followingTheRule(c Customer, p infer.Prediction, emit func(Customer)) {
	if leaves := c.Unsolved >= 2 || c.Unsolved == 1 && c.Plan == "monthly"; leaves == (p.Probability >= 0.5) {
		emit(c)
	}
}

func TestTheModelFindsWhyCustomersLeave(t *testing.T) {
	p, s := beam.NewPipelineWithRoot()
	passert.Count(s, beam.ParDo(s, followingTheRule, score(s, t.TempDir())), "right predictions", customers/10)
	ptest.RunAndValidate(t, p)
}
