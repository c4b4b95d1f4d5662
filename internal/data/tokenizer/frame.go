package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A frame is what the file's post_processor does.
type frame struct {
	templates   [2][]part // for one text, and for a pair
	trims       bool      // offsets leave out a token's outer spaces
	prefixSpace bool      // the first of which may not be in the text
}

// A part of a template is a special token, or the place of a text.
type part struct {
	special bool
	id      int64
	text    int
	segment int32
}

// A postProcessor is the file's section that adds special tokens.
type postProcessor struct {
	Type  string           `json:"type"`
	Inner []*postProcessor `json:"processors"`

	Single   []templateEntry `json:"single"`
	Pair     []templateEntry `json:"pair"`
	Specials map[string]struct {
		IDs []int64 `json:"ids"`
	} `json:"special_tokens"`

	CLS         [2]json.RawMessage `json:"cls"` // the token and its id
	SEP         [2]json.RawMessage `json:"sep"`
	Trims       bool               `json:"trim_offsets"`
	PrefixSpace bool               `json:"add_prefix_space"`
}

type templateEntry struct{ SpecialToken, Sequence *templateItem }

type templateItem struct {
	Name    string `json:"id"`
	Segment int32  `json:"type_id"`
}

func bareFrame() frame {
	return frame{templates: [2][]part{{{}}, {{}, {text: 1, segment: 1}}}}
}

func (f *frame) read(p *postProcessor) (err error) {
	if p == nil {
		return nil
	}
	if p.Trims {
		f.trims, f.prefixSpace = true, p.PrefixSpace
	}
	switch p.Type {
	case "ByteLevel":
	case "Sequence":
		for _, inner := range p.Inner {
			err = errors.Join(err, f.read(inner))
		}
	case "TemplateProcessing":
		if f.templates[0], err = p.template(p.Single, 1); err == nil {
			f.templates[1], err = p.template(p.Pair, 2)
		}
	case "BertProcessing", "RobertaProcessing":
		f.templates, err = p.usualTemplates()
	default:
		err = unsupported("post_processor", p.Type)
	}
	return err
}

func (p *postProcessor) usualTemplates() (templates [2][]part, err error) {
	cls, sep := part{special: true}, part{special: true}
	if json.Unmarshal(p.CLS[1], &cls.id) != nil || json.Unmarshal(p.SEP[1], &sep.id) != nil {
		return templates, errors.New("the tokenizer's post_processor lacks the id of cls or sep")
	}
	single, second := []part{cls, {}, sep}, []part{sep, {text: 1}, sep}
	if p.Type == "BertProcessing" {
		second = []part{{text: 1, segment: 1}, {special: true, id: sep.id, segment: 1}}
	}
	return [2][]part{single, slices.Concat(single, second)}, nil
}

func (p *postProcessor) template(entries []templateEntry, texts int) (parts []part, err error) {
	var places []string
	for _, entry := range entries {
		if item := entry.Sequence; item != nil {
			places = append(places, item.Name)
			parts = append(parts, part{text: strings.Index("AB", item.Name), segment: item.Segment})
		} else if item := entry.SpecialToken; item != nil {
			special, ok := p.Specials[item.Name]
			if !ok {
				return nil, fmt.Errorf("the tokenizer's post_processor has no id for %.40q", item.Name)
			}
			for _, id := range special.IDs {
				parts = append(parts, part{special: true, id: id, segment: item.Segment})
			}
		}
	}
	if slices.Sort(places); !slices.Equal(places, []string{"A", "B"}[:texts]) {
		return nil, fmt.Errorf("the tokenizer's post_processor has the places %.10q for %d texts", places, texts)
	}
	return parts, nil
}

func (f *frame) trim(token *Token, piece string, first bool) {
	if !f.trims {
		return
	}
	length := utf8.RuneCountInString(piece)
	leading := length - utf8.RuneCountInString(strings.TrimLeftFunc(piece, isBlank))
	trailing := length - utf8.RuneCountInString(strings.TrimRightFunc(piece, isBlank))
	if (first || token.Start == 0) && f.prefixSpace && leading == 1 {
		leading = 0
	}
	token.Start = min(token.Start+leading, token.End)
	if token.End >= trailing {
		token.End = max(token.End-trailing, token.Start)
	}
}
