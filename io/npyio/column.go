package npyio

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/io/table"
)

// fixedTypes lie in memory as they do in a little-endian file.
var fixedTypes = map[string]arrow.DataType{
	"i1": arrow.PrimitiveTypes.Int8, "i2": arrow.PrimitiveTypes.Int16, "i4": arrow.PrimitiveTypes.Int32, "i8": arrow.PrimitiveTypes.Int64,
	"u1": arrow.PrimitiveTypes.Uint8, "u2": arrow.PrimitiveTypes.Uint16, "u4": arrow.PrimitiveTypes.Uint32, "u8": arrow.PrimitiveTypes.Uint64,
	"f2": arrow.FixedWidthTypes.Float16, "f4": arrow.PrimitiveTypes.Float32, "f8": arrow.PrimitiveTypes.Float64,
}

var timeUnits = map[string]arrow.TimeUnit{"s": arrow.Second, "ms": arrow.Millisecond, "us": arrow.Microsecond, "ns": arrow.Nanosecond}

const notATime = math.MinInt64

// elementType returns nil for a type that is not supported.
func (f field) elementType() arrow.DataType {
	unit, hasUnit := timeUnits[f.unit]
	switch name := fmt.Sprint(f.code, f.size); {
	case f.code == "U", f.code == "S":
		return arrow.BinaryTypes.String
	case name == "b1":
		return arrow.FixedWidthTypes.Boolean
	case name == "M8" && f.unit == "D":
		return arrow.FixedWidthTypes.Date32
	case name == "M8" && hasUnit:
		return &arrow.TimestampType{Unit: unit}
	case name == "m8" && hasUnit:
		return &arrow.DurationType{Unit: unit}
	default:
		return fixedTypes[name]
	}
}

func (f field) isImage() bool {
	return f.code == "u" && f.size == 1 && (len(f.shape) == 2 || len(f.shape) == 3 && slices.Contains([]int{1, 3, 4}, f.shape[2]))
}

func (f field) arrowField(name string) arrow.Field {
	switch {
	case f.isImage():
		return table.PixelsField(name, f.shape[0], f.shape[1], f.count/f.shape[0]/f.shape[1])
	case f.count == 1: // (rows, 1) is how many keep their labels
		return arrow.Field{Name: name, Type: f.elementType(), Nullable: true}
	}
	lists := arrow.Field{Name: name, Type: arrow.FixedSizeListOf(int32(f.count), f.elementType()), Nullable: true}
	if len(f.shape) > 1 {
		shape, _ := json.Marshal(f.shape) // numbers always can be
		lists.Metadata = arrow.MetadataFrom(map[string]string{bridge.ShapeKey: string(shape)})
	}
	return lists
}

// column takes f out of rows of rowBytes each. It copies only if it must.
func (f field) column(data []byte, rowBytes int) arrow.Array {
	rows, width := len(data)/rowBytes, f.count*f.size
	if width < rowBytes || f.big || uintptr(unsafe.Pointer(&data[0]))%uintptr(min(f.size&-f.size, 8)) != 0 {
		packed := make([]byte, 0, (rows*width+7)&^7)
		for row := range rows {
			packed = append(packed, data[row*rowBytes+f.offset:][:width]...)
		}
		data = packed
	}
	if unit := f.size; f.big && f.code != "S" {
		if f.code == "U" {
			unit = 4
		}
		for element := range slices.Chunk(data, unit) {
			slices.Reverse(element)
		}
	}
	values := f.elements(data)
	if t := f.arrowField("").Type; t.ID() == arrow.FIXED_SIZE_LIST {
		return array.MakeFromData(array.NewData(t, rows, []*memory.Buffer{nil}, []arrow.ArrayData{values.Data()}, 0, 0))
	}
	return values
}

func (f field) elements(data []byte) arrow.Array {
	t := f.elementType()
	if fixedTypes[fmt.Sprint(f.code, f.size)] != nil {
		return array.MakeFromData(array.NewData(t, len(data)/f.size, []*memory.Buffer{nil, memory.NewBufferBytes(data)}, nil, 0, 0))
	}
	builder := array.NewBuilder(memory.DefaultAllocator, t)
	var text []byte
	for element := range slices.Chunk(data, f.size) {
		switch b := builder.(type) {
		case *array.BooleanBuilder:
			b.Append(element[0] != 0)
		case *array.StringBuilder:
			text = f.appendText(text[:0], element)
			b.BinaryBuilder.Append(bytes.TrimRight(text, "\x00"))
		default:
			appendTime(b, int64(binary.LittleEndian.Uint64(element)))
		}
	}
	return builder.NewArray()
}

func (f field) appendText(dst, element []byte) []byte {
	if f.code == "S" {
		return append(dst, element...)
	}
	for ; len(element) > 0; element = element[4:] {
		dst = utf8.AppendRune(dst, rune(binary.LittleEndian.Uint32(element)))
	}
	return dst
}

func appendTime(builder array.Builder, ticks int64) {
	if ticks == notATime {
		builder.AppendNull()
		return
	}
	switch b := builder.(type) {
	case *array.Date32Builder:
		b.Append(arrow.Date32(ticks))
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(ticks))
	case *array.DurationBuilder:
		b.Append(arrow.Duration(ticks))
	}
}
