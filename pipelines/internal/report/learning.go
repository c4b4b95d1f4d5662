package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/report/page"
)

// mostPoints bounds a curve, and with it the page.
const mostPoints = 500

func (r Run) trainingStats() (stats []page.Stat) {
	run := r.Training
	if best, ok := r.bestRound(); ok {
		name := run.Job.Train.Metric
		if _, measured := best.Validation["accuracy"]; measured && name == "loss" {
			name = "accuracy"
		}
		if figure, measured := best.Validation[name]; measured {
			stats = append(stats, page.Stat{Label: "Validation " + name, Value: page.Number(figure), Detail: "at " + r.unit() + " " + page.Number(best.Epoch)})
		}
	}
	if run.State == runfolder.Profiling {
		return stats
	}
	length, unit := run.Job.Length()
	return append(stats,
		page.Stat{
			Label: strings.ToUpper(unit[:1]) + unit[1:] + "s", Value: fmt.Sprintf("%s of %d", page.Number(r.epochsDone()), length),
			Detail: console.Count(len(r.Rounds), "round") + ", " + console.Count(run.Job.Train.Workers, "worker"),
		},
		page.Stat{Label: "Training rows", Value: page.Count(run.Counts.Training), Detail: page.Count(run.Counts.Validation) + " held out"},
	)
}

// unit is what the run counts its length in.
func (r Run) unit() string {
	_, unit := r.Training.Job.Length()
	return unit
}

// bestRound gives the round whose weights the model has or, so far, would have.
func (r Run) bestRound() (runfolder.Line, bool) {
	if outcome := r.Training.Outcome; !r.Unfinished {
		return runfolder.Line{Epoch: outcome.BestEpoch, Validation: outcome.Validation}, outcome.Validation != nil
	}
	if v := r.Trace.Validation; v != nil {
		name := r.Training.Job.Train.Metric
		best, _ := v.Figure(name)
		for _, l := range slices.Backward(r.points()) {
			if l.Round == v.Round && l.Validation[name] == best {
				return l, true
			}
		}
	}
	return runfolder.Line{}, false
}

// points has the rounds, each after the epochs that were validated within it.
func (r Run) points() (points []runfolder.Line) {
	for _, l := range r.Rounds {
		for _, e := range l.Within {
			points = append(points, runfolder.Line{Round: l.Round, Epoch: e.Epoch, Loss: e.Loss, Validation: e.Validation})
		}
		if n := len(l.Within); n > 0 {
			l.Loss = l.Within[n-1].Loss // its own is the mean of many epochs
		}
		points = append(points, l)
	}
	return points
}

func (r Run) curve(name string, colour page.Colour, figure func(runfolder.Line) (float64, bool)) page.Series {
	s := page.Series{Name: name, Colour: colour}
	for _, l := range r.points() {
		if y, ok := figure(l); ok {
			s.Points = append(s.Points, page.Point{X: l.Epoch, Y: y})
		}
	}
	s.Points = trace.Spaced(s.Points, mostPoints)
	return s
}

func validated(name string) func(runfolder.Line) (float64, bool) {
	return func(l runfolder.Line) (float64, bool) { y, ok := l.Validation[name]; return y, ok }
}

func (r Run) learning() page.Section {
	s := page.Section{Title: "Learning curves"}
	if len(r.Rounds) == 0 {
		s.Text = "No round has ended yet."
		return s
	}
	epochs := page.Axis{Label: r.unit(), Zero: true}
	loss := page.Chart{Frame: page.Frame{Title: "Loss"}, X: epochs, Y: page.Axis{Zero: true}, Series: []page.Series{
		r.curve("training", page.Blue, func(l runfolder.Line) (float64, bool) { return l.Loss, true }),
		r.curve("validation", page.Orange, validated("loss")),
	}}
	s.Blocks = append(s.Blocks, loss)
	best, hasBest := r.bestRound()
	addQuality := func(title string, names ...string) {
		chart, kept := page.Chart{Frame: page.Frame{Title: title}, X: epochs}, page.Series{Name: "the weights kept", Style: page.Dots, Colour: page.Ink}
		for i, name := range names {
			if curve := r.curve(name, page.Orange+page.Colour(i), validated(name)); len(curve.Points) > 0 {
				chart.Series = append(chart.Series, curve)
			}
			if y, ok := best.Validation[name]; ok && hasBest {
				kept.Points = append(kept.Points, page.Point{X: best.Epoch, Y: y})
			}
		}
		if len(chart.Series) > 0 {
			chart.Series = append(chart.Series, kept)
			s.Blocks = append(s.Blocks, chart)
		}
	}
	addQuality("Quality on held-out rows", "accuracy", "auc", "pr_auc", "f1", "macro_f1", "coverage")
	addQuality("Error on held-out rows", "rmse", "mae", "pinball")
	return s
}

