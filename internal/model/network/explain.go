package network

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/internal/job"
)

// Explain implements [model.Explainer] by integrated gradients, along the straight way from the usual
// record: one of mean numbers and no category. The way is climbed as a staircase, one column at a time,
// and each is credited with the change that its step makes. So the effects add up exactly to the change
// in the score, and no engine needs gradients. A column that is an index or an image changes halfway.
func (s *Scorer) Explain(effects []float64, record []byte, score int) error {
	const mostSteps, mostRuns = 32, 4096
	columns := len(s.spec.Columns)
	steps := max(min(mostSteps, mostRuns/columns)&^1, 2)
	// Every other step takes the columns backwards, so that none gains from its place.
	columnAt := func(move int) int {
		if move/columns%2 == 1 {
			return columns - 1 - move%columns
		}
		return move % columns
	}
	runs, batch := s.runs()
	moves := steps * columns
	rows := min(batch, moves+1)
	// A stair has a record, for the inputs that cannot be scaled, and how far each column has come.
	records, progress := make([][]byte, rows), make([][]float32, rows)
	own, come, places := s.usualRecord(record), make([]float32, columns), s.spec.Places()
	feeder, last := s.spec.NewFeeder(job.Augment{}), 0.0
	for first := 0; first <= moves; first += rows {
		for slot := range rows {
			if move := first + slot - 1; move >= 0 && move < moves {
				column, step := columnAt(move), move/columns+1
				come[column] = float32(step) / float32(steps)
				if from, to := s.spec.Span(column); step == steps/2+1 {
					copy(own[from:to], record[from:to])
				}
			}
			records[slot], progress[slot] = append(records[slot][:0], own...), append(progress[slot][:0], come...)
		}
		inputs := feeder.Feed(records, nil)
		for i := range rows * len(places) {
			inputs[0].Floats[i] *= progress[i/len(places)][places[i%len(places)]]
		}
		results, err := runs.RunRows(inputs...)
		if err != nil {
			return fmt.Errorf("running the model: %w", err)
		}
		for slot := range min(rows, moves+1-first) {
			now := float64(results[0].Floats[slot*s.spec.Scores()+score])
			if move := first + slot - 1; move >= 0 {
				effects[columnAt(move)] += now - last
			}
			last = now
		}
	}
	return nil
}

// usualRecord gives a copy of record whose texts, images and large categories are blank.
func (s *Scorer) usualRecord(record []byte) []byte {
	usual := slices.Clone(record)
	for i, c := range s.spec.Columns {
		from, to := s.spec.Span(i)
		if c.Embedded || c.Sparse != nil || c.Image != nil {
			clear(usual[from:to])
		}
		for at := from; c.Text != nil && at < to; at += 4 {
			binary.LittleEndian.PutUint32(usual[at:], uint32(c.Text.Padding))
		}
	}
	return usual
}
