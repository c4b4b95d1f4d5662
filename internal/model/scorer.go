// Package model says what a trained model is, whichever learner made it: a
// [Scorer], and the metadata that every model.onnx has. Package predictor holds
// the table of scorers, and takes any of them from rows to output columns.
package model

import (
	"fmt"

	"github.com/gradbeam/gradbeam/internal/data/features"
)

// A Scorer is a trained model. It is safe for concurrent use.
type Scorer interface {
	// Spec says how rows become the records that it scores.
	Spec() *features.Spec
	// Score calls visit with each record's scores in turn, which are valid during
	// that call. They are those of the Spec's targets that are not hidden: a logit for each class, only
	// the second's with two classes, or a regression's standardised value. They do not depend on the other records.
	Score(records [][]byte, visit func(i int, scores []float32)) error
	// FLOPs is about how much arithmetic a record takes.
	FLOPs() int64
	// Rows is how many records are worth scoring together.
	Rows() int
	// Marshal gives the content of model.onnx, with the metadata of
	// [NewMetadata]. Equal models give equal bytes.
	Marshal() ([]byte, error)
}

// An Explainer is a scorer that can say why a record got its scores.
type Explainer interface {
	// Explain adds to effects how far each of the Spec's columns moved one of the record's scores from that of a usual record.
	Explain(effects []float64, record []byte, score int) error
}

// A Judge is a scorer that may have hidden targets.
type Judge interface {
	// Judge is Score with the scores of those too, for records that have their truths.
	Judge(records [][]byte, visit func(i int, scores []float32)) error
}

// A Shifter is a scorer that can give a copy of itself with a constant added to each score.
type Shifter interface {
	Shifted(by []float32) (Scorer, error)
}

// A Respecifier is a scorer that can give a copy of itself with another Spec of the same records.
type Respecifier interface {
	WithSpec(*features.Spec) Scorer
}

// A Lender is a scorer whose weights another program may want back.
type Lender interface {
	// Weights gives them as safetensors, or nil.
	Weights() ([]byte, error)
}

// A Teller is a scorer that has something to tell of what training found.
type Teller interface {
	Tell() (sentences []string)
}

// A Reader is the inverse of one kind of scorer's Marshal.
type Reader func(File) (Scorer, error)

// A File is an ONNX file that gradbeam wrote.
type File struct {
	Data     []byte
	Metadata Metadata
	// Beside reads a file of the same folder.
	Beside func(name string) ([]byte, error)
}

// Damaged says that a file is not as it was written, and what to do.
func Damaged(cause error) error {
	return fmt.Errorf("the file is damaged: %w (copy it again, or train again)", cause)
}
