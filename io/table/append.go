package table

import (
	"errors"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Append returns the rows and rejects of b and then those of the others, at b's
// position in the output. All must have the same columns.
func (b Batch) Append(others ...Batch) (Batch, error) {
	if len(others) == 0 {
		return b, nil
	}
	all, schema := append([]Batch{b}, others...), b.Record.Schema()
	joined := Batch{paths: map[int64]string{}, turn: b.turn}
	hasLines := slices.ContainsFunc(all, func(part Batch) bool { return len(part.lines) > 0 })
	for _, part := range all {
		if !part.Record.Schema().Equal(schema) {
			return b, errors.New("batches with different columns cannot be joined")
		}
		joined.Origins = append(joined.Origins, part.Origins...)
		joined.Rejects = append(joined.Rejects, part.Rejects...)
		maps.Copy(joined.paths, part.paths)
		if hasLines {
			joined.lines = append(append(joined.lines, part.lines...), make([]int64, part.Len()-len(part.lines))...)
		}
	}
	columns, pieces := make([]arrow.Array, schema.NumFields()), make([]arrow.Array, len(all))
	for i := range columns {
		for j, part := range all {
			pieces[j] = part.Record.Column(i)
		}
		var err error
		if columns[i], err = array.Concatenate(pieces, memory.DefaultAllocator); err != nil {
			return b, err
		}
	}
	joined.Record = array.NewRecordBatch(schema, columns, int64(len(joined.Origins)))
	return joined, nil
}
