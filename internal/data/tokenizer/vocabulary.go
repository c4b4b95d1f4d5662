package tokenizer

import (
	"encoding/json"
	"fmt"
)

// A vocabulary gives each piece's id.
type vocabulary map[string]int64

func (m *model) vocabulary() (ids vocabulary, err error) {
	if err := json.Unmarshal(m.Vocabulary, &ids); err != nil {
		return nil, fmt.Errorf("the tokenizer's vocab is broken: %w", err)
	}
	return ids, nil
}

func bytePiece(b byte) string { return fmt.Sprintf("<0x%02X>", b) }

// spells reports whether each byte of s has a piece.
func (v vocabulary) spells(s string) bool {
	for _, b := range []byte(s) {
		if _, ok := v[bytePiece(b)]; !ok {
			return false
		}
	}
	return true
}

// appendBytes adds a token for each byte of s, all with the same offsets.
func (v vocabulary) appendBytes(dst []Token, s string, start, end int) []Token {
	for _, b := range []byte(s) {
		dst = append(dst, Token{ID: v[bytePiece(b)], Start: start, End: end})
	}
	return dst
}
