package where

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/io/internal/celltext"
)

// A Kind says how a column's cells are compared.
type Kind uint8

// The kinds. Cells of the zero kind can only be tested for null.
const (
	Other Kind = iota
	Exact      // integers and decimals
	Float32
	Float64
	Time
	Boolean
	Text
	// Untyped is text that may stand for anything, as in CSV and in folders' names. It is read as the value is written.
	Untyped
)

// KindOf takes whether the file declares that its strings are text.
func KindOf(t arrow.DataType, declared bool) Kind {
	if coded, ok := t.(*arrow.DictionaryType); ok {
		t = coded.ValueType
	}
	switch id := t.ID(); {
	case id == arrow.FLOAT64:
		return Float64
	case arrow.IsFloating(id):
		return Float32
	case celltext.IsNumber(t):
		return Exact
	case id == arrow.DATE32, id == arrow.DATE64, id == arrow.TIMESTAMP:
		return Time
	case id == arrow.BOOL:
		return Boolean
	case celltext.IsText(t) && declared:
		return Text
	case celltext.IsText(t), id == arrow.NULL:
		return Untyped
	}
	return Other
}

// A value is a constant of a condition, in each form that it has.
type value struct {
	text   string
	quoted bool

	number  *big.Rat // or nil
	float   float64
	integer int64
	time    time.Time
	truth   string // "true", "false" or ""

	isInteger, isTime bool
}

func newValue(text string, quoted bool) value {
	v := value{text: text, quoted: quoted, number: parseNumber(text), truth: parseTruth(text)}
	v.time, v.isTime = ParseTime(text)
	if v.number != nil {
		v.float, _ = v.number.Float64()
		v.integer, v.isInteger = v.number.Num().Int64(), v.number.IsInt() && v.number.Num().IsInt64()
	}
	return v
}

// as gives the kind in which v is compared with a column's cells, or Other if it cannot be.
func (v *value) as(k Kind) Kind {
	switch {
	case k == Text && v.quoted, k == Untyped && v.quoted && !v.isTime:
		return Text
	case k == Text, k == Untyped:
		for _, likely := range []Kind{Time, Exact, Boolean} {
			if v.as(likely) != Other {
				return likely
			}
		}
	case k == Time && v.isTime, k == Boolean && v.truth != "", Exact <= k && k <= Float64 && v.number != nil:
		return k
	}
	return Other
}

// compare orders a cell, written as text, against v.
func (v *value) compare(k Kind, cell string) (order int, ok bool) {
	switch k {
	case Text:
		return strings.Compare(cell, v.text), true
	case Boolean:
		truth := parseTruth(cell)
		return strings.Compare(truth, v.truth), truth != ""
	case Time:
		t, ok := ParseTime(strings.Replace(cell, "/", "-", 2))
		return t.Compare(v.time), ok
	case Exact:
		// Rounding keeps order, so only a tie needs all the digits.
		if x, err := strconv.ParseFloat(cell, 64); err == nil && x != v.float {
			return cmp.Compare(x, v.float), !math.IsNaN(x)
		}
		if x := parseNumber(cell); x != nil {
			return x.Cmp(v.number), true
		}
	case Float32, Float64:
		x, err := strconv.ParseFloat(cell, 64)
		return v.compareFloat(k, x), err == nil && !math.IsNaN(x)
	}
	return 0, false
}

func (v *value) compareFloat(k Kind, x float64) int {
	if k == Float32 {
		return cmp.Compare(float32(x), float32(v.float))
	}
	return cmp.Compare(x, v.float)
}

func parseNumber(text string) *big.Rat {
	const longest, longestExponent = 400, 4
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if strings.Trim(text, "+-.0123456789eE") != "" || len(text) > longest || len(exponent) > longestExponent {
		return nil
	}
	x, _ := new(big.Rat).SetString(text)
	return x
}

func parseTruth(text string) string {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1":
		return "true"
	case "false", "f", "no", "n", "0":
		return "false"
	}
	return ""
}

var timeLayouts = []string{
	time.DateOnly, "2006-01-02T15:04:05", time.RFC3339, "2006-01-02T15:04", "2006-01-02T15:04:05Z07", "2006-01-02T15:04Z07:00",
	"2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05 Z0700", "2006-01-02T15:04:05 Z07:00",
}

// ParseTime reads a date or a time as ISO 8601 and SQL write them. One with no zone is in UTC.
func ParseTime(text string) (_ time.Time, ok bool) {
	if len(text) < len(time.DateOnly) || text[4] != '-' {
		return time.Time{}, false
	}
	text = strings.Replace(strings.TrimSuffix(text, " UTC"), " ", "T", 1)
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
