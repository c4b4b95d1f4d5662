package report

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/report/page"
)

// Page lays the run out, as it stands at now.
func (r Run) Page(d Diagnosis, now time.Time) page.Page {
	p := page.Page{Kind: "Prediction", Title: storage.Base(r.Path)}
	state := "Finished"
	if r.Unfinished {
		state = "Not finished: still running, or stopped"
	}
	p.Subtitle = fmt.Sprintf("%s · %s · as of %s", r.Path, state, now.UTC().Format("2006-01-02 15:04:05 MST"))
	p.Sections = []page.Section{d.section()}
	if r.Training != nil {
		p.Kind, p.Stats = "Training run", r.trainingStats()
		p.Sections = append(p.Sections, r.clusters(), r.importance(), r.baseline(), r.quality(), r.learning())
	} else {
		p.Stats = r.predictionStats()
		p.Sections = append(p.Sections, r.drift())
	}
	if len(r.Trace.Spans) > 0 {
		p.Stats = append(p.Stats, r.timeStats()...)
		p.Sections = append(p.Sections, r.timing(), r.machines())
	}
	p.Sections = append(p.Sections, r.rejects(), r.settings())
	return p
}

// Healthy is what stands in place of findings.
const Healthy = "Found nothing to change"

func (d Diagnosis) section() page.Section {
	s := page.Section{Title: "Diagnosis", Text: d.Summary}
	for _, f := range d.Findings {
		s.Blocks = append(s.Blocks, page.Callout{Title: f.Title(), Text: f.Evidence, Remedy: f.Remedy, Warning: true})
	}
	if len(s.Blocks) == 0 {
		s.Text, s.Blocks = "", []page.Block{page.Callout{Title: Healthy, Text: d.Summary}}
	}
	return s
}

func (r Run) timeStats() []page.Stat {
	seconds, used := splitOf(r.Trace).total(), r.Trace.Usage()
	rows := trace.Sum(r.Trace.Of(trace.Train, trace.Predict)).Rows
	return []page.Stat{
		{Label: "Time", Value: page.Seconds(seconds), Detail: page.Seconds(used.CPU) + " of CPU"},
		{Label: "Rows a second", Value: page.Count(int64(float64(rows) / max(seconds, 1e-6))), Detail: "over the whole run"},
	}
}

func (r Run) rejects() page.Section {
	s := page.Section{Title: "Rejects"}
	var rejected, used int64
	var notices [][]string
	note := func(what string, byColumn map[string]int64) {
		for _, column := range slices.Sorted(maps.Keys(byColumn)) {
			notices = append(notices, []string{column, what, page.Count(byColumn[column])})
		}
	}
	switch {
	case r.Scored != nil:
		rejected, used = r.Scored.LastRun.Rejects, r.Scored.LastRun.Rows
		note("not understood, and taken as missing", r.Scored.LastRun.UnparsedCells)
		note("a category that training never saw", r.Scored.LastRun.UnseenCategories)
	case r.Training != nil && len(r.Rounds) > 0:
		rejected, used = r.Training.Counts.Rejected, r.Training.Counts.Training+r.Training.Counts.Validation
		note("not understood, and taken as missing", r.Training.Counts.Unparsed)
	default:
		return s
	}
	s.Text = "No row was rejected."
	if rejected > 0 {
		s.Text = fmt.Sprintf("%s of %s could not be used (%s).", page.Count(rejected), console.Count(rejected+used, "row"), page.Percent(float64(rejected)/float64(rejected+used)))
	}
	if len(r.Rejects) > 0 {
		list := page.Table{Frame: page.Frame{Title: "The first rejects", Wide: true}}
		for _, reject := range r.Rejects {
			if reject.Path != "" {
				reject.Path = storage.Base(reject.Path)
			}
			list.Rows = append(list.Rows, []string{reject.String()})
		}
		s.Blocks = append(s.Blocks, list)
	}
	if len(notices) > 0 {
		s.Blocks = append(s.Blocks, page.Table{Frame: page.Frame{Title: "Cells that were not read as they stand"}, Columns: []string{"column", "what", "cells"}, Rows: notices})
	}
	return s
}

func (r Run) settings() page.Section {
	s := page.Section{Title: "Settings"}
	if r.Training == nil {
		return s
	}
	j := r.Training.Job
	for _, sections := range []job.Job{{Data: j.Data, Model: j.Model}, {Train: j.Train}} {
		if text, err := sections.YAML(); err == nil {
			s.Blocks = append(s.Blocks, page.Code{Text: string(text)})
		}
	}
	return s
}
