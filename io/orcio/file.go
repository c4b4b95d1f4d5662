package orcio

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/typed"
	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

const (
	maxFooterBytes = 256 << 20
	// tailBytes are read at once. They mostly hold the whole footer.
	tailBytes = 64 << 10

	javaWriter, julianCalendar = 0, 1
)

// A file is an open one.
type file struct {
	path      string
	stored    storage.Reader
	allocator typed.Allocator
	codec     codec

	postscript, footer message
	metadataEnd        int64
	stripeStatistics   []value // read on first use

	stripes []stripe
	root    *column
	// oldCalendar says that days before 1582 are Julian.
	oldCalendar bool
	// shortDecimals says that decimals of up to 18 digits are stored as integers, as in the drafts of version 2.
	shortDecimals bool
}

type stripe struct{ offset, indexBytes, dataBytes, footerBytes, rows int64 }

func guard[T any](f *file, call func() T) (T, error) {
	return typed.Guard(f.path, "ORC", func() (T, error) { return call(), nil })
}

func open(ctx context.Context, piece table.Piece) (*file, error) {
	stored, err := storage.Open(ctx, piece.Path)
	if err != nil {
		return nil, err
	}
	f := &file{path: piece.Path, stored: stored, allocator: typed.AllocatorFor(stored.Size())}
	if err = gather.CheckUnchanged(piece, stored.Size()); err == nil {
		_, err = guard(f, f.start)
	}
	if err != nil {
		return nil, errors.Join(err, stored.Close())
	}
	return f, nil
}

func (f *file) start() *file {
	f.readTail()
	if f.footer.has(encryptionField) {
		fail("it needs ORC's column encryption; write a plain copy")
	}
	var rows int64
	for _, m := range f.footer.children(stripesField) {
		s := stripe{m.count(offsetField), m.count(indexLengthField), m.count(dataLengthField), m.count(stripeFooterLengthField), m.count(stripeRowsField)}
		f.stripes, rows = append(f.stripes, s), rows+s.rows
	}
	if counted := f.footer.count(rowsField); rows != counted && counted != 0 { // one writer leaves it out
		fail("its stripes have %d rows, and its footer counts %d", rows, counted)
	}
	calendar := f.footer.count(calendarField)
	f.oldCalendar = calendar == julianCalendar || calendar == 0 && f.footer.count(writerField) == javaWriter
	version := f.postscript.numbers(versionField)
	if f.shortDecimals = slices.Equal(version, []uint64{1, 9999}); len(version) > 0 && version[0] > 0 && !f.shortDecimals {
		fail("it needs version %d of the format", version[0])
	}
	f.root = parseTypes(f.footer.children(typesField))
	var names []string
	for _, c := range f.columns() {
		names = append(names, c.name)
	}
	if strings.Join(names, " ") == "operation originalTransaction bucket rowId currentTransaction row" {
		fail("it is part of a transactional Hive table, whose files include deleted and outdated rows; write a copy of the table")
	}
	return f
}

func (f *file) readTail() {
	const noFooter = "it has no footer, so it is truncated, still being written, or of another format"
	size := f.stored.Size()
	tail := make([]byte, min(size, tailBytes))
	if _, err := io.ReadFull(io.NewSectionReader(f.stored, size-int64(len(tail)), size), tail); err != nil {
		panic(err)
	}
	if len(tail) == 0 || int(tail[len(tail)-1]) >= len(tail) {
		fail(noFooter)
	}
	script := tail[len(tail)-1-int(tail[len(tail)-1]) : len(tail)-1]
	postscript, err := guard(f, func() message { return parseMessage(script) })
	end, length := size-1-int64(len(script)), postscript.count(footerLengthField)
	if err != nil || length == 0 || length > end {
		fail(noFooter)
	}
	f.postscript, f.metadataEnd = postscript, end-length
	f.codec = codecOf(postscript.count(compressionField), postscript.count(blockSizeField))
	if start := f.metadataEnd - (size - int64(len(tail))); start >= 0 {
		f.footer = parseMessage(f.codec.held(tail[start:][:length]).all())
	} else {
		f.footer = f.message(f.metadataEnd, length)
	}
}

func (f *file) message(offset, length int64) message {
	return parseMessage(f.stream(offset, length, mostBufferBytes).all())
}

