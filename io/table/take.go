package table

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// runsOf gathers rows into half-open ranges. No rows give one empty range.
func runsOf(rows []int) [][2]int64 {
	if len(rows) == 0 {
		return [][2]int64{{0, 0}}
	}
	var runs [][2]int64
	for i, row := range rows {
		if i == 0 || row != rows[i-1]+1 {
			runs = append(runs, [2]int64{int64(row), int64(row)})
		}
		runs[len(runs)-1][1]++
	}
	return runs
}

// take selects n rows. Text and numbers, which most tables consist of, are
// copied directly: an array for each run would cost more than its rows.
func take(col arrow.Array, runs [][2]int64, n int) arrow.Array {
	if len(runs) == 1 {
		return array.NewSlice(col, runs[0][0], runs[0][1])
	}
	var buffers []*memory.Buffer
	switch id := col.DataType().ID(); {
	case id == arrow.STRING, id == arrow.BINARY:
		buffers = takeBytes(col.Data(), runs, n)
	case arrow.IsPrimitive(id) && id != arrow.BOOL:
		buffers = takeFixed(col.Data(), runs, n)
	default:
		return concatenate(col, runs)
	}
	valid, nulls := takeValidity(col, runs, n)
	return array.MakeFromData(array.NewData(col.DataType(), n, append([]*memory.Buffer{valid}, buffers...), nil, nulls, 0))
}

func takeBytes(col arrow.ArrayData, runs [][2]int64, n int) []*memory.Buffer {
	offsets := arrow.Int32Traits.CastFromBytes(col.Buffers()[1].Bytes())[col.Offset():]
	var text []byte
	if buffer := col.Buffers()[2]; buffer != nil {
		text = buffer.Bytes()
	}
	size := 0
	for _, run := range runs {
		size += int(offsets[run[1]] - offsets[run[0]])
	}
	data, ends := make([]byte, 0, size), make([]int32, 1, n+1)
	for _, run := range runs {
		shift := int32(len(data)) - offsets[run[0]]
		for _, end := range offsets[run[0]+1 : run[1]+1] {
			ends = append(ends, end+shift)
		}
		data = append(data, text[offsets[run[0]]:offsets[run[1]]]...)
	}
	return []*memory.Buffer{memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(ends)), memory.NewBufferBytes(data)}
}

func takeFixed(col arrow.ArrayData, runs [][2]int64, n int) []*memory.Buffer {
	width := int64(col.DataType().(arrow.FixedWidthDataType).Bytes())
	values, data := col.Buffers()[1].Bytes()[int64(col.Offset())*width:], make([]byte, 0, int64(n)*width)
	for _, run := range runs {
		data = append(data, values[run[0]*width:run[1]*width]...)
	}
	return []*memory.Buffer{memory.NewBufferBytes(data)}
}

func takeValidity(col arrow.Array, runs [][2]int64, n int) (valid *memory.Buffer, nulls int) {
	if col.NullN() == 0 {
		return nil, 0
	}
	bits, at := make([]byte, bitutil.BytesForBits(int64(n))), 0
	for _, run := range runs {
		for row := run[0]; row < run[1]; row, at = row+1, at+1 {
			if col.IsValid(int(row)) {
				bitutil.SetBit(bits, at)
			} else {
				nulls++
			}
		}
	}
	return memory.NewBufferBytes(bits), nulls
}

func concatenate(col arrow.Array, runs [][2]int64) arrow.Array {
	parts := make([]arrow.Array, len(runs))
	for i, run := range runs {
		parts[i] = array.NewSlice(col, run[0], run[1])
	}
	joined, err := array.Concatenate(parts, memory.DefaultAllocator)
	if err != nil {
		panic(fmt.Sprintf("table: cannot select rows of a %s column: %v", col.DataType(), err))
	}
	return joined
}
