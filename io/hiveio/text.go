package hiveio

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/lines"
	"github.com/gradbeam/gradbeam/io/table"
)

const trialRows = 256 // after which the trial builders are emptied

// In Hive a blank line is a row.
func (l layout) isHeader(_ []byte, number int64) bool { return number <= l.HeaderLines }

func (l layout) readText(ctx context.Context, split table.Split, piece table.Piece, emit func(table.Batch) error) error {
	if codec := path.Ext(piece.Path); slices.Contains([]string{".snappy", ".lz4", ".lzo", ".lzo_deflate"}, codec) {
		return fmt.Errorf("%s is text compressed with Hadoop's %s, which cannot be read; copy the table with CREATE TABLE ... STORED AS PARQUET AS SELECT", piece.Path, codec[1:])
	}
	want, err := gather.Stored(split)
	if err != nil {
		return err
	}
	return l.readLines(ctx, want, split.Detail, piece, emit)
}

// readLines matches cells with columns by position. As in Hive, cells that a line
// lacks are null, and extra ones are ignored. Unlike Hive, which would make a
// null of it, it rejects a row with a cell that is not of its column's type.
func (l layout) readLines(ctx context.Context, want *arrow.Schema, detail []byte, piece table.Piece, emit func(table.Batch) error) error {
	var names []string
	if err := json.Unmarshal(detail, &names); err != nil {
		return err
	}
	rows := gather.New(want, piece, emit)
	// A builder cannot take a value back, so each row is first tried on others.
	positions, trials := make([]int, want.NumFields()), make([]array.Builder, want.NumFields())
	for i, f := range want.Fields() {
		positions[i], trials[i] = slices.Index(names, f.Name), array.NewBuilder(memory.DefaultAllocator, f.Type)
	}
	var cells [][]byte
	appendRow := func(builders []array.Builder) (fault string) {
		for i, b := range builders {
			if at := positions[i]; at < 0 || at >= len(cells) {
				b.AppendNull()
			} else if !l.appendCell(b, cells[at]) {
				return fmt.Sprintf("column %q: %.40q is not of the type %s", names[at], cells[at], b.Type())
			}
			if trials[i].Len() >= trialRows {
				trials[i].NewArray()
			}
		}
		return ""
	}
	err := lines.Each(ctx, piece, l.isHeader, func(s *lines.Scanner) error {
		if s.Long {
			return rows.Reject(s.Number, lines.TooLong)
		}
		if !utf8.Valid(s.Text) {
			return rows.Reject(s.Number, "it is not UTF-8")
		}
		cells = l.split(cells[:0], s.Text, l.Separator, len(names))
		if fault := appendRow(trials); fault != "" {
			return rows.Reject(s.Number, fault)
		}
		appendRow(rows.Columns)
		return rows.Add(s.Number, len(s.Text))
	})
	if err != nil {
		return err
	}
	return rows.Flush()
}

// split appends up to most cells, as they are written.
func (l layout) split(cells [][]byte, text []byte, separator byte, most int) [][]byte {
	from, quoted := 0, false
	for at := 0; at < len(text) && len(cells) < most; at++ {
		switch c := text[at]; {
		case c == l.Quote && c != 0:
			quoted = !quoted
		case c == l.Escape && c != 0 && l.escapes(text[at+1:]):
			at++
		case c == separator && !quoted:
			cells, from = append(cells, text[from:at]), at+1
		}
	}
	return append(cells, text[from:])
}

// escapes reports whether an escape before rest applies to its first byte. In
// CSV it does so only for a quote and for itself.
func (l layout) escapes(rest []byte) bool {
	return len(rest) > 0 && (l.Quote == 0 || rest[0] == l.Quote || rest[0] == l.Escape)
}

// plain takes a cell's quotes and escapes away.
func (l layout) plain(cell []byte) []byte {
	if l.Quote != 0 && len(cell) > 1 && cell[0] == l.Quote && cell[len(cell)-1] == l.Quote {
		cell = bytes.ReplaceAll(cell[1:len(cell)-1], []byte{l.Quote, l.Quote}, []byte{l.Quote})
	}
	if l.Escape == 0 || l.Escape == l.Quote || bytes.IndexByte(cell, l.Escape) < 0 {
		return cell
	}
	var plain []byte
	for at := 0; at < len(cell); at++ {
		c := cell[at]
		if c == l.Escape && l.escapes(cell[at+1:]) {
			at++
			c = cell[at]
			if i := strings.IndexByte("nr", c); i >= 0 {
				c = "\n\r"[i]
			}
		}
		plain = append(plain, c)
	}
	return plain
}

func (l layout) appendCell(b array.Builder, cell []byte) (ok bool) {
	if l.Quote == 0 && string(cell) == l.Null {
		b.AppendNull()
		return true
	}
	switch b := b.(type) {
	case *array.StringBuilder:
		b.BinaryBuilder.Append(l.plain(cell))
		return true
	case *array.ListBuilder:
		b.Append(true)
		return len(cell) == 0 || !slices.ContainsFunc(l.split(nil, cell, l.ItemSeparator, len(cell)), func(item []byte) bool {
			return !l.appendCell(b.ValueBuilder(), item)
		})
	}
	if cell = bytes.TrimSpace(l.plain(cell)); len(cell) == 0 || bytes.EqualFold(cell, []byte("null")) {
		b.AppendNull()
		return true
	}
	if _, isDecimal := b.(*array.Decimal128Builder); isDecimal && !plainDecimal.Match(cell) {
		return false
	}
	return b.AppendValueFromString(string(cell)) == nil
}

// plainDecimal spares Arrow's parser from working out 1e999999999.
var plainDecimal = regexp.MustCompile(`^[-+]?\d{0,80}\.?\d{0,80}([eE][-+]?\d\d?)?$`)
