package report

import (
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/pipelines/internal/report/page"
)

// underfitted looks for a network that was still improving when its run ended, with
// much left to learn, and that does as well on held-out rows as on its own.
func (e exam) underfitted() *Finding {
	const (
		leastPoints = 2
		mostRatio   = 0.95 // of the last held-out loss to that half way
		leastLeft   = 0.25 // of the baseline's loss
		widestGap   = 1.15 // of the held-out loss to the training loss
	)
	lines := slices.DeleteFunc(e.points(), func(l runfolder.Line) bool { _, ok := heldOutLoss(l); return !ok })
	if e.Training == nil || e.Unfinished || e.Training.Job.Train.Optimizer == "" || e.Training.FailsBaseline() || len(lines) < leastPoints {
		return nil
	}
	last := lines[len(lines)-1]
	half := lines[slices.IndexFunc(lines, func(l runfolder.Line) bool { return 2*l.Epoch >= last.Epoch })]
	before, _ := heldOutLoss(half)
	now, _ := heldOutLoss(last)
	guessing, classifies := e.Training.Outcome.Baseline["loss"]
	if !classifies {
		guessing = 1
	}
	if now > mostRatio*before || now < leastLeft*guessing || now > widestGap*last.Loss {
		return nil
	}
	train := e.Training.Job.Train
	return &Finding{
		Underfitted,
		fmt.Sprintf("The validation loss was still falling, from %s at epoch %s to %s at the end, and the training loss, %s, is hardly lower.",
			page.Number(before), page.Number(half.Epoch), page.Number(now), page.Number(last.Loss)),
		fmt.Sprintf("`--epochs %d`, or a `train.learning_rate` above %v.", 3*train.Epochs, train.LearningRate),
	}
}
