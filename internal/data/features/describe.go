package features

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/amount"
	"github.com/gradbeam/gradbeam/internal/data/pixels"
)

// Describe returns, for people, what was decided and what deserves a look.
func (s *Spec) Describe() (decisions, warnings []string) {
	for _, l := range s.Targets() {
		decisions = append(decisions, l.describe())
	}
	if s.Weight != nil {
		decisions = append(decisions, fmt.Sprintf("weights: %s (mean %s)", s.Weight.Name, amount.Format(s.Weight.Mean, 4)))
	}
	var lines groupedLines
	for i := range s.Columns {
		c := &s.Columns[i]
		heading, entry := c.describe(s.Raw)
		lines.add(heading, entry)
	}
	for i := range s.Columns {
		s.Columns[i].addRemarks(&lines, s.Raw)
	}
	for _, heading := range lines.headings {
		decisions = append(decisions, heading+": "+lines.list(heading))
	}
	return append(decisions, describeDropped(s.Dropped)...), slices.Clone(s.Warnings)
}

func (l *Label) describe() string {
	var what string
	switch {
	case l.Task == Cluster:
		what = "cluster the rows: there is no label"
	case l.Task == Unlabelled && l.Loss != "":
		return "minimise " + l.Name + ", which the network computes"
	case l.Task == Unlabelled:
		return "give " + l.Name + ", which has no label"
	case l.Task == Multilabel:
		what = fmt.Sprintf("tag %s: %d tags, %s", l.Name, len(l.Classes), quoteAll(l.Classes, 6))
	case l.Task == Regress:
		what = fmt.Sprintf("regress %s: mean %s, standard deviation %s", l.Name, amount.Format(l.Mean, 6), amount.Format(l.Scale, 6))
	case len(l.Classes) == 2:
		what = fmt.Sprintf("classify %s: %s against %s, the positive class", l.Name, quote(l.Classes[0]), quote(l.Classes[1]))
	default:
		what = fmt.Sprintf("classify %s: %d classes, %s", l.Name, len(l.Classes), quoteAll(l.Classes, 6))
	}
	if l.Shape != nil {
		what += fmt.Sprintf("; an array of shape %v", l.Shape)
	}
	if l.Quantiles != nil {
		what += fmt.Sprintf("; quantiles %v", l.Quantiles)
	}
	if l.Output != "" {
		what += "; by the output " + quote(l.Output)
	}
	if l.Loss != "" {
		what += "; loss " + l.Loss
	}
	if l.Reason == "" {
		return what
	}
	return what + " (" + l.Reason + ")"
}

func (c *Column) describe(raw bool) (heading, entry string) {
	switch c.Type {
	case TypeCategory:
		heading = "categories"
		if c.Embedded && !raw {
			heading = "categories with embeddings"
		}
		if c.Buckets > 0 {
			return heading, fmt.Sprintf("%s (%d, and the rest hashed to %d more)", c.Name, len(c.Vocabulary), c.Buckets)
		}
		return heading, fmt.Sprintf("%s (%d)", c.Name, len(c.Vocabulary))
	case TypeText:
		words := fmt.Sprintf("%d words known", len(c.Vocabulary))
		if len(c.Vocabulary) == 0 {
			words = "by the model's tokenizer"
		}
		return "text", fmt.Sprintf("%s (%s; the first %d tokens, which data.text.length changes)", c.Name, words, c.Text.Length)
	case TypeVector:
		if c.Sparse != nil {
			return "sparse vectors", fmt.Sprintf("%s (%d, of which a row has about %.0f)", c.Name, c.Sparse.Length, c.Sparse.Filled)
		}
		return "vectors", fmt.Sprintf("%s (%d)", c.Name, len(c.Numbers))
	case TypeSequence:
		return "sequences", fmt.Sprintf("%s (up to the last %d steps, of width %d)", c.Name, c.Sequence.Length, len(c.Sequence.Mean))
	case TypeTensor:
		return fmt.Sprintf("as they are, into the input %s of shape %v", quote(c.Tensor.Input), c.Tensor.Shape), c.Name
	case TypeImage:
		return "images", fmt.Sprintf("%s, as height×width×channels %s (data.image changes that)", c.Name, c.Image.Shape)
	}
	return c.Type + "s", c.Name
}

func (c *Column) addRemarks(lines *groupedLines, raw bool) {
	for _, remark := range []struct {
		applies bool
		heading string
	}{
		{c.Indicator, "missing in some rows, which the model is told"},
		{c.Type == TypeNumber && c.Numbers[0].Unit != 0 && !raw, "heavy tails, on a log scale"},
		{c.Duration, "durations, in seconds"},
		{c.Image != nil && c.Image.Backdrop == pixels.Black, "transparent parts are black, since what is drawn is white"},
		{c.Image != nil && c.Image.Backdrop == pixels.Grey, "transparent parts are grey, since what is drawn is black or white"},
		{c.Pooled, "rare values pooled"},
		{c.Spelling.DecimalComma, "decimal commas (data.decimal changes that)"},
		{c.Spelling.Thousands == ",", "commas between thousands (data.decimal changes that)"},
		{c.Spelling.Thousands == ".", "points between thousands (data.decimal changes that)"},
		{c.Spelling.DateOrder == dayFirst, "day before month"},
		{c.Spelling.DateOrder == monthFirst, "month before day"},
	} {
		if remark.applies {
			lines.add(remark.heading, c.Name)
		}
	}
	if len(c.Placeholders) > 0 {
		lines.add("placeholders, kept apart from the other values", fmt.Sprintf("%s (%s)", c.Name, c.placeholderNames()))
	}
}

func describeDropped(dropped []Dropped) []string {
	var lines groupedLines
	for _, d := range dropped {
		lines.add(d.Reason, quote(d.Name))
	}
	var described []string
	for _, reason := range lines.headings {
		described = append(described, fmt.Sprintf("not used: %s (%s)", lines.list(reason), reason))
	}
	return described
}

// groupedLines keeps a wide table's description to a few lines.
type groupedLines struct {
	headings []string // in order of first use
	entries  map[string][]string
}

func (g *groupedLines) add(heading, entry string) {
	if g.entries == nil {
		g.entries = map[string][]string{}
	}
	if g.entries[heading] == nil {
		g.headings = append(g.headings, heading)
	}
	g.entries[heading] = append(g.entries[heading], entry)
}

func (g *groupedLines) list(heading string) string {
	const most = 12
	entries := g.entries[heading]
	if len(entries) <= most {
		return strings.Join(entries, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(entries[:most-1], ", "), len(entries)-most+1)
}
