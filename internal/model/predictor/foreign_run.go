package predictor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gradbeam/gradbeam/internal/base/memory"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
)

// loadedImages bounds how many decoded images wait for the network.
const loadedImages = 16

// A foreignRun takes one batch through a foreign model.
type foreignRun struct {
	*foreign
	probe   probe
	runs    *nn.Model
	batch   table.Batch
	feed    feed
	answers Answers // in the order in which rows are run
}

// A step is a row that is ready to run.
type step struct {
	row int
	loaded
}

// answer gives the model's outputs as they are.
func (f *foreign) answer(b table.Batch, o Options) (Answers, error) {
	p, err := f.probed()
	if err != nil {
		return Answers{}, err
	}
	r := &foreignRun{foreign: f, probe: p, runs: f.network, batch: b, answers: Answers{Outputs: slices.Clone(p.outputs)}}
	if b.Len() == 0 {
		return r.answers, nil
	}
	newFeed, err := f.bind(b.Record.Schema(), o)
	if err != nil {
		return Answers{}, err
	}
	if r.feed, err = newFeed(b.Record); err != nil {
		return Answers{}, err
	}
	if r.runInPlace() {
		return r.answers, nil
	}
	if _, pads := r.feed.(*textFeed); pads { // a mask that came with the data leaves its positions to be written
		r.runs = p.network
	}
	atOnce := b.Len()
	if f.recipe != nil {
		atOnce = max(loadedImages, p.rows)
	}
	for first := 0; first < b.Len(); first += atOnce {
		if err := r.runRange(first, min(first+atOnce, b.Len())); err != nil {
			return Answers{}, err
		}
	}
	r.answers.sortRows()
	return r.answers, nil
}

// runRange runs rows of one padded length together.
func (r *foreignRun) runRange(first, end int) error {
	steps := make([]step, 0, end-first)
	began := time.Now()
	rows := r.feed.load(first, end)
	r.answers.Decoding += time.Since(began)
	for i, l := range rows {
		if l.cut {
			r.answers.Notices.CutTexts++
		}
		if r.probe.alone {
			l.padded = l.length
		}
		if l.err != nil {
			r.reject(first+i, l.err)
		} else {
			steps = append(steps, step{first + i, l})
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int {
		return cmp.Or(cmp.Compare(a.padded, b.padded), slices.Compare(a.others[:], b.others[:]))
	})
	for len(steps) > 0 {
		n := 1
		for n < len(steps) && steps[n].padded == steps[0].padded && steps[n].others == steps[0].others {
			n++
		}
		if err := r.runBucket(steps[:n], steps[0].padded); err != nil {
			return err
		}
		steps = steps[n:]
	}
	return nil
}

func (r *foreignRun) runBucket(steps []step, length int) error {
	rows := r.probe.rows
	if r.varies() {
		rows = r.runs.BestBatch(r.madeUp(1, length)...) * nn.Threads()
	}
	rows = min(rows, len(steps))
	inputs, filled := r.newInputs(rows, length, steps[0].others), make([]step, 0, rows)
	for i, s := range steps {
		if err := r.feed.fill(inputs, len(filled), s.row, length); err != nil {
			r.reject(s.row, err)
		} else {
			filled = append(filled, s)
		}
		if len(filled) == rows || i == len(steps)-1 && len(filled) > 0 {
			if err := r.run(inputs, filled); err != nil {
				return err
			}
			filled = filled[:0]
		}
	}
	return nil
}

// run runs inputs, whose first slots hold the steps. If the network fails, as it
// does on an id that is out of range, each row is run alone to find the culprits.
func (r *foreignRun) run(inputs []nn.Tensor, steps []step) error {
	results, err := r.runs.RunRows(firstRows(inputs, len(steps))...)
	switch _, short := errors.AsType[*memory.Shortage](err); {
	case err == nil:
		return r.collect(results, steps)
	case short: // which is no row's fault
		return err
	case len(steps) == 1:
		r.reject(steps[0].row, fmt.Errorf("the model failed on this row: %w", err))
		return nil
	}
	for i, s := range steps {
		if err := r.feed.fill(inputs, 0, s.row, s.padded); err != nil {
			return err // it has been filled before
		}
		if err := r.run(inputs, steps[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

func firstRows(tensors []nn.Tensor, rows int) []nn.Tensor {
	cut := make([]nn.Tensor, len(tensors))
	for i, t := range tensors {
		cut[i] = t.Rows(0, rows)
	}
	return cut
}

func (r *foreignRun) collect(results []nn.Tensor, steps []step) error {
	for i, result := range results {
		out, width := &r.answers.Outputs[i], size(result)/len(steps)
		if !out.varies && width != out.width {
			return fmt.Errorf("the size of the model's output %q depends on the data, which a column cannot hold (choose others with `predict.output`)", out.Name)
		}
		for slot, s := range steps {
			kept := width
			if out.byStep && s.length < s.padded {
				kept = width / s.padded * s.length // without the padding
			}
			out.appendRow(result, slot*width, slot*width+kept)
		}
	}
	for _, s := range steps {
		r.answers.Rows = append(r.answers.Rows, s.row)
	}
	return nil
}

func (r *foreignRun) reject(row int, why error) {
	r.answers.Rejects = append(r.answers.Rejects, r.batch.Reject(row, why.Error()))
}

// sortRows puts rows that were run by length back in the batch's order.
func (a *Answers) sortRows() {
	if slices.IsSorted(a.Rows) {
		return
	}
	order := make([]int, len(a.Rows))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(a.Rows[i], a.Rows[j]) })
	a.Rows = lookUp(a.Rows, order)
	for i, out := range a.Outputs {
		a.Outputs[i] = out.pick(order)
	}
}
