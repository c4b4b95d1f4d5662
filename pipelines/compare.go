package pipelines

import (
	"context"
	"fmt"
	"strings"

	"github.com/gradbeam/gradbeam/pipelines/internal/predicting"
	"github.com/gradbeam/gradbeam/transforms/eval"
)

// A Comparison is what `gradbeam evaluate --json` prints for several models.
type Comparison struct {
	Models []ModelReport `json:"models"`
}

// A ModelReport is one model's figures.
type ModelReport struct {
	Model string `json:"model"`
	eval.Report
}

// Compare is [Evaluate] for each of several models, in place of p.Model. It fails if they
// do not use, label or weigh the rows alike, since their figures would not compare.
func Compare(ctx context.Context, p EvaluateParams, models []string) (c Comparison, err error) {
	var first contestant
	for i, model := range models {
		p.Model = model
		next := contestant{model: model}
		if next.Measured, err = p.measure(ctx); err != nil {
			return c, err
		}
		if i == 0 {
			first = next
		}
		c.Models = append(c.Models, ModelReport{model, next.Report})
		if err := checkComparable(first, next); err != nil {
			return c, err
		}
	}
	return c, nil
}

type contestant struct {
	model string
	predicting.Measured
}

func checkComparable(a, b contestant) error {
	differ := func(x, y string) bool {
		return x != "" && y != "" && !strings.EqualFold(strings.TrimSpace(x), strings.TrimSpace(y))
	}
	switch {
	case differ(a.Label, b.Label):
		return fmt.Errorf("%s has its labels in %q and %s in %q, so their figures would not compare: name one column for both with `data.label`",
			a.model, a.Label, b.model, b.Label)
	case differ(a.Weight, b.Weight):
		return fmt.Errorf("%s weighs the rows by %q and %s by %q, so their figures would not compare: use data without those columns",
			a.model, a.Weight, b.model, b.Weight)
	case a.Rows != b.Rows:
		fewer := a
		if b.Rows < a.Rows {
			fewer = b
		}
		return fmt.Errorf("%s can use %d rows and %s can use %d, so their figures would not compare: mend or remove the others\nsuch as: %s",
			a.model, a.Rows, b.model, b.Rows, strings.Join(fewer.FirstRejects, "\n"))
	case a.Weighted != b.Weighted:
		return fmt.Errorf("only one of %s and %s weighs the rows, so their figures would not compare: use data without the column of weights",
			a.model, b.model)
	}
	return nil
}

// String lays the figures out for people, with no final newline: a line for each model, and then for each of its slices.
func (c Comparison) String() string {
	var whole, sliced []eval.Slice
	for _, m := range c.Models {
		whole = append(whole, eval.Slice{Value: m.Model, Report: m.Report})
	}
	for i := 0; len(c.Models) > 0 && i < len(c.Models[0].Slices); i++ {
		for _, m := range c.Models {
			if i < len(m.Slices) {
				sliced = append(sliced, eval.Slice{Value: fmt.Sprintf("%s, %q", m.Model, m.Slices[i].Value), Report: m.Slices[i].Report})
			}
		}
	}
	return strings.TrimSpace(eval.Compare(whole) + "\n\n" + eval.Compare(sliced))
}
