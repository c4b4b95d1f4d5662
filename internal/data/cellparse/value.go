// Package cellparse reads one cell of a table, text or typed, as a number, a time or
// a word, so that a value means the same however it was stored.
//
// A spelling that only the whole column can settle, such as 1,234 or 01/02/2024,
// is read one way and marked, and the caller picks the other reading if need be.
package cellparse

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Kind says what a cell holds.
type Kind uint8

// The kinds of cell.
const (
	Missing Kind = iota
	Word         // any other text
	Integer      // of an integer type, or spelled with digits alone
	Real         // any other number; never NaN
	Time         // Number is seconds since 1970, UTC
)

// Marks records how a number or date was spelled.
type Marks uint16

// The spellings that say something about a column.
const (
	DecimalPoint Marks = 1 << iota // 1.5
	DecimalComma                   // 1,5
	GroupPoint                     // 1.234.567
	GroupComma                     // 1,234,567
	EitherPoint                    // 1.234, read as a fraction; see Value.Grouped
	EitherComma                    // 1,234, likewise
	Padded                         // 007
	Huge                           // an integer that float64 cannot hold exactly
	DayFirst                       // 31/01/2024
	MonthFirst                     // 01/31/2024
	EitherOrder                    // 01/02/2024, read day first; see Value.Swapped
	Elapsed                        // a duration, in seconds
)

// Has reports whether any of some is set.
func (m Marks) Has(some Marks) bool { return m&some != 0 }

// A Value is one cell.
type Value struct {
	Kind   Kind
	Marks  Marks
	Number float64
	// Text is the trimmed text of a text cell, and may share the column's memory.
	// Of typed cells, only booleans and huge integers have it.
	Text string
}

// IsNumber reports whether v is an Integer or a Real.
func (v Value) IsNumber() bool { return v.Kind == Integer || v.Kind == Real }

// Grouped returns a number marked EitherPoint or EitherComma with the mark read
// as a thousands separator.
func (v Value) Grouped() float64 {
	// Two places are kept for a percentage.
	return math.Round(v.Number*1e5) / 100
}

// Swapped returns a time marked EitherOrder with the month read first.
func (v Value) Swapped() float64 { return parseTime(v.Text, true).Number }

// String returns the cell's text, or the plainest spelling of a typed cell.
func (v Value) String() string {
	if v.Text != "" {
		return v.Text
	}
	return string(v.Append(nil))
}

// Append appends what String returns.
func (v Value) Append(dst []byte) []byte {
	switch {
	case v.Text != "" || v.Kind == Missing:
		return append(dst, v.Text...)
	case v.Kind == Integer:
		return strconv.AppendInt(dst, int64(v.Number), 10)
	case v.Kind == Real:
		return strconv.AppendFloat(dst, v.Number, 'f', -1, 64)
	case math.Mod(v.Number, secondsPerDay) == 0:
		return UTC(v.Number).AppendFormat(dst, time.DateOnly)
	default:
		return UTC(v.Number).AppendFormat(dst, "2006-01-02 15:04:05.999999")
	}
}

// UTC returns the instant that a Time's Number stands for, to the microsecond.
func UTC(seconds float64) time.Time {
	whole := math.Floor(seconds)
	return time.Unix(int64(whole), int64(math.Round((seconds-whole)*1e6))*1e3).UTC()
}

// Key returns text as the name of a category or class, for which 1.0 is 1 and
// accents are composed. Other spellings stay apart: 1.10 and 007 may be a version and a code.
func Key(text string) string {
	if norm.NFC.QuickSpanString(text) < len(text) {
		return norm.NFC.String(text)
	}
	if !strings.HasSuffix(text, "0") {
		return text
	}
	whole, ok := strings.CutSuffix(strings.TrimRight(text, "0"), ".")
	if digits := strings.TrimPrefix(whole, "-"); ok && digits != "" && countDigits(digits) == len(digits) {
		return whole
	}
	return text
}

// Boolean reads true/false, yes/no and their first letters, in any case, as 1 or 0.
func Boolean(text string) (value float64, ok bool) {
	for i, word := range [...]string{"false", "true", "no", "yes", "f", "t", "n", "y"} {
		if len(text) == len(word) && strings.EqualFold(text, word) {
			return float64(i % 2), true
		}
	}
	return 0, false
}

// narrowed returns text with full-width characters, as in １２．５, made ASCII.
func narrowed(text string) (plain string, changed bool) {
	if text == "" || text[0] < utf8.RuneSelf {
		return text, false
	}
	plain = strings.Map(func(r rune) rune {
		if '！' <= r && r <= '～' {
			return r - '！' + '!'
		}
		return r
	}, text)
	return plain, plain != text
}

// A Reader interprets cells, knowing which words stand for a missing value.
type Reader struct {
	words     []string
	sentinels []float64
	cuts      []Cuts // of a vector's elements
}

// NewReader returns a reader for which missing lists the missing words. One
// that is a number, like -999, also matches typed cells and -999.0.
func NewReader(missing []string) *Reader {
	r := &Reader{}
	for _, word := range missing {
		word = strings.TrimSpace(word)
		r.words = append(r.words, word)
		if v := ParseNumber(word); v.IsNumber() {
			r.sentinels = append(r.sentinels, v.Number)
		}
	}
	return r
}

// HasSentinels reports whether some number stands for a missing value.
func (r *Reader) HasSentinels() bool { return len(r.sentinels) > 0 }

// IsMissingWord reports whether text is one of the missing words.
func (r *Reader) IsMissingWord(text string) bool { return slices.Contains(r.words, text) }

// Read interprets a cell that At returned: text becomes a number, a time or
// missing where it spells one.
func (r *Reader) Read(v Value) Value {
	if v.Kind == Word {
		if v = ParseNumber(v.Text); v.Kind == Word {
			if r.IsMissingWord(v.Text) {
				return Value{}
			}
			return parseTime(v.Text, false)
		}
	}
	if len(r.sentinels) > 0 && v.IsNumber() && slices.Contains(r.sentinels, v.Number) {
		return Value{}
	}
	return v
}
