package tokenizer

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A text is a stretch of the input, perhaps changed, that knows where it came from.
type text struct {
	s     string
	spans []span // for each byte of s; nil unless offsets are wanted
	later bool   // something comes before it
}

// A span is a range of the input's characters.
type span struct{ start, end int32 }

func newText(s string, offsets bool) text {
	t := text{s: s}
	if !offsets {
		return t
	}
	t.spans = make([]span, 0, len(s))
	for at := int32(0); s != ""; at++ {
		_, size := utf8.DecodeRuneInString(s)
		t.spans, s = appendSpans(t.spans, span{at, at + 1}, size), s[size:]
	}
	return t
}

func appendSpans(spans []span, s span, n int) []span {
	for range n {
		spans = append(spans, s)
	}
	return spans
}

func (t text) slice(from, to int) text {
	t.s, t.later = t.s[from:to], t.later || from > 0
	if t.spans != nil {
		t.spans = t.spans[from:to]
	}
	return t
}

// prefixed counts the prefix as part of the first character.
func (t text) prefixed(prefix string) text {
	if t.s == "" {
		return t
	}
	if t.s = prefix + t.s; t.spans != nil {
		t.spans = slices.Concat(appendSpans(nil, t.spans[0], len(prefix)), t.spans)
	}
	return t
}

// rewritten lets next replace the start of what is left, until nothing is.
func (t text) rewritten(next func(rest string) (size int, replacement string)) text {
	w := t.newWriter()
	for at := 0; at < len(t.s); {
		size, replacement := next(t.s[at:])
		w.replace(t.slice(at, at+size), replacement)
		at += size
	}
	return w.text()
}

// mapped applies a function that treats each character by itself.
func (t text) mapped(change func(string) string) text {
	if t.spans == nil {
		t.s = change(t.s)
		return t
	}
	return t.rewritten(func(rest string) (int, string) {
		_, size := utf8.DecodeRuneInString(rest)
		return size, change(rest[:size])
	})
}

// A writer makes one text from another.
type writer struct {
	bytes strings.Builder
	spans []span
	later bool
}

func (t text) newWriter() *writer {
	w := &writer{later: t.later}
	w.bytes.Grow(len(t.s))
	if t.spans != nil {
		w.spans = make([]span, 0, len(t.s))
	}
	return w
}

// replace pairs the characters off in order. Any more come from the last of old.
func (w *writer) replace(old text, replacement string) {
	w.bytes.WriteString(replacement)
	for at := 0; w.spans != nil && replacement != ""; {
		_, size := utf8.DecodeRuneInString(replacement)
		_, oldSize := utf8.DecodeRuneInString(old.s[at:])
		w.spans = appendSpans(w.spans, old.spans[min(at, len(old.s)-1)], size)
		at, replacement = at+oldSize, replacement[size:]
	}
}

func (w *writer) text() text { return text{w.bytes.String(), w.spans, w.later} }
