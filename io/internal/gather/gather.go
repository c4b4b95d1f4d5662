// Package gather collects rows, one at a time, into batches of a bounded size.
package gather

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/io/table"
)

// A batch ends at either bound.
const (
	BatchRows  = 8192
	BatchBytes = 4 << 20
)

// Widened raises a bound on a batch's bytes for thousands of columns. Each column of
// each batch has a fixed cost, so ever fewer rows would make the time quadratic.
func Widened(bytes, columns int) int {
	const columnBytes, mostBytes = 2 << 10, 128 << 20
	return max(bytes, min(columns*columnBytes, mostBytes))
}

// RowsOfSize returns how many rows of so many bytes and columns make a batch.
func RowsOfSize(bytes int64, columns int) int64 {
	return min(max(int64(Widened(BatchBytes, columns))/max(bytes, 1), 1), BatchRows)
}

// Stored returns the columns that a split needs of its files.
func Stored(split table.Split) (*arrow.Schema, error) {
	columns, err := split.Columns()
	if err != nil {
		return nil, err
	}
	return arrow.NewSchema(slices.DeleteFunc(columns.Fields(), table.IsPartition), nil), nil
}

// Rows gathers the records of one piece. For each record, either append a value
// to every column and call Add, or append nothing and call Reject.
type Rows struct {
	Columns []array.Builder

	schema *arrow.Schema
	piece  table.Piece // Row is that of the next record
	emit   func(table.Batch) error
	batch  table.Batch
	lines  []int64
	held   int
}

// New starts at the piece's first record.
func New(schema *arrow.Schema, piece table.Piece, emit func(table.Batch) error) *Rows {
	r := &Rows{schema: schema, piece: piece, emit: emit}
	for _, field := range schema.Fields() {
		r.Columns = append(r.Columns, array.NewBuilder(memory.DefaultAllocator, field.Type))
	}
	return r
}

// Add ends a row of about that many bytes. line is 0 in a file that is not text.
func (r *Rows) Add(line int64, bytes int) error {
	r.batch.Origins = append(r.batch.Origins, r.origin())
	if line > 0 {
		r.lines = append(r.lines, line)
	}
	r.held += bytes + 4*len(r.Columns)
	return r.advance()
}

// Reject counts a record that is no row.
func (r *Rows) Reject(line int64, reason string) error {
	r.batch.Rejects = append(r.batch.Rejects, table.Reject{Origin: r.origin(), Path: r.piece.Path, Line: line, Reason: reason})
	return r.advance()
}

func (r *Rows) origin() table.Origin { return table.Origin{File: r.piece.Rank, Row: r.piece.Row} }

func (r *Rows) advance() error {
	r.piece.Row++
	if len(r.batch.Origins)+len(r.batch.Rejects) < BatchRows && r.held < Widened(BatchBytes, len(r.Columns)) {
		return nil
	}
	return r.Flush()
}

// Flush emits what has been gathered, if anything.
func (r *Rows) Flush() error {
	b := r.batch.WithLines(r.lines)
	if len(b.Origins)+len(b.Rejects) == 0 {
		return nil
	}
	cols := make([]arrow.Array, len(r.Columns))
	for i, col := range r.Columns {
		cols[i] = col.NewArray()
	}
	b.Record = array.NewRecordBatch(r.schema, cols, int64(len(b.Origins)))
	r.batch, r.lines, r.held = table.Batch{}, nil, 0
	return r.emit(b)
}
