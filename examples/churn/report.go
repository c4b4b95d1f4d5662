package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/transforms/infer"
)

func init() {
	register.Function3x0(describeAtRisk)
	beam.RegisterDoFn(&saveFn{})
	register.Emitter1[string]()
	register.Iter1[string]()
}

// saveAtRisk writes a line for each customer who is likely to leave.
func saveAtRisk(s beam.Scope, path string, scored beam.PCollection) {
	lines := beam.ParDo(s, describeAtRisk, scored)
	beam.ParDo0(s, &saveFn{Path: path}, beam.Impulse(s), beam.SideInput{Input: lines})
}

func describeAtRisk(c Customer, p infer.Prediction, emit func(string)) {
	if p.Probability >= 0.5 {
		emit(fmt.Sprintf("%.2f  customer %4d: %s plan, %d of %d calls unsolved\n", p.Probability, c.ID, c.Plan, c.Unsolved, c.Calls))
	}
}

type saveFn struct{ Path string }

func (fn *saveFn) ProcessElement(ctx context.Context, _ []byte, next func(*string) bool) error {
	var lines []string
	for line := ""; next(&line); {
		lines = append(lines, line)
	}
	slices.Sort(lines)
	slices.Reverse(lines)
	return storage.WriteFile(ctx, fn.Path, []byte(strings.Join(lines, "")))
}
