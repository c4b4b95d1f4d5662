package features

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/features/cell"
	"github.com/gradbeam/gradbeam/internal/suggest"
	"github.com/gradbeam/gradbeam/io/table"
)

// The tasks.
const (
	Classify = "classify"
	Regress  = "regress"
)

// The types of column. All but vector can be asked for in Options.Columns.
const (
	typeNumber   = "number"
	typeCategory = "category"
	typeBoolean  = "boolean"
	typeDate     = "date"
	typeImage    = "image"
	typeIgnore   = "ignore"
	typeVector   = "vector"
)

const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
	// imageLabel is the column in which the image readers put the class.
	imageLabel = "label"
)

// ErrNoLabel means that no label column was named.
var ErrNoLabel = errors.New("no label column was named")

// usualMissing leaves out None, which is as often a real class.
var usualMissing = []string{"NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "Null", "NaN", "nan", "NAN", "NaT", "?", `\N`}

// Options are the user's settings. Only Label is needed.
type Options struct {
	Label    string `json:"label"`
	Weight   string `json:"weight,omitempty"`
	Task     string `json:"task,omitempty"`     // Classify or Regress
	Positive string `json:"positive,omitempty"` // one of two classes

	Ignore  []string          `json:"ignore,omitempty"`
	Columns map[string]string `json:"columns,omitempty"` // number, category, boolean, date, image or ignore, by name
	Missing []string          `json:"missing"`           // nil means the usual words; an empty cell is always missing

	DateOrder string `json:"date_order,omitempty"` // dmy or mdy
	Decimal   string `json:"decimal,omitempty"`    // . or ,

	ImageHeight   int `json:"image_height,omitempty"`
	ImageWidth    int `json:"image_width,omitempty"`
	ImageChannels int `json:"image_channels,omitempty"`
}

// Check compares o with the data's columns, and returns it with the label of
// labelled images filled in.
func (o Options) Check(schema *arrow.Schema) (Options, error) {
	if err := errors.Join(o.checkWords(), o.checkImageSize()); err != nil {
		return o, err
	}
	if o.Label == "" {
		_, labelled := table.FindColumn(schema, imageLabel)
		switch hasImages := slices.ContainsFunc(schema.Fields(), table.IsImage); {
		case hasImages && labelled:
			o.Label = imageLabel
		case hasImages:
			return o, fmt.Errorf("%w, and the images have no classes: put them in a folder for each class, "+
				"put an IDX labels file beside them, or set --label to one of %s", ErrNoLabel, listColumns(schema))
		default:
			return o, fmt.Errorf("%w: set --label to one of %s", ErrNoLabel, listColumns(schema))
		}
	}
	_, err := o.assignRoles(schema)
	return o, err
}

func (o Options) checkWords() error {
	errs := []error{
		checkWord("--task", o.Task, Classify, Regress),
		checkWord("data.date_order", o.DateOrder, dayFirst, monthFirst),
		checkWord("data.decimal", o.Decimal, ".", ","),
	}
	for _, name := range slices.Sorted(maps.Keys(o.Columns)) {
		errs = append(errs, checkWord("data.columns."+name, o.Columns[name],
			typeNumber, typeCategory, typeBoolean, typeDate, typeImage, typeIgnore))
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
	case min(o.ImageHeight, o.ImageWidth) < 0 || max(o.ImageHeight, o.ImageWidth) > maxImageSide:
		return fmt.Errorf("data.image.height and data.image.width must be from 1 to %d", maxImageSide)
	case o.ImageChannels != 0 && o.ImageChannels != 1 && o.ImageChannels != 3:
		return fmt.Errorf("data.image.channels is %d: use 1 for grey or 3 for colour", o.ImageChannels)
	}
	return nil
}

func (o Options) missingWords() []string {
	if o.Missing == nil {
		return usualMissing
	}
	return o.Missing
}

// roles is what Options say about each column of one schema.
type roles struct {
	label, weight int      // weight is -1 without one
	types         []string // as asked, or "" to decide from the data
	hasImages     bool
}

func (o Options) assignRoles(schema *arrow.Schema) (roles, error) {
	r := roles{weight: -1}
	var err error
	if r.label, err = findScalar(schema, "--label", o.Label); err != nil {
		return r, err
	}
	if o.Weight != "" {
		if r.weight, err = findScalar(schema, "--weight", o.Weight); err != nil {
			return r, err
		}
		if r.weight == r.label {
			return r, fmt.Errorf("--weight and --label both name column %q", o.Label)
		}
	}
	if r.types, err = o.askedTypes(schema); err != nil {
		return r, err
	}
	if asked := r.types[r.label]; asked != "" {
		return r, fmt.Errorf("the label %q cannot be set to %s by --ignore or data.columns: --task says how it is read", o.Label, asked)
	}
	for i, field := range schema.Fields() {
		if r.types[i] == "" && table.IsImage(field) {
			r.types[i] = typeImage
		}
		if r.types[i] != typeIgnore && len(schema.FieldIndices(field.Name)) > 1 {
			return r, fmt.Errorf("two columns are named %q: rename one, or leave both out with --ignore", field.Name)
		}
	}
	r.hasImages = slices.Contains(r.types, typeImage)
	return r, nil
}

func (o Options) askedTypes(schema *arrow.Schema) ([]string, error) {
	types := make([]string, schema.NumFields())
	for _, name := range slices.Sorted(maps.Keys(o.Columns)) {
		i, err := findColumn(schema, "data.columns", name)
		if err != nil {
			return nil, err
		}
		types[i] = o.Columns[name]
		if field := schema.Field(i); types[i] != "" && types[i] != typeIgnore && !readsAs(field, types[i]) {
			return nil, fmt.Errorf("data.columns.%s is %s, but the column's type is %s", name, types[i], field.Type)
		}
	}
	for _, name := range o.Ignore {
		i, err := findColumn(schema, "--ignore (data.ignore)", name)
		if err != nil {
			return nil, err
		}
		for _, twin := range schema.FieldIndices(schema.Field(i).Name) {
			types[twin] = typeIgnore
		}
	}
	return types, nil
}

// readsAs reports whether a stored column can supply a type of feature.
func readsAs(field arrow.Field, columnType string) bool {
	switch columnType {
	case typeImage:
		return table.IsImage(field) || field.Type.ID() == arrow.BINARY || field.Type.ID() == arrow.LARGE_BINARY
	case typeVector:
		return cell.IsVector(field.Type) || cell.IsScalar(field.Type)
	default:
		return cell.IsScalar(field.Type) && !table.IsImage(field)
	}
}

func findColumn(schema *arrow.Schema, setting, name string) (int, error) {
	i, ok := table.FindColumn(schema, name)
	if ok {
		return i, nil
	}
	if hint := suggest.Hint(name, columnNames(schema)); hint != "" {
		return 0, fmt.Errorf("%s: the data has no column %q%s", setting, name, hint)
	}
	return 0, fmt.Errorf("%s: the data has no column %q; its columns are %s", setting, name, listColumns(schema))
}

func findScalar(schema *arrow.Schema, setting, name string) (int, error) {
	i, err := findColumn(schema, setting, name)
	if err == nil && !readsAs(schema.Field(i), typeNumber) {
		err = fmt.Errorf("%s: column %q is of type %s, not a single number or word", setting, name, schema.Field(i).Type)
	}
	return i, err
}

func columnNames(schema *arrow.Schema) []string {
	names := make([]string, schema.NumFields())
	for i := range names {
		names[i] = schema.Field(i).Name
	}
	return names
}

func listColumns(schema *arrow.Schema) string { return quoteAll(columnNames(schema), 40) }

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
