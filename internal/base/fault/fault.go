// Package fault gives errors a code that survives Beam, which hands a DoFn's
// error to the driver as text. Package runners calls [Decode], and nothing else reads that text.
package fault

import (
	"errors"
	"regexp"
)

// A Code says what kind of fault a DoFn met. It matches, under [errors.Is], the errors that [Code.Wrap] makes.
type Code string

// The codes. Each error that has one says how to go on.
const (
	// Diverged is training whose numbers have run away. The same settings would do so again.
	Diverged Code = "diverged"
	// BlocksDamaged is decoded data that is gone or has changed, and can be made again.
	BlocksDamaged Code = "blocks-damaged"
	// RoundLost is a round whose results do not add up, and which can be run again.
	RoundLost Code = "round-lost"
	// UnfitWorker is a worker's program that does not run on a cluster's machine, and AbsentWorker one that is not there.
	// The Java helpers give these two.
	UnfitWorker  Code = "unfit-worker"
	AbsentWorker Code = "absent-worker"
	// AbsentBeam is a cluster's machine that lacks Beam's classes.
	AbsentBeam Code = "absent-beam"
	// LowerTier is a worker whose CPU lacks the kernels that the others have agreed on.
	LowerTier Code = "lower-tier"
	// Answer is no fault: the text is a result that has no other way to the driver.
	Answer Code = "answer"
)

func (c Code) Error() string { return string(c) }

// Wrap is for a DoFn to return. Its text ends in the code.
func (c Code) Wrap(err error) error { return coded{c, err, " [gradbeam:" + string(c) + "]"} }

type coded struct {
	code Code
	err  error
	mark string
}

func (c coded) Error() string   { return c.err.Error() + c.mark }
func (c coded) Unwrap() []error { return []error{c.code, c.err} }

var mark = regexp.MustCompile(` \[gradbeam:([a-z-]+)\]`)

// Decode makes an error of a DoFn's text, with the code taken out of it.
func Decode(text string) error {
	found := mark.FindStringSubmatch(text)
	if found == nil {
		return errors.New(text)
	}
	return coded{code: Code(found[1]), err: errors.New(mark.ReplaceAllString(text, ""))}
}

// IsCoded reports whether err has any code.
func IsCoded(err error) bool {
	_, ok := errors.AsType[Code](err)
	return ok
}
