package where

import (
	"regexp"
	"strings"
)

// orders is a set of the ways in which a cell can compare with a value.
type orders uint8

const (
	less orders = 1 << iota
	equal
	greater
)

func orderOf(sign int) orders { return 1 << (sign + 1) }

func (o orders) mirrored() orders { return o&equal | o&less<<2 | o&greater>>2 }

// A test asks of a cell whether it compares as wanted with any of some values, or matches a
// pattern. With neither, it asks whether the cell is null.
type test struct {
	column  string
	accepts orders
	values  []value
	pattern *regexp.Regexp
}

func (t *test) ofNull() Outcome {
	if t.values == nil && t.pattern == nil {
		return yes
	}
	return unknown
}

// ofCell judges a cell that is not null, written as text.
func (t *test) ofCell(k Kind, cell string) Outcome {
	switch {
	case k == Untyped && cell == "", (k == Float32 || k == Float64) && cell == "NaN":
		return t.ofNull()
	case t.pattern != nil:
		return outcomeOf(t.pattern.MatchString(cell))
	case t.values == nil:
		return outcomeOf(k == Untyped && isMissing(strings.TrimSpace(cell)))
	}
	outcome := no
	for i := range t.values {
		v := &t.values[i]
		as, text := v.as(k), cell
		if as != Text {
			text = strings.TrimSpace(cell)
		}
		switch order, ok := v.compare(as, text); {
		case ok && t.accepts&orderOf(order) != 0:
			return yes
		case ok:
		case isMissing(text):
			outcome = unknown
		default:
			outcome = yes | no | unreadable
		}
	}
	return outcome
}

// Bounds is what is known of a column in some rows. The zero value knows nothing.
type Bounds struct {
	Kind Kind
	// No value lies outside Min and Max, which are written as text. Either is "" if it is not known.
	Min, Max         string
	NoNulls, AllNull bool

	constant bool
}

// Exactly describes a column that has one value in all the rows, as a partition's key has.
func Exactly(k Kind, cell string) Bounds { return Bounds{Kind: k, Min: cell, constant: true} }

func (t *test) judge(b Bounds) Outcome {
	switch {
	case b.AllNull:
		return t.ofNull()
	case b.constant:
		return t.ofCell(b.Kind, b.Min)
	case b.Kind == Other, b.Kind == Untyped, t.pattern != nil:
		return anything
	}
	outcome := no
	for i := range t.values {
		possible := b.ordersWith(&t.values[i])
		if possible == 0 {
			return anything
		}
		var one Outcome
		if possible&t.accepts != 0 {
			one |= yes
		}
		if possible&^t.accepts != 0 {
			one |= no
		}
		outcome = outcome.not().and(one.not()).not()
	}
	if !b.NoNulls || b.Kind == Float32 || b.Kind == Float64 { // no count of nulls includes NaN
		outcome |= t.ofNull()
	}
	return outcome
}

// ordersWith gives the ways in which a cell may compare with v, or none if the bounds cannot tell.
func (b Bounds) ordersWith(v *value) orders {
	if v.as(b.Kind) != b.Kind {
		return 0
	}
	possible := less | equal | greater
	if order, ok := v.compare(b.Kind, b.Min); ok && b.Min != "" {
		possible &^= orderOf(order) - 1
	}
	if order, ok := v.compare(b.Kind, b.Max); ok && b.Max != "" {
		possible &= orderOf(order)<<1 - 1
	}
	return possible
}
