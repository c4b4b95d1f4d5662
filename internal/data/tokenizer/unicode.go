package tokenizer

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// The tokenizers library's BERT steps know the categories of Unicode 8, and its
// normal forms are those of Unicode 9. It takes a later character for a letter.
var (
	categorised = rangetable.Assigned("8.0.0")
	composable  = rangetable.Assigned("9.0.0")
)

// formerCategories lists the characters that Unicode has moved since version 8,
// into or out of a category that matters here.
var formerCategories = map[rune]*unicode.RangeTable{
	0x166d: unicode.P, 0x1734: unicode.Mn, 0x1885: unicode.L, 0x1886: unicode.L,
	0xa9bd: unicode.Mc, 0x111c9: unicode.P, 0x1171e: unicode.Mn,
}

func inCategory(category *unicode.RangeTable, r rune) bool {
	if former, moved := formerCategories[r]; moved {
		return former == category
	}
	return unicode.Is(category, r) && unicode.Is(categorised, r)
}

// A runeClass says how a character joins its neighbours: a run of one class is a word.
type runeClass uint8

const (
	space runeClass = iota // in no word
	alone                  // a word by itself
	letter
	number
	symbol
)

func classifyBERT(r rune) runeClass {
	switch {
	case unicode.IsSpace(r):
		return space
	case r < utf8.RuneSelf && (unicode.IsPunct(r) || unicode.IsSymbol(r)), r >= utf8.RuneSelf && inCategory(unicode.P, r):
		return alone
	}
	return letter
}

func classifyBySpace(r rune) runeClass {
	if unicode.IsSpace(r) {
		return space
	}
	return letter
}

func classifyByWord(r rune) runeClass {
	if !unicode.IsSpace(r) && !isWordRune(r) {
		return symbol
	}
	return classifyBySpace(r)
}

// isWordRune is \w in a regular expression that knows Unicode.
func isWordRune(r rune) bool {
	return unicode.In(r, unicode.L, unicode.Nd, unicode.M, unicode.Nl, unicode.Pc, unicode.Other_Alphabetic, unicode.Join_Control)
}

// cleanText drops control characters and invalid bytes, and makes all spaces plain.
func cleanText(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case ' ' <= r && r <= '~':
			return r
		case r == '\t' || r == '\n' || r == '\r':
			return ' '
		case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Co) || inCategory(unicode.Cf, r):
			return -1
		case unicode.IsSpace(r):
			return ' '
		}
		return r
	}, text)
}

// ideographs are the blocks that the tokenizers library takes for Chinese.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x3400, Hi: 0x4dbf, Stride: 1}, {Lo: 0x4e00, Hi: 0x9fff, Stride: 1}, {Lo: 0xf900, Hi: 0xfaff, Stride: 1}},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2a6df, Stride: 1}, {Lo: 0x2a700, Hi: 0x2b81f, Stride: 1},
		{Lo: 0x2b920, Hi: 0x2ceaf, Stride: 1}, {Lo: 0x2f800, Hi: 0x2fa1f, Stride: 1},
	},
}

func spaceIdeographs(text string) string {
	if isASCII(text) {
		return text
	}
	var spaced []byte
	for _, r := range text {
		if unicode.Is(ideographs, r) {
			spaced = append(utf8.AppendRune(append(spaced, ' '), r), ' ')
		} else {
			spaced = utf8.AppendRune(spaced, r)
		}
	}
	return string(spaced)
}

// inForm returns a step that puts text in a normal form.
func inForm(form norm.Form) func(string) string {
	isLater := func(r rune) bool { return !unicode.Is(composable, r) }
	return func(text string) string {
		if isASCII(text) {
			return text
		}
		var done []byte
		for i := strings.IndexFunc(text, isLater); i >= 0; i = strings.IndexFunc(text, isLater) {
			_, size := utf8.DecodeRuneInString(text[i:])
			done = append(append(done, form.String(text[:i])...), text[i:i+size]...)
			text = text[i+size:]
		}
		return string(done) + form.String(text)
	}
}

// without returns a step that drops the characters beyond ASCII that unwanted accepts.
func without(unwanted func(rune) bool) func(string) string {
	return func(text string) string {
		return strings.Map(func(r rune) rune {
			if r >= utf8.RuneSelf && unwanted(r) {
				return -1
			}
			return r
		}, text)
	}
}

func isAccent(r rune) bool { return inCategory(unicode.Mn, r) }

func isMark(r rune) bool { return unicode.Is(unicode.M, r) && unicode.Is(composable, r) }

// lowercase differs from Go's in the one capital that becomes two characters.
func lowercase(text string) string {
	return strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307"))
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
