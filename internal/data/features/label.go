package features

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/sketch"
	"github.com/gradbeam/gradbeam/io/table"
)

const (
	maxClasses = 1 << 15
	// fewClasses is the most distinct integers that are classes without being asked.
	fewClasses = 20
	// maxTarget keeps the square of a regression's label finite.
	maxTarget = 1e150
)

// A labelProfile serves either task, which is not known until all rows are seen.
type labelProfile struct {
	Name      string
	OfImages  bool
	Meaning   table.Meaning
	Names     []string // of its declared classes
	Values    scalarProfile
	Spellings sketch.Counter // of every label, with its weight
	Weight    sketch.Sum
	// Each number as read, then the unsettled ones again with their digits grouped.
	Plain, Grouped [readings]sketch.Moments
}

// addLabels profiles the label and weight, and returns the rows that have both.
func (s *profileState) addLabels(o Options, b table.Batch, r roles, share budget) []row {
	p, schema := &s.Label, b.Record.Schema()
	weights := newWeigher(o, b, r)
	if r.label < 0 {
		return s.addUnlabelled(b, weights)
	}
	p.Name, p.OfImages = max(p.Name, schema.Field(r.label).Name), p.OfImages || r.hasImages
	p.Values.limit(share)
	p.Spellings.Limit(maxClasses)
	labels, field := weights.reader, schema.Field(r.label)
	p.Meaning = max(p.Meaning, meaningOf(field))
	if r.hasImages || o.holdsWords(meaningOf(field)) {
		labels = cellparse.NewReader(o.Missing) // A folder named NA is a class.
	}
	var text textBuffer
	column := b.Record.Column(r.label)
	if o.Task != Regress {
		names := classNames(field)
		p.Names, column = longer(p.Names, names), spelledOut(column, names)
	}
	rows := make([]row, 0, b.Len())
	for i := range b.Len() {
		v := labels.Read(cellparse.PreciseAt(column, i))
		if v.Kind == cellparse.Missing {
			s.NoLabel++
			continue
		}
		if o.Task == Regress || o.Task == "" && v.Kind == cellparse.Word && strings.ContainsAny(v.Text, ":T") {
			v, _ = cellparse.AsDuration(v) // Without a clock, "3 days" is as likely a class.
		}
		weight, err := weights.at(i)
		if err != nil {
			s.NoWeight++
			continue
		}
		key := rowKey(b.Origins[i])
		if o.Task != Regress && p.Spellings.Wants(key) && len(v.Text) <= maxWord {
			p.Spellings.Add(key, text.of(v), weight)
		}
		p.add(key, v, weight)
		rows = append(rows, row{i, key})
	}
	s.Rows += int64(len(rows))
	return rows
}

func newWeigher(o Options, b table.Batch, r roles) weigher {
	w := weigher{reader: cellparse.NewReader(o.missingWords()), spelling: spellingOf(o.Spellings()), semicolons: hasSemicolons(b.Record.Schema())}
	if r.weight >= 0 {
		w.column = b.Record.Column(r.weight)
	}
	return w
}

// addUnlabelled is addLabels for rows that are to be clustered.
func (s *profileState) addUnlabelled(b table.Batch, weights weigher) (rows []row) {
	for i := range b.Len() {
		weight, err := weights.at(i)
		if err != nil {
			s.NoWeight++
			continue
		}
		s.Label.Weight.Add(weight)
		rows = append(rows, row{i, rowKey(b.Origins[i])})
	}
	s.Rows += int64(len(rows))
	return rows
}

func (p *labelProfile) add(key uint64, v cellparse.Value, weight float64) {
	p.Values.add(key, v)
	p.Weight.Add(weight)
	if isTarget(v) {
		r := readingOf(v)
		p.Plain[r].Add(v.Number)
		if r != settled {
			p.Grouped[r].Add(v.Grouped())
		}
	}
}

func isTarget(v cellparse.Value) bool { return v.IsNumber() && math.Abs(v.Number) <= maxTarget }

func (p *labelProfile) merge(q *labelProfile) {
	p.Name, p.OfImages = max(p.Name, q.Name), p.OfImages || q.OfImages
	p.Meaning, p.Names = max(p.Meaning, q.Meaning), longer(p.Names, q.Names)
	p.Values.merge(&q.Values)
	p.Spellings.Merge(&q.Spellings)
	p.Weight.Merge(&q.Weight)
	for r := range readings {
		p.Plain[r].Merge(&q.Plain[r])
		p.Grouped[r].Merge(&q.Grouped[r])
	}
}

