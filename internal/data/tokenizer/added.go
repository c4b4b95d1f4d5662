package tokenizer

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An addedToken, such as [MASK], is one token wherever it stands.
type addedToken struct {
	ID         int64  `json:"id"`
	Content    string `json:"content"`
	SingleWord bool   `json:"single_word"`
	Normalized bool   `json:"normalized"`
	// These make the spaces on one side part of it.
	StripLeft  bool `json:"lstrip"`
	StripRight bool `json:"rstrip"`
}

// addedTokens lists tokens by their first byte, the longest first.
type addedTokens [256][]addedToken

func newAddedTokens(tokens []addedToken) addedTokens {
	slices.SortStableFunc(tokens, func(a, b addedToken) int { return cmp.Compare(len(b.Content), len(a.Content)) })
	var a addedTokens
	for _, token := range tokens {
		if token.Content != "" {
			a[token.Content[0]] = append(a[token.Content[0]], token)
		}
	}
	return a
}

// cut visits the added tokens in t and the stretches between them, until a visitor returns false.
func (a *addedTokens) cut(t text, found func(id int64, t text) bool, between func(text) bool) bool {
	done := 0
	for i := 0; i < len(t.s); {
		token := a.at(t.s[i:])
		if token == nil {
			i++
			continue
		}
		start, end := i, i+len(token.Content)
		if i = end; token.SingleWord && !standsAlone(t.s[:start], t.s[end:]) {
			continue
		}
		if token.StripLeft {
			start = done + len(strings.TrimRightFunc(t.s[done:start], unicode.IsSpace))
		}
		if token.StripRight {
			end = len(t.s) - len(strings.TrimLeftFunc(t.s[end:], unicode.IsSpace))
		}
		if start > done && !between(t.slice(done, start)) || !found(token.ID, t.slice(start, end)) {
			return false
		}
		done, i = end, end
	}
	return done == len(t.s) || between(t.slice(done, len(t.s)))
}

// at returns the longest token that text starts with, or nil.
func (a *addedTokens) at(text string) *addedToken {
	candidates := a[text[0]]
	for i := range candidates {
		if strings.HasPrefix(text, candidates[i].Content) {
			return &candidates[i]
		}
	}
	return nil
}

func standsAlone(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	return !isWordRune(last) && !isWordRune(next)
}
