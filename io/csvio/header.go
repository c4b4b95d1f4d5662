package csvio

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A verdict says what a record is, judging by the records below it.
type verdict int

const (
	isData      verdict = iota
	isAmbiguous         // words above some columns of numbers, numbers above more
	mayBeHeader         // text above text; most files have a header
	isHeader
)

// findHeader returns the verdict on the likeliest header, and its index. The
// records before it are titles. Nothing is skipped unless a header follows.
func findHeader(records []record, titles bool) (index int, v verdict) {
	if titles {
		widths := make([]int, len(records))
		for i, r := range records {
			widths[i] = r.used()
		}
		width := slices.Sorted(slices.Values(widths))[len(widths)/2]
		if columns, having := usualCount(records, 2); width < 2 && len(having) > 1 {
			width = min(columns, slices.Max(widths)) // more titles than rows
		}
		if first := slices.IndexFunc(widths, func(w int) bool { return w >= width }); first > 0 && first <= titleRecords {
			short := slices.Max(widths[:first]) <= max(1, width/2)
			// A last record is no header: taking it for one would leave no rows.
			if v := judge(records[first], records[first+1:]); first+1 < len(records) && (v == isHeader || v != isData && short) {
				return first, v
			}
		}
	}
	return 0, judge(records[0], records[1:])
}

func judge(top record, body []record) verdict {
	body = slices.DeleteFunc(slices.Clone(body), func(r record) bool { return slices.Equal(r.cells, top.cells) })
	if isNumbered(top.cells) && (len(body) == 0 || !isRun(body[0].cells)) {
		return isHeader
	}
	var words, numbers, recurring, novel int
	for i, cell := range top.cells {
		if isMissing(cell) {
			continue
		}
		col := surveyColumn(body, i, cell)
		switch {
		case isYear(cell) && col.values > 0 && 2*col.years < col.values:
			// A year may well head a column of other numbers.
		case isNumeric(cell):
			if 2*col.numbers >= col.values {
				numbers++
			}
		case col.recurs:
			recurring++
		case 2*col.numbers > col.values:
			words++
		default:
			novel++
		}
	}
	switch {
	case words > 0 && words >= numbers:
		return isHeader
	case words > 0:
		return isAmbiguous
	case numbers > 0 || recurring > 0 && 2*recurring >= novel:
		return isData
	}
	return mayBeHeader
}

type columnSurvey struct {
	values, numbers, years int
	recurs                 bool // it holds the cell above it
}

func surveyColumn(body []record, i int, top string) (col columnSurvey) {
	for _, r := range body {
		if i >= len(r.cells) || isMissing(r.cells[i]) {
			continue
		}
		col.values++
		col.recurs = col.recurs || r.cells[i] == top
		if isNumeric(r.cells[i]) {
			col.numbers++
		}
		if isYear(r.cells[i]) {
			col.years++
		}
	}
	return col
}

// isNumbered recognises the names 0, 1, 2 that pandas gives to columns, perhaps
// after an unnamed index.
func isNumbered(cells []string) bool {
	if len(cells) > 0 && cells[0] == "" {
		cells = cells[1:]
	}
	for i, cell := range cells {
		if isNumeric(cell) && cell != strconv.Itoa(i) {
			return false
		}
	}
	return isRun(cells)
}

// isRun reports whether cells begin with three consecutive integers.
func isRun(cells []string) bool {
	if len(cells) < 3 {
		return false
	}
	n, err := strconv.Atoi(cells[0])
	return err == nil && cells[1] == strconv.Itoa(n+1) && cells[2] == strconv.Itoa(n+2)
}

// isNumeric reports whether a cell looks like a number, an amount or a date.
func isNumeric(cell string) bool {
	digits := false
	for _, c := range cell {
		switch {
		case '0' <= c && c <= '9':
			digits = true
		case digits && strings.ContainsRune("eETZ", c):
		case !strings.ContainsRune(".,+-−/:%'()", c) && !unicode.IsSpace(c) && !unicode.Is(unicode.Sc, c):
			return false
		}
	}
	return digits
}

func isYear(cell string) bool {
	year, err := strconv.Atoi(cell)
	return len(cell) == 4 && err == nil && 1900 <= year && year <= 2100
}

func isMissing(cell string) bool {
	switch strings.ToLower(strings.TrimSpace(cell)) {
	case "", "na", "n/a", "#n/a", "null", "none", "nan", "?", `\n`, "-", "inf", "-inf":
		return true
	}
	return false
}

// columnNames makes a header's cells into distinct names. An empty cell
// becomes column_N, and a second "a" becomes "a_2".
func columnNames(cells []string) []string {
	names := make([]string, len(cells))
	given := map[string]bool{}
	for i, cell := range cells {
		names[i] = strings.TrimSpace(cell)
		given[names[i]] = true
	}
	seen, suffix := map[string]bool{}, map[string]int{}
	for i, name := range names {
		if name != "" && !seen[name] {
			seen[name] = true
			continue
		}
		name = cmp.Or(name, fmt.Sprintf("column_%d", i+1))
		for names[i] = name; given[names[i]]; suffix[name]++ {
			names[i] = fmt.Sprintf("%s_%d", name, suffix[name]+2)
		}
		given[names[i]] = true
	}
	return names
}
