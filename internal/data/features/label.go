package features

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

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

// A labelProfile serves any task, which is not known until all rows are seen.
type labelProfile struct {
	Name      string
	Rows      int64 // that have it
	OfImages  bool
	Meaning   table.Meaning
	Names     []string // of its declared classes
	Values    scalarProfile
	Spellings sketch.Counter // of every label, with its weight
	Lists     listsProfile
	// Each number as read, then the unsettled ones again with their digits grouped.
	Plain, Grouped [readings]sketch.Moments
}

// addLabels profiles the labels and the weight, and returns the rows that have a weight and any label.
func (s *profileState) addLabels(o Options, b table.Batch, r roles, share budget) []row {
	s.growLabels(len(r.labels))
	var columns []labelColumn
	for i, at := range r.labels {
		columns = append(columns, s.Labels[i].open(o, o.taskOf(i, len(r.labels)), b, at, r.hasImages, share))
	}
	weights, rows := newWeigher(o, b, r), make([]row, 0, b.Len())
	for i := range b.Len() {
		weight, err := weights.at(i)
		if err != nil {
			s.NoWeight++
			continue
		}
		at, labelled := row{i, rowKey(b.Origins[i])}, len(columns) == 0
		for c := range columns {
			if columns[c].add(at, weight) {
				columns[c].Rows, labelled = columns[c].Rows+1, true
			}
		}
		if !labelled {
			s.NoLabel++
			continue
		}
		s.Weight.Add(weight)
		rows = append(rows, at)
	}
	s.Rows += int64(len(rows))
	return rows
}

func (s *profileState) growLabels(labels int) {
	s.Labels = append(s.Labels, make([]labelProfile, max(labels-len(s.Labels), 0))...)
}

// A labelColumn adds one batch's cells to a label's profile.
type labelColumn struct {
	*labelProfile
	task   string
	column arrow.Array
	reader *cellparse.Reader
	text   textBuffer
}

func (p *labelProfile) open(o Options, task string, b table.Batch, at int, ofImages bool, share budget) labelColumn {
	field := b.Record.Schema().Field(at)
	p.Name, p.OfImages, p.Meaning = max(p.Name, field.Name), p.OfImages || ofImages, max(p.Meaning, meaningOf(field))
	p.Values.limit(share)
	p.Spellings.Limit(maxClasses)
	c := labelColumn{labelProfile: p, task: task, column: b.Record.Column(at), reader: cellparse.NewReader(o.missingWords())}
	if ofImages || o.holdsWords(meaningOf(field)) {
		c.reader = cellparse.NewReader(o.Missing) // A folder named NA is a class.
	}
	if task != Regress {
		names := classNames(field)
		p.Names, c.column = longer(p.Names, names), spelledOut(c.column, names)
	}
	return c
}

// add reports whether the row has the label.
func (c *labelColumn) add(r row, weight float64) bool {
	if c.task == Multilabel || !cellparse.IsScalar(c.column.DataType()) {
		return c.Lists.add(c.reader, c.column, r, weight)
	}
	v := c.reader.Read(cellparse.PreciseAt(c.column, r.index))
	switch {
	case v.Kind == cellparse.Missing:
		return false
	case v.Kind == cellparse.Word && isListCell(c.column, r.index):
		c.Lists.add(c.reader, c.column, r, weight)
	case c.task == Regress || c.task == "" && v.Kind == cellparse.Word && strings.ContainsAny(v.Text, ":T"):
		v, _ = cellparse.AsDuration(v) // Without a clock, "3 days" is as likely a class.
	}
	if c.task != Regress && c.Spellings.Wants(r.key) && len(v.Text) <= maxWord {
		c.Spellings.Add(r.key, c.text.of(v), weight)
	}
	c.addValue(r.key, v)
	return true
}

// holdsLists is false for a few ranges that are spelled in text, such as [0, 10], which are classes.
func (p *labelProfile) holdsLists() bool {
	words, exact := p.Spellings.Words()
	ranges := exact && len(words) > 0 && len(words) <= fewClasses && p.Lists.Ranges == p.Lists.Cells
	return 20*p.Lists.Cells >= 19*p.Rows && !ranges
}

func newWeigher(o Options, b table.Batch, r roles) weigher {
	w := weigher{reader: cellparse.NewReader(o.missingWords()), spelling: spellingOf(o.Spellings()), semicolons: hasSemicolons(b.Record.Schema())}
	if r.weight >= 0 {
		w.column = b.Record.Column(r.weight)
	}
	return w
}

func (p *labelProfile) addValue(key uint64, v cellparse.Value) {
	p.Values.add(key, v)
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
	p.Rows += q.Rows
	p.Lists.merge(&q.Lists)
	for r := range readings {
		p.Plain[r].Merge(&q.Plain[r])
		p.Grouped[r].Merge(&q.Grouped[r])
	}
}

func (d *decider) decideWeight() error {
	if d.options.Weight == "" {
		return nil
	}
	mean := d.Weight.Float64() / float64(d.Rows)
	if mean == 0 {
		return fmt.Errorf("every weight in column %q is 0", d.options.Weight)
	}
	spelling := spellingOf(d.options.Spellings())
	spelling.DateOrder = ""
	d.spec.Weight = &Weight{Name: d.options.Weight, Mean: mean, Spelling: spelling}
	return nil
}

func (d *decider) decideLabels() (err error) {
	labels := []Label{{Task: d.options.Task}}
	if len(d.Labels) > 0 {
		labels = make([]Label, len(d.Labels))
	}
	for i := 0; err == nil && i < len(d.Labels); i++ {
		labels[i], err = d.label(i, d.options.taskOf(i, len(d.Labels)))
	}
	if d.spec.Label = labels[0]; len(labels) > 1 {
		d.spec.More = labels[1:]
	}
	return err
}

// label decides the i'th as if it were the only one.
func (d *decider) label(i int, task string) (Label, error) {
	state, alone := *d.profileState, *d
	alone.profileState, alone.Label, alone.spec = &state, &d.Labels[i], &Spec{}
	state.Rows, state.NoLabel = alone.Label.Rows, d.NoLabel+d.Rows-alone.Label.Rows
	if alone.options.Task = task; len(d.Labels) > 1 && !alone.Label.hasClass(d.options.Positive) {
		alone.options.Positive = ""
	}
	err := alone.decideLabel()
	d.spec.Warnings = append(d.spec.Warnings, alone.spec.Warnings...)
	return alone.spec.Label, err
}

// hasClass reports whether the label has two classes, and this is one.
func (p *labelProfile) hasClass(name string) bool {
	words, _ := p.Spellings.Words()
	classes := foldClasses(words)
	return len(classes) == 2 && newClassIndex([]string{classes[0].spellings[0], classes[1].spellings[0]}).find(name) >= 0
}

func (d *decider) decideLabel() error {
	p, label := d.Label, &d.spec.Label
	label.Name = p.Name
	spelled := p.Values.present() > 0
	switch {
	case p.Rows == 0:
		return fmt.Errorf("label %q is missing in every row: leave it out of `data.label`", p.Name)
	case p.holdsLists() && (d.options.Task != Classify || !spelled || d.options.Kept != nil):
		return d.decideListLabel()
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
	p, label := d.Label, &d.spec.Label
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
