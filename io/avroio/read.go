package avroio

import (
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/typed"
	"github.com/gradbeam/gradbeam/io/table"
)

func plan(ctx context.Context, src table.Source, files iter.Seq[table.Piece]) (table.Plan, error) {
	var leftOut sync.Map // by name
	p, err := typed.Plan(ctx, src, formatName, files, func(piece table.Piece) (*arrow.Schema, error) {
		c, err := open(ctx, piece)
		if err != nil {
			return nil, err
		}
		var held []arrow.Field
		fields, _ := columnsOf(c.top)
		for _, f := range fields {
			if f.Type == nil {
				leftOut.Store(f.Name, true)
				continue
			}
			f.Type = c.calendar.TypeOf(f.Type)
			held = append(held, f)
		}
		return arrow.NewSchema(held, nil), c.file.Close()
	})
	var notes []string
	for name := range leftOut.Range {
		notes = append(notes, fmt.Sprintf("column %q is left out: its type is recursive, or is nested too deeply", name))
	}
	slices.Sort(notes)
	p.Notes = append(p.Notes, notes...)
	return p, err
}

func cut(ctx context.Context, split table.Split, size int64) ([]table.Piece, error) {
	c, err := open(ctx, split.Pieces[0])
	if err != nil {
		return nil, err
	}
	defer c.file.Close()
	if c.file.Compression != "" {
		return split.Pieces, nil
	}
	cutter := gather.NewCutter(split.Pieces[0], size)
	for rows := int64(0); ctx.Err() == nil; {
		start := c.offset
		records, ok := c.nextBlock(io.Discard)
		if !ok {
			return cutter.Pieces(), c.err
		}
		if records > 0 {
			cutter.Boundary(start, rows, 0)
		}
		rows += records
	}
	return nil, context.Cause(ctx)
}

func scan(ctx context.Context, piece table.Piece, ask func(own *arrow.Schema) (typed.Request, error)) error {
	c, err := open(ctx, piece)
	if err != nil {
		return err
	}
	defer c.file.Close()
	fields, nodes := columnsOf(c.top)
	request, err := ask(arrow.NewSchema(slices.DeleteFunc(slices.Clone(fields), func(f arrow.Field) bool { return f.Type == nil }), nil))
	if err != nil {
		return err
	}
	unwanted := func(f arrow.Field) bool {
		_, ok := table.FindColumn(request.Columns, f.Name)
		return !ok || f.Type == nil
	}
	stored := arrow.NewSchema(slices.DeleteFunc(slices.Clone(fields), unwanted), nil)
	rows := gather.New(stored, piece, func(b table.Batch) error { return request.Emit(c.recounted(b.Record), b.Origins[0].Row) })
	builders, rest := make([]array.Builder, len(fields)), rows.Columns
	for i, f := range fields {
		if !unwanted(f) {
			builders[i], rest = rest[0], rest[1:]
		}
	}
	for c.err == nil && (piece.End == 0 || c.offset < piece.End) {
		c.stored.Reset()
		start := c.offset
		records, ok := c.nextBlock(&c.stored)
		if !ok {
			break
		}
		if err := c.decodeBlock(start, records, nodes, builders, rows); err != nil {
			return err
		}
	}
	if c.err != nil {
		return c.err
	}
	return rows.Flush()
}

// recounted follows the file's calendar.
func (c *container) recounted(record arrow.RecordBatch) arrow.RecordBatch {
	fields, cols := record.Schema().Fields(), slices.Clone(record.Columns())
	for i, col := range cols {
		cols[i] = c.calendar.Apply(col, false)
		fields[i].Type = cols[i].DataType()
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), cols, record.NumRows())
}

// decodeBlock fails on a damaged block: records have no marks, so nothing in it
// can be trusted.
func (c *container) decodeBlock(start, records int64, nodes []*node, builders []array.Builder, rows *gather.Rows) error {
	var d decoder
	if d.data, d.err = c.codec(c.stored.Bytes()); d.err == nil && records > int64(len(d.data))+maxEmptyRecords {
		d.err = errDamaged
	}
	for ; records > 0 && d.err == nil; records-- {
		before := len(d.data)
		d.values = 0
		for i, n := range nodes {
			d.value(n, builders[i], 0)
		}
		if d.err == nil {
			if err := rows.Add(0, before-len(d.data)+4*d.values); err != nil {
				return err
			}
		}
	}
	if len(d.data) > 0 {
		d.fail(errDamaged)
	}
	if d.err != nil {
		c.fail("the block at byte %d: %v", start, d.err)
	}
	return c.err
}

// maxEmptyRecords bounds a block of records that take no bytes.
const maxEmptyRecords = 1 << 16
