package training

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/amount"
	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/console/progress"
)

// printPlan tells what was decided for a run.
func (t *Session) printPlan(next learn.Round) {
	section := t.Console.Section
	spec, summary := t.spec, t.trainer.Describe()
	size := ""
	if summary.Parameters > 0 {
		size = "; " + console.Count(summary.Parameters, "parameter")
	}
	if summary.Trainable < summary.Parameters {
		size += ", " + console.Count(summary.Trainable, "trainable one")
	}
	decisions, warnings := spec.Describe()
	section("Data", t.order.Data.Describe())
	section("Rows", DescribeRows(t.State)...)
	section("Columns", decisions...)
	section("Model", summary.Model+size)
	section("Training", describeTraining(t.State, next, summary.Method)...)
	if t.device != nil {
		section("Device", t.device.String())
	}
	if t.order.DryRun {
		section("Storage", describeStorage(t.State, t.order.Data, spec.MeanRecordSize(), summary)...)
	}
	if spec.Label.Task != features.Cluster && spec.IsPlain() {
		section("Baseline", describeGuess(spec.Label))
	}
	t.Console.Warn(warnings...)
}

// Describe says in a line what the data is.
func (d Data) Describe() string {
	about := []string{d.training.Format, progress.Bytes(totalSize(d.training.Files))}
	if files := d.training.Files.Len(); files > 1 {
		about[1] += " in " + console.Count(files, "file")
	}
	return fmt.Sprintf("%s (%s)", d.settings.Path, strings.Join(append(about, d.training.Notes...), "; "))
}

// DescribeRows says how the rows were split.
func DescribeRows(run runfolder.Run) []string {
	v, held := run.Job.Data.Validation, console.Number(run.Counts.Validation)
	switch {
	case v.Path != "":
		held = "validation on " + v.Path
	case run.Counts.Validation == 0:
		held = "none held out"
	case v.Time != "":
		held = fmt.Sprintf("the latest %s by %q held out for validation", held, v.Time)
	case v.Group != "":
		held = fmt.Sprintf("%s held out for validation, in whole groups of %q", held, v.Group)
	default:
		held += " held out for validation"
	}
	lines := []string{fmt.Sprintf("%s to train on, %s", console.Number(run.Counts.Training), held)}
	if all := run.Holdout.Sample.Of; all > 0 {
		lines = append(lines, "a sample, out of "+console.Number(all))
	}
	return lines
}

func describeStorage(run runfolder.Run, data Data, recordSize int, summary learn.Summary) []string {
	rows := run.Counts.Training + run.Counts.Validation
	if run.Job.Data.Validation.Path != "" {
		// That data has not been read, so its rows are judged by its size.
		training, validation := totalSize(data.training.Files), totalSize(data.validation.Files)
		rows = run.Counts.Training + int64(float64(max(run.Counts.Training, run.Holdout.Sample.Of))*float64(validation)/float64(max(1, training)))
	}
	decoded := blocks.Bytes(rows, recordSize)
	kept := 2*summary.ModelBytes + runfolder.TypicalCheckpoints*summary.CheckpointBytes
	return []string{
		fmt.Sprintf("%s of blocks while the run lasts, and %s while they are shuffled", progress.Bytes(decoded), progress.Bytes(2*decoded)),
		fmt.Sprintf("about %s for the model and its checkpoints", progress.Bytes(kept)),
	}
}

func describeTraining(run runfolder.Run, next learn.Round, method string) []string {
	t := run.Job.Train
	workers := console.Count(next.Workers, "worker")
	if next.Workers > 1 && t.Sync != "" || t.Sync == job.SyncStep {
		workers += " (" + describeSync(t) + ")"
	}
	length, unit := run.Job.Length()
	lines := []string{fmt.Sprintf("%s in %s, %s, %s, seed %d", console.Count(length, unit),
		console.Count(next.Last, "round"), workers, method, t.Seed)}
	switch {
	case run.WhyWorkers != "":
		lines = append(lines, run.WhyWorkers+" (train.workers changes that)")
	case next.Workers < t.Workers && run.Requested.Train.Workers == 0:
		lines = append(lines, fmt.Sprintf("training takes %d of the %d slots, since more would each have too few rows (train.workers changes that)", next.Workers, t.Workers))
	}
	kept := "weights"
	switch {
	case t.LearningRate == 0: // nothing is stepped, so there is no best state on the way
		return lines
	case run.Job.Model.Trees > 0 && !run.Validates():
		return append(lines, "keeps all trees")
	case run.Job.Model.Trees > 0:
		kept = "trees up to the one"
	case !run.Validates():
		return append(lines, "keeps the last weights")
	}
	keeps := fmt.Sprintf("keeps the %s with the best validation %s", kept, t.Metric)
	if *t.Patience > 0 {
		keeps += fmt.Sprintf(", and stops after %s with no gain", console.Count(*t.Patience, unit))
	}
	return append(lines, keeps)
}

func describeSync(t job.Train) string {
	text := "sync: " + t.Sync
	if t.Sync == job.SyncServer {
		text += ", staleness " + t.Staleness
	}
	if t.Compression != "" && t.Compression != job.CompressNone {
		text += ", " + t.Compression
	}
	return text
}

func describeGuess(label features.Label) string {
	if len(label.Classes) == 0 {
		return fmt.Sprintf("always guessing the mean, %s, gives rmse %s", amount.Format(label.Mean, 5), console.Amount(label.Scale))
	}
	commonest := slices.Index(label.Shares, slices.Max(label.Shares))
	return fmt.Sprintf("always guessing %q gives accuracy %.4f; guessing the classes' shares gives loss %.4f",
		label.Classes[commonest], label.Shares[commonest], label.Baseline()["loss"])
}

// warnOfRows tells of the cells and rows that could not be used, and where to see the rows.
func warnOfRows(c console.Console, counts runfolder.Counts, where string) {
	c.Warn(metrics.Notices{UnparsedCells: counts.Unparsed}.Lines()...)
	if counts.Rejected > 0 {
		c.Warn(fmt.Sprintf("%s could not be used; %s", console.Count(counts.Rejected, "row"), where))
	}
}

// printOutcome tells what a finished run came to.
func printOutcome(c console.Console, folder runfolder.Folder, run runfolder.Run) {
	warnOfRows(c, run.Counts, "see "+folder.RejectsDir())
	outcome := run.Outcome
	length, unit := run.Job.Length()
	if outcome.Epochs < float64(length) {
		how := "Stopped early,"
		if run.Job.Data.Task == features.Cluster {
			how = "The clusters settled"
		}
		c.Result("%s at %s %s of %d.", how, unit, console.Amount(outcome.Epochs), length)
	}
	for _, sentence := range outcome.Found {
		c.Result("%s", sentence)
	}
	kept := "weights of epoch " + console.Amount(outcome.BestEpoch)
	if run.Job.Train.Optimizer == "" {
		kept = console.Count(int(outcome.BestEpoch), unit)
	}
	if len(outcome.Validation) > 0 {
		c.Result("Held-out %s (%s; %s)",
			console.Figures(outcome.Validation, run.Job.Train.Metric), console.Count(run.Counts.Validation, "row"), kept)
	}
	if run.FailsBaseline() {
		c.Result("This model does not beat the baseline, so it is no better than guessing: %s.", run.CompareWithBaseline())
	}
	if run.Job.Model.Head == job.KeepHead {
		c.Result("Weights saved as %s", folder.WeightsPath())
	}
	c.Result("Model saved as %s", folder.ModelPath())
}
