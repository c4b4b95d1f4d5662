package where

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// usualMissing are the words that features take for missing too.
var usualMissing = []string{"NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "Null", "NaN", "nan", "NAN", "NaT", "?", `\N`}

// A spelling is what the user has said of the cells.
type spelling struct {
	decimal   byte     // or 0
	missing   []string // empty for the usual words
	sentinels []float64
}

func newSpelling(decimal string, missing []string) *spelling {
	s := &spelling{missing: slices.Clone(missing)}
	if decimal == "." || decimal == "," {
		s.decimal = decimal[0]
	}
	for i, word := range missing {
		s.missing[i] = strings.TrimSpace(word)
		if plain, _ := s.marks().plain(s.missing[i]); parseNumber(plain) != nil {
			x, _ := strconv.ParseFloat(plain, 64)
			s.sentinels = append(s.sentinels, x)
		}
	}
	return s
}

func (s *spelling) isMissingWord(k Kind, cell string) bool {
	if len(s.missing) == 0 {
		return k == Untyped && slices.Contains(usualMissing, cell)
	}
	return (k == Untyped || k == Text) && slices.Contains(s.missing, cell)
}

func (s *spelling) isSentinel(number string) bool {
	if len(s.sentinels) == 0 {
		return false
	}
	x, err := strconv.ParseFloat(number, 64)
	return err == nil && slices.Contains(s.sentinels, x)
}

// saysNothing reports whether a cell that is no number, time or boolean is a gap, and not a fault.
func saysNothing(cell string) bool {
	same := func(word string) bool { return strings.EqualFold(cell, word) }
	return cell == "" || same("none") || slices.ContainsFunc(usualMissing, same)
}

// marks settle numbers such as 1.234 and 1,234.
type marks struct {
	decimal byte // or 0, if it is not known
	likely  byte // is then taken for a decimal mark, while the other is not taken for anything
}

func (s *spelling) marks() marks { return marks{decimal: s.decimal, likely: '.'} }

// marksIn goes by the column's own mark, else the setting, else the separator.
func (s *spelling) marksIn(c Column) marks {
	m := s.marks()
	if c.Semicolons {
		m.likely = ','
	}
	if c.Decimal == "." || c.Decimal == "," {
		m.decimal = c.Decimal[0]
	}
	return m
}

// Unsettled names the columns whose text the filter reads as numbers, with no decimal mark to go by.
func (f *Filter) Unsettled(column func(name string) Column) (names []string) {
	for _, t := range f.tests {
		c := column(t.column)
		isText := c.Kind == Untyped || c.Kind == Text
		if isText && t.readsNumbers(c.Kind) && t.marksIn(c).decimal == 0 && !slices.Contains(names, t.column) {
			names = append(names, t.column)
		}
	}
	return names
}

// ShownDecimal gives the decimal mark of the first cell that shows one. If none does, it reports whether any needs one.
func ShownDecimal(cells arrow.Array) (mark string, needed bool) {
	texts, ok := cells.(*array.String)
	for row := 0; ok && row < texts.Len(); row++ {
		cell := strings.TrimSpace(texts.Value(row))
		if strings.Trim(cell, "+-.,0123456789") != "" {
			continue
		}
		if decimal := decimalMark(cell); decimal != 0 {
			return string(rune(decimal)), false
		}
		needed = needed || isAmbiguous(cell)
	}
	return "", needed
}

// decimalMark gives the one that a number's own spelling shows, or 0.
func decimalMark(number string) byte {
	at := strings.LastIndexAny(number, ".,")
	switch {
	case at < 0, isAmbiguous(number):
		return 0
	case strings.IndexByte(number, number[at]) < at:
		return otherMark(number[at])
	}
	return number[at]
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// isAmbiguous reports whether a number's only mark may be a decimal one, or group thousands.
func isAmbiguous(number string) bool {
	const digits = "0123456789"
	number = strings.TrimLeft(number, "+-")
	at := strings.IndexAny(number, ".,")
	return 1 <= at && at <= 3 && len(number) == at+4 && number[0] != '0' && len(strings.Trim(number, digits)) == 1
}

var grouped = map[byte]*regexp.Regexp{
	',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`),
	'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`),
}

// plain respells a number with a decimal point and no groups.
func (m marks) plain(cell string) (_ string, settled bool) {
	decimal := decimalMark(cell)
	switch {
	case decimal != 0:
	case !isAmbiguous(cell):
		return cell, true
	case m.decimal != 0:
		decimal = m.decimal
	case strings.IndexByte(cell, m.likely) >= 0:
		decimal = m.likely
	default:
		return cell, false
	}
	if group := otherMark(decimal); strings.IndexByte(cell, group) >= 0 && grouped[group].MatchString(cell) {
		cell = strings.ReplaceAll(cell, string(rune(group)), "")
	}
	if decimal == ',' {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	return cell, true
}
