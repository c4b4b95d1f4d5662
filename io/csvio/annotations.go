package csvio

import (
	"bytes"
	"slices"
	"strings"
)

// Spreadsheets have rows that are about the table and not in it. They are
// rejected rather than skipped, so that a wrong guess shows.
const (
	unitsReason  = "it looks like a row of units, not of data (if it is data, set data.all_rows to true)"
	totalsReason = "it looks like a row of totals, not of data (if it is data, set data.all_rows to true)"
)

// isUnits reports whether the first row has words above columns of numbers, and
// nothing that the rows below have. One such word must stand alone, since it may
// as well be a dirty cell.
func isUnits(first record, below []record) bool {
	words, others := 0, 0
	for i, cell := range first.cells {
		if isMissing(cell) {
			continue
		}
		switch col := surveyColumn(below, i, cell); {
		case isNumeric(cell) || col.recurs:
			return false
		case col.values > 0 && 10*col.numbers >= 9*col.values:
			words++
		default:
			others++
		}
	}
	return words > 1 || words == 1 && others == 0 && len(first.cells) > 1
}

var totalsLabels = []string{"total", "totals", "totale", "totaal", "totalt", "grand total", "sum", "summe", "suma", "gesamt", "total général", "total general"}

// totalsLabel returns the label that a cell is, or "". It is asked of every row.
func totalsLabel(cell []byte) string {
	const longest = 16
	if c := cell[0] | ('a' - 'A'); len(cell) > longest || c != 't' && c != 's' && c != 'g' {
		return ""
	}
	cell = bytes.TrimRight(cell, ": ")
	for _, label := range totalsLabels {
		if len(label) == len(cell) && bytes.EqualFold(cell, []byte(label)) {
			return label
		}
	}
	return ""
}

// labelsInUse returns the labels of totals that are ordinary values in these rows.
func labelsInUse(rows []record) (labels []string) {
	for _, r := range rows {
		if i := slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" }); i >= 0 {
			if label := totalsLabel([]byte(r.cells[i])); label != "" && !slices.Contains(labels, label) {
				labels = append(labels, label)
			}
		}
	}
	return labels
}

// mayBeTotals reports whether the record is a label such as Total, and then only
// numbers and gaps. It is totals if it also ends the file.
func (l *layout) mayBeTotals(s *scanner) bool {
	at := slices.IndexFunc(s.cells, func(c span) bool { return c.to > c.from })
	if at < 0 || l.Header == nil {
		return false
	}
	if label := totalsLabel(s.cell(at)); label == "" || slices.Contains(l.labelsInUse, label) {
		return false
	}
	numbers := false
	for i := at + 1; i < len(s.cells); i++ {
		cell := strings.TrimSpace(string(s.cell(i)))
		if isNumeric(cell) {
			numbers = true
		} else if !isMissing(cell) {
			return false
		}
	}
	return numbers
}
