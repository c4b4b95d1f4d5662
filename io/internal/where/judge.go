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
	*spelling
}

func (t *test) ofNull() Outcome {
	if t.values == nil && t.pattern == nil {
		return yes
	}
	return unknown
}

// ofCell judges a cell that is not null, written as text.
func (t *test) ofCell(k Kind, cell string, m marks) Outcome {
	switch {
	case k == Untyped && cell == "", (k == Float32 || k == Float64) && cell == "NaN":
		return t.ofNull()
	case t.pattern != nil:
		return outcomeOf(t.pattern.MatchString(cell))
	}
	trimmed := strings.TrimSpace(cell)
	number, settled := trimmed, true
	if (k == Untyped || k == Text) && t.readsNumbers(k) {
		number, settled = m.plain(trimmed)
	}
	missing := t.isMissingWord(k, trimmed) || t.isSentinel(number)
	if t.values == nil {
		return outcomeOf(missing || k == Untyped && trimmed == "")
	}
	outcome := no
	for i := range t.values {
		v := &t.values[i]
		as, text := v.as(k), trimmed
		if as == Text {
			text = cell
		}
		if as == Exact {
			text = number
		}
		order, ok := v.compare(as, text)
		switch {
		case as != Text && missing, !ok && saysNothing(text):
			outcome = unknown
		case !ok, as == Exact && !settled:
			outcome = yes | no | unreadable
		case t.accepts&orderOf(order) != 0:
			return yes
		}
	}
	return outcome
}

func (t *test) readsNumbers(k Kind) bool {
	for i := range t.values {
		if t.values[i].as(k) == Exact {
			return true
		}
	}
	return len(t.sentinels) > 0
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

// Key describes a key=value folder, in which an empty value is null.
func Key(k Kind, value string) Bounds {
	if value == "" {
		return Bounds{AllNull: true}
	}
	return Exactly(k, value)
}

func (t *test) judge(b Bounds) Outcome {
	switch {
	case b.AllNull:
		return t.ofNull()
	case b.constant:
		return t.ofCell(b.Kind, b.Min, t.marks())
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
	// No count of nulls includes NaN, or the values that the user calls missing.
	if !b.NoNulls || b.Kind == Float32 || b.Kind == Float64 || len(t.missing) > 0 {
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
