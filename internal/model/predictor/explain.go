package predictor

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/kernels"
)

// explainCost is about how many times as long a row takes with its reasons.
const explainCost = 500

// limitReasons refuses reasons that the model cannot give, and asks for no more than it has columns.
func (p *Predictor) limitReasons(h *head) error {
	_, explains := p.Scorer.(model.Explainer)
	switch {
	case h.Explain == 0:
		return nil
	case h.Explain < 0:
		return fmt.Errorf("`Explain` is %d, but cannot be negative", h.Explain)
	case h.clusters != nil:
		return errors.New("`Explain` is for classes and numbers; the run's report says what sets each cluster apart")
	case !explains:
		return errors.New("`Explain` takes gradbeam's own models, XGBoost's and LightGBM's: another program's network or ONNX file does not say what a usual row is")
	case h.tensors != nil:
		return errors.New("`Explain` is for the model's answer: leave out `predict.output`")
	}
	h.Explain = min(h.Explain, len(p.Spec.Columns))
	return nil
}

func (h head) reasonColumns() (columns []outputColumn) {
	for rank := range h.Explain {
		name := "reason" + strconv.Itoa(rank+1)
		columns = append(columns,
			outputColumn{name, func(a Answers) (arrow.Array, error) {
				return build(array.NewStringBuilder, every(a.Reasons, h.Explain, rank)), nil
			}},
			outputColumn{name + "_effect", func(a Answers) (arrow.Array, error) {
				return build(array.NewFloat32Builder, every(a.Effects, h.Explain, rank)), nil
			}})
	}
	return columns
}

// explain gives each row that was answered so many reasons. rows has the records' places in their batch.
func (p *Predictor) explain(a *Answers, spec *features.Spec, count int, rows []int, records [][]byte) error {
	if len(spec.Columns) != len(p.Spec.Columns) {
		spec = p.Spec // one list stands for all columns, which keep the model's names
	}
	a.Reasons, a.Effects = make([]string, len(a.Rows)*count), make([]float32, len(a.Rows)*count)
	errs, unit := make([]error, len(a.Rows)), cmp.Or(spec.Label.Scale, 1)
	kernels.Parallel(len(a.Rows), func(i int) {
		score := 0
		if spec.Label.Scores() > 1 {
			score = a.Classes[i]
		}
		at, _ := slices.BinarySearch(rows, a.Rows[i])
		effects, order := make([]float64, len(spec.Columns)), make([]int, len(spec.Columns))
		errs[i] = p.Scorer.(model.Explainer).Explain(effects, records[at], score)
		for column := range order {
			order[column] = column
		}
		slices.SortStableFunc(order, func(x, y int) int { return cmp.Compare(math.Abs(effects[y]), math.Abs(effects[x])) })
		for rank, column := range order[:count] {
			a.Reasons[i*count+rank], a.Effects[i*count+rank] = spec.Columns[column].Name, float32(effects[column]*unit)
		}
	})
	return cmp.Or(errs...)
}