func (r Run) quality() page.Section {
	s, v := page.Section{Title: "Held-out rows"}, r.Trace.Validation
	if v == nil {
		return s
	}
	s.Text = fmt.Sprintf("The best weights, from round %d, on %s.", v.Round, console.Count(v.Rows, "row"))
	if r.Training.Job.Train.Optimizer == "" {
		s.Text = fmt.Sprintf("The model that was kept, on %s.", console.Count(v.Rows, "row"))
	}
	if len(v.Sample) > 0 {
		s.Blocks = residuals(v.Sample)
	}
	if v.Curves != nil {
		s.Blocks = curves(*v.Curves)
	}
	s.Blocks = slices.Concat(targetFigures(v.Report, r.Training.Outcome.Validation), s.Blocks, classBlocks(v.Report, ""))
	for _, target := range v.Targets {
		s.Blocks = append(s.Blocks, classBlocks(target.Report, ": "+target.Name)...)
	}
	return s
}

// targetFigures lists those that the charts do not show. The final ones replace the round's, since quantiles move at the end.
func targetFigures(v metrics.Report, final map[string]float64) []page.Block {
	if len(v.Targets)+len(v.Quantiles) == 0 && v.F1 == nil && v.MedianScore == nil {
		return nil
	}
	t := page.Table{Frame: page.Frame{Title: "Figures"}, Columns: []string{"figure", "value"}}
	for _, name := range v.Names() {
		value, ok := final[name]
		if !ok {
			value, ok = v.Figure(name)
		}
		if ok {
			t.Rows = append(t.Rows, []string{name, page.Number(value)})
		}
	}
	return []page.Block{t}
}

func classBlocks(v metrics.Report, suffix string) (blocks []page.Block) {
	if matrix, ok := confusion(v); ok {
		matrix.Title += suffix
		blocks = append(blocks, matrix)
	}
	if len(v.Classes) > 0 {
		table := classTable(v.Classes)
		table.Title += suffix
		blocks = append(blocks, table)
	}
	return blocks
}

func confusion(v metrics.Report) (page.Matrix, bool) {
	n := len(v.Classes)
	m := page.Matrix{Counts: v.Confusion, Frame: page.Frame{Title: "Confusion matrix", Caption: "A cell's shade is its share of the row.", Wide: n > 12}}
	for _, class := range v.Classes {
		m.Labels = append(m.Labels, class.Label)
	}
	return m, n > 0 && len(v.Confusion) == n && !slices.ContainsFunc(v.Confusion, func(row []int64) bool { return len(row) != n })
}

func classTable(classes []metrics.Class) page.Table {
	const most = 20
	t := page.Table{Frame: page.Frame{Title: "By class"}, Columns: []string{"class", "precision", "recall", "F1", "rows"}}
	if len(classes) > most {
		t.Caption = fmt.Sprintf("The weakest of %d classes.", len(classes))
		classes = slices.DeleteFunc(slices.Clone(classes), func(c metrics.Class) bool { return c.Support == 0 })
		slices.SortStableFunc(classes, func(a, b metrics.Class) int { return cmp.Compare(a.F1, b.F1) })
	}
	for _, c := range classes[:min(len(classes), most)] {
		t.Rows = append(t.Rows, []string{c.Label, fmt.Sprintf("%.3f", c.Precision), fmt.Sprintf("%.3f", c.Recall), fmt.Sprintf("%.3f", c.F1), page.Count(c.Support)})
	}
	return t
}

func residuals(sample []metrics.Pair) []page.Block {
	misses, answers := page.Series{Style: page.Dots, Colour: page.Blue}, page.Series{Style: page.Dots, Colour: page.Blue}
	low, high := sample[0].Predicted, sample[0].Predicted
	for _, p := range sample {
		misses.Points = append(misses.Points, page.Point{X: p.Predicted, Y: p.Actual - p.Predicted})
		answers.Points = append(answers.Points, page.Point{X: p.Predicted, Y: p.Actual})
		low, high = min(low, p.Predicted), max(high, p.Predicted)
	}
	perfect := func(from, to float64) page.Series {
		return page.Series{Style: page.Dashed, Colour: page.Grey, Points: []page.Point{{X: low, Y: from}, {X: high, Y: to}}}
	}
	predicted := page.Axis{Label: "predicted"}
	return []page.Block{
		page.Chart{
			Frame: page.Frame{Title: "Residuals", Caption: "A sample of " + console.Count(len(sample), "row") + ". A curve or a fan is something that the model has missed."},
			X:     predicted, Y: page.Axis{Label: "true − predicted"}, Series: []page.Series{misses, perfect(0, 0)},
		},
		page.Chart{
			Frame: page.Frame{Title: "True against predicted", Caption: "A perfect model would lie on the line."},
			X:     predicted, Y: page.Axis{Label: "true"}, Series: []page.Series{answers, perfect(low, high)},
		},
	}
}
