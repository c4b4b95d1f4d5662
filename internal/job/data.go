package job

import (
	"maps"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/io/table"
)

// Data says where the rows are and what they mean.
type Data struct {
	Path       string            `json:"path,omitempty"`
	Format     string            `json:"format,omitempty"`
	Separator  string            `json:"separator,omitempty"`
	Header     string            `json:"header,omitempty"`
	Encoding   string            `json:"encoding,omitempty"`
	Skip       string            `json:"skip,omitempty"`
	Quotes     string            `json:"quotes,omitempty"`
	AllRows    string            `json:"all_rows,omitempty"`
	Scan       string            `json:"scan,omitempty"`
	Width      string            `json:"width,omitempty"`
	FirstIndex string            `json:"first_index,omitempty"`
	Subset     string            `json:"subset,omitempty"`
	Where      string            `json:"where,omitempty"`
	Snapshot   string            `json:"snapshot,omitempty"`
	Label      string            `json:"label,omitempty"`
	Task       string            `json:"task,omitempty"`
	Positive   string            `json:"positive,omitempty"`
	Weight     string            `json:"weight,omitempty"`
	Ignore     []string          `json:"ignore,omitempty"`
	Columns    map[string]string `json:"columns,omitempty"`
	Missing    []string          `json:"missing,omitzero"`
	DateOrder  string            `json:"date_order,omitempty"`
	Decimal    string            `json:"decimal,omitempty"`
	Image      Image             `json:"image,omitzero"`
	Sample     float64           `json:"sample,omitempty"`
	Text       Text              `json:"text,omitzero"`
	Validation Validation        `json:"validation,omitzero"`
	MaxRejects *float64          `json:"max_rejects,omitempty"`
	BlockMB    float64           `json:"block_mb,omitempty"`
}

// Image says where a table's images are, and the size to which images are brought.
type Image struct {
	Column   string `json:"column,omitempty"`
	Folder   string `json:"folder,omitempty"`
	Height   int    `json:"height,omitempty"`
	Width    int    `json:"width,omitempty"`
	Channels int    `json:"channels,omitempty"`

	// These say what a pretrained model is used to.
	Preprocess string    `json:"preprocess,omitempty"`
	Mean       []float32 `json:"mean,omitempty"`
	Std        []float32 `json:"std,omitempty"`
}

// Text bounds what is kept of text columns.
type Text struct {
	Length     int `json:"length,omitempty"`
	Vocabulary int `json:"vocabulary,omitempty"`
	// Tokenizer is the path of a pretrained model's tokenizer.json.
	Tokenizer string `json:"tokenizer,omitempty"`
}

// Validation chooses the rows that are held out of training. With none of None,
// Path, Time and Group set, it is a stratified fraction.
type Validation struct {
	None     bool    `json:"none,omitempty"`
	Path     string  `json:"path,omitempty"`
	Time     string  `json:"time,omitempty"`
	Group    string  `json:"group,omitempty"`
	Fraction float64 `json:"fraction,omitempty"`
}

// Source describes the rows at path, read with d's format settings.
func (d Data) Source(path string) table.Source {
	options := map[string]string{
		"separator": d.Separator, "header": d.Header, "encoding": d.Encoding, "skip": d.Skip, "quotes": d.Quotes, "all_rows": d.AllRows,
		"scan": d.Scan, "width": d.Width, "first_index": d.FirstIndex, "subset": d.Subset,
	}
	maps.DeleteFunc(options, func(_, value string) bool { return value == "" })
	named := slices.Concat([]string{d.Label, d.Weight, d.Validation.Time, d.Validation.Group}, d.Ignore, slices.Sorted(maps.Keys(d.Columns)))
	if labels := Words(d.Label); len(labels) > 1 {
		named = append(named, labels...)
	}
	missing := d.Missing
	if missing != nil && len(missing) == 0 {
		missing = []string{""} // and not the usual words
	}
	return table.Source{
		Path: path, Format: d.Format, Options: options, Where: d.Where, Snapshot: d.Snapshot,
		Decimal: d.Decimal, Missing: missing,
		Fields: slices.DeleteFunc(named, func(name string) bool { return name == "" }),
		Images: table.Images{Column: d.Image.Column, Folder: d.Image.Folder},
	}
}

// Spellings say how the data being scored writes its cells, where that cannot be
// told from the cells. They are the keys data.date_order, data.decimal and data.missing.
type Spellings struct {
	DateOrder, Decimal string
	Missing            []string
}

// IsZero reports whether none is set.
func (s Spellings) IsZero() bool { return s.DateOrder == "" && s.Decimal == "" && len(s.Missing) == 0 }

// Spellings gives the settings that also apply to data that is being scored.
func (d Data) Spellings() Spellings {
	return Spellings{DateOrder: d.DateOrder, Decimal: d.Decimal, Missing: d.Missing}
}

// RejectLimit reads data.max_rejects: a fraction below 1, else a number of rows.
func (d Data) RejectLimit() table.RejectLimit {
	switch limit := d.MaxRejects; {
	case limit == nil:
		return table.RejectLimit{Fraction: 0.01, AtLeast: 5}
	case *limit >= 1:
		return table.RejectLimit{AtLeast: int64(*limit)}
	default:
		// The zero RejectLimit would allow any number.
		return table.RejectLimit{Fraction: max(*limit, math.SmallestNonzeroFloat64)}
	}
}
