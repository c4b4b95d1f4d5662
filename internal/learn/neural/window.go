package neural

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/nn"
)

// A window lets a worker under sync: server hold only the rows in use of each large embedding.
// Those lie in order at the table's start, and the examples' indices are changed to match.
type window []tableWindow

type tableWindow struct {
	table
	rows []uint32
}

func newWindow(tables []table) (w window) {
	for _, t := range tables {
		w = append(w, tableWindow{table: t})
	}
	return w
}

func (w window) empty() {
	for i := range w {
		w[i].rows = w[i].rows[:0]
	}
}

// admit adds the rows that some records use. Then sort must be called.
func (w window) admit(records [][]byte) {
	for i := range w {
		for _, record := range records {
			w[i].rows = append(w[i].rows, binary.LittleEndian.Uint32(record[w[i].index:]))
		}
	}
}

func (w window) sort() {
	for i := range w {
		slices.Sort(w[i].rows)
		w[i].rows = slices.Compact(w[i].rows)
	}
}

// point changes the indices in records to the rows' places in the window.
func (w window) point(records [][]byte) {
	for _, t := range w {
		for _, record := range records {
			place, _ := slices.BinarySearch(t.rows, binary.LittleEndian.Uint32(record[t.index:]))
			binary.LittleEndian.PutUint32(record[t.index:], uint32(place))
		}
	}
}

// show has the window hold the rows of these records alone, and points them there.
func (w window) show(records [][]byte) {
	w.empty()
	w.admit(records)
	w.sort()
	w.point(records)
}

// inside gives where the worker holds the row that begins at start in the whole model, and outside undoes that.
func (w window) inside(start int) int {
	for _, t := range w {
		if t.holds(start) {
			place, _ := slices.BinarySearch(t.rows, uint32((start-t.Offset)/t.width))
			return t.Offset + place*t.width
		}
	}
	return start
}

func (w window) outside(start int) int {
	for _, t := range w {
		if t.holds(start) {
			return t.Offset + int(t.rows[(start-t.Offset)/t.width])*t.width
		}
	}
	return start
}

// sharing translates between a trainer, which sees the window, and the other workers.
func (w window) sharing(s nn.Sharing) nn.Sharing {
	fetch, row := s.Fetch, s.Row
	s.Fetch = func(starts []int) error {
		for i, start := range starts {
			starts[i] = w.outside(start)
		}
		return fetch(starts)
	}
	s.Row = func(start int, gradient []float32) { row(w.outside(start), gradient) }
	return s
}

// covers reports whether a shard has nothing but rows of the window's tables.
func (w window) covers(sp span) bool {
	covered := 0
	for _, t := range w {
		covered += max(t.overlap(sp).Size, 0)
	}
	return covered == sp.Size
}

// validateInWindow reads the rows that the worker's held-out examples use, a shard at a time, and then scores those.
func (w worker) validateInWindow(ctx context.Context) (*metrics.Tally, error) {
	t, ws := w.training, w.local
	w.window.empty()
	err := t.EachHeldOut(ctx, w.task, &ws.batch, func(b *blocks.Batch) error {
		w.window.admit(b.Features)
		return nil
	})
	if err != nil || len(w.window[0].rows) == 0 {
		return nil, err
	}
	w.window.sort()
	for i, sp := range t.spansOf(w.task.From) {
		shard, err := t.Load(ctx, w.task.From, i)
		if err != nil {
			return nil, err
		}
		for _, tb := range w.window {
			for place, row := range tb.rows {
				if start := tb.Offset + int(row)*tb.width; sp.holds(start) {
					copy(ws.weights[tb.Offset+place*tb.width:][:tb.width], shard.Weights[start-sp.Offset:])
				}
			}
		}
	}
	return t.Validate(ctx, w.task, windowScorer{t.scorerWith(ws.weights), w.window}, &ws.batch)
}

// A windowScorer scores records whose rows are in the window. It changes them.
type windowScorer struct {
	model.Scorer
	window window
}

func (s windowScorer) Score(records [][]byte, visit func(i int, scores []float32)) error {
	s.window.point(records)
	return s.Scorer.Score(records, visit)
}
