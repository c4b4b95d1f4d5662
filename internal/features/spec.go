package features

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/architecture"
	"github.com/gradbeam/gradbeam/internal/pixels"
)

// A Spec says how rows become examples. It is stored as JSON with the model,
// and must not be changed once it has been used.
type Spec struct {
	Label    Label     `json:"label"`
	Weight   *Weight   `json:"weight,omitempty"`
	Rows     int64     `json:"rows"` // profiled: those with a label and a weight
	Columns  []Column  `json:"columns"`
	Missing  []string  `json:"missing"` // the words that stand for a missing value
	Dropped  []Dropped `json:"dropped,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`

	once     sync.Once
	compiled *layout
}

// Label describes the column to predict.
type Label struct {
	Name   string `json:"name"`
	Task   string `json:"task"`
	Reason string `json:"reason,omitempty"` // why that task

	// Classes are the labels as the data most often spells them. Of two, the
	// second is the positive one. Shares are their parts of the total weight.
	Classes []string  `json:"classes,omitempty"`
	Shares  []float64 `json:"shares,omitempty"`

	// Mean and Scale, the standard deviation, standardise a regression's target.
	Mean  float64 `json:"mean,omitempty"`
	Scale float64 `json:"scale,omitempty"`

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
// of Numbers, a 0 or 1 for each of Gaps, and one each for Indicator and Empty
// if they are set. A category puts an index: 0 for a value not in Vocabulary,
// from 1 for those in it, and the next for a missing value if Indicator is set.
type Column struct {
	Name      string   `json:"name"`
	Type      string   `json:"type"`
	Spelling  Spelling `json:"spelling,omitzero"`
	Indicator bool     `json:"indicator,omitempty"` // the network is told when the cell is missing

	Numbers []Scaling `json:"numbers,omitempty"` // the value, each part of a date, or each element of a vector
	Parts   []string  `json:"parts,omitempty"`   // the names of a date's parts
	Gaps    []int     `json:"gaps,omitempty"`    // the vector's elements that have indicators of their own
	Empty   bool      `json:"empty,omitempty"`   // the network is told when the vector is an empty list

	Vocabulary []string `json:"vocabulary,omitempty"`
	Pooled     bool     `json:"pooled,omitempty"`   // rare values were left out, so index 0 is trained
	Embedded   bool     `json:"embedded,omitempty"` // the index is an input itself, not expanded one-hot

	Image *Image `json:"image,omitempty"`
}

// Image says how images are resized, and then normalised from the range 0 to 1.
type Image struct {
	pixels.Shape
	Mean  []float32 `json:"mean"` // by channel
	Scale []float32 `json:"scale"`
}

// numbers is how many float32s the column puts in a record.
func (c *Column) numbers() int {
	if c.Type == typeCategory {
		return 0
	}
	return len(c.Numbers) + len(c.Gaps) + bit(c.Indicator) + bit(c.Empty)
}

// levels is how many indices a category has.
func (c *Column) levels() int { return 1 + len(c.Vocabulary) + bit(c.Indicator) }

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Inputs describes the tensors that a Feeder makes: one vector of all numbers
// and small categories, if there are any, then each large category and image.
func (s *Spec) Inputs() []architecture.Input {
	var inputs []architecture.Input
	if width := s.layout().width; width > 0 {
		inputs = append(inputs, architecture.Input{Name: "features", Shape: []int{width}})
	}
	for i := range s.Columns {
		switch c := &s.Columns[i]; {
		case c.Embedded:
			inputs = append(inputs, architecture.Input{Name: c.Name + ".index", Levels: c.levels()})
		case c.Type == typeImage:
			shape := []int{c.Image.Channels, c.Image.Height, c.Image.Width}
			inputs = append(inputs, architecture.Input{Name: c.Name + ".pixels", Shape: shape})
		}
	}
	return inputs
}

// RecordSize returns the number of bytes in each record.
func (s *Spec) RecordSize() int { return s.layout().size }

// UnmarshalJSON refuses a Spec that Encode and Feed could not follow.
func (s *Spec) UnmarshalJSON(data []byte) error {
	type plain Spec // without this method
	*s = Spec{}
	if err := json.Unmarshal(data, (*plain)(s)); err != nil {
		return err
	}
	classifies := s.Label.Task == Classify && len(s.Label.Classes) >= 2
	regresses := s.Label.Task == Regress && s.Label.Scale > 0
	if !classifies && !regresses || len(s.Columns) == 0 || s.Weight != nil && s.Weight.Mean <= 0 {
		return errors.New("the feature spec is incomplete")
	}
	for i := range s.Columns {
		if c := &s.Columns[i]; !c.valid() {
			return fmt.Errorf("the feature spec's %s column %q is broken, or is from a newer gradbeam", c.Type, c.Name)
		}
	}
	return nil
}

func (c *Column) valid() bool {
	if slices.ContainsFunc(c.Numbers, func(s Scaling) bool { return s.Scale <= 0 || s.Unit < 0 }) ||
		slices.ContainsFunc(c.Gaps, func(i int) bool { return i < 0 || i >= len(c.Numbers) }) ||
		c.Type != typeVector && (len(c.Gaps) > 0 || c.Empty) || c.Type != typeCategory && c.Embedded {
		return false
	}
	switch c.Type {
	case typeNumber, typeBoolean:
		return len(c.Numbers) == 1
	case typeDate:
		return len(c.Numbers) == len(c.Parts) && !slices.Contains(partIndices(c.Parts), -1)
	case typeVector:
		return len(c.Numbers) > 0
	case typeCategory:
		return len(c.Vocabulary) <= maxVocabulary
	case typeImage:
		m := c.Image
		return m != nil && c.numbers() == 0 && min(m.Height, m.Width, m.Channels) > 0 &&
			max(m.Height, m.Width) <= maxImageSide && len(m.Mean) == m.Channels && len(m.Scale) == m.Channels
	}
	return false
}
