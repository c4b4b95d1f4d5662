package hlo

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Checks are the messages of what a program can find wrong with its inputs.
// A program cannot stop, so it tells of the first such fault in a result.
type Checks []string

// Refuse notes a fault if any element of bad is true. In the message, {} stands for an element of culprits that is bad.
func (f *Func) Refuse(bad, culprits *Value, message string) {
	if f.Origin != "" {
		message = f.Origin + ": " + message
	}
	f.checks = append(f.checks, message)
	all := Axes(0, bad.Rank())
	number := bad.Reduce("or", all...).Reshape(1).Select(len(f.checks), f.Scalar(I64, 0))
	culprit := bad.Select(culprits, int64(math.MinInt64)).Reduce("maximum", all...).Reshape(1)
	fault := Concat(0, number, culprit)
	if f.fault != nil {
		fault = f.fault.Narrow(0, 0, 1).Equal(0).Select(fault, f.fault)
	}
	f.fault = fault
}

// Fault returns the result that tells of the first fault, or nil if nothing is checked.
func (f *Func) Fault() (*Value, Checks) { return f.fault, f.checks }

// Err reads that result.
func (c Checks) Err(fault []int64) error {
	if fault[0] == 0 {
		return nil
	}
	return errors.New(strings.Replace(c[fault[0]-1], "{}", strconv.FormatInt(fault[1], 10), 1))
}
