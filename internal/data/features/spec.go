package features

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/pixels"
)

// A Spec says how rows become examples. It is stored as JSON with the model,
// and must not be changed once it has been used.
type Spec struct {
	Label    Label     `json:"label"`
	More     []Label   `json:"more_labels,omitempty"` // those after the first
	Weight   *Weight   `json:"weight,omitempty"`
	Rows     int64     `json:"rows"` // profiled: those with a label and a weight
	Columns  []Column  `json:"columns"`
	Missing  []string  `json:"missing"` // the words that stand for a missing value
	Dropped  []Dropped `json:"dropped,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`
	// Tokenizer is the tokenizer.json of a pretrained network, for all text columns.
	Tokenizer string `json:"tokenizer,omitempty"`
	// Raw leaves numbers unscaled, with NaN where they are missing, as trees take them.
	Raw bool `json:"raw,omitempty"`
	// AlsoMissing holds the missing words of the data being scored. No stored model has any.
	AlsoMissing []string `json:"also_missing,omitempty"`

	// Undercounted names the categories that have more values than the profile counted. It is not stored.
	Undercounted []string `json:"-"`

	once     sync.Once
	compiled *layout
}

// Label describes one target, which is usually a column to predict. With the task Cluster it has no name.
type Label struct {
	Name   string `json:"name"`
	Task   string `json:"task"`
	Reason string `json:"reason,omitempty"` // why that task

	// Classes are the labels as the data most often spells them. Of two, the
	// second is the positive one. Shares are their parts of the total weight.
	Classes []string  `json:"classes,omitempty"`
	Shares  []float64 `json:"shares,omitempty"`
	Names   []string  `json:"names,omitempty"` // what the training files declared 0, 1 and so on to stand for

	// Mean and Scale, the standard deviation, standardise a regression's target.
	Mean  float64 `json:"mean,omitempty"`
	Scale float64 `json:"scale,omitempty"`
	// Placeholders, such as -999, stand for no label.
	Placeholders []float32 `json:"placeholders,omitempty"`
	Duration     bool      `json:"duration,omitempty"` // the label counts seconds

	// Shape is set if a row has an array of numbers or classes. The classes' scores go on an axis
	// before it or, with ClassesLast, after it.
	Shape       []int `json:"shape,omitempty"`
	Padded      bool  `json:"padded,omitempty"` // a row's may be shorter, as a network's inputs with a mask are
	ClassesLast bool  `json:"classes_last,omitempty"`
	// Loss is a value of train.loss, or empty for the task's usual one.
	Loss      string    `json:"loss,omitempty"`
	Quantiles []float64 `json:"quantiles,omitempty"`
	// Output names the output of a kept network that gives it, with no standardising. A Hidden one is only a loss.
	Output string `json:"output,omitempty"`
	Hidden bool   `json:"hidden,omitempty"`

	Spelling Spelling `json:"spelling,omitzero"`
}

// Weight describes the column of sample weights.
type Weight struct {
	Name     string   `json:"name"`
	Mean     float64  `json:"mean"`
	Spelling Spelling `json:"spelling,omitzero"`
}

// Dropped is a column that is no feature.
type Dropped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// A Column is one feature column.
//
// A number, boolean, date or vector puts these numbers in a record: one for each
// of Numbers, a 0 or 1 for each of Gaps, one each for Indicator and Empty if they
// are set, and a 0 or 1 for each of Placeholders. A category puts an index: 0 for a value not in Vocabulary,
// from 1 for those in it, then Buckets, and the next for a missing value if Indicator is set.
// A text puts the ids of its words in Vocabulary, or those of the Spec's Tokenizer.
type Column struct {
	Name      string   `json:"name"`
	Type      string   `json:"type"`
	Spelling  Spelling `json:"spelling,omitzero"`
	Indicator bool     `json:"indicator,omitempty"` // the network is told when the cell is missing

	Numbers []Scaling `json:"numbers,omitempty"` // the value, each part of a date, or each element of a vector
	Whole   bool      `json:"whole,omitempty"`   // a number had no fraction in training
	Truths  bool      `json:"truths,omitempty"`  // a number may be given as true or false
	Parts   []string  `json:"parts,omitempty"`   // the names of a date's parts
	Gaps    []int     `json:"gaps,omitempty"`    // the vector's elements that have indicators of their own
	Empty   bool      `json:"empty,omitempty"`   // the network is told when the vector is an empty list
	Open    bool      `json:"open,omitempty"`    // sparse vectors that state no length are cut or padded to fit

	// Placeholders are numbers, or days since 1970, far from all others. They count
	// as missing, and the network is told which one a cell holds.
	Placeholders []float32 `json:"placeholders,omitempty"`
	Duration     bool      `json:"duration,omitempty"` // a number counts seconds

	// Cuts narrow a number, and ElementCuts each of a vector's, for another program's trees.
	Cuts        cellparse.Cuts   `json:"cuts,omitempty"`
	ElementCuts []cellparse.Cuts `json:"element_cuts,omitempty"`

	Vocabulary []string `json:"vocabulary,omitempty"`
	Names      []string `json:"names,omitempty"`    // as in Label
	Pooled     bool     `json:"pooled,omitempty"`   // rare values were left out, so index 0 is trained
	Embedded   bool     `json:"embedded,omitempty"` // the index is an input itself, not expanded one-hot

	// Buckets is how many more indices the values that are not in Vocabulary are hashed to.
	Buckets int `json:"buckets,omitempty"`

	Sparse   *Sparse   `json:"sparse,omitempty"`
	Text     *Text     `json:"text,omitempty"`
	Image    *Image    `json:"image,omitempty"`
	Sequence *Sequence `json:"sequence,omitempty"`
	Tensor   *Tensor   `json:"tensor,omitempty"`

	Usual Usual `json:"usual,omitzero"`
}

