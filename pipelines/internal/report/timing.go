package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/report/page"
)

// These bound the page, however large the run.
const (
	mostLanes = 48
	mostTasks = 1500
)

func (r Run) timing() page.Section {
	s := page.Section{Title: "Where the time went", Blocks: []page.Block{splitOf(r.Trace).block()}}
	if timeline := r.timeline(); len(timeline.Lanes) > 0 {
		s.Blocks = append(s.Blocks, timeline)
	}
	if workers := r.workers(); len(workers.Rows) > 0 {
		s.Blocks = append(s.Blocks, workers)
	}
	return s
}

func (s split) block() page.Split {
	block := page.Split{Frame: page.Frame{Title: "Time split", Wide: true}}
	for u, seconds := range s {
		if seconds >= s.total()/2000 && seconds > 0 {
			text := page.Seconds(seconds) + " · " + page.Percent(seconds/s.total())
			block.Parts = append(block.Parts, page.Bar{Label: useLooks[u].name, Colour: useLooks[u].colour, Value: seconds, Text: text})
		}
	}
	slices.SortStableFunc(block.Parts, func(a, b page.Bar) int { return cmp.Compare(b.Value, a.Value) })
	return block
}

// A clock gives the time into a run, with the pauses between its commands taken out.
type clock struct {
	// stretches are the times when a command ran, in order.
	stretches [][2]float64
	unit      float64
	axis      page.Axis
}

func clockOf(t trace.Trace) clock {
	var c clock
	for _, s := range t.Spans {
		if last := len(c.stretches) - 1; last < 0 || s.Stage == trace.Command && s.Start > c.stretches[last][1] {
			c.stretches = append(c.stretches, [2]float64{s.Start, s.End})
		} else {
			c.stretches[last][1] = max(c.stretches[last][1], s.End)
		}
	}
	c.unit, c.axis = 1, page.Axis{Label: "seconds into the run", Zero: true}
	switch length := c.at(trace.Sum(t.Spans).End); {
	case length > 3*3600:
		c.unit, c.axis.Label = 3600, "hours into the run"
	case length > 300:
		c.unit, c.axis.Label = 60, "minutes into the run"
	}
	return c
}

func (c clock) at(time float64) (into float64) {
	for _, s := range c.stretches {
		into += max(0, min(time, s[1])-s[0])
	}
	return into / c.unit
}

// laneOf names a span's lane, and gives the lanes' order.
func laneOf(s trace.Span, process func(string) string) (name string, rank int) {
	switch s.Stage {
	case trace.Train:
		return s.Lane(), 1<<20 + s.Worker
	case trace.Shard:
		return s.Lane(), 1 << 21
	case trace.Plan:
		return s.Lane(), 1<<21 + 1
	case trace.Predict:
		return process(s.Process) + s.Lane(), 0
	}
	return fmt.Sprint(process(s.Process), "prepare ", s.Worker), 0
}

// processPrefix gives short names for the processes of spans, and none if there is only one.
func processPrefix(spans []trace.Span) func(string) string {
	var names []string
	for _, s := range spans {
		if !slices.Contains(names, s.Process) {
			names = append(names, s.Process)
		}
	}
	return func(process string) string {
		if len(names) == 1 {
			return ""
		}
		return fmt.Sprintf("p%d ", slices.Index(names, process)+1)
	}
}

