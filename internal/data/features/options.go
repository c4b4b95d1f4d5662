package features

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/data/pixels"
	"github.com/gradbeam/gradbeam/internal/data/tokenizer"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/table"
)

// The tasks.
const (
	Classify   = "classify"
	Regress    = "regress"
	Multilabel = "multilabel" // any number of tags
	// These have no label. Unlabelled is also the task of a network's output that has no truth.
	Cluster    = "cluster"
	Unlabelled = "none"
)

// The types of column, which Options.Columns can ask for.
const (
	TypeNumber   = "number"
	TypeCategory = "category"
	TypeBoolean  = "boolean"
	TypeDate     = "date"
	TypeText     = "text"
	TypeImage    = "image"
	TypeIgnore   = "ignore"
	TypeVector   = "vector"
	TypeSequence = "sequence"
	// TypeTensor is that of a kept network's columns. It cannot be asked for.
	TypeTensor = "tensor"
)

const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
	// imageLabel is the column in which the image readers put the class.
	imageLabel = "label"
)

// ErrNoLabel means that no label column was named.
var ErrNoLabel = errors.New("no label column was named")

// UsualMissing are the words that stand for no value. They leave out None, which is as often a real class.
var UsualMissing = []string{"NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "Null", "NaN", "nan", "NAN", "NaT", "?", `\N`}

// Options are the user's settings, and what a pretrained network brings. Only Label is needed.
type Options struct {
	// Sparse lets long vectors that are mostly zeros stay so.
	Sparse bool
	// Recount names categories of which up to maxVocabulary values are to be counted.
	Recount []string
	job.Data
	// ImageRecipe replaces the size in Image.
	ImageRecipe *pixels.Recipe
	// Tokenizer is the content of a tokenizer.json.
	Tokenizer string
	// MostTokens, if set, is how many of a text the model can afford to read.
	MostTokens int
	// Sequences takes lists of one length for sequences too.
	Sequences bool
	Kept      *Kept
}

func (o Options) hasNoLabel() bool { return o.Task == Cluster || o.Task == Unlabelled }

// taskOf gives the task that is asked for the i'th of so many labels. Several that are all
// called multilabel are a column for each tag, whose tasks show in their cells.
func (o Options) taskOf(i, labels int) string {
	switch tasks := job.Words(o.Task); {
	case len(tasks) > 1 && tasks[i] != job.AnyTask:
		return tasks[i]
	case len(tasks) > 1, o.Task == job.AnyTask, o.hasNoLabel(), o.Task == Multilabel && labels > 1:
		return ""
	}
	return o.Task
}

// Bind checks that rows of this schema have the columns that d names, and gives
// d with the label's name as the data spells it.
func Bind(d job.Data, schema *arrow.Schema) (job.Data, error) {
	options, err := Options{Data: d}.Check(schema)
	if err != nil {
		return d, err
	}
	d.Label = options.Label
	name := cmp.Or(d.Validation.Time, d.Validation.Group)
	if _, ok := table.FindColumn(schema, name); name != "" && !ok {
		return d, fmt.Errorf("data.validation: there is no column %q%s", name, suggest.Hint(name, ColumnNames(schema)))
	}
	return d, nil
}

// Check compares o with the data's columns, and returns it with the label of
// labelled images filled in.
func (o Options) Check(schema *arrow.Schema) (Options, error) {
	if err := errors.Join(o.checkWords(), o.checkImageSize(), o.checkText()); err != nil {
		return o, err
	}
	if o.Label == "" && !o.hasNoLabel() {
		_, labelled := table.FindColumn(schema, imageLabel)
		switch hasImages := slices.ContainsFunc(schema.Fields(), table.IsImage); {
		case hasImages && labelled:
			o.Label = imageLabel
		case hasImages:
			return o, fmt.Errorf("%w, and the images have no classes: put them in a folder for each class, "+
				"put an IDX labels file beside them, or set `data.label` to one of %s", ErrNoLabel, listColumns(schema))
		default:
			return o, fmt.Errorf("%w: set `data.label` to one of %s", ErrNoLabel, listColumns(schema))
		}
	}
	_, err := o.assignRoles(schema)
	return o, err
}

func (o Options) checkWords() error {
	errs := []error{
		checkWord("data.date_order", o.DateOrder, dayFirst, monthFirst),
		checkWord("data.decimal", o.Decimal, ".", ","),
	}
	for _, task := range job.Words(o.Task) {
		errs = append(errs, checkWord("`data.task`", task, Classify, Regress, Multilabel, Cluster, Unlabelled, job.AnyTask))
	}
	for _, name := range slices.Sorted(maps.Keys(o.Columns)) {
		errs = append(errs, checkWord("data.columns."+name, o.Columns[name],
			TypeNumber, TypeCategory, TypeBoolean, TypeDate, TypeText, TypeVector, TypeSequence, TypeImage, TypeIgnore))
	}
	return errors.Join(errs...)
}

func checkWord(setting, word string, known ...string) error {
	if word == "" || slices.Contains(known, word) {
		return nil
	}
	return fmt.Errorf("%s is %q%s: use one of %s", setting, word, suggest.Hint(word, known), quoteAll(known, len(known)))
}

func (o Options) checkImageSize() error {
	switch {
	case o.ImageRecipe != nil:
		return o.ImageRecipe.Check()
	case min(o.Image.Height, o.Image.Width) < 0 || max(o.Image.Height, o.Image.Width) > maxImageSide:
		return fmt.Errorf("data.image.height and data.image.width must be from 1 to %d", maxImageSide)
	case o.Image.Channels != 0 && o.Image.Channels != 1 && o.Image.Channels != 3:
		return fmt.Errorf("data.image.channels is %d: use 1 for grey or 3 for colour", o.Image.Channels)
	}
	return nil
}

func (o Options) checkText() (err error) {
	switch {
	case o.Text.Length < 0 || o.Text.Length > maxTextLength:
		err = fmt.Errorf("data.text.length is %d, but must be from 1 to %d", o.Text.Length, maxTextLength)
	case o.Text.Vocabulary < 0 || o.Text.Vocabulary > maxTextVocabulary:
		err = fmt.Errorf("data.text.vocabulary is %d, but must be from 1 to %d", o.Text.Vocabulary, maxTextVocabulary)
	case o.Tokenizer != "":
		_, err = tokenizer.Parse([]byte(o.Tokenizer))
	}
	return err
}

// missingWords are the usual ones unless some are set. An empty cell is always missing.
func (o Options) missingWords() []string {
	if o.Missing == nil {
		return UsualMissing
	}
	return o.Missing
}

// ColumnNames lists the names of a schema's columns.
func ColumnNames(schema *arrow.Schema) []string {
	names := make([]string, schema.NumFields())
	for i := range names {
		names[i] = schema.Field(i).Name
	}
	return names
}

func listColumns(schema *arrow.Schema) string { return quoteAll(ColumnNames(schema), 40) }

// quoteAll lists up to most words. A longer list keeps its last word, which in
// a list of columns is often the label.
func quoteAll(words []string, most int) string {
	var quoted []string
	for i, word := range words {
		switch {
		case i < most-1 || i == len(words)-1:
			quoted = append(quoted, quote(word))
		case i == most-1:
			quoted = append(quoted, "...")
		}
	}
	return strings.Join(quoted, ", ")
}

// quote keeps a user's text to part of one line.
func quote(text string) string {
	const most = 60
	if runes := []rune(text); len(runes) > most {
		return strconv.Quote(string(runes[:most])) + "..."
	}
	return strconv.Quote(text)
}
