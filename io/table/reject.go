package table

import (
	"cmp"
	"fmt"
)

// An Origin identifies a row. It is the same on every store, whether or not
// the file is compressed, and wherever the file was split.
type Origin struct {
	// File is the file's rank in the sorted listing, or -1 for a row that came
	// from no file.
	File int64 `json:"file"`
	// Row counts the file's records from 0, rejected ones included. For a row
	// that came from no file it is a hash of the row's content.
	Row int64 `json:"row"`
}

// Compare orders origins as the input is ordered.
func (o Origin) Compare(p Origin) int {
	return cmp.Or(cmp.Compare(o.File, p.File), cmp.Compare(o.Row, p.Row))
}

// A Place tells a person where to find a row.
type Place struct {
	Path string
	Line int64 // from 1 in text files, else 0
}

// A Reject is a row that could not be used.
type Reject struct {
	Origin Origin `json:"position"`
	Path   string `json:"file"`
	Line   int64  `json:"line,omitempty"`
	Reason string `json:"reason"`
}

// String gives the place and the reason, as in "sales.csv line 12: reason".
func (r Reject) String() string {
	switch {
	case r.Path == "":
		return r.Reason
	case r.Line > 0:
		return fmt.Sprintf("%s line %d: %s", r.Path, r.Line, r.Reason)
	case r.Origin.Row > 0:
		return fmt.Sprintf("%s row %d: %s", r.Path, r.Origin.Row+1, r.Reason)
	}
	return r.Path + ": " + r.Reason
}

// A RejectLimit says how many rejects fail a job. The zero value allows any
// number.
type RejectLimit struct {
	Fraction float64 // the share of all rows that may be rejected
	AtLeast  int64   // this many may be rejected, however few the rows
}

// Exceeded reports whether rejects, out of total rows read, are too many.
func (l RejectLimit) Exceeded(rejects, total int64) bool {
	return l != RejectLimit{} && rejects > l.AtLeast && float64(rejects) > l.Fraction*float64(total)
}
