package report

import (
	"fmt"

	"github.com/gradbeam/gradbeam/internal/report/page"
	"github.com/gradbeam/gradbeam/internal/trace"
)

func (r Run) predictionStats() []page.Stat {
	if r.Scored == nil {
		done := trace.Sum(r.Trace.Of(trace.Predict))
		return []page.Stat{{Label: "Rows so far", Value: page.Count(done.Rows), Detail: "in " + counted(done.Tasks, "finished task")}}
	}
	last := r.Scored.LastRun
	stats := []page.Stat{
		{Label: "Rows scored", Value: page.Count(last.Rows), Detail: "from " + counted(last.Files, "file")},
		{Label: "Rejects", Value: page.Count(last.Rejects)},
	}
	if r.Scored.Files != last.Files {
		stats = append(stats, page.Stat{Label: "Rows in the output", Value: page.Count(r.Scored.Rows), Detail: "with earlier runs'"})
	}
	return stats
}

func (r Run) drift() page.Section {
	const most = 15
	s := page.Section{Title: "Drift"}
	if r.Scored == nil {
		return s
	}
	columns := r.Scored.LastRun.Drift
	if len(columns) == 0 {
		s.Text = "No column could be compared with training."
		return s
	}
	bars := page.Bars{Full: 0.2, Frame: page.Frame{
		Title:   "The most changed columns",
		Caption: "Population stability index. A column has shifted if it is over 0.2, and too high for chance.",
	}}
	changes, shifted := page.Table{Frame: page.Frame{Title: "What has changed"}}, 0
	for i, d := range columns {
		bar := page.Bar{Label: d.Column, Value: d.Score, Text: fmt.Sprintf("%.3f", d.Score)}
		if d.Shifted {
			if bar.Colour, shifted = page.Orange, shifted+1; shifted <= most {
				changes.Rows = append(changes.Rows, []string{d.Summary})
			}
		}
		if i < most {
			bars.Bars = append(bars.Bars, bar)
		}
	}
	s.Text, s.Blocks = "No column has shifted since training.", []page.Block{bars}
	if shifted > 0 {
		s.Text = fmt.Sprintf("Shifted since training: %d of %s.", shifted, counted(len(columns), "column"))
		s.Blocks = append(s.Blocks, changes)
	}
	return s
}
