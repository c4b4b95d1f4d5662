package features

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/io/table"
)

// A decider turns a profile into a Spec.
type decider struct {
	*profileState
	Label   *labelProfile // the one at hand
	options Options
	marks   cellparse.Marks // of all columns together
	spec    *Spec
	columns []*columnProfile // in the data's order
	// amountsAreText is set if the table stores numbers as strings, so that a string declares nothing.
	amountsAreText bool
}

// An unusable is why a column is dropped.
type unusable string

func (u unusable) Error() string { return string(u) }

const (
	errConstant      unusable = "the same in every row"
	errEmpty         unusable = "empty in every row"
	errVariedLengths unusable = "lists of varying length"
)

// Spec decides the task, and the type and scaling of each column. It takes the
// options that Add took.
func (p *Profile) Spec(o Options) (*Spec, error) {
	d, err := p.newDecider(o)
	if err != nil {
		return nil, err
	}
	if o.Kept != nil {
		return d.spec, d.decideKept()
	}
	warnings := len(d.spec.Warnings)
	err = d.decideColumns(sentenceWords)
	// Short texts, such as queries, are used where nothing else can be, and by a network for text.
	wantsText := o.Tokenizer != "" && d.spec.Tokenizer == ""
	if err == nil && (len(d.spec.Columns) == 0 || wantsText) {
		d.spec.Undercounted = nil
		d.spec.Columns, d.spec.Dropped, d.spec.Warnings = nil, nil, d.spec.Warnings[:warnings]
		err = d.decideColumns(phraseWords)
	}
	switch {
	case err != nil:
		return nil, err
	case len(d.spec.Columns) == 0:
		return nil, d.whyNoColumns()
	}
	return d.spec, nil
}

// newDecider returns one that has decided the weight and, unless a kept network does that, the labels.
func (p *Profile) newDecider(o Options) (*decider, error) {
	d := &decider{profileState: &p.state, options: o, Label: new(labelProfile)}
	d.spec = &Spec{Rows: d.Rows, Missing: slices.Clone(o.missingWords())}
	if d.Rows == 0 {
		return nil, d.whyNoRows()
	}
	d.columns = slices.SortedFunc(maps.Values(d.Columns), func(a, b *columnProfile) int {
		return cmp.Or(cmp.Compare(a.Position, b.Position), cmp.Compare(a.Name, b.Name))
	})
	for i := range slices.Backward(d.Labels) {
		d.Label = &d.Labels[i]
		d.marks |= d.Label.Values.Marks
		d.amountsAreText = d.amountsAreText || keepsAmountsAsText(d.Label.Meaning, &d.Label.Values)
	}
	for _, c := range d.columns {
		d.amountsAreText = d.amountsAreText || keepsAmountsAsText(c.Meaning, &c.Scalars)
		// Codes like 1.5 or 3,4 among words say nothing of how numbers are written.
		if s := &c.Scalars; s.Words < s.present()-s.Words {
			d.marks |= s.Marks
		}
	}
	if err := d.decideWeight(); err != nil || o.Kept != nil {
		return d, err
	}
	return d, d.decideLabels()
}

// decideColumns takes a column for text if its cells have textWords on average.
func (d *decider) decideColumns(textWords float64) error {
	outcomes := d.sampleOutcomes()
	for _, c := range d.columns {
		c, columnType := d.typeOf(c, textWords)
		column, err := d.decideColumn(c, columnType)
		var why unusable
		switch {
		case errors.As(err, &why):
			d.spec.Dropped = append(d.spec.Dropped, Dropped{c.Name, string(why)})
		case err != nil:
			return err
		default:
			column.Name = c.Name
			d.summarise(&column, c)
			d.spec.Columns = append(d.spec.Columns, column)
			d.checkLeak(&column, &c.Scalars, outcomes)
		}
	}
	return nil
}

func (d *decider) warn(format string, args ...any) {
	d.spec.Warnings = append(d.spec.Warnings, fmt.Sprintf(format, args...))
}

func (d *decider) whyNoRows() error {
	switch {
	case d.NoWeight > 0:
		return fmt.Errorf("no row has a usable weight: column %q must hold numbers of 0 or more", d.options.Weight)
	case d.NoLabel > 0:
		return fmt.Errorf("no row has a label: column %q is missing in all %d (data.missing lists the words that count as missing)", d.options.Label, d.NoLabel)
	}
	return errors.New("the data has no rows to train on")
}

