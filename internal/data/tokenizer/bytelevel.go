package tokenizer

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// byteRunes gives each byte the printable character that stands for it in GPT-2's vocabulary.
var byteRunes = func() (runes [256]rune) {
	spare := rune(256)
	for b := range rune(256) {
		if runes[b] = b; b <= ' ' || b >= 0x7f && b <= 0xa0 || b == 0xad {
			runes[b] = spare
			spare++
		}
	}
	return runes
}()

func spellBytes(s string) string {
	spelled := make([]byte, 0, 2*len(s))
	for i := range len(s) {
		spelled = utf8.AppendRune(spelled, byteRunes[s[i]])
	}
	return string(spelled)
}

func (p *preTokenizer) byteLevel(t text, yield func(text) bool) bool {
	if unlessFalse(p.PrefixSpace) && !strings.HasPrefix(t.s, " ") {
		t = t.prefixed(" ")
	}
	for t.s != "" {
		end := len(t.s)
		if unlessFalse(p.UseRegex) {
			end = firstWord(t.s)
		}
		if !yield(t.slice(0, end).mapped(spellBytes)) {
			return false
		}
		t = t.slice(end, len(t.s))
	}
	return true
}

var contractions = []string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"}

// firstWord gives the size of the first match of GPT-2's pattern, whose lookahead Go's regexp lacks:
//
//	's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
func firstWord(s string) int {
	for _, c := range contractions {
		if strings.HasPrefix(s, c) {
			return len(c)
		}
	}
	word := s
	if len(s) > 1 {
		word = strings.TrimPrefix(s, " ")
	}
	first, _ := utf8.DecodeRuneInString(word)
	class := classifyGPT(first)
	end := len(s) - len(strings.TrimLeftFunc(word, func(r rune) bool { return classifyGPT(r) == class }))
	if _, last := utf8.DecodeLastRuneInString(s[:end]); class == space && end < len(s) && end > last {
		return end - last // the last space goes with the next word
	}
	return end
}

func classifyGPT(r rune) runeClass {
	switch {
	case unicode.IsLetter(r):
		return letter
	case unicode.IsSpace(r):
		return space
	case unicode.IsNumber(r):
		return number
	}
	return symbol
}
