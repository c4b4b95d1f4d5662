// This file shows how to test a pipeline of your own.
package tinymodel_test

import (
	"fmt"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/ptest"

	"github.com/gradbeam/gradbeam/testing/pipetest"
	"github.com/gradbeam/gradbeam/testing/tinymodel"
	"github.com/gradbeam/gradbeam/transforms/infer"
)

func TestMain(m *testing.M) { pipetest.Main(m) }

func init() { register.Function2x1(describe) }

type Customer struct {
	Name   string
	Calls  int
	Months *int
	Plan   string
}

func describe(c Customer, p infer.Prediction) string {
	return fmt.Sprintf("%s: %s %.4f", c.Name, p.Label, p.Probability)
}

func TestDocumentedPredictions(t *testing.T) {
	p, s := beam.NewPipelineWithRoot()
	customers := beam.Create(s,
		Customer{"Ada", 3, new(4), "basic"},
		Customer{"Bo", 1, nil, "pro"},
		Customer{"Cy", 0, new(12), "pro"},
	)

	out := infer.Predict(s, infer.Load(s, tinymodel.Write(t)), customers)

	passert.Equals(s, beam.ParDo(s, describe, out.Rows), "Ada: yes 0.9526", "Bo: yes 0.5000", "Cy: no 0.0180")
	passert.Empty(s, out.Rejects)
	ptest.RunAndValidate(t, p)
}