func (d *decider) whyNoColumns() error {
	if len(d.spec.Dropped) == 0 {
		return fmt.Errorf("the data has no column to learn from besides the label %q", d.spec.Label.Name)
	}
	reasons := describeDropped(d.spec.Dropped)
	return fmt.Errorf("no column can be used as a feature:\n%s", strings.Join(reasons[:min(len(reasons), 4)], "; "))
}

// typeOf returns the type of a column of single values, and its profile as that type reads them.
func (d *decider) typeOf(c *columnProfile, textWords float64) (*columnProfile, string) {
	p := &c.Scalars
	columnType := cmp.Or(c.Asked, p.likelyType())
	read := *c
	switch {
	case c.holdsDurations():
		read.Scalars, columnType = c.Durations, TypeNumber
		read.Scalars.Words = p.present() - c.Durations.present()
		return &read, columnType
	case c.Asked != "":
	case c.Names != nil,
		columnType == TypeNumber && d.holdsCodes(c.Meaning, p),
		columnType == TypeNumber && namesThings(c.Name) && p.hasKeys() && p.keysRepeat():
		columnType = TypeCategory
	case columnType == TypeCategory && p.isText(textWords):
		columnType = TypeText
	}
	if columnType != TypeCategory || c.Literals.Words == 0 {
		return c, columnType
	}
	read.Scalars = p.with(&c.Literals)
	return &read, columnType
}

// holdsDurations reports whether a column's cells are lengths of time. Clocks alone
// are times of day, and a few choices such as "3 days" and "1 month" are categories.
func (c *columnProfile) holdsDurations() bool {
	p, n := &c.Scalars, c.Durations.present()
	switch {
	case n == 0 || c.Asked != "" && c.Asked != TypeNumber || c.Asked == "" && c.Meaning == table.DeclaredCategory:
		return false
	case c.Asked == TypeNumber:
		return n > p.numbers() || p.Marks.Has(cellparse.Elapsed)
	case n <= p.Times:
		return false
	}
	_, kinds := c.Durations.variety(anyValue)
	return n == p.present() || kinds > 10 && 5*n >= 4*p.present()
}

func (d *decider) decideColumn(c *columnProfile, columnType string) (Column, error) {
	switch {
	case c.Unused != "":
		return Column{}, unusable(c.Unused)
	case c.Rows < d.Rows:
		d.warn("column %q is absent from the files of %d rows, so it is not used", c.Name, d.Rows-c.Rows)
		return Column{}, unusable("absent from some files")
	case c.Asked == TypeImage:
		return d.decideImage(c)
	case c.Asked == TypeSequence, c.Arrays.Filled > 4*c.Scalars.present(), c.Vectors.Lists > 4*c.Scalars.present() && d.isSequence(c):
		return d.decideSequence(c)
	case c.Vectors.Lists > 4*c.Scalars.present(), c.Asked == TypeVector && c.Vectors.Lists > 0:
		return d.decideVector(c)
	case c.Scalars.present() == 0:
		return Column{}, errEmpty
	}
	switch columnType {
	case TypeText:
		if c.Asked == "" && slices.ContainsFunc(d.columns, func(c *columnProfile) bool { return c.Asked == TypeImage }) {
			return Column{}, unusable("text beside images; give it a type in data.columns to use it")
		}
		return d.decideText(c)
	case TypeVector:
		return Column{}, errNoneOfType(c, TypeVector)
	case TypeCategory:
		return d.decideCategory(c)
	case TypeDate:
		return d.decideDate(c)
	default:
		return d.decideNumber(c, columnType)
	}
}

func (p *scalarProfile) likelyType() string {
	switch {
	case p.present() == 0:
		return TypeCategory
	case p.isBoolean():
		return TypeBoolean
	case p.mostly(p.numbers(), cellparse.Value.IsNumber):
		return TypeNumber
	case p.mostly(p.Times, isTime):
		return TypeDate
	}
	return TypeCategory
}

// warnOfStrays reports the cells that are not of their column's type.
func (d *decider) warnOfStrays(c *columnProfile, columnType string, fitting int64, stray func(cellparse.Value) bool) {
	if n := c.Scalars.present() + c.Vectors.Lists - fitting; n > 0 {
		d.warn("column %q: %d of %d cells are not a %s, such as %s, and count as missing "+
			"(list such words in data.missing, or set data.columns.%s to category)",
			c.Name, n, d.Rows, columnType, c.Scalars.example(stray), c.Name)
	}
}

func errNoneOfType(c *columnProfile, columnType string) error {
	if c.Asked == "" {
		return unusable("no usable " + columnType + " in it")
	}
	return fmt.Errorf("data.columns.%s is %s, but the column holds none: it has %s", c.Name, columnType,
		c.Scalars.example(anyValue))
}
