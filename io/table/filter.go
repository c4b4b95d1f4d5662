package table

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/io/storage"
)

func (s output) CopyPart(ctx context.Context, old part, keep func(file int64) bool, schema *arrow.Schema) (part, error) {
	t, err := s.target()
	if err != nil {
		return part{}, err
	}
	if schema != nil {
		schema = s.withoutKeys(emptyRecord(schema)).Schema()
	}
	copied := part{Turn: old.Turn}
	var kept []bool // by row
	for _, f := range old.Files {
		wanted := keep(f.File)
		for range f.Rows {
			kept = append(kept, wanted)
		}
		if wanted {
			copied.Files = append(copied.Files, f)
			copied.Summary.add(Summary{Rows: f.Rows, Rejects: f.Rejects})
		}
	}
	var rows, rejects chunks
	defer rows.reset()
	defer rejects.reset()
	if copied.Summary.Rows > 0 {
		err = t.filterRows(ctx, &rows, t.partPath(old.Name), kept, schema)
	}
	if copied.Summary.Rejects > 0 && err == nil {
		err = filterRejects(ctx, &rejects, t.rejectsPartPath(old.Name), keep)
	}
	if err != nil {
		return part{}, err
	}
	copied.Name = old.Name[:max(len(old.Name)-hashDigits, 0)] + contentHash(&rows, &rejects)
	return copied, t.savePart(ctx, copied, &rows, &rejects, context.Cause)
}

func (s output) PartColumns(ctx context.Context, p part) (schema *arrow.Schema, err error) {
	t, err := s.target()
	if err != nil {
		return nil, err
	}
	_, err = wasFound(readFile(ctx, t.partPath(p.Name), t.format, func(b Batch) error {
		schema = b.Record.Schema()
		return errFound
	}))
	return schema, err
}

func (t target) filterRows(ctx context.Context, out *chunks, path string, kept []bool, schema *arrow.Schema) error {
	filter := t.filterRecords
	if t.format.Lines {
		filter = t.filterLines
	}
	rows, err := filter(ctx, out, path, func(row int) bool { return row < len(kept) && kept[row] }, schema)
	if err == nil && rows != len(kept) {
		return fmt.Errorf("%s has %d rows, but was written with %d; remove it, and its rows are scored again", path, rows, len(kept))
	}
	return err
}

// filterLines copies the cells as they are, so that no value is parsed. A line of JSON names its own columns.
func (t target) filterLines(ctx context.Context, out *chunks, path string, keep func(row int) bool, schema *arrow.Schema) (rows int, err error) {
	data, err := storage.ReadFile(ctx, path)
	if err != nil {
		return 0, err
	}
	lines, arrange := slices.Collect(bytes.Lines(data)), func(line []byte) []byte { return line }
	if t.format.Header && len(lines) > 0 {
		lines = splitUnquoted(data, '\n')
		header := lines[0]
		if schema != nil {
			var wider bytes.Buffer
			if _, err := t.format.NewEncoder(&wider, schema, false); err != nil {
				return 0, err
			}
			header, arrange = wider.Bytes(), rearranger(header, wider.Bytes())
		}
		_, _ = out.Write(header)
		lines = lines[1:]
	}
	for row, line := range lines {
		if keep(row) {
			_, _ = out.Write(arrange(line))
		}
	}
	return len(lines), nil
}

// splitUnquoted cuts CSV after each end that is outside quotes.
func splitUnquoted(data []byte, end byte) (pieces [][]byte) {
	start, quoted := 0, false
	for i, c := range data {
		quoted = quoted != (c == '"')
		if c == end && !quoted || i == len(data)-1 {
			pieces, start = append(pieces, data[start:i+1]), i+1
		}
	}
	return pieces
}

// rearranger moves the cells of a CSV line from below one header to below another.
func rearranger(from, to []byte) func(line []byte) []byte {
	cells := func(line []byte) [][]byte {
		cells := splitUnquoted(line, ',')
		for i, cell := range cells {
			cells[i] = cell[:len(cell)-1]
		}
		return cells
	}
	var sources []int
	for _, name := range cells(to) {
		sources = append(sources, slices.IndexFunc(cells(from), func(old []byte) bool { return bytes.Equal(old, name) }))
	}
	return func(line []byte) []byte {
		old, moved := cells(line), make([][]byte, len(sources))
		for i, at := range sources {
			if at >= 0 && at < len(old) {
				moved[i] = old[at]
			}
		}
		return append(bytes.Join(moved, []byte(",")), '\n')
	}
}

func (t target) filterRecords(ctx context.Context, out *chunks, path string, keep func(row int) bool, schema *arrow.Schema) (rows int, err error) {
	var encoder Encoder
	err = readFile(ctx, path, t.format, func(b Batch) (err error) {
		if schema != nil {
			if b, err = b.Fit(ctx, schema); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		if encoder == nil {
			if encoder, err = t.format.NewEncoder(out, b.Record.Schema(), false); err != nil {
				return err
			}
		}
		var kept []int
		for i := range b.Len() {
			if keep(rows + i) {
				kept = append(kept, i)
			}
		}
		rows += b.Len()
		_, err = encoder.Encode(b.Keep(kept).Record)
		return err
	})
	if err != nil {
		return 0, err
	}
	return rows, encoder.Close()
}

func filterRejects(ctx context.Context, out *chunks, path string, keep func(file int64) bool) error {
	data, err := storage.ReadFile(ctx, path)
	if err != nil {
		return err
	}
	for line := range bytes.Lines(data) {
		var r Reject
		if err := json.Unmarshal(line, &r); err != nil {
			return fmt.Errorf("%s is damaged: %w; remove it, and its rows are scored again", path, err)
		}
		if keep(r.Origin.File) {
			_, _ = out.Write(line)
		}
	}
	return nil
}
