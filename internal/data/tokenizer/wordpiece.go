package tokenizer

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// wordPieces is the WordPiece model.
type wordPieces struct {
	first, later vocabulary // the pieces that start a word, and those that go on, without their prefix
	longest      int        // in bytes
	unknown      int64
	maxRunes     int // in a word
}

func newWordPieces(m *model) (pieceModel, vocabulary, error) {
	ids, err := m.vocabulary()
	if err != nil {
		return nil, nil, err
	}
	unknown, ok := ids[m.Unknown]
	if !ok {
		return nil, nil, fmt.Errorf("the tokenizer's unk_token %.40q is not in its vocab", m.Unknown)
	}
	if m.MaxRunes == nil {
		return nil, nil, errors.New("the tokenizer's model has no max_input_chars_per_word")
	}
	w := &wordPieces{first: ids, later: vocabulary{}, unknown: unknown, maxRunes: *m.MaxRunes}
	for piece, id := range ids {
		w.longest = max(w.longest, len(piece))
		if rest, ok := strings.CutPrefix(piece, m.Prefix); ok {
			w.later[rest] = id
		}
	}
	return w, ids, nil
}

// append takes the longest piece each time. A word that cannot be finished that
// way is unknown as a whole.
func (w *wordPieces) append(dst []Token, word string) []Token {
	first, unknown := len(dst), Token{ID: w.unknown, End: len(word)}
	if len(word) > w.maxRunes && utf8.RuneCountInString(word) > w.maxRunes {
		return append(dst, unknown)
	}
	for at, pieces := 0, w.first; at < len(word); pieces = w.later {
		id, size := longestPiece(pieces, word[at:min(len(word), at+w.longest)])
		if size == 0 {
			return append(dst[:first], unknown)
		}
		dst = append(dst, Token{ID: id, Start: at, End: at + size})
		at += size
	}
	return dst
}

// longestPiece need not mind where characters end, since no piece ends inside one.
func longestPiece(pieces vocabulary, word string) (id int64, size int) {
	for size = len(word); size > 0; size-- {
		if id, ok := pieces[word[:size]]; ok {
			return id, size
		}
	}
	return 0, 0
}