func (r Run) timeline() page.Timeline {
	c := clockOf(r.Trace)
	timeline := page.Timeline{Axis: c.axis, Frame: page.Frame{
		Title: "Worker timeline", Wide: true,
		Caption: "Each bar is a task, filled with its phases in proportion; the gaps are waits. Perfetto opens the trace's `timeline.json`, which has every detail.",
	}}
	thinned := r.Trace.Thinned(mostTasks)
	prefix, ranks := processPrefix(thinned.Of(slices.Concat(preparation, []trace.Stage{trace.Predict})...)), map[string]int{}
	spans := slices.DeleteFunc(slices.Clone(thinned.Spans), func(s trace.Span) bool { return s.Stage == trace.Command })
	for name, spans := range groupBy(spans, func(s trace.Span) string { name, _ := laneOf(s, prefix); return name }) {
		lane := page.Lane{Label: name}
		for _, s := range spans {
			lane.Tasks = append(lane.Tasks, taskOf(s, c))
		}
		_, ranks[name] = laneOf(spans[0], prefix)
		timeline.Lanes = append(timeline.Lanes, lane)
	}
	slices.SortFunc(timeline.Lanes, func(a, b page.Lane) int {
		return cmp.Or(cmp.Compare(ranks[a.Label], ranks[b.Label]), cmp.Compare(len(a.Label), len(b.Label)), cmp.Compare(a.Label, b.Label))
	})
	if n := len(timeline.Lanes); n > mostLanes {
		timeline.Lanes = trace.Spaced(timeline.Lanes, mostLanes)
		timeline.Caption += fmt.Sprintf(" This shows %d of %d lanes.", mostLanes, n)
	}
	return timeline
}

func taskOf(s trace.Span, c clock) page.Task {
	task := page.Task{Start: c.at(s.Start), End: c.at(s.End)}
	tip := []string{fmt.Sprintf("%s: %s %s", s.Name(), page.Seconds(s.Seconds), s.Process)}
	for p := range trace.Phases {
		if s.In(p) > 0 {
			task.Parts = append(task.Parts, page.Bar{Label: useLooks[p].name, Colour: useLooks[p].colour, Value: s.In(p)})
			tip = append(tip, useLooks[p].name+" "+page.Seconds(s.In(p)))
		}
	}
	// A sum of tasks has gaps between them.
	if gaps := s.End - s.Start - s.Seconds; s.Tasks > 1 && gaps > 0 {
		task.Parts = append(task.Parts, page.Bar{Label: "between tasks", Colour: page.Pale, Value: gaps * s.Phased() / max(s.Seconds, 1e-9)})
	}
	task.Tip = strings.Join(tip, "\n")
	return task
}

