package table

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/gradbeam/gradbeam/io/storage"
)

// FilterPart writes a copy of a folder's part that has only the rows and rejects of
// the input files that keep accepts. The old part stays until [Sink.Assemble]
// is called without it.
func (s Sink) FilterPart(ctx context.Context, old Part, keep func(file int64) bool) (Part, error) {
	t, err := s.target()
	if err != nil {
		return Part{}, err
	}
	part := Part{assembly: assembly{Turn: old.assembly.Turn}}
	var kept []bool // by row
	for _, f := range old.Files {
		wanted := keep(f.File)
		for range f.Rows {
			kept = append(kept, wanted)
		}
		if wanted {
			part.Files = append(part.Files, f)
			part.Summary.add(Summary{Rows: f.Rows, Rejects: f.Rejects})
		}
	}
	var rows, rejects chunks
	defer rows.reset()
	defer rejects.reset()
	if part.Summary.Rows > 0 {
		err = t.filterRows(ctx, &rows, t.partPath(old.Name), kept)
	}
	if part.Summary.Rejects > 0 && err == nil {
		err = filterRejects(ctx, &rejects, t.rejectsPartPath(old.Name), keep)
	}
	if err != nil {
		return Part{}, err
	}
	part.Name = old.Name[:max(len(old.Name)-hashDigits, 0)] + contentHash(&rows, &rejects)
	return part, t.savePart(ctx, part, &rows, &rejects, context.Cause)
}

func (t target) filterRows(ctx context.Context, out *chunks, path string, kept []bool) error {
	filter := t.filterRecords
	if t.hasLines() {
		filter = t.filterLines
	}
	rows, err := filter(ctx, out, path, func(row int) bool { return row < len(kept) && kept[row] })
	if err == nil && rows != len(kept) {
		return fmt.Errorf("%s has %d rows, but was written with %d; remove it, and its rows are scored again", path, rows, len(kept))
	}
	return err
}

// filterLines copies the lines as they are, so that no value is parsed.
func (t target) filterLines(ctx context.Context, out *chunks, path string, keep func(row int) bool) (rows int, err error) {
	data, err := storage.ReadFile(ctx, path)
	if err != nil {
		return 0, err
	}
	isCSV := t.format.Name == "csv"
	header, quoted := isCSV, false
	for line := range bytes.Lines(data) {
		if header || keep(rows) {
			_, _ = out.Write(line)
		}
		if isCSV && bytes.Count(line, []byte(`"`))%2 == 1 {
			quoted = !quoted
		}
		switch {
		case quoted: // the newline is part of a cell
		case header:
			header = false
		default:
			rows++
		}
	}
	return rows, nil
}

func (t target) filterRecords(ctx context.Context, out *chunks, path string, keep func(row int) bool) (rows int, err error) {
	splits, err := ListSplits(ctx, Source{Path: path, Format: t.format.Name}, 0)
	if err != nil {
		return 0, err
	}
	var encoder Encoder
	copyKept := func(b Batch) (err error) {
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
	}
	for _, split := range splits {
		if err := ReadSplit(ctx, split, copyKept); err != nil {
			return 0, err
		}
	}
	if encoder == nil {
		return 0, nil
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