// columns returns the top struct's fields, or else the one value.
func (f *file) columns() []*column {
	if f.root.kind == structKind {
		return f.root.children
	}
	return []*column{f.root}
}

// schema takes the unit of each column's times.
func (f *file) schema(unit func(*column) arrow.TimeUnit) *arrow.Schema {
	var fields []arrow.Field
	for _, c := range f.columns() {
		c.setUnit(unit(c))
		fields = append(fields, c.field())
	}
	return typed.Declare(fields, func(string) (string, bool) { return "", false })
}

// choose returns the wanted columns, set to give times in the wanted units.
func (f *file) choose(want *arrow.Schema) (chosen []*column) {
	for _, c := range f.columns() {
		if at, ok := table.FindColumn(want, c.name); ok {
			c.setUnit(unitIn(want.Field(at).Type))
			chosen = append(chosen, c)
		}
	}
	return chosen
}

func unitIn(t arrow.DataType) arrow.TimeUnit {
	unit := arrow.Microsecond
	switch t := t.(type) {
	case *arrow.TimestampType:
		return max(t.Unit, unit)
	case arrow.NestedType:
		for _, member := range t.Fields() {
			unit = max(unit, unitIn(member.Type))
		}
	}
	return unit
}

// finestUnit gives microseconds, which hold 9999-12-31 and which Spark can read back,
// unless a column's first rows have finer times and none of its times is too far off for them.
func (f *file) finestUnit(top *column) arrow.TimeUnit {
	const mostMillis = math.MaxInt64/1_000_000 - 2*86_400_000
	statistics, hasTimes := f.footer[statisticsField], false
	for c := range top.all {
		if !c.isTime() {
			continue
		}
		if hasTimes = true; c.id >= len(statistics) {
			continue
		}
		times := parseMessage(statistics[c.id].bytes).child(timesField)
		for _, millis := range []int64{times.signed(minimumField), times.signed(maximumField), times.signed(minimumUTCField), times.signed(maximumUTCField)} {
			if millis < -mostMillis || millis > mostMillis {
				return arrow.Microsecond
			}
		}
	}
	if !hasTimes || len(f.stripes) == 0 {
		return arrow.Microsecond
	}
	top.setUnit(arrow.Microsecond)
	s := f.openStripe(0, []*column{top})
	if s.next(min(f.stripes[0].rows, s.batchRows)); s.droppedNanos {
		return arrow.Nanosecond
	}
	return arrow.Microsecond
}

// bounds gives what the file knows of a column in a stripe.
func (f *file) bounds(stripe int, name string) (b where.Bounds) {
	at := slices.IndexFunc(f.columns(), func(c *column) bool { return strings.EqualFold(c.name, name) })
	length := f.postscript.count(metadataLengthField)
	// The first writer's bounds for strings were wrong.
	if at < 0 || length == 0 || f.postscript.count(writerVersionField) == 0 {
		return b
	}
	if f.stripeStatistics == nil {
		f.stripeStatistics = f.message(f.metadataEnd-length, length)[listField]
	}
	if stripe >= len(f.stripeStatistics) {
		return b
	}
	c, all := f.columns()[at], parseMessage(f.stripeStatistics[stripe].bytes)[listField]
	if c.id >= len(all) {
		return b
	}
	stats := parseMessage(all[c.id].bytes)
	b.Kind = where.KindOf(c.field().Type, true)
	b.NoNulls = stats.count(valuesField) == f.stripes[stripe].rows
	b.AllNull = stats.has(valuesField) && stats.count(valuesField) == 0 && stats.count(hasNullField) != 0
	if b.Kind != where.Time || c.kind == dateKind {
		b.Min, b.Max = f.boundText(stats, minimumField), f.boundText(stats, maximumField)
	}
	return b
}

func (f *file) boundText(stats message, end protowire.Number) string {
	const firstGregorianDay = -141427
	integers, doubles, dates := stats.child(integersField), stats.child(doublesField), stats.child(datesField)
	switch {
	case integers.has(end):
		return strconv.FormatInt(integers.signed(end), 10)
	case doubles.has(end):
		return strconv.FormatFloat(math.Float64frombits(doubles.last(end).number), 'g', -1, 64)
	case dates.has(end) && dates.signed(end) >= firstGregorianDay:
		return arrow.Date32(dates.signed(end)).FormattedString()
	}
	return stats.child(stringsField).text(end) // Some writers' bounds for decimals were wrong.
}
