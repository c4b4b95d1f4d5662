package learn

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/learn/compress"
)

// A Sum is rows of numbers from one worker, or from several added up.
//
// Numbers are added in fixed point, so a total does not depend on the order in which they
// come, and a combiner needs only one accumulator. That keeps twelve decimal places of
// numbers up to a million in size. A larger one, or a NaN, makes all of the total NaN. A lone term stays as it is.
type Sum struct {
	// Rows numbers those that Data holds. If it is nil, Data has all rows in turn.
	Rows []int32
	// Size counts the numbers in Data.
	Size     int
	Encoding Encoding
	Data     []byte
	Spoilt   bool

	// own is set if Data and Rows are nobody else's, and so may change.
	own bool
	// places has, by a row's number, one more than its place in Rows.
	places []int32
}

// Encoding says how a [Sum] holds its numbers.
type Encoding uint8

// A worker's own numbers travel in one of the first two.
const (
	Float32 Encoding = iota
	BF16
	fixedPoint
)

const (
	fixedOne    = 1 << 40
	mostSummand = 1 << 20
)

// NewSum takes over values, which are the given rows or, for nil, all.
func NewSum(rows []int32, values []float32, encoding Encoding) Sum {
	s := Sum{Rows: rows, Size: len(values), Encoding: encoding, Data: compress.Bytes(values)}
	if encoding == BF16 {
		s.Data = compress.BF16{}.Append(nil, values)
	}
	return s
}

// Values gives the numbers, which must not be changed.
func (s *Sum) Values() []float32 {
	if s.Encoding == Float32 {
		return compress.Floats(s.Data)
	}
	values := make([]float32, s.Size)
	switch {
	case s.Encoding == BF16:
		_, _ = compress.BF16{}.Add(values, s.Data, 1) // NewSum gave it the length
	case s.Spoilt:
		for i := range values {
			values[i] = float32(math.NaN())
		}
	default:
		for i, n := range s.integers() {
			values[i] = float32(n) / fixedOne
		}
	}
	return values
}

// Round halves the bytes of a total. It is for one whose terms are all there, whoever added them.
func (s *Sum) Round() {
	if s.Encoding == fixedPoint {
		*s = NewSum(s.Rows, s.Values(), Float32)
	}
}

// Add adds t, and leaves it as it is.
func (s *Sum) Add(t Sum) {
	if t.Size == 0 {
		return
	}
	if s.Size == 0 {
		*s = Sum{Rows: t.Rows, Size: t.Size, Encoding: t.Encoding, Data: t.Data, Spoilt: t.Spoilt}
		return
	}
	if !s.own {
		first := *s
		*s = Sum{Encoding: fixedPoint, own: true}
		s.accumulate(first)
	}
	s.accumulate(t)
}

func (s *Sum) accumulate(t Sum) {
	var add func(to []int64, from int)
	if t.Encoding == fixedPoint {
		s.Spoilt = s.Spoilt || t.Spoilt
		add = func(to []int64, from int) {
			for i, n := range t.integers()[from:][:len(to)] {
				to[i] += n
			}
		}
	} else {
		values := t.Values()
		add = func(to []int64, from int) { s.Spoilt = !addFixed(to, values[from:]) || s.Spoilt }
	}
	if t.Rows == nil {
		s.grow(t.Size)
		add(s.integers(), 0)
		return
	}
	width := t.Size / len(t.Rows)
	s.admit(t.Rows)
	s.grow(len(s.Rows) * width)
	sums := s.integers()
	for i, row := range t.Rows {
		add(sums[int(s.places[row]-1)*width:][:width], i*width)
	}
}

// admit gives a place to each of the rows that has none.
func (s *Sum) admit(rows []int32) {
	if more := int(slices.Max(rows)) + 1 - len(s.places); more > 0 {
		s.places = append(s.places, make([]int32, more)...)
	}
	for _, row := range rows {
		if s.places[row] == 0 {
			s.Rows = append(s.Rows, row)
			s.places[row] = int32(len(s.Rows))
		}
	}
}

func (s *Sum) grow(size int) {
	s.Data, s.Size = append(s.Data, make([]byte, arrow.Int64SizeBytes*(size-s.Size))...), size
}

func (s *Sum) integers() []int64 { return arrow.Int64Traits.CastFromBytes(s.Data) }

// addFixed reports whether all values were within the limit.
func addFixed(sums []int64, values []float32) (fit bool) {
	var largest uint32
	for i, x := range values[:len(sums)] {
		sums[i] += int64(x * fixedOne)
		largest = max(largest, math.Float32bits(x)&^(1<<31))
	}
	return largest <= math.Float32bits(mostSummand)
}
