package orcio

import (
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/io/internal/typed"
)

// A mask says which cells have a value. The nil mask says that all do. Streams hold only those values.
type mask []bool

func (m mask) has(i int) bool { return m == nil || m[i] }

func (m mask) count(n int) int {
	for _, present := range m {
		if !present {
			n--
		}
	}
	return n
}

// A decoder gives a column's next n cells, which are null where parent has none.
type decoder func(n int, parent mask) arrow.ArrayData

// A filler gives the buffers after the bitmap, and the children, of the next n cells.
type filler func(n int, present mask) ([][]byte, []arrow.ArrayData)

func (s *stripeReader) presence(c *column) func(n int, parent mask) mask {
	if s.places[streamKey{int64(c.id), presentStream}][1] == 0 {
		return func(_ int, parent mask) mask { return parent }
	}
	bits := &bitRuns{byteRuns: byteRuns{stream: s.open(c, presentStream)}}
	return func(n int, parent mask) mask {
		present := make(mask, n)
		for i := range present {
			present[i] = parent.has(i) && bits.next()
		}
		return present
	}
}

func (s *stripeReader) decoder(c *column) decoder {
	t, presence, fill := c.dataType(), s.presence(c), s.filler(c)
	calendar := typed.ORCCalendar(s.oldCalendar, time.UTC)
	if c.kind == timestampKind {
		calendar = typed.ORCCalendar(s.oldCalendar, s.zone)
	}
	s.rowBytes += 8
	return func(n int, parent mask) arrow.ArrayData {
		present := presence(n, parent)
		buffers, children := fill(n, present)
		data := assemble(t, n, present, buffers, children)
		if c.isTime() || c.kind == dateKind {
			return calendar.Apply(array.MakeFromData(data), c.kind == timestampKind).Data()
		}
		return data
	}
}

func assemble(t arrow.DataType, n int, present mask, values [][]byte, children []arrow.ArrayData) arrow.ArrayData {
	buffers, nulls := []*memory.Buffer{nil}, n-present.count(n)
	if nulls > 0 {
		buffers[0] = memory.NewBufferBytes(bitmap(n, present.has))
	}
	for _, data := range values {
		buffers = append(buffers, memory.NewBufferBytes(data))
	}
	return array.NewData(t, n, buffers, children, nulls, 0)
}

func bitmap(n int, isSet func(i int) bool) []byte {
	bits := make([]byte, (n+7)/8)
	for i := range n {
		if isSet(i) {
			bitutil.SetBit(bits, i)
		}
	}
	return bits
}

func (s *stripeReader) filler(c *column) filler {
	switch c.kind {
	case booleanKind:
		bits := &bitRuns{byteRuns: byteRuns{stream: s.open(c, dataStream)}}
		return func(n int, present mask) ([][]byte, []arrow.ArrayData) {
			return [][]byte{bitmap(n, func(i int) bool { return present.has(i) && bits.next() })}, nil
		}
	case byteKind:
		return fixed((&byteRuns{stream: s.open(c, dataStream)}).read)
	case shortKind:
		return fixed(narrowed[int16](s.integers(c, dataStream, true)))
	case intKind, dateKind:
		return fixed(narrowed[int32](s.integers(c, dataStream, true)))
	case longKind:
		return fixed(s.integers(c, dataStream, true).read)
	case floatKind:
		return fixed(verbatim[float32](s.open(c, dataStream)))
	case doubleKind:
		return fixed(verbatim[float64](s.open(c, dataStream)))
	case timestampKind, instantKind:
		return fixed(s.times(c))
	case decimalKind:
		return fixed(s.decimals(c))
	case listKind, mapKind:
		return s.lists(c)
	case structKind:
		return s.structs(c)
	case unionKind:
		return s.unions(c)
	}
	if s.encoding(c).count(kindField)&dictionaryEncoding != 0 {
		return s.codedStrings(c)
	}
	return s.strings(c)
}

// spread reads the values that are present, and moves each to its cell.
func spread[T any](cells []T, present mask, read func([]T)) []T {
	next := present.count(len(cells))
	read(cells[:next])
	for i := len(cells) - 1; next <= i; i-- {
		var value T
		if present[i] {
			next--
			value = cells[next]
		}
		cells[i] = value
	}
	return cells
}

