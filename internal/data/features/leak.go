package features

import (
	"cmp"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
)

// A column gives the label away when rows that are neighbours by that column
// differ in their labels far less than any two rows do. These are the ratios.
const leakingClasses, leakingValues = 0.04, 0.01

// An outcome is a sampled row's class or standardised value.
type outcome struct {
	key    uint64
	target float64

	// The row's cell in the column under test. Only rows of one group are neighbours.
	group    string
	position float64
}

func (d *decider) sampleOutcomes() []outcome {
	label := &d.spec.Label
	if label.Shape != nil || label.Task == Multilabel {
		return nil
	}
	classes := newClassIndex(label.Classes)
	var outcomes []outcome
	for _, item := range d.Label.Values.Sample.Items() {
		o := outcome{key: item.Key}
		if label.Task == Classify {
			if o.target = float64(classes.find(item.Value.String())); o.target == unknownClass {
				continue
			}
		} else {
			if !isTarget(item.Value) {
				continue
			}
			o.target = (label.Spelling.number(item.Value, false) - label.Mean) / label.Scale
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

func (d *decider) checkLeak(c *Column, p *scalarProfile, outcomes []outcome) {
	if c.Type == TypeVector || c.Type == TypeSequence || c.Type == TypeImage || c.Type == TypeText {
		return
	}
	rows := placeOutcomes(c, p, outcomes)
	if d.spec.Label.Task == Classify && leaksClass(rows) || d.spec.Label.Task == Regress && leaksValue(rows) {
		d.warn("column %q alone nearly gives the label away: if it is not known when predicting, leave it out with --ignore", c.Name)
	}
}

// placeOutcomes sorts the sampled rows by their cells in one column. Both
// samples are of the smallest keys, so a row that the column's lacks is missing there.
func placeOutcomes(c *Column, p *scalarProfile, outcomes []outcome) []outcome {
	rows, items := slices.Clone(outcomes), p.Sample.Items()
	for i := range rows {
		for len(items) > 0 && items[0].Key < rows[i].key {
			items = items[1:]
		}
		if len(items) == 0 || items[0].Key != rows[i].key {
			continue
		}
		v := items[0].Value
		if c.Type == TypeCategory {
			rows[i].group = cellparse.Key(v.String())
		} else if x, ok := c.number(v, false); ok {
			rows[i].group, rows[i].position = TypeNumber, float64(x)
		} else if seconds, err := c.Spelling.time(v); isTime(v) && err == nil {
			rows[i].group, rows[i].position = TypeDate, seconds
		}
	}
	// Ties fall in order of key, which is random.
	slices.SortFunc(rows, func(a, b outcome) int {
		return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.position, b.position), cmp.Compare(a.key, b.key))
	})
	return rows
}

// sumNeighbours adds up distance over neighbouring rows. It fails if few rows
// have a neighbour.
func sumNeighbours(rows []outcome, distance func(a, b float64) float64) (sum, pairs float64, ok bool) {
	const fewRows = 20
	for i := 1; i < len(rows); i++ {
		if rows[i-1].group == rows[i].group {
			sum += distance(rows[i-1].target, rows[i].target)
			pairs++
		}
	}
	return sum, pairs, pairs >= max(fewRows, float64(len(rows))/2)
}

func leaksClass(rows []outcome) bool {
	changes, pairs, ok := sumNeighbours(rows, func(a, b float64) float64 { return float64(bit(a != b)) })
	counts := map[float64]int{}
	alike := 0 // ordered pairs of rows of one class
	for _, r := range rows {
		alike += 2*counts[r.target] + 1
		counts[r.target]++
	}
	byChance := pairs * (1 - float64(alike)/float64(len(rows)*len(rows)))
	// Even a copy of the label changes once between each class and the next.
	boundaries := float64(len(counts) - 1)
	return ok && byChance >= 10*boundaries && boundaries > 0 && changes-boundaries <= leakingClasses*byChance
}

func leaksValue(rows []outcome) bool {
	squares, pairs, ok := sumNeighbours(rows, func(a, b float64) float64 { return float64((a - b) * (a - b)) })
	var sum, sumOfSquares float64
	for _, r := range rows {
		sum += r.target
		sumOfSquares += float64(r.target * r.target)
	}
	n := float64(len(rows))
	byChance := 2 * pairs * (sumOfSquares/n - (sum/n)*(sum/n))
	return ok && squares < leakingValues*byChance
}
