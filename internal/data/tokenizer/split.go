package tokenizer

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
)

// A splitter yields the words of a text, none of them empty, until yield returns false.
type splitter func(t text, yield func(text) bool) bool

// A preTokenizer is the file's section that splits text into words.
type preTokenizer struct {
	Type  string          `json:"type"`
	Inner []*preTokenizer `json:"pretokenizers"`

	// These three are true unless the file says otherwise.
	PrefixSpace *bool `json:"add_prefix_space"`
	UseRegex    *bool `json:"use_regex"`
	Split       *bool `json:"split"`

	Replacement string  `json:"replacement"`
	Scheme      string  `json:"prepend_scheme"`
	Pattern     pattern `json:"pattern"`
	Behavior    string  `json:"behavior"`
	Invert      bool    `json:"invert"`
	EachDigit   bool    `json:"individual_digits"`
}

func unlessFalse(setting *bool) bool { return setting == nil || *setting }

var classifiers = map[string]func(rune) runeClass{
	"BertPreTokenizer": classifyBERT,
	"Whitespace":       classifyByWord,
	"WhitespaceSplit":  classifyBySpace,
}

var (
	digit       = regexp.MustCompile(`\pN`)
	digits      = regexp.MustCompile(`\pN+`)
	punctuation = regexp.MustCompile(`[\pP[:punct:]]`)
)

func (p *preTokenizer) compile() (splitter, error) {
	if p == nil {
		return unsplit, nil
	}
	switch p.Type {
	case "ByteLevel":
		return p.byteLevel, nil
	case "Metaspace":
		return p.metaspace, nil
	case "Punctuation":
		return p.around(punctuation)
	case "Digits":
		if p.EachDigit {
			return p.around(digit)
		}
		return p.around(digits)
	case "Split":
		delimiter, err := p.Pattern.compile()
		if err != nil {
			return nil, err
		}
		return p.around(delimiter)
	case "Sequence":
		return inTurn(p.Inner)
	}
	if classify, ok := classifiers[p.Type]; ok {
		return func(t text, yield func(text) bool) bool { return splitByClass(t, classify, yield) }, nil
	}
	return nil, unsupported("pre_tokenizer", p.Type)
}

func unsplit(t text, yield func(text) bool) bool { return t.s == "" || yield(t) }

func inTurn(sections []*preTokenizer) (splitter, error) {
	if len(sections) == 0 {
		return unsplit, nil
	}
	first, firstErr := sections[0].compile()
	rest, err := inTurn(sections[1:])
	return func(t text, yield func(text) bool) bool {
		return first(t, func(word text) bool { return rest(word, yield) })
	}, cmp.Or(firstErr, err)
}

// splitByClass yields each run of characters of one class.
func splitByClass(t text, classify func(rune) runeClass, yield func(text) bool) bool {
	start, class := 0, space
	for i, r := range t.s {
		next := classify(r)
		if next == class && class != alone {
			continue
		}
		if class != space && !yield(t.slice(start, i)) {
			return false
		}
		start, class = i, next
	}
	return class == space || yield(t.slice(start, len(t.s)))
}

// metaspace writes spaces as SentencePiece does, and starts a word at each.
func (p *preTokenizer) metaspace(t text, yield func(text) bool) bool {
	mark := cmp.Or(p.Replacement, "▁")
	t = t.mapped(func(s string) string { return strings.ReplaceAll(s, " ", mark) })
	prefixes := unlessFalse(p.PrefixSpace) && p.Scheme != "never" && (p.Scheme != "first" || !t.later)
	if prefixes && !strings.HasPrefix(t.s, mark) {
		t = t.prefixed(mark)
	}
	for t.s != "" && unlessFalse(p.Split) {
		end := 1 + strings.Index(t.s[1:], mark)
		if end == 0 {
			break
		}
		if !yield(t.slice(0, end)) {
			return false
		}
		t = t.slice(end, len(t.s))
	}
	return unsplit(t, yield)
}

// around splits at each match, and does with the match what the file says.
func (p *preTokenizer) around(delimiter *regexp.Regexp) (splitter, error) {
	behavior := cmp.Or(p.Behavior, "Isolated")
	joins, known := map[string]func(before, after bool) bool{
		"Removed":            func(bool, bool) bool { return false },
		"Isolated":           func(bool, bool) bool { return false },
		"MergedWithPrevious": func(before, after bool) bool { return !before && after },
		"MergedWithNext":     func(before, after bool) bool { return before && !after },
		"Contiguous":         func(before, after bool) bool { return before == after },
	}[behavior]
	if !known {
		return nil, unsupported("way to split", behavior)
	}
	return func(t text, yield func(text) bool) bool {
		runs, start := runsOf(t.s, delimiter, p.Invert), 0
		for i, r := range runs {
			if i+1 < len(runs) && joins(r.delimits, runs[i+1].delimits) {
				continue
			}
			if dropped := r.delimits && behavior == "Removed"; !dropped && !yield(t.slice(start, r.end)) {
				return false
			}
			start = r.end
		}
		return true
	}, nil
}

// A run is a match, or what lies between two.
type run struct {
	end      int
	delimits bool
}

func runsOf(s string, delimiter *regexp.Regexp, invert bool) (runs []run) {
	done := 0
	add := func(end int, matches bool) {
		if end > done {
			runs, done = append(runs, run{end, matches != invert}), end
		}
	}
	for _, match := range delimiter.FindAllStringIndex(s, -1) {
		add(match[0], false)
		add(match[1], true)
	}
	add(len(s), false)
	return runs
}

func isBlank(r rune) bool { return r == byteRunes[' '] || unicode.IsSpace(r) }
