package predictor

import (
	"github.com/gradbeam/gradbeam/io/table"
)

const (
	// variedRows lets rows of varied lengths find enough of their own length to fill a run.
	variedRows = 1024
	// gatherBytes bounds what waits, whatever else the rows hold.
	gatherBytes = 32 << 20
)

// A Gatherer turns a reader's batches, however small or large, into those that suit a model.
// It keeps the order of the rows.
type Gatherer struct {
	model   *Predictor
	options Options
	visit   func(table.Batch) error

	waiting []table.Batch
	rows    int
	bytes   uint64
}

// Gather returns a gatherer that hands its batches to visit.
func (p *Predictor) Gather(o Options, visit func(table.Batch) error) *Gatherer {
	return &Gatherer{model: p, options: o, visit: visit}
}

// Add takes the next batch.
func (g *Gatherer) Add(b table.Batch) error {
	if len(g.waiting) > 0 && !b.Record.Schema().Equal(g.waiting[0].Record.Schema()) {
		if err := g.Flush(); err != nil {
			return err
		}
	}
	g.waiting = append(g.waiting, b)
	g.rows += b.Len() + len(b.Rejects)
	for _, column := range b.Record.Columns() {
		g.bytes += column.Data().SizeInBytes()
	}
	run := g.model.worthRunning()
	if g.rows < run && g.bytes < gatherBytes {
		return nil
	}
	// Rows that would not fill a run wait for the next batch.
	spare := g.rows % run
	if run >= variedRows || spare == 0 || spare >= b.Len() || len(b.Rejects) > 0 {
		return g.Flush()
	}
	g.waiting[len(g.waiting)-1] = rowsOf(b, 0, b.Len()-spare)
	if err := g.Flush(); err != nil {
		return err
	}
	return g.Add(rowsOf(b, b.Len()-spare, b.Len()))
}

func rowsOf(b table.Batch, first, end int) table.Batch {
	rows := make([]int, end-first)
	for i := range rows {
		rows[i] = first + i
	}
	return b.Keep(rows)
}

// Flush hands on all that waits.
func (g *Gatherer) Flush() error {
	waiting := g.waiting
	g.waiting, g.rows, g.bytes = nil, 0, 0
	if len(waiting) == 0 {
		return nil
	}
	joined, err := waiting[0].Append(waiting[1:]...)
	if err != nil {
		return err
	}
	return g.model.InSlices(joined, g.options, g.visit)
}

// worthRunning returns the fewest rows that a model runs at its full speed.
func (p *Predictor) worthRunning() int {
	switch {
	case !p.Costly():
		return 1
	case p.Spec != nil:
		return p.Scorer.Rows()
	case p.foreign.varies():
		return variedRows
	}
	probe, _ := p.foreign.probed() // a model that does not run is not costly
	return probe.rows
}
