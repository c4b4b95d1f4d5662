package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/pipelines/internal/report/page"
)

// heldOutLoss is on the scale of the training loss or near it: for a regression, the share of the variance that is left.
func heldOutLoss(l runfolder.Line) (float64, bool) {
	if loss, ok := l.Validation["loss"]; ok {
		return loss, true
	}
	r2, ok := l.Validation["r2"]
	return 1 - r2, ok
}

// overfitting looks for a held-out loss that has risen from its lowest and stayed up, while the training loss fell.
func (e exam) overfitting() *Finding {
	const (
		settled            = 3 // rounds at the end that must all be worse
		leastRatio         = 1.1
		leastRise          = 0.05
		mostTrainingChange = 0.9
	)
	loss := func(l runfolder.Line) float64 { x, _ := heldOutLoss(l); return x }
	byLoss := func(a, b runfolder.Line) int { return cmp.Compare(loss(a), loss(b)) }
	lines := slices.DeleteFunc(e.points(), func(l runfolder.Line) bool { _, ok := heldOutLoss(l); return !ok })
	// Boosting goes past its best on purpose, to see where that is.
	if len(lines) <= settled || e.Training.Job.Model.Trees > 0 {
		return nil
	}
	best, end, last := slices.MinFunc(lines, byLoss), slices.MinFunc(lines[len(lines)-settled:], byLoss), lines[len(lines)-1]
	// A few held-out rows swing by chance.
	rise := max(leastRise, 1/math.Sqrt(float64(max(e.Training.Counts.Validation, 1))))
	if loss(end) < max(leastRatio*loss(best), loss(best)+rise) || last.Loss > mostTrainingChange*best.Loss {
		return nil
	}
	name, figure := "loss", "loss"
	if _, ok := best.Validation["rmse"]; ok {
		name, figure = "RMSE", "rmse"
	}
	remedy := fmt.Sprintf("`--epochs %d`, or `train.patience` to stop early; more `model.dropout` or `train.weight_decay`; a smaller model; or more rows.",
		int(math.Ceil(best.Epoch)))
	return &Finding{
		Overfitting,
		fmt.Sprintf("After epoch %s the validation %s rose from %s to %s, while the training loss fell from %s to %s. The model keeps the weights with the best %s.",
			page.Number(best.Epoch), name, page.Number(best.Validation[figure]), page.Number(last.Validation[figure]),
			page.Number(best.Loss), page.Number(last.Loss), e.Training.Job.Train.Metric),
		remedy,
	}
}

func (e exam) noBetterThanGuessing() *Finding {
	if e.Training == nil || e.Unfinished || !e.Training.FailsBaseline() {
		return nil
	}
	longer := "; more `--epochs` if the loss was still falling, or with several workers more `train.rounds`"
	if e.Training.Job.Model.Trees > 0 {
		longer = ""
	}
	return &Finding{
		NoBetter,
		"The model does not beat the baseline: " + e.Training.CompareWithBaseline() + ". `--publish` refuses it.",
		"more rows, or columns that say more about the label; check the label, and the columns that `--dry-run` leaves out" + longer + ".",
	}
}
