package pipelines

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/gradbeam/gradbeam/internal/blocks"
	"github.com/gradbeam/gradbeam/internal/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/metrics"
	"github.com/gradbeam/gradbeam/internal/predictor"
	"github.com/gradbeam/gradbeam/internal/rounds"
	"github.com/gradbeam/gradbeam/internal/runfolder"
	"github.com/gradbeam/gradbeam/pipelines/internal/progress"
)

// printPlan tells what was decided for a run.
func printPlan(c Console, data trainingData, run runfolder.Run, start *predictor.Predictor, schedule rounds.Schedule) {
	section := func(title string, lines ...string) {
		for _, line := range lines {
			c.result("%-10s%s", title, line)
			title = ""
		}
	}
	counts, spec := run.Counts, start.Spec
	size := blocks.Bytes(counts.Training+counts.Validation, spec.RecordSize())
	section("Data", append(slices.Clone(data.training.Notes),
		fmt.Sprintf("%s to train on, %s; %sB decoded", count(counts.Training, "row"), describeHoldout(run), progress.Short(float64(size))))...)
	decisions, warnings := spec.Describe()
	section("Columns", decisions...)
	parameters := 0
	for _, p := range start.Network.Params() {
		parameters += p.Size()
	}
	section("Model", fmt.Sprintf("%s; %s", run.Job.Model.Design(), count(parameters, "parameter")))
	section("Training", describeTraining(run, schedule)...)
	section("Baseline", describeGuess(spec.Label))
	c.warn(warnings...)
}

func describeHoldout(run runfolder.Run) string {
	switch v, held := run.Job.Data.Validation, count(run.Counts.Validation, "row"); {
	case v.Path != "":
		return "validation on " + v.Path
	case run.Counts.Validation == 0:
		return "none held out"
	case v.Time != "":
		return fmt.Sprintf("the latest %s by %q held out", held, v.Time)
	case v.Group != "":
		return fmt.Sprintf("%s held out in whole groups of %q", held, v.Group)
	default:
		return held + " held out"
	}
}

func describeTraining(run runfolder.Run, schedule rounds.Schedule) []string {
	t := run.Job.Train
	workers := count(schedule.Workers, "worker")
	if schedule.Workers > 1 || t.Sync == job.SyncStep {
		workers += " (sync: " + t.Sync + ")"
	}
	lines := []string{fmt.Sprintf("%s in %s, %s, batch %d, %s at %v (%s), seed %d", count(t.Epochs, "epoch"),
		count(schedule.Start.Round+schedule.Rounds, "round"), workers, t.BatchSize, t.Optimizer, t.LearningRate, t.Schedule, t.Seed)}
	if run.Counts.Validation == 0 && run.Job.Data.Validation.Path == "" {
		return append(lines, "keeps the last weights")
	}
	keeps := "keeps the weights with the best validation " + t.Metric
	if *t.Patience > 0 {
		keeps += fmt.Sprintf(", and stops after %s with no gain", count(*t.Patience, "epoch"))
	}
	return append(lines, keeps)
}

func describeGuess(label features.Label) string {
	if len(label.Classes) == 0 {
		return fmt.Sprintf("always guessing the mean, %.5g, gives rmse %.4g", label.Mean, label.Scale)
	}
	commonest, entropy := slices.Index(label.Shares, slices.Max(label.Shares)), 0.0
	for _, share := range label.Shares {
		if share > 0 {
			entropy -= share * math.Log(share)
		}
	}
	return fmt.Sprintf("always guessing %q gives accuracy %.4f; guessing the classes' shares gives loss %.4f",
		label.Classes[commonest], label.Shares[commonest], entropy)
}

// printOutcome tells what a finished run came to.
func printOutcome(c Console, folder runfolder.Folder, run runfolder.Run, last runfolder.Checkpoint, result TrainResult) {
	c.warn(metrics.Notices{UnparsedCells: run.Counts.Unparsed}.Lines()...)
	if n := run.Counts.Rejected; n > 0 {
		c.warn(fmt.Sprintf("%s could not be used; see %s", count(n, "row"), folder.RejectsDir()))
	}
	if done := float64(last.Examples) / float64(run.Counts.Training); last.Stopped && done < float64(run.Job.Train.Epochs) {
		c.result("Stopped early, at epoch %.4g of %d.", done, run.Job.Train.Epochs)
	}
	if len(result.Validation) > 0 {
		c.result("Held-out %s (%s; weights of epoch %.4g)",
			formatFigures(result.Validation, run.Job.Train.Metric), count(run.Counts.Validation, "row"), result.Epoch)
	}
	c.result("Model saved as %s", result.Model)
}

// formatFigures lists figures by name, with first at the front.
func formatFigures(figures map[string]float64, first string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(figures)) {
		part := fmt.Sprintf("%s %.4f", name, figures[name])
		if size := math.Abs(figures[name]); size >= 1000 || size < 0.001 && size != 0 {
			part = fmt.Sprintf("%s %.4g", name, figures[name])
		}
		if name == first {
			parts = slices.Insert(parts, 0, part)
		} else {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ", ")
}

// count gives, for example, "1 row" or "32,561 rows".
func count[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return message.NewPrinter(language.English).Sprintf("%d %s", n, noun)
}