// Image says how images are resized, and then normalised from the range 0 to 1.
type Image struct {
	pixels.Shape
	Resize   int             `json:"resize,omitempty"` // as in pixels.Recipe
	Square   bool            `json:"square,omitempty"`
	Like     pixels.Library  `json:"like,omitempty"`
	Filter   string          `json:"filter,omitempty"`
	Backdrop pixels.Backdrop `json:"backdrop,omitempty"`
	Mean     []float32       `json:"mean"` // by channel
	Scale    []float32       `json:"scale"`
}

// Recipe returns the same steps for package pixels.
func (m *Image) Recipe() pixels.Recipe {
	return pixels.Recipe{
		Shape: m.Shape, Resize: m.Resize, Square: m.Square, Like: m.Like,
		Filter: m.Filter, Backdrop: m.Backdrop, Mean: m.Mean, Std: m.Scale,
	}
}

// numbers is how many float32s the column puts in a record.
func (c *Column) numbers() int {
	if c.Type == TypeCategory {
		return 0
	}
	return len(c.Numbers) + len(c.Gaps) + bit(c.Indicator) + bit(c.Empty) + len(c.Placeholders)
}

// Levels is how many indices a category has.
func (c *Column) Levels() int { return 1 + len(c.Vocabulary) + c.Buckets + bit(c.Indicator) }

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// RecordSize returns the number of bytes in each record, less any tail of [Sparse] vectors.
func (s *Spec) RecordSize() int { return s.layout().size }

// UnmarshalJSON refuses a Spec that Encode and Feed could not follow.
func (s *Spec) UnmarshalJSON(data []byte) error {
	type plain Spec // without this method
	*s = Spec{}
	if err := json.Unmarshal(data, (*plain)(s)); err != nil {
		return err
	}
	if slices.ContainsFunc(s.Targets(), func(l *Label) bool { return !l.valid() }) || len(s.Columns) == 0 || s.Weight != nil && s.Weight.Mean <= 0 {
		return errors.New("the feature spec is incomplete")
	}
	for i := range s.Columns {
		if c := &s.Columns[i]; !c.valid() || !c.validUsual() {
			return fmt.Errorf("the feature spec's %s column %q is broken, or is from a newer gradbeam", c.Type, c.Name)
		}
	}
	return nil
}

func (c *Column) valid() bool {
	if slices.ContainsFunc(c.Numbers, func(s Scaling) bool { return s.Scale <= 0 || s.Unit < 0 }) ||
		slices.ContainsFunc(c.Gaps, func(i int) bool { return i < 0 || i >= len(c.Numbers) }) ||
		c.Type != TypeVector && (len(c.Gaps) > 0 || c.Empty || c.Open || c.Sparse != nil) || c.Type != TypeCategory && c.Embedded {
		return false
	}
	if len(c.Placeholders) > 0 && c.Type != TypeNumber && c.Type != TypeDate {
		return false
	}
	switch c.Type {
	case TypeNumber, TypeBoolean:
		return len(c.Numbers) == 1
	case TypeDate:
		return len(c.Numbers) == len(c.Parts) && !slices.Contains(partIndices(c.Parts), -1)
	case TypeVector:
		return len(c.Numbers) > 0 && c.Sparse == nil || c.Sparse != nil && c.numbers() == 0 && c.Sparse.valid()
	case TypeSequence:
		return c.Sequence.valid() && c.numbers() == 0
	case TypeTensor:
		return c.Tensor.valid() && c.numbers() == 0
	case TypeCategory:
		return len(c.Vocabulary) <= maxVocabulary && c.Buckets >= 0 && c.Buckets <= maxVocabulary*bit(c.Embedded)
	case TypeText:
		t := c.Text
		return t != nil && c.numbers() == 0 && t.Length > 0 && t.Length <= maxTextLength &&
			t.Levels >= FirstWord+len(c.Vocabulary) && t.Padding >= 0 && t.Padding < int64(t.Levels)
	case TypeImage:
		m := c.Image
		return m != nil && c.numbers() == 0 && m.Recipe().Check() == nil && len(m.Mean) == m.Channels && len(m.Scale) == m.Channels
	}
	return false
}
