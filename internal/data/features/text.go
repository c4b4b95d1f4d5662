package features

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/sketch"
	"github.com/gradbeam/gradbeam/internal/data/tokenizer"
)

// The ids of a fitted vocabulary. Its words follow, from FirstWord on.
const (
	PaddingWord = iota
	UnknownWord
	FirstWord
)

const (
	maxTextLength       = 4096
	usualTextLength     = 256 // the most that is chosen unasked
	usualTextVocabulary = 20_000
	// Among fewWords, those that come once are much of what there is to learn from.
	fewWords          = 5_000
	maxTextVocabulary = 100_000
	// The mean number of words from which a column is text: beside other
	// features, where a name or an address should not be; and alone.
	sentenceWords, phraseWords = 5, 1.5
)

// Text says how a text column becomes a row of ids, padded at its end.
type Text struct {
	Length  int   `json:"length"`
	Levels  int   `json:"levels"`
	Padding int64 `json:"padding,omitempty"`
	// Once counts the words at the end of the vocabulary that training saw only once.
	Once int `json:"once,omitempty"`
}

// A textProfile summarises the words in cells.
type textProfile struct {
	Words   sketch.Counter
	Lengths map[int]int64 // how many cells have each number of words
}

// mayBeSentence spares codes and single words from being split.
func mayBeSentence(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r >= utf8.RuneSelf })
}

func (p *textProfile) add(key uint64, text string) {
	p.Words.Limit(maxTextVocabulary)
	length := 0
	for word := range tokenizer.Words(text) {
		if len(word) <= maxWord {
			p.Words.Add(key, word, 0)
		}
		if length++; length == maxTextLength {
			break
		}
	}
	count(&p.Lengths, length, 1)
}

func (p *textProfile) merge(q *textProfile) {
	p.Words.Merge(&q.Words)
	for length, cells := range q.Lengths {
		count(&p.Lengths, length, cells)
	}
}

// usualLength returns the number of words that 19 in 20 cells keep within.
func (p *textProfile) usualLength() int {
	var total, seen int64
	for _, cells := range p.Lengths {
		total += cells
	}
	for _, length := range slices.Sorted(maps.Keys(p.Lengths)) {
		if seen += p.Lengths[length]; 20*seen >= 19*total {
			return length
		}
	}
	return 0
}

// isText reports whether the cells vary, and have so many words on average.
// Punctuation is not counted, so that ids and addresses do not pass.
func (p *scalarProfile) isText(meanWords float64) bool {
	var words int64
	for _, item := range p.Sample.Items() {
		if text := item.Value.Text; item.Value.Kind == cellparse.Word {
			words += item.Count * int64(len(strings.Fields(text))+countUnspaced(text)/2)
		}
	}
	total, distinct := p.variety(anyValue)
	// Phrases that mostly repeat, such as the names of products, are categories.
	varied := 2*distinct > total || distinct > maxOneHot && words >= sentenceWords*total
	return varied && float64(words) >= meanWords*float64(total)
}

// countUnspaced counts the characters of Chinese and Japanese, about two of which make a word.
func countUnspaced(text string) (n int) {
	const firstKana, lastIdeograph = 0x3040, 0x9fff
	for _, r := range text {
		n += bit(firstKana <= r && r <= lastIdeograph)
	}
	return n
}

func (d *decider) decideText(c *columnProfile) (Column, error) {
	if d.options.Tokenizer != "" {
		return d.decideTokenized(c)
	}
	words := c.Text.Words.Repeated(cmp.Or(d.options.Text.Vocabulary, usualTextVocabulary))
	if len(words) == 0 {
		return Column{}, unusable("text in which no word repeats")
	}
	repeated := len(words)
	if all, exact := c.Text.Words.Words(); exact && d.options.Text.Vocabulary == 0 && len(all) <= fewWords {
		for _, once := range all[repeated:] {
			if isSpelled(once.Text) {
				words = append(words, once.Text)
			}
		}
	}
	length := cmp.Or(d.options.Text.Length, roundLength(c.Text.usualLength(), cmp.Or(d.options.MostTokens, usualTextLength)))
	return Column{Type: TypeText, Vocabulary: words, Text: &Text{Length: length, Levels: FirstWord + len(words), Once: len(words) - repeated}}, nil
}

// isSpelled tells a word from a number or a code, which is unlikely to come again.
func isSpelled(word string) bool { return !strings.ContainsFunc(word, unicode.IsDigit) }

func (d *decider) decideTokenized(c *columnProfile) (Column, error) {
	t, err := tokenizer.Parse([]byte(d.options.Tokenizer))
	if err != nil {
		return Column{}, err
	}
	d.spec.Tokenizer = d.options.Tokenizer
	most := min(usualTextLength, cmp.Or(d.options.MostTokens, t.MaxLength()))
	// Some words take several pieces, and two special tokens go around them.
	length := cmp.Or(d.options.Text.Length, roundLength(c.Text.usualLength()*4/3+2, most))
	return Column{Type: TypeText, Text: &Text{Length: length, Levels: t.Size(), Padding: t.PadID()}}, nil
}

func roundLength(words, most int) int { return min(max((words+7)/8*8, 8), most) }

func (e *encoder) encodeTexts(s slot, column arrow.Array) error {
	pretrained, err := e.tokenizer()
	if err != nil {
		return err
	}
	if pretrained != nil && pretrained.Size() > s.Text.Levels {
		return fmt.Errorf("the tokenizer of column %q has more ids than the model", s.Name)
	}
	var buffer textBuffer
	var ids []int64
	for row := range e.rows {
		v, text := cellparse.PreciseAt(column, row), ""
		if e.reader.Read(v).Kind != cellparse.Missing {
			text = buffer.of(v)
		}
		if pretrained != nil {
			ids = pretrained.Append(ids[:0], text, s.Text.Length)
		} else {
			ids = s.appendWords(ids[:0], text)
		}
		e.counts[s.textBin(text, ids, pretrained == nil)]++
		dst := e.at(row, s)
		for i := range s.Text.Length {
			id := s.Text.Padding
			if i < len(ids) {
				id = ids[i]
			}
			order.PutUint32(dst[i*indexBytes:], uint32(id))
		}
	}
	return nil
}

func (s slot) appendWords(ids []int64, text string) []int64 {
	for word := range tokenizer.Words(text) {
		// Indices count from 1, so a word that has none becomes UnknownWord.
		if ids = append(ids, UnknownWord+int64(s.indices[word])); len(ids) == s.Text.Length {
			break
		}
	}
	return ids
}
