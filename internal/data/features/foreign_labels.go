package features

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/table"
)

// Labels are the true answers of a batch's rows, for a model that has no [Spec].
// The other slices run parallel to Rows.
type Labels struct {
	Rows    []int // those that have a label
	Rejects []table.Reject

	Texts   []string
	Classes []int // -1 for a label of no class
	Values  []float64
}

// ReadLabels reads a column as numbers or, if there are any, as classes. Where the
// classes are not numbers themselves, a label may be a class's index.
func ReadLabels(b table.Batch, column int, classes []string, spellings job.Spellings) (l Labels) {
	index := newClassIndex(classes)
	reader := cellparse.NewReader(slices.Concat(spellings.Missing, UsualMissing))
	separator, _ := b.Record.Schema().Metadata().GetValue(bridge.SeparatorKey)
	spelling := Spelling{Thousands: map[string]string{".": ",", ",": "."}[spellings.Decimal], DecimalComma: spellings.Decimal == ","}
	for row := range b.Len() {
		stored := cellparse.PreciseAt(b.Record.Column(column), row)
		v, text := reader.Read(stored), strings.Clone(stored.String())
		class := index.find(text)
		if n, err := strconv.Atoi(text); err == nil && class < 0 && len(index.byNumber) == 0 && n >= 0 && n < len(classes) {
			class = n
		}
		var problem error
		switch {
		case stored.Kind == cellparse.Missing, class < 0 && v.Kind == cellparse.Missing:
			problem = labelMissing(stored)
		case classes == nil && !isTarget(v):
			problem = fmt.Errorf("%s is not a finite number", quote(v.String()))
		}
		if problem != nil {
			l.Rejects = append(l.Rejects, b.Reject(row, fmt.Sprintf("column %q: %v", b.Record.ColumnName(column), problem)))
			continue
		}
		l.Rows, l.Texts, l.Classes = append(l.Rows, row), append(l.Texts, text), append(l.Classes, class)
		l.Values = append(l.Values, spelling.number(v, separator == ";"))
	}
	return l
}
