package report

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/gradbeam/gradbeam/internal/model/clusters"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/report/page"
)

// readClusters gives nil if the model is gone, which costs only its section.
func readClusters(ctx context.Context, folder runfolder.Folder) *clusters.Scorer {
	p, err := predictor.Open(ctx, folder.ModelPath())
	if err != nil {
		return nil
	}
	found, _ := p.Scorer.(*clusters.Scorer)
	return found
}

func (r Run) clusters() page.Section {
	const most = 200
	s := page.Section{Title: "Clusters"}
	if r.Clusters == nil {
		return s
	}
	t := page.Table{Frame: page.Frame{Title: console.Count(r.Clusters.Count(), "cluster"), Wide: true}, Columns: []string{"cluster", "rows", "what sets it apart"}}
	if r.Clusters.Count() > most {
		t.Caption = fmt.Sprintf("The largest %d.", most)
	}
	for k := range min(r.Clusters.Count(), most) {
		t.Rows = append(t.Rows, []string{strconv.Itoa(k), page.Percent(r.Clusters.Shares[k]), r.Clusters.Describe(k)})
	}
	s.Blocks = []page.Block{t}
	return s
}

func (r Run) importance() page.Section {
	const most = 30
	s, all := page.Section{Title: "What the model goes by"}, r.Training.Outcome.Importance
	if len(all) == 0 || r.Unfinished {
		return s
	}
	bars := page.Bars{Frame: page.Frame{Title: "Importance", Caption: "Each column's share in how far the answers move when its cells are swapped among rows."}}
	if len(all) > most {
		bars.Caption += fmt.Sprintf(" The first %d of %d; run.json has all.", most, len(all))
	}
	for _, column := range all[:min(len(all), most)] {
		bars.Bars = append(bars.Bars, page.Bar{Label: column.Column, Value: column.Share, Text: page.Percent(column.Share)})
	}
	s.Blocks = []page.Block{bars}
	return s
}

func (r Run) baseline() page.Section {
	s, outcome := page.Section{Title: "Against the baseline"}, r.Training.Outcome
	if len(outcome.Baseline) == 0 || r.Unfinished {
		return s
	}
	t := page.Table{Frame: page.Frame{Title: "Held-out figures", Caption: "The baseline is a guess that ignores the columns."}, Columns: []string{"figure", "model", "baseline"}}
	for _, name := range slices.Sorted(maps.Keys(outcome.Baseline)) {
		t.Rows = append(t.Rows, []string{name, page.Number(outcome.Validation[name]), page.Number(outcome.Baseline[name])})
	}
	s.Blocks = []page.Block{t}
	return s
}

func curves(c metrics.Curves) []page.Block {
	roc := page.Series{Colour: page.Blue, Points: []page.Point{{}}}
	precision, calibration := page.Series{Colour: page.Blue}, page.Series{Colour: page.Blue}
	for _, cut := range c.Cuts {
		tip := "threshold " + page.Number(cut.Threshold)
		roc.Points = append(roc.Points, page.Point{X: cut.FalseAlarms, Y: cut.Recall, Tip: tip})
		precision.Points = append(precision.Points, page.Point{X: cut.Recall, Y: cut.Precision, Tip: tip})
	}
	for _, p := range c.Calibration {
		calibration.Points = append(calibration.Points, page.Point{X: p.Predicted, Y: p.Actual})
	}
	chart := func(title, caption, x, y string, curve page.Series, from, to float64) page.Chart {
		guide := page.Series{Style: page.Dashed, Colour: page.Grey, Points: []page.Point{{X: 0, Y: from}, {X: 1, Y: to}}}
		return page.Chart{
			Frame: page.Frame{Title: title, Caption: caption},
			X:     page.Axis{Label: x, Zero: true}, Y: page.Axis{Label: y, Zero: true}, Series: []page.Series{curve, guide},
		}
	}
	share := 0.0
	if n := len(c.Cuts); n > 0 {
		share = c.Cuts[n-1].Precision
	}
	return []page.Block{
		chart("ROC curve", "Guessing would lie on the line.", "false alarms", "recall", roc, 0, 1),
		chart("Precision and recall", "Guessing would lie on the line.", "recall", "precision", precision, share, share),
		chart("Calibration", "Each point is a tenth of the rows. True probabilities would lie on the line.", "predicted", "positive", calibration, 0, 1),
	}
}
