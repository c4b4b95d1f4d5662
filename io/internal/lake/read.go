package lake

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/io/internal/typed"
	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/table"
)

// Cut is a [table.Format.Cut].
func Cut(ctx context.Context, split table.Split, size int64) ([]table.Piece, error) {
	var reading Reading
	if err := json.Unmarshal([]byte(split.Pieces[0].Detail), &reading); err != nil {
		return nil, err
	}
	format, err := table.FormatNamed(reading.Format)
	if err != nil {
		return nil, err
	}
	return format.Cut(ctx, split, size)
}

// A reader reads one split.
type reader struct {
	Table
	source table.Source
	filter *where.Filter
	wanted []Column
	// keys has the deleted keys of each equality delete that the last file had. Its neighbours mostly share them.
	keys map[string]map[string]bool
}

// Read is a [table.Format.Read].
func Read(ctx context.Context, split table.Split, emit func(table.Batch) error) error {
	r := reader{source: split.Source}
	if err := json.Unmarshal(split.Detail, &r.Table); err != nil {
		return err
	}
	schema, err := split.Columns()
	if err != nil {
		return err
	}
	if r.filter, err = where.Parse(split.Source.Where, split.Source.Decimal, split.Source.Missing); err != nil {
		return err
	}
	for _, f := range schema.Fields() {
		c, _ := ColumnNamed(r.Columns, f.Name)
		r.wanted = append(r.wanted, c)
	}
	for _, piece := range split.Pieces {
		if err := r.readLive(ctx, piece, emit); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readLive(ctx context.Context, piece table.Piece, emit func(table.Batch) error) error {
	var reading Reading
	if err := json.Unmarshal([]byte(piece.Detail), &reading); err != nil {
		return err
	}
	all, err := r.deletesOf(piece.Path, reading)
	if err != nil {
		return err
	}
	dead, err := r.loadDeletes(ctx, piece.Path, all)
	if err != nil {
		return err
	}
	columns := slices.Concat(r.wanted, dead.columns)
	return r.scan(ctx, piece, reading, columns, r.filter, func(b table.Batch) error { return emit(dead.liveRows(b)) })
}

// scan emits columns of a data file or a delete file, under the table's names and in its types.
func (r *reader) scan(ctx context.Context, piece table.Piece, reading Reading, columns []Column, filter *where.Filter, emit func(table.Batch) error) error {
	scan := typed.Scanners[reading.Format]
	if scan == nil {
		return fmt.Errorf("%s has the format %q, which cannot be read", piece.Path, reading.Format)
	}
	return scan(ctx, piece, func(own *arrow.Schema) (typed.Request, error) {
		p, err := r.project(columns, own.Fields(), reading.Values)
		if err != nil {
			return typed.Request{}, fmt.Errorf("%s: %w", piece.Path, err)
		}
		send, err := typed.EmitterAt(ctx, r.source, piece, p.schema, p.schema, emit)
		return typed.Request{
			Columns: p.needed(), Filter: filter, Stored: p.stored,
			Emit: func(record arrow.RecordBatch, first int64) error {
				record, err := typed.Guard(piece.Path, "a file of its table", func() (arrow.RecordBatch, error) { return p.apply(record) })
				if err != nil {
					return err
				}
				return send(record, first)
			},
		}, err
	})
}

// A projection makes a table's columns of one file's.
type projection struct {
	schema  *arrow.Schema
	sources []source
}

// A source says where a file has a column: in a field of its own, or else as one value.
type source struct {
	Column
	field *arrow.Field
	value *string
	cells arrow.Array // of the value, as many as the longest batch had
}

func (t *Table) project(columns []Column, own []arrow.Field, values map[string]*string) (p projection, _ error) {
	var fields []arrow.Field
	for _, c := range columns {
		f, err := c.field()
		if err != nil {
			return p, fmt.Errorf("column %q: %w", c.Name, err)
		}
		s := source{Column: c, value: c.Default}
		value, constant := values[c.Key()]
		if at := c.findIn(own); at >= 0 && (t.FilesFirst || !constant) {
			s.field = &own[at]
		} else if constant {
			s.value = value
		}
		fields, p.sources = append(fields, f), append(p.sources, s)
	}
	p.schema = arrow.NewSchema(fields, nil)
	return p, nil
}

// stored gives a column of the table under the file's name.
func (p projection) stored(column string) (arrow.Field, bool) {
	at, ok := table.FindColumn(p.schema, column)
	if !ok || p.sources[at].field == nil {
		return arrow.Field{}, false
	}
	f := p.schema.Field(at)
	f.Name = p.sources[at].field.Name
	return f, true
}

func (p projection) needed() *arrow.Schema {
	var fields []arrow.Field
	for _, s := range p.sources {
		if f, ok := p.stored(s.Name); ok {
			fields = append(fields, f)
		}
	}
	return arrow.NewSchema(fields, nil)
}

func (p projection) apply(record arrow.RecordBatch) (arrow.RecordBatch, error) {
	fields, cols := p.schema.Fields(), make([]arrow.Array, len(p.sources))
	for i := range p.sources {
		col, err := p.sources[i].in(record)
		if err != nil {
			return nil, err
		}
		fields[i].Type, cols[i] = col.DataType(), col
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), cols, record.NumRows()), nil
}

func (s *source) in(record arrow.RecordBatch) (_ arrow.Array, err error) {
	if s.field != nil {
		at, _ := table.FindColumn(record.Schema(), s.field.Name)
		data, err := s.renamed(record.Column(at).Data(), s.field.Type)
		if err != nil {
			return nil, err
		}
		return array.MakeFromData(data), nil
	}
	if n := int(record.NumRows()); s.value == nil || s.cells == nil || s.cells.Len() < n {
		s.cells, err = s.constant(s.value, n)
		return s.cells, err
	}
	return array.NewSlice(s.cells, 0, record.NumRows()), nil
}
