package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// unknownPenalty puts an unknown character below the least likely piece.
const unknownPenalty = 10

// unigram is SentencePiece's model, which takes the likeliest way to cut a word.
type unigram struct {
	ids          vocabulary
	scores       []float64 // log probabilities, by id
	longest      int       // in bytes
	unknown      int64
	unknownScore float64
	byteFallback bool
}

func newUnigram(m *model) (pieceModel, vocabulary, error) {
	var entries [][2]any
	if err := json.Unmarshal(m.Vocabulary, &entries); err != nil {
		return nil, nil, fmt.Errorf("the tokenizer's vocab is broken: %w", err)
	}
	if m.UnknownID == nil || *m.UnknownID < 0 || *m.UnknownID >= int64(len(entries)) {
		return nil, nil, errors.New("the tokenizer's unk_id is not in its vocab")
	}
	u := &unigram{ids: make(vocabulary, len(entries)), unknown: *m.UnknownID, byteFallback: m.ByteFallback}
	for id, entry := range entries {
		piece, isText := entry[0].(string)
		score, isNumber := entry[1].(float64)
		if !isText || !isNumber {
			return nil, nil, fmt.Errorf("entry %d of the tokenizer's vocab is not a piece and its score", id)
		}
		u.ids[piece], u.scores, u.longest = int64(id), append(u.scores, score), max(u.longest, len(piece))
	}
	u.unknownScore = slices.Min(u.scores) - unknownPenalty
	return u, u.ids, nil
}

// A path is the best way found to some place in a word, given by its last piece.
type path struct {
	found bool
	score float64
	start int
	id    int64
}

func (u *unigram) bestPaths(word string) []path {
	paths := make([]path, len(word)+1)
	extend := func(start, end int, id int64, score float64) {
		if score += paths[start].score; !paths[end].found || score > paths[end].score {
			paths[end] = path{true, score, start, id}
		}
	}
	for start := range word {
		_, size := utf8.DecodeRuneInString(word[start:])
		if _, known := u.ids[word[start:start+size]]; !known {
			extend(start, start+size, u.unknown, u.unknownScore)
		}
		for end := start + size; end <= min(len(word), start+u.longest); end++ {
			if id, known := u.ids[word[start:end]]; known {
				extend(start, end, id, u.scores[id])
			}
		}
	}
	return paths
}

func (u *unigram) append(dst []Token, word string) []Token {
	paths := u.bestPaths(word)
	var backward []Token
	for end := len(word); end > 0; {
		id, start := paths[end].id, paths[end].start
		for id == u.unknown && start > 0 && paths[start].id == u.unknown {
			start = paths[start].start
		}
		backward, end = append(backward, Token{ID: id, Start: start, End: end}), start
	}
	for _, token := range slices.Backward(backward) {
		if piece := word[token.Start:token.End]; token.ID == u.unknown && u.byteFallback && u.ids.spells(piece) {
			dst = u.ids.appendBytes(dst, piece, token.Start, token.End)
		} else {
			dst = append(dst, token)
		}
	}
	return dst
}
