package tokenizer

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A step changes a text before it is split.
type step func(text) text

// A normalizer is the file's section of that name.
type normalizer struct {
	Type        string        `json:"type"`
	Normalizers []*normalizer `json:"normalizers"`

	CleanText    bool  `json:"clean_text"`
	Chinese      bool  `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"` // nil follows Lowercase
	Lowercase    bool  `json:"lowercase"`

	StripLeft  bool    `json:"strip_left"`
	StripRight bool    `json:"strip_right"`
	Prepend    string  `json:"prepend"`
	Pattern    pattern `json:"pattern"`
	Content    string  `json:"content"`
	CharsMap   []byte  `json:"precompiled_charsmap"`
}

// plainSteps are the normalizers without settings.
var plainSteps = map[string]step{
	"NFC": toForm(norm.NFD, norm.NFC), "NFD": toForm(norm.NFD, norm.NFD),
	"NFKC": toForm(norm.NFKD, norm.NFKC), "NFKD": toForm(norm.NFKD, norm.NFKD),
	"Lowercase": eachRune(lowercase), "StripAccents": eachRune(without(isMark)),
}

func (n *normalizer) compile() (step, error) {
	if n == nil {
		return chain(), nil
	}
	switch n.Type {
	case "BertNormalizer":
		return n.bert(), nil
	case "Strip":
		return n.strip, nil
	case "Prepend":
		return func(t text) text { return t.prefixed(n.Prepend) }, nil
	case "Replace":
		return n.replacer()
	case "Precompiled":
		return precompiled(n.CharsMap)
	case "Sequence":
		steps := make([]step, len(n.Normalizers))
		for i, inner := range n.Normalizers {
			var err error
			if steps[i], err = inner.compile(); err != nil {
				return nil, err
			}
		}
		return chain(steps...), nil
	}
	if plain, ok := plainSteps[n.Type]; ok {
		return plain, nil
	}
	return nil, unsupported("normalizer", n.Type)
}

func chain(steps ...step) step {
	return func(t text) text {
		for _, s := range steps {
			t = s(t)
		}
		return t
	}
}

func eachRune(change func(string) string) step {
	return func(t text) text { return t.mapped(change) }
}

// toForm decomposes first, so that each part knows the character that it came from.
func toForm(decomposed, form norm.Form) step {
	decompose, finish := inForm(decomposed), inForm(form)
	return func(t text) text {
		if t.spans == nil {
			return t.mapped(finish)
		}
		return t.mapped(decompose).rewritten(func(rest string) (int, string) {
			size := max(form.NextBoundaryInString(rest, true), 1)
			return size, finish(rest[:size])
		})
	}
}

func (n *normalizer) bert() step {
	var steps []step
	if n.CleanText {
		steps = append(steps, eachRune(cleanText))
	}
	if n.Chinese {
		steps = append(steps, eachRune(spaceIdeographs))
	}
	if n.StripAccents == nil && n.Lowercase || n.StripAccents != nil && *n.StripAccents {
		steps = append(steps, toForm(norm.NFD, norm.NFD), eachRune(without(isAccent)))
	}
	if n.Lowercase {
		steps = append(steps, eachRune(lowercase))
	}
	return chain(steps...)
}

func (n *normalizer) strip(t text) text {
	if n.StripRight {
		t = t.slice(0, len(strings.TrimRightFunc(t.s, unicode.IsSpace)))
	}
	if n.StripLeft {
		t = t.slice(len(t.s)-len(strings.TrimLeftFunc(t.s, unicode.IsSpace)), len(t.s))
	}
	return t
}

// replacer counts a replacement as part of the last character that it replaces.
func (n *normalizer) replacer() (step, error) {
	wanted, err := n.Pattern.compile()
	return func(t text) text {
		w, done := t.newWriter(), 0
		for _, match := range wanted.FindAllStringIndex(t.s, -1) {
			if start, end := match[0], match[1]; start < end {
				w.replace(t.slice(done, start), t.s[done:start])
				w.replace(t.slice(end-1, end), n.Content)
				done = end
			}
		}
		w.replace(t.slice(done, len(t.s)), t.s[done:])
		return w.text()
	}, err
}