// workers has a row for each worker of a training run, or each process of a prediction.
func (r Run) workers() page.Table {
	t := page.Table{Frame: page.Frame{Title: "By worker", Wide: true}}
	if r.Training == nil {
		t.Title, t.Caption = "By process", "Reading, scoring and writing overlap, so their times add up to more than the run's."
		t.Columns = []string{"process", "tasks", "rows", "read", "decode", "compute", "write", "bytes read", "bytes written"}
		for _, spans := range inOrder(groupBy(r.Trace.Of(trace.Predict), func(s trace.Span) string { return s.Process })) {
			s := trace.Sum(spans)
			t.Rows = append(t.Rows, slices.Concat([]string{s.Process, fmt.Sprint(s.Tasks), page.Count(s.Rows)},
				each(page.Seconds, s.Read, s.Decode, s.Compute, s.Write), each(page.Bytes, float64(s.BytesRead), float64(s.BytesWritten))))
		}
		return t
	}
	t.Columns = []string{"worker", "rows", "read", "decode", "compute", "validate", "exchange", "checkpoint", "engine", "idle", "sent"}
	t.Caption = "Engine is the time when no task of a round ran, and idle when only others did."
	all := trace.Sum(r.Trace.Of(trace.Train))
	onDevice := all.Compile+all.Copy > 0
	if onDevice {
		t.Columns = append(t.Columns, "compile", "copy")
	}
	for _, spans := range inOrder(groupBy(r.Trace.Of(trace.Train), func(s trace.Span) int { return s.Worker })) {
		s := trace.Sum(spans)
		row := slices.Concat([]string{fmt.Sprint(s.Worker), page.Count(s.Rows)},
			each(page.Seconds, s.Read, s.Decode, s.Compute, s.Validate, s.Exchange, s.Checkpoint, s.Engine, s.Idle), each(page.Bytes, float64(s.BytesSent)))
		if onDevice {
			row = append(row, each(page.Seconds, s.Compile, s.Copy)...)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func each(format func(float64) string, values ...float64) (texts []string) {
	for _, v := range values {
		texts = append(texts, format(v))
	}
	return texts
}

func (r Run) machines() page.Section {
	s, used := page.Section{Title: "Speed and machines"}, r.Trace.Usage()
	if len(r.Trace.Samples) == 0 {
		return s
	}
	processes := groupBy(r.Trace.Samples, func(s trace.Sample) string { return s.Process })
	s.Text = fmt.Sprintf("Up to %s in a process, %d in all. Collecting garbage took about %s of the CPU time. An engine's own JVMs are not counted.",
		console.Count(used.Threads, "thread"), len(processes), page.Percent(min(1, used.GC/max(used.CPU, 1e-9))))
	if len(processes) == 1 {
		s.Text = fmt.Sprintf("One process, with %s on %s. Collecting garbage took about %s of its CPU time.",
			console.Count(used.Threads, "thread"), console.Count(used.Cores, "core"), page.Percent(min(1, used.GC/max(used.CPU, 1e-9))))
	}
	c := clockOf(r.Trace)
	over := func(name string, colour page.Colour, figure func(trace.Sample) float64) page.Series {
		series := page.Series{Name: name, Colour: colour, Style: page.Steps}
		for _, stretch := range c.stretches {
			within := slices.DeleteFunc(slices.Clone(r.Trace.Samples), func(s trace.Sample) bool { return s.End <= stretch[0] || s.Start >= stretch[1] })
			for _, p := range (trace.Trace{Samples: within}).Machines(max(1, mostPoints/2/len(c.stretches))) {
				series.Points = append(series.Points, page.Point{X: c.at(p.Start), Y: figure(p)}, page.Point{X: c.at(p.End), Y: figure(p)})
			}
		}
		return series
	}
	chart := func(title string, y page.Axis, series ...page.Series) page.Chart {
		y.Zero = true
		return page.Chart{Frame: page.Frame{Title: title}, X: c.axis, Y: y, Series: series}
	}
	rate := func(amount func(trace.Sample) float64) func(trace.Sample) float64 {
		return func(p trace.Sample) float64 { return amount(p) / (p.End - p.Start) }
	}
	s.Blocks = []page.Block{
		r.speed(c),
		chart("CPU", page.Axis{Label: "busy cores"},
			over("all", page.Blue, rate(func(p trace.Sample) float64 { return p.CPU })),
			over("collecting garbage", page.Orange, rate(func(p trace.Sample) float64 { return p.GC }))),
		chart("Memory", page.Axis{Label: "resident, in all processes", Format: page.Bytes},
			over("", page.Purple, func(p trace.Sample) float64 { return float64(p.Memory) })),
		chart("Network", page.Axis{Label: "a second, on the workers' hosts", Format: page.Bytes},
			over("received", page.Green, rate(func(p trace.Sample) float64 { return float64(p.NetworkReceived) })),
			over("sent", page.Blue, rate(func(p trace.Sample) float64 { return float64(p.NetworkSent) })),
			over("within a host", page.Grey, rate(func(p trace.Sample) float64 { return float64(p.Loopback) }))),
	}
	return s
}

func (r Run) speed(c clock) page.Chart {
	chart := page.Chart{Frame: page.Frame{Title: "Speed"}, X: page.Axis{Label: "epoch", Zero: true}, Y: page.Axis{Label: "rows a second, in each round", Zero: true}}
	series := r.curve("", page.Blue, func(l runfolder.Line) (float64, bool) { return float64(l.Examples) / l.Seconds, true })
	if r.Training == nil {
		chart.X, chart.Y.Label = c.axis, "rows a second, so far"
		for _, p := range r.Trace.Progress(nil, mostPoints) {
			series.Points = append(series.Points, page.Point{X: c.at(p.Time), Y: p.Figures[trace.RowsPerSecond]})
		}
	}
	chart.Series = []page.Series{series}
	return chart
}
