package pipelines

import (
	"context"
	"fmt"
	"strings"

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

// Compare is [Evaluate] for each of several models, in place of p.Model. It
// fails if they do not use or weigh the rows alike, since their figures would not compare.
func Compare(ctx context.Context, p EvaluateParams, models []string) (c Comparison, err error) {
	for _, p.Model = range models {
		report, err := Evaluate(ctx, p)
		if err != nil {
			return c, err
		}
		c.Models = append(c.Models, ModelReport{p.Model, report})
		if err := checkComparable(c.Models[0], c.Models[len(c.Models)-1]); err != nil {
			return c, err
		}
	}
	return c, nil
}

func checkComparable(a, b ModelReport) error {
	switch {
	case a.Rows != b.Rows:
		fewer := a
		if b.Rows < a.Rows {
			fewer = b
		}
		return fmt.Errorf("%s can use %d rows and %s can use %d, so their figures would not compare: mend or remove the others\nsuch as: %s",
			a.Model, a.Rows, b.Model, b.Rows, strings.Join(fewer.FirstRejects, "\n"))
	case a.Weighted != b.Weighted:
		return fmt.Errorf("only one of %s and %s weighs the rows, so their figures would not compare: use data without the column of weights",
			a.Model, b.Model)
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
