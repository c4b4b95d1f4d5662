package npyio

import (
	"strconv"
	"strings"
)

// literal reads the Python in a header: strings, words and integers, and lists,
// tuples and dicts of them. A dict is a list of its keys and values, in turn.
type literal struct {
	text string
	bad  bool
}

const maxLiteralDepth = 8

// A word is True, False or an integer.
type word string

func (l *literal) take(mark string) (found bool) {
	l.text, found = strings.CutPrefix(strings.TrimSpace(l.text), mark)
	return found
}

func (l *literal) value(depth int) any {
	for _, brackets := range []string{"()", "[]", "{}"} {
		if !l.take(brackets[:1]) {
			continue
		}
		items := []any{}
		for l.bad = depth == maxLiteralDepth; !l.bad && !l.take(brackets[1:]); {
			items = append(items, l.value(depth+1))
			_ = l.take(",") || l.take(":")
		}
		return items
	}
	for _, quote := range []string{"'", `"`} {
		if l.take(quote) || l.take("u"+quote) {
			return l.quoted(quote[0])
		}
	}
	end := strings.IndexAny(l.text, ",:)]} ")
	if l.bad = end <= 0; l.bad {
		return nil
	}
	w := word(strings.TrimSuffix(l.text[:end], "L")) // as Python 2 ends a long
	l.text = l.text[end:]
	return w
}

func (l *literal) quoted(quote byte) string {
	var s strings.Builder
	for l.text != "" && l.text[0] != quote {
		c, _, rest, err := strconv.UnquoteChar(l.text, quote)
		if err != nil {
			break
		}
		s.WriteRune(c)
		l.text = rest
	}
	l.bad = l.text == "" || l.text[0] != quote
	l.text = strings.TrimPrefix(l.text, string(quote))
	return s.String()
}
