// Package tokenizer turns text into tokens as a Hugging Face tokenizer.json says to,
// with the ids and offsets that the tokenizers library gives.
//
// The steps are the file's: cut out added tokens, normalise, split into words,
// split words into pieces, truncate, and put special tokens around the result.
package tokenizer

import (
	"math"
	"slices"
)

// usualMaxLength is the number of positions that BERT has.
const usualMaxLength = 512

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	verbatim   addedTokens // looked for before normalising
	normalised addedTokens // and after
	normalise  step
	split      splitter
	pieces     pieceModel
	frame      frame

	maxLength int
	keepsEnd  bool // truncation drops the start
	padID     int64
	size      int
}

// A pieceModel is WordPiece, BPE or Unigram.
type pieceModel interface {
	// append adds the pieces of a word, with offsets in its bytes.
	append(dst []Token, word string) []Token
}

// A Token is a piece of a text, or a special token around it.
type Token struct {
	ID         int64
	Start, End int   // in characters of its text, if offsets were asked for
	Type       int32 // the segment, which tells the texts of a pair apart
	Special    bool
	Continues  bool // it is not the first piece of its word
}

// Options say how [Tokenizer.Encode] works.
type Options struct {
	// Limit is the most tokens, special ones included.
	Limit int
	// CutFirst takes from the first text of a pair, and not from the longer.
	CutFirst bool
	Offsets  bool
}

// MaxLength returns the length to which the file truncates, or else 512.
func (t *Tokenizer) MaxLength() int { return t.maxLength }

// PadID returns the id with which to fill a row up.
func (t *Tokenizer) PadID() int64 { return t.padID }

// Size returns a number above every id.
func (t *Tokenizer) Size() int { return t.size }

// Append appends the ids of text with its special tokens. It drops tokens of the
// text to keep within limit, and does not pad.
func (t *Tokenizer) Append(dst []int64, text string, limit int) []int64 {
	tokens, _ := t.Encode(Options{Limit: limit}, text)
	for _, token := range tokens {
		dst = append(dst, token.ID)
	}
	return dst
}

// Encode gives the tokens of one text or of a pair, and reports whether any were dropped.
func (t *Tokenizer) Encode(o Options, texts ...string) (tokens []Token, cut bool) {
	template := t.frame.templates[len(texts)-1]
	room := max(o.Limit-(len(template)-len(texts)), 0)
	enough := math.MaxInt
	if len(texts) == 1 && !t.keepsEnd && room < math.MaxInt {
		enough = room + 1
	}
	var parts [2][]Token
	for i, s := range texts {
		parts[i] = t.tokens(newText(s, o.Offsets), enough)
	}
	for i, kept := range share(room, len(parts[0]), len(parts[1]), o.CutFirst) {
		cut = cut || kept < len(parts[i])
		if t.keepsEnd {
			parts[i] = parts[i][len(parts[i])-kept:]
		}
		parts[i] = parts[i][:kept]
	}
	tokens = make([]Token, 0, len(template)+len(parts[0])+len(parts[1]))
	for _, p := range template {
		if p.special {
			tokens = append(tokens, Token{ID: p.id, Type: p.segment, Special: true})
			continue
		}
		for _, token := range parts[p.text] {
			token.Type = p.segment
			tokens = append(tokens, token)
		}
	}
	return tokens, cut
}

// share says how many tokens each text of a pair keeps.
func share(room, first, second int, cutFirst bool) [2]int {
	switch half := room / 2; {
	case first+second <= room:
		return [2]int{first, second}
	case second <= half, cutFirst && second < room:
		return [2]int{room - second, second}
	case first <= half:
		return [2]int{first, room - first}
	case first > second:
		return [2]int{room - half, half}
	default:
		return [2]int{half, room - half}
	}
}

// tokens may stop once it has enough.
func (t *Tokenizer) tokens(whole text, enough int) []Token {
	tokens := make([]Token, 0, min(len(whole.s)/3+1, enough))
	added := func(id int64, found text) bool {
		tokens = append(tokens, Token{ID: id, End: len(found.s)})
		t.place(tokens, len(tokens)-1, found)
		return len(tokens) < enough
	}
	word := func(w text) bool {
		first := len(tokens)
		tokens = t.pieces.append(tokens, w.s)
		t.place(tokens, first, w)
		return len(tokens) < enough
	}
	t.verbatim.cut(whole, added, func(plain text) bool {
		return t.normalised.cut(t.normalise(plain), added, func(words text) bool { return t.split(words, word) })
	})
	return slices.Clip(tokens)
}

// place turns the offsets of tokens[first:] in a word into offsets in the whole text.
func (t *Tokenizer) place(tokens []Token, first int, word text) {
	for i := first; i < len(tokens); i++ {
		token := &tokens[i]
		piece := word.slice(token.Start, token.End)
		token.Start, token.End, token.Continues = 0, 0, i > first
		if len(piece.spans) > 0 {
			token.Start, token.End = int(piece.spans[0].start), int(piece.spans[len(piece.spans)-1].end)
			t.frame.trim(token, piece.s, i == 0)
		}
	}
}
