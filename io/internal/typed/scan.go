package typed

import (
	"context"
	"encoding/binary"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/io/internal/celltext"
	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/table"
)

// A Scanner reads a piece of a file that declares its columns. It shows them to ask, which says what to read.
type Scanner func(ctx context.Context, piece table.Piece, ask func(own *arrow.Schema) (Request, error)) error

// Scanners are by their formats' names, for the tables whose files may have any of them.
var Scanners = map[string]Scanner{}

// An Emit takes rows as the file has them, and the position there of the first.
type Emit func(record arrow.RecordBatch, first int64) error

// A Request says what is wanted of a file.
type Request struct {
	Columns *arrow.Schema // under the file's names, with the table's types
	Emit    Emit
	// Filter, if set, lets rows be skipped that cannot pass it. Stored gives
	// the file's name and the table's field for a column that it mentions.
	Filter *where.Filter
	Stored func(column string) (_ arrow.Field, ok bool)
}

// Skips reports whether no row is wanted of those that have these bounds.
func (r Request) Skips(bounds func(stored string) where.Bounds) bool {
	return r.Filter.Judge(func(column string) where.Bounds {
		field, ok := r.Stored(column)
		if !ok || table.ClassesOf(field) != nil { // -1 becomes a null
			return where.Bounds{}
		}
		meaning, _ := table.MeaningOf(field)
		b, kind := bounds(field.Name), where.KindOf(field.Type, meaning != table.Undeclared)
		if b.Kind == where.Float32 && kind == where.Float64 {
			b.Kind = kind
		}
		if b.Kind != kind {
			return where.Bounds{}
		}
		return b
	}).Never()
}

// Reader makes a [table.Format.Read] that matches columns by name.
func Reader(scan Scanner) func(context.Context, table.Split, func(table.Batch) error) error {
	return gather.EachPiece(func(ctx context.Context, split table.Split, piece table.Piece, emit func(table.Batch) error) error {
		return scan(ctx, piece, func(own *arrow.Schema) (r Request, err error) {
			if r.Columns, err = gather.Stored(split); err != nil {
				return r, err
			}
			if r.Filter, err = where.Parse(split.Source.Where, split.Source.Decimal, split.Source.Missing); err != nil {
				return r, err
			}
			r.Stored = func(column string) (arrow.Field, bool) {
				at, ok := table.FindColumn(r.Columns, column)
				if !ok || split.Source.Options[table.EncodingKey] != "" && celltext.IsText(r.Columns.Field(at).Type) {
					return arrow.Field{}, false
				}
				return r.Columns.Field(at), true
			}
			r.Emit, err = EmitterAt(ctx, split.Source, piece, own, r.Columns, emit)
			return r, err
		})
	})
}

// idKey is where Arrow's library puts the number that a Parquet file gives a field.
const idKey = "PARQUET:field_id"

// IDOf returns the number by which a table knows a field of a file, or 0.
func IDOf(f arrow.Field) int {
	text, _ := f.Metadata.GetValue(idKey)
	id, _ := strconv.Atoi(text) // 0 for none
	return max(id, 0)
}

// WithID returns f with that number, unless it is 0.
func WithID(f arrow.Field, id int) arrow.Field {
	if id > 0 {
		marks := f.Metadata.ToMap()
		marks[idKey] = strconv.Itoa(id)
		f.Metadata = arrow.MetadataFrom(marks)
	}
	return f
}

// BoundText reads a least or a greatest value as Parquet and Iceberg store them, or gives "". Numbers
// are little-endian, but for decimals. One may be narrower than t, if its column was widened.
func BoundText(t arrow.DataType, raw []byte) string {
	var n int64
	var x float64
	switch decimal, isDecimal := t.(arrow.DecimalType); {
	case len(raw) == 0:
		return ""
	case celltext.IsText(t):
		return string(raw)
	case isDecimal:
		unscaled := new(big.Int).SetBytes(raw)
		if raw[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		return unscaled.String() + "e" + strconv.Itoa(-int(decimal.GetScale()))
	case len(raw) == 4:
		bits := binary.LittleEndian.Uint32(raw)
		n, x = int64(int32(bits)), float64(math.Float32frombits(bits))
	case len(raw) == 8:
		bits := binary.LittleEndian.Uint64(raw)
		n, x = int64(bits), math.Float64frombits(bits)
	default:
		return ""
	}
	switch stamp, isStamp := t.(*arrow.TimestampType); {
	case arrow.IsSignedInteger(t.ID()):
		return strconv.FormatInt(n, 10)
	case arrow.IsFloating(t.ID()):
		return strconv.FormatFloat(x, 'g', -1, 64)
	case t.ID() == arrow.DATE32:
		return arrow.Date32(n).FormattedString()
	case isStamp && len(raw) == 8:
		return arrow.Timestamp(n).ToTime(stamp.Unit).Format(time.RFC3339Nano)
	}
	return ""
}
