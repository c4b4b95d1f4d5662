// Package where filters rows by a condition in SQL's syntax, and tells from what is
// known of a partition, a file or a row group whether it need be read at all.
package where

import (
	"slices"
)

// A Filter is a parsed condition. The nil filter keeps every row.
type Filter struct {
	root  node
	tests []*test
}

// An Outcome is the set of values that a condition may take, in SQL's logic of three.
type Outcome uint8

const (
	yes Outcome = 1 << iota
	no
	unknown
	// unreadable comes with yes and no, for a cell that cannot be compared.
	unreadable

	anything = yes | no | unknown
)

// Never reports whether no row can pass.
func (o Outcome) Never() bool { return o&yes == 0 }

// Always reports whether every row passes.
func (o Outcome) Always() bool { return o == yes }

func outcomeOf(holds bool) Outcome {
	if holds {
		return yes
	}
	return no
}

func (o Outcome) not() Outcome { return o&^(yes|no) | o&yes<<1 | o&no>>1 }

func (o Outcome) and(p Outcome) Outcome {
	both := o&p&yes | (o|p)&no
	if o&unknown != 0 && p&(yes|unknown) != 0 || p&unknown != 0 && o&yes != 0 {
		both |= unknown
	}
	if both != no {
		both |= (o | p) & unreadable
	}
	return both
}

// A node is a part of a condition: a test, or the negation or conjunction of others.
type node struct {
	test    *test
	all     []node
	negated bool
}

func (n node) not() node {
	n.negated = !n.negated
	return n
}

// outcomes fills in n's, given a way to fill in those of each test.
func (n node) outcomes(into []Outcome, of func(*test, []Outcome)) {
	if n.test != nil {
		of(n.test, into)
	} else {
		n.all[0].outcomes(into, of)
		next := make([]Outcome, len(into))
		for _, part := range n.all[1:] {
			part.outcomes(next, of)
			for i, o := range next {
				into[i] = into[i].and(o)
			}
		}
	}
	for i := 0; n.negated && i < len(into); i++ {
		into[i] = into[i].not()
	}
}

// Columns returns the names that the filter mentions.
func (f *Filter) Columns() (names []string) {
	if f == nil {
		return nil
	}
	for _, t := range f.tests {
		if !slices.Contains(names, t.column) {
			names = append(names, t.column)
		}
	}
	return names
}

// Judge says what the filter may make of rows, from what is known of each column.
func (f *Filter) Judge(bounds func(column string) Bounds) Outcome {
	if f == nil {
		return yes
	}
	var outcome [1]Outcome
	f.root.outcomes(outcome[:], func(t *test, into []Outcome) { into[0] = t.judge(bounds(t.column)) })
	return outcome[0]
}
