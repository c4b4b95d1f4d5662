package tokenizer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	encoded "github.com/gradbeam/gradbeam/internal/base/text"
)

const (
	// MaxFile is the size of the largest tokenizer.json that is read.
	MaxFile = 64 << 20
	maxID   = 1<<31 - 1
)

// file is the part of tokenizer.json that decides ids and offsets.
type file struct {
	Truncation *struct {
		Direction string `json:"direction"`
		MaxLength int    `json:"max_length"`
	} `json:"truncation"`
	Padding *struct {
		PadID int64 `json:"pad_id"`
	} `json:"padding"`
	AddedTokens   []addedToken   `json:"added_tokens"`
	Normalizer    *normalizer    `json:"normalizer"`
	PreTokenizer  *preTokenizer  `json:"pre_tokenizer"`
	PostProcessor *postProcessor `json:"post_processor"`
	Model         *model         `json:"model"`
}

type model struct {
	Type         string          `json:"type"`
	Vocabulary   json.RawMessage `json:"vocab"`
	Merges       []piecePair     `json:"merges"`
	Unknown      string          `json:"unk_token"`
	UnknownID    *int64          `json:"unk_id"`
	Prefix       string          `json:"continuing_subword_prefix"`
	Suffix       string          `json:"end_of_word_suffix"`
	MaxRunes     *int            `json:"max_input_chars_per_word"`
	FuseUnknown  bool            `json:"fuse_unk"`
	ByteFallback bool            `json:"byte_fallback"`
	IgnoreMerges bool            `json:"ignore_merges"`
}

var models = map[string]func(*model) (pieceModel, vocabulary, error){
	"WordPiece": newWordPieces,
	"BPE":       newBytePairs,
	"Unigram":   newUnigram,
}

// kind also knows the early files, which do not name their model.
func (m *model) kind() string {
	switch {
	case m.Type != "":
		return m.Type
	case m.Merges != nil:
		return "BPE"
	case bytes.HasPrefix(m.Vocabulary, []byte("[")):
		return "Unigram"
	case m.MaxRunes == nil:
		return "WordLevel"
	}
	return "WordPiece"
}

// Parse reads the content of a tokenizer.json.
func Parse(data []byte) (*Tokenizer, error) {
	if len(data) > MaxFile {
		return nil, fmt.Errorf("the tokenizer has %d bytes, over the limit of %d", len(data), MaxFile)
	}
	var f file
	data, err := encoded.Decode(data)
	if err == nil {
		err = json.Unmarshal(data, &f)
	}
	if err != nil {
		return nil, fmt.Errorf("not a Hugging Face tokenizer.json: %w", err)
	}
	if f.Model == nil {
		return nil, errors.New("not a Hugging Face tokenizer.json: it has no model (tokenizer_config.json is another file)")
	}
	return f.compile()
}

func (f *file) compile() (t *Tokenizer, err error) {
	newModel, known := models[f.Model.kind()]
	if !known {
		return nil, unsupported("model", f.Model.kind())
	}
	t = &Tokenizer{frame: bareFrame(), maxLength: usualMaxLength}
	if t.split, err = f.PreTokenizer.compile(); err != nil {
		return nil, err
	}
	if t.normalise, err = f.Normalizer.compile(); err != nil {
		return nil, err
	}
	if err := t.frame.read(f.PostProcessor); err != nil {
		return nil, err
	}
	var ids vocabulary
	if t.pieces, ids, err = newModel(f.Model); err != nil {
		return nil, err
	}
	t.padID = cmp.Or(ids["[PAD]"], ids["<pad>"])
	t.addTokens(f.AddedTokens)
	if f.Padding != nil {
		t.padID = f.Padding.PadID
	}
	if f.Truncation != nil && f.Truncation.MaxLength > 0 {
		t.maxLength, t.keepsEnd = f.Truncation.MaxLength, f.Truncation.Direction == "Left"
	}
	return t, t.measure(ids, f.AddedTokens)
}

func unsupported(part, kind string) error {
	return fmt.Errorf("the tokenizer's %s is %.40s, which gradbeam does not read "+
		"(tokenise beforehand, and give the ids as list columns)", part, kind)
}

func (t *Tokenizer) addTokens(tokens []addedToken) {
	var verbatim, normalised []addedToken
	for _, token := range tokens {
		if token.Normalized {
			token.Content = t.normalise(text{s: token.Content}).s
			normalised = append(normalised, token)
		} else {
			verbatim = append(verbatim, token)
		}
	}
	t.verbatim, t.normalised = newAddedTokens(verbatim), newAddedTokens(normalised)
}

// measure finds the largest id, and checks that all can index an embedding.
func (t *Tokenizer) measure(pieces vocabulary, added []addedToken) error {
	ids := append(slices.Collect(maps.Values(pieces)), t.padID)
	for _, p := range slices.Concat(t.frame.templates[:]...) {
		ids = append(ids, p.id)
	}
	for _, token := range added {
		ids = append(ids, token.ID)
	}
	if slices.Min(ids) < 0 || slices.Max(ids) >= maxID {
		return fmt.Errorf("the tokenizer has an id that is not from 0 to %d", maxID-1)
	}
	t.size = int(slices.Max(ids)) + 1
	return nil
}