func (d *decider) decideLabel() error {
	p, label := &d.Label, &d.spec.Label
	label.Name = p.Name
	if d.options.Weight != "" {
		mean := p.Weight.Float64() / float64(d.Rows)
		if mean == 0 {
			return fmt.Errorf("every weight in column %q is 0", d.options.Weight)
		}
		spelling := spellingOf(d.options.Spellings())
		spelling.DateOrder = ""
		d.spec.Weight = &Weight{Name: d.options.Weight, Mean: mean, Spelling: spelling}
	}
	if d.options.Task == Cluster {
		label.Task = Cluster
		return nil
	}
	words, exact := p.Spellings.Words()
	classes := foldClasses(words)
	if p.Names != nil {
		label.Names, classes = p.Names, declaredClasses(words, p.Names)
	}
	numeric := p.Values.mostly(p.Values.numbers(), cellparse.Value.IsNumber)
	keepsWords := p.OfImages || p.Meaning == table.DeclaredCategory || p.Values.Marks.Has(cellparse.Elapsed)
	if numeric && d.options.Task != Classify && !keepsWords && slices.ContainsFunc(classes, class.isWord) {
		classes = slices.DeleteFunc(classes, class.isWord)
		d.warn("label %q: %d of %d are not numbers, such as %s, and their rows are rejected (--task classify makes them classes)",
			p.Name, d.Rows-p.Values.numbers(), d.Rows, p.Values.example(notNumber))
	}
	label.Task, label.Reason = d.chooseTask(numeric, classes, exact)
	switch {
	case label.Task == Regress:
		return d.decideTarget()
	case !exact:
		return fmt.Errorf("label %q has more than %d classes: check `data.label`, or use `data.task=regress` for numbers", p.Name, maxClasses)
	}
	return d.decideClasses(classes)
}

func (d *decider) chooseTask(numeric bool, classes []class, exact bool) (task, reason string) {
	n := len(classes)
	switch {
	case d.options.Task != "":
		return d.options.Task, "as asked"
	case d.Label.Meaning == table.DeclaredCategory:
		return Classify, "the data declares its classes"
	case !numeric:
		return Classify, "its values are not numbers"
	case d.Label.Values.Marks.Has(cellparse.Elapsed):
		return Regress, "it is a duration, in seconds"
	case exact && 2*int64(n) <= d.Rows && d.holdsCodes(d.Label.Meaning, &d.Label.Values):
		return Classify, "it is stored as strings; --task regress overrides"
	case slices.ContainsFunc(classes, class.isFraction):
		return Regress, "it has fractions; --task classify overrides"
	case exact && d.Label.OfImages:
		return Classify, "it labels images; --task regress overrides"
	case exact && (n <= 2 || n <= fewClasses && int64(2*n) <= d.Rows):
		return Classify, "it has few distinct integers; --task regress overrides"
	}
	return Regress, "it has many distinct numbers; --task classify overrides"
}

func (d *decider) decideTarget() error {
	p, label := &d.Label, &d.spec.Label
	if d.options.Positive != "" {
		return fmt.Errorf("data.positive is set, but label %q is a number to regress: remove it, or use `data.task=classify`", p.Name)
	}
	var err error
	if label.Spelling, err = d.numberSpelling(p.Name, &p.Values); err != nil {
		return err
	}
	_, durations := p.Values.variety(marked(cellparse.Elapsed))
	_, others := p.Values.variety(func(v cellparse.Value) bool { return v.IsNumber() && !v.Marks.Has(cellparse.Elapsed) })
	label.Duration = durations > others
	var all sketch.Moments
	for r := range readings {
		if label.Spelling.groups(r, false) {
			all.Merge(&p.Grouped[r])
		} else {
			all.Merge(&p.Plain[r])
		}
	}
	label.Mean, label.Scale = all.MeanAndDeviation()
	if d.options.Missing == nil {
		d.findLabelPlaceholders()
	}
	switch {
	case 2*all.Count < d.Rows && p.Values.likelyType() != TypeNumber || all.Count == 0:
		return fmt.Errorf("label %q cannot be regressed: %s is not a number (use `data.task=classify`)", p.Name, p.Values.example(notNumber))
	case label.Scale == 0:
		return fmt.Errorf("label %q is %v in every row, so there is nothing to learn: check `data.label`", p.Name, label.Mean)
	}
	return nil
}

// Baseline gives the figures, on the training rows, of guessing the classes' shares or the mean.
func (l Label) Baseline() map[string]float64 {
	if l.Task == Cluster {
		return nil
	}
	if len(l.Classes) == 0 {
		return map[string]float64{"rmse": l.Scale}
	}
	entropy := 0.0
	for _, share := range l.Shares {
		if share > 0 {
			entropy -= share * math.Log(share)
		}
	}
	return map[string]float64{"loss": entropy, "accuracy": slices.Max(l.Shares)}
}
