package predicting

import (
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/store/scorefolder"
	"github.com/gradbeam/gradbeam/io/hiveio"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
)

// hiveStatement gives the statement that makes the output a table, if one was
// asked for or the data is a table. Only the first is worth failing for.
func (r *run) hiveStatement() (string, error) {
	p := r.params
	if p.Table != "" {
		statement, err := hiveio.CreateStatement(p.Table, r.sink.Path, r.sink.Format, r.schema(), p.PartitionBy...)
		return statement, console.Usage(err)
	}
	db, name, ok := hiveio.TableName(r.source.Path)
	if !ok || r.sink.IsFile() {
		return "", nil
	}
	statement, err := hiveio.CreateStatement(db+"."+name+"_scores", r.sink.Path, r.sink.Format, r.schema(), p.PartitionBy...)
	if err != nil {
		p.Console.Warn(fmt.Sprintf("the output cannot be made a Hive table: %v", err))
	}
	return statement, nil
}

func (r *run) printOutcome(result scorefolder.Result, statement string) {
	p, c, last := r.params, r.console, result.LastRun
	c.Warn(last.Lines()...)
	printDrift(c, last.Drift)
	r.printChanges()
	if last.Neutralised > 0 {
		c.Warn(fmt.Sprintf("%s that a spreadsheet would run as a formula got a leading apostrophe; --verbatim turns that off",
			console.Count(last.Neutralised, "cell")))
	}
	if len(last.FirstRejects) > 0 {
		c.Warn(fmt.Sprintf("%s could not be scored (see %s), such as %s",
			console.Count(last.Rejects, "row"), table.Sink{Path: p.Out}.RejectsPath(), last.FirstRejects[0]))
	}
	if last.Files == 0 {
		c.Result("Nothing new to score")
	} else {
		c.Result("Wrote %s to %s (%s)", console.Count(last.Rows, "row"), p.Out, console.Count(last.Rejects, "reject"))
	}
	if last.DroppedRows > 0 {
		c.Result("Dropped the earlier scores of %s", console.Count(last.DroppedRows, "row"))
	}
	if result.Files != last.Files {
		c.Result("%s holds %s from %s, %d of them scored in earlier runs", p.Out, console.Count(result.Rows, "row"), console.Count(int64(result.Files), "file"), result.Files-last.Files)
	}
	if statement != "" {
		c.Result("To query the scores from Hive or Spark:\n%s", statement)
	}
}

func printDrift(c console.Console, drift []features.Drift) {
	const shown = 5
	shifted := slices.DeleteFunc(slices.Clone(drift), func(d features.Drift) bool { return !d.Shifted })
	if len(shifted) == 0 {
		if len(drift) > 0 {
			c.Notice("Drift: no column has shifted since training")
		}
		return
	}
	c.Warn(fmt.Sprintf("drift in %d of %s since training:", len(shifted), console.Count(int64(len(drift)), "column")))
	for _, d := range shifted[:min(len(shifted), shown)] {
		c.Notice("  %s", d.Summary)
	}
	if len(shifted) > shown {
		c.Notice("  and %d more, which --json lists", len(shifted)-shown)
	}
}

func (r *run) printChanges() {
	c, changes := r.console, r.changes
	if n := int64(changes.Outdated); n > 0 {
		c.Notice("The scores of %s came from another model or other settings, and stay; --rescore replaces them", console.Count(n, "file"))
	}
	if rewritten := changes.Rewritten; rewritten.Count > 0 {
		c.Notice("Other files have taken the place of %s, such as %s, whose scores go", console.Count(rewritten.Count, "file"), rewritten.First)
	}
	if r.wider != nil {
		c.Notice("The data has new or wider columns, which the earlier parts now have too")
	}
	if gone := changes.Gone; gone.Count > 0 {
		c.Notice("The output keeps the scores of %s that the data no longer has, such as %s; --prune drops them",
			console.Count(gone.Count, "file"), gone.First)
	}
	if lost := changes.Lost; lost.Count > 0 {
		c.Warn(fmt.Sprintf("parts were deleted from the output, and with them the scores of %s that --data does not name, such as %s",
			console.Count(int64(lost.Count), "file"), lost.First))
	}
}
