package metrics

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/gradbeam/gradbeam/internal/base/amount"
)

const (
	maxClassesShown   = 30
	maxConfusionShown = 12
	maxLabelShown     = 32
)

// String lays the report out for people, with no final newline.
func (r Report) String() string {
	sections := r.sections([]string{"rows", fmt.Sprint(r.Rows)}, []string{"rejects", fmt.Sprint(r.Rejects)})
	for _, target := range r.Targets {
		sections = append(sections, target.sections([]string{"label", shown(target.Name)}, []string{"known", fmt.Sprint(target.Rows)})...)
	}
	sections = append(sections, r.sliceTable(), strings.Join(r.remarks(), "\n"))
	return strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n\n")
}

func (r Report) sections(firstRows ...[]string) []string {
	return []string{r.summary(firstRows), r.classTable(), r.confusionTable(), r.sizeTable(), r.quantileTable()}
}

func (r Report) quantileTable() string {
	if len(r.Quantiles) == 0 || r.Quantiles[0].Below == nil {
		return ""
	}
	rows := [][]string{{"quantile", "labels below"}}
	for _, q := range r.Quantiles {
		rows = append(rows, []string{fmt.Sprint(q.Level), formatFigure(*q.Below)})
	}
	return columns(rows)
}

func (r Report) summary(rows [][]string) string {
	for _, name := range r.ownNames() {
		rows = append(rows, []string{name, r.figureText(name)})
	}
	if len(r.Classes) == 2 && r.Task == classify {
		rows = append(rows, []string{"positive", shown(r.Classes[1].Label)})
	}
	return columns(rows)
}

func (r Report) figureText(name string) string {
	if value, ok := r.Figure(name); ok {
		return formatFigure(value)
	}
	return "undefined"
}

func (r Report) sizeTable() string {
	if len(r.Sizes) == 0 || len(r.Sizes) > maxClassesShown {
		return ""
	}
	rows := [][]string{{"cluster", "rows"}}
	for k, size := range r.Sizes {
		rows = append(rows, []string{fmt.Sprint(k), fmt.Sprint(size)})
	}
	return columns(rows)
}

func (r Report) sliceTable() string {
	named := slices.Clone(r.Slices)
	for i, s := range named {
		named[i].Value = shown(cmp.Or(s.Value, "(missing)"))
	}
	return Table("slice", named)
}

// Table lays out a line of figures for each of some reports, which are named by their Value.
func Table(heading string, reports []Slice) string {
	if len(reports) == 0 {
		return ""
	}
	var names []string
	for _, r := range reports {
		for _, name := range r.Names() {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	rows := [][]string{append([]string{heading, "rows"}, names...)}
	for _, r := range reports {
		row := []string{r.Value, fmt.Sprint(r.Rows)}
		for _, name := range names {
			row = append(row, r.figureText(name))
		}
		rows = append(rows, row)
	}
	return columns(rows)
}

// formatFigure gives four decimals, unless they would hide a small figure or clutter a large one.
func formatFigure(x float64) string {
	switch size := math.Abs(x); {
	case size != 0 && size < 0.01:
		return amount.Format(x, 3)
	case size >= 1000:
		return amount.Format(x, 6)
	}
	return strconv.FormatFloat(x, 'f', 4, 64)
}

// classTable lists every class, or of very many the weakest that occur.
func (r Report) classTable() string {
	if len(r.Classes) == 0 {
		return ""
	}
	classes, heading := r.Classes, ""
	if len(classes) > maxClassesShown {
		classes = slices.DeleteFunc(slices.Clone(classes), func(c Class) bool { return c.Support == 0 })
		slices.SortStableFunc(classes, func(a, b Class) int { return cmp.Compare(a.F1, b.F1) })
		classes = classes[:min(len(classes), maxClassesShown)]
		heading = fmt.Sprintf("the %d of %d classes with the lowest f1:\n", len(classes), len(r.Classes))
	}
	rows := [][]string{{"class", "precision", "recall", "f1", "support"}}
	for _, c := range classes {
		rows = append(rows, []string{
			shown(c.Label), formatFigure(c.Precision), formatFigure(c.Recall), formatFigure(c.F1), fmt.Sprint(c.Support),
		})
	}
	return heading + columns(rows)
}

func (r Report) confusionTable() string {
	if len(r.Confusion) == 0 || len(r.Confusion) > maxConfusionShown {
		return ""
	}
	rows := [][]string{{`label \ predicted`}}
	for i, counts := range r.Confusion {
		label := shown(r.Classes[i].Label)
		rows[0] = append(rows[0], label)
		row := []string{label}
		for _, n := range counts {
			row = append(row, fmt.Sprint(n))
		}
		rows = append(rows, row)
	}
	return columns(rows)
}

func (r Report) remarks() []string {
	var lines []string
	if r.NonFinite > 0 {
		lines = append(lines, fmt.Sprintf("the model gave NaN or infinity for %s, so there are no figures", count(r.NonFinite, "row")))
	}
	if r.Weighted {
		lines = append(lines, "the figures use the rows' weights; support and the confusion matrix count rows")
	}
	if r.UnseenLabelRows > 0 {
		lines = append(lines, r.unseenLabelsRemark())
	}
	lines = append(lines, r.Notices.Lines()...)
	for _, reject := range r.FirstRejects {
		lines = append(lines, "rejected: "+reject)
	}
	if more := r.Rejects - int64(len(r.FirstRejects)); more > 0 {
		lines = append(lines, fmt.Sprintf("rejected: %d more", more))
	}
	return lines
}

func (r Report) unseenLabelsRemark() string {
	var labels []string
	others := r.UnseenLabelRows
	for _, label := range slices.Sorted(maps.Keys(r.UnseenLabels)) {
		labels = append(labels, fmt.Sprintf("%q (%d)", label, r.UnseenLabels[label]))
		others -= r.UnseenLabels[label]
	}
	if others > 0 {
		labels = append(labels, fmt.Sprintf("others (%d)", others))
	}
	return fmt.Sprintf("%s had a label that training did not see and counted as wrong: %s",
		count(r.UnseenLabelRows, "row"), strings.Join(labels, ", "))
}

// shown keeps a user's label from breaking a table or driving the terminal.
func shown(label string) string {
	if runes := []rune(label); len(runes) > maxLabelShown {
		label = string(runes[:maxLabelShown-1]) + "…"
	}
	if strings.ContainsFunc(label, unicode.IsControl) {
		return strconv.Quote(label)
	}
	return label
}

func columns(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t")) // a Builder never fails
	}
	_ = w.Flush()
	return strings.TrimSuffix(text.String(), "\n")
}