func fixed[T arrow.FixedWidthType](read func([]T)) filler {
	return func(n int, present mask) ([][]byte, []arrow.ArrayData) {
		return [][]byte{arrow.GetBytes(spread(make([]T, n), present, read))}, nil
	}
}

// A scratch is room for numbers that do not outlast a batch.
type scratch []int64

func (s *scratch) of(n int) []int64 {
	*s = slices.Grow((*s)[:0], n)[:n]
	return *s
}

func narrowed[T int16 | int32](runs *intRuns) func([]T) {
	var wide scratch
	return func(into []T) {
		runs.read(wide.of(len(into)))
		for i, v := range wide {
			into[i] = T(v)
		}
	}
}

func verbatim[T float32 | float64](data *stream) func([]T) {
	return func(into []T) { data.fill(arrow.GetBytes(into)) }
}

// times gives instants. They are stored as seconds since 2015 began in the writer's zone, and nanoseconds.
func (s *stripeReader) times(c *column) func([]int64) {
	epoch := time.Date(2015, 1, 1, 0, 0, 0, 0, s.zone).Unix()
	if c.kind == instantKind {
		epoch = time.Date(2015, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
	}
	seconds, fractions := s.integers(c, dataStream, true), s.integers(c, secondaryStream, false)
	tick := int64(c.unit.Multiplier())
	perSecond := int64(time.Second) / tick
	scales := [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8} // the last three bits count zeros that were left off
	var stored scratch
	return func(into []int64) {
		seconds.read(into)
		fractions.read(stored.of(len(into)))
		for i, fraction := range stored {
			second, nanos := into[i]+epoch, fraction>>3*scales[fraction&7]
			if second < 0 && nanos >= int64(time.Millisecond) { // writers round milliseconds towards 1970
				second--
			}
			if limit := math.MaxInt64/perSecond - 1; second > limit || second < -limit {
				fail("column %q has a time too far off to count in %s", c.name, c.unit)
			}
			s.droppedNanos = s.droppedNanos || nanos%tick != 0
			into[i] = second*perSecond + nanos/tick
		}
	}
}

// decimals are stored as integers of any length, each with its own scale.
func (s *stripeReader) decimals(c *column) func([]decimal128.Num) {
	var stored scratch
	if s.shortDecimals && 0 < c.precision && c.precision <= 18 {
		runs := &intRuns{stream: s.open(c, dataStream), signed: true, version2: true}
		return func(into []decimal128.Num) {
			runs.read(stored.of(len(into)))
			for i, v := range stored {
				into[i] = decimal128.FromI64(v)
			}
		}
	}
	data, scales := s.open(c, dataStream), s.integers(c, secondaryStream, true)
	scale := int64(c.dataType().(arrow.DecimalType).GetScale())
	return func(into []decimal128.Num) {
		scales.read(stored.of(len(into)))
		for i, own := range stored {
			switch into[i] = data.varint128(); {
			case own == scale:
			case own < scale-38 || own > scale+38:
				fail("column %q has a decimal of the scale %d", c.name, own)
			case own < scale:
				into[i] = into[i].IncreaseScaleBy(int32(scale - own))
			default:
				into[i] = into[i].ReduceScaleBy(int32(own-scale), false)
			}
		}
	}
}

func (s *stream) varint128() decimal128.Num {
	var high, low uint64
	for shift := uint(0); shift < 128; shift += 7 {
		b := s.byte()
		digit := uint64(b & 0x7f)
		low |= digit << shift
		high |= digit<<(shift-64) | digit>>(64-shift) // a count below zero wraps, and shifts all out
		if b < 0x80 {
			sign := -(low & 1)
			return decimal128.New(int64(high>>1^sign), (low>>1|high<<63)^sign)
		}
	}
	panic(errDamaged)
}

// offsets adds up lengths, of so many bytes each.
func (s *stripeReader) offsets(c *column, lengths []int64, itemBytes int64) (ends []int32, total int) {
	ends = make([]int32, len(lengths)+1)
	for i, length := range lengths {
		total += int(min(uint64(length), math.MaxInt32))
		ends[i+1] = int32(total)
	}
	s.reserve(c, int64(total)*itemBytes)
	return ends, total
}

func (s *stripeReader) reserve(c *column, bytes int64) {
	if err := s.allocator.Check("a batch of column "+c.name, bytes); err != nil {
		panic(err)
	}
}

func (s *stripeReader) strings(c *column) filler {
	data, lengths := s.open(c, dataStream), s.integers(c, lengthStream, false)
	var stored scratch
	return func(n int, present mask) ([][]byte, []arrow.ArrayData) {
		ends, total := s.offsets(c, spread(stored.of(n), present, lengths.read), 1)
		text := make([]byte, total)
		data.fill(text)
		return [][]byte{arrow.GetBytes(ends), text}, nil
	}
}

func (s *stripeReader) codedStrings(c *column) filler {
	size := s.encoding(c).count(dictionarySizeField)
	s.reserve(c, 8*size)
	sizes := make([]int64, size)
	s.integers(c, lengthStream, false).read(sizes)
	starts, total := s.offsets(c, sizes, 1)
	words := make([]byte, total)
	s.open(c, dictionaryStream).fill(words)
	s.rowBytes += int64(total) / max(size, 1)

	indices := s.integers(c, dataStream, false)
	var codes, lengths scratch
	return func(n int, present mask) ([][]byte, []arrow.ArrayData) {
		indices.read(codes.of(present.count(n)))
		ends, total := s.offsets(c, spread(lengths.of(n), present, func(into []int64) {
			for i, code := range codes {
				if uint64(code) >= uint64(size) {
					fail("column %q points outside its dictionary", c.name)
				}
				into[i] = sizes[code]
			}
		}), 1)
		text := make([]byte, 0, total)
		for _, code := range codes {
			text = append(text, words[starts[code]:starts[code+1]]...)
		}
		return [][]byte{arrow.GetBytes(ends), text}, nil
	}
}

func (s *stripeReader) members(c *column) (decoders []decoder) {
	for _, child := range c.children {
		decoders = append(decoders, s.decoder(child))
	}
	return decoders
}

func decodeAll(decoders []decoder, n int, parent mask) (children []arrow.ArrayData) {
	for _, decode := range decoders {
		children = append(children, decode(n, parent))
	}
	return children
}

func (s *stripeReader) structs(c *column) filler {
	members := s.members(c)
	return func(n int, present mask) ([][]byte, []arrow.ArrayData) { return nil, decodeAll(members, n, present) }
}

func (s *stripeReader) lists(c *column) filler {
	lengths, members, element := s.integers(c, lengthStream, false), s.members(c), c.dataType().(arrow.ListLikeType).Elem()
	if statistics, id := s.footer[statisticsField], c.children[0].id; id < len(statistics) { // repeated values take almost no space
		s.rowBytes += 8 * (parseMessage(statistics[id].bytes).count(valuesField) / max(s.footer.count(rowsField), 1))
	}
	var stored scratch
	return func(n int, present mask) ([][]byte, []arrow.ArrayData) {
		ends, total := s.offsets(c, spread(stored.of(n), present, lengths.read), 8)
		children := decodeAll(members, total, nil)
		if c.kind == mapKind {
			children = []arrow.ArrayData{assemble(element, total, nil, nil, children)}
		}
		return [][]byte{arrow.GetBytes(ends)}, children
	}
}

func (s *stripeReader) unions(c *column) filler {
	runs, branches := &byteRuns{stream: s.open(c, dataStream)}, s.members(c)
	return func(n int, present mask) ([][]byte, []arrow.ArrayData) {
		tags := spread(make([]byte, n), present, runs.read)
		children := []arrow.ArrayData{assemble(arrow.PrimitiveTypes.Int8, n, present, [][]byte{tags}, nil)}
		for branch, decode := range branches {
			chosen := make(mask, n)
			for i, tag := range tags {
				chosen[i] = present.has(i) && int(tag) == branch
			}
			children = append(children, decode(n, chosen))
		}
		return nil, children
	}
}
