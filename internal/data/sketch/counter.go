package sketch

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/mix"
)

// A Counter counts words exactly, up to a limit of distinct words.
//
// Past the limit it keeps the words that a reading of the rows in order of
// their keys would meet first. When keys are hashes, those are the frequent
// words, and unlike the usual heavy-hitter sketches the choice is order-free.
type Counter struct {
	Size    int // how many words to keep
	Entries map[string]*entry
	Trimmed bool
	Cutoff  uint64 // once trimmed, rows with larger keys are not looked at
	// Hashes samples those of the words that were not kept, to tell how many there are.
	Hashes Sample[bool]
}

type entry struct {
	Count         int64
	Weight        Sum
	First, Second uint64 // the smallest keys of the word's rows
}

// A Word is one answer of a Counter.
type Word struct {
	Text   string
	Count  int64
	Weight float64
}

// Limit keeps at most size words from now on. The smallest limit ever set holds.
func (c *Counter) Limit(size int) {
	if size > 0 && (c.Size == 0 || size < c.Size) {
		c.Size = size
	}
}

// Wants reports whether the row with this key can still add a word.
func (c *Counter) Wants(key uint64) bool { return !c.Trimmed || key <= c.Cutoff }

// Add counts word, from the row with the given key. A limit must have been set.
// The word's memory is not kept.
func (c *Counter) Add(key uint64, word string, weight float64) {
	if !c.Wants(key) {
		c.pass(word)
		return
	}
	e := c.entry(word)
	e.Count++
	e.Weight.Add(weight)
	e.see(key)
	if len(c.Entries) > c.Size+c.Size/2 {
		c.trim()
	}
}

// Merge adds what d has seen.
func (c *Counter) Merge(d *Counter) {
	c.Limit(d.Size)
	if d.Trimmed && (!c.Trimmed || d.Cutoff < c.Cutoff) {
		c.Trimmed, c.Cutoff = true, d.Cutoff
	}
	c.Hashes.Merge(&d.Hashes)
	for word, theirs := range d.Entries {
		if !c.Wants(theirs.First) {
			c.pass(word)
			continue
		}
		e := c.entry(word)
		e.Count += theirs.Count
		e.Weight.Merge(&theirs.Weight)
		e.see(theirs.First)
		e.see(theirs.Second)
	}
	c.trim()
}

// Words returns the words in the order of SortWords. If there were too many for
// the counts to be exact, a count is 2 for a word known to repeat and otherwise
// 1, and there are no weights.
func (c *Counter) Words() (words []Word, exact bool) {
	c.trim()
	for text, e := range c.Entries {
		switch {
		case !c.Trimmed:
			words = append(words, Word{text, e.Count, e.Weight.Float64()})
		case e.Second <= c.Cutoff:
			words = append(words, Word{Text: text, Count: 2})
		default:
			words = append(words, Word{Text: text, Count: 1})
		}
	}
	SortWords(words)
	return words, !c.Trimmed
}

// Distinct returns how many different words there were. Past the limit, that is good to about 2%.
func (c *Counter) Distinct() int64 {
	if c.trim(); !c.Trimmed {
		return int64(len(c.Entries))
	}
	for word := range c.Entries {
		c.pass(word)
	}
	least := c.Hashes.Items()
	if len(least) < sampledHashes {
		return int64(len(least))
	}
	return int64((sampledHashes - 1) / (float64(least[sampledHashes-1].Key) / math.MaxUint64))
}

const sampledHashes = 4096

func (c *Counter) pass(word string) {
	c.Hashes.Limit(sampledHashes)
	c.Hashes.Add(mix.String(word), true)
}

// Repeated returns up to most of the words that came twice or more, the most
// frequent first. Where counts are not exact, that is the order in which they came again.
func (c *Counter) Repeated(most int) []string {
	words, exact := c.Words()
	words = slices.DeleteFunc(words, func(w Word) bool { return w.Count < 2 })
	if !exact {
		slices.SortStableFunc(words, func(a, b Word) int { return cmp.Compare(c.Entries[a.Text].Second, c.Entries[b.Text].Second) })
	}
	texts := make([]string, min(len(words), most))
	for i := range texts {
		texts[i] = words[i].Text
	}
	return texts
}

// SortWords puts the most frequent first, and equally frequent ones in byte order.
func SortWords(words []Word) {
	slices.SortFunc(words, func(a, b Word) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Text, b.Text))
	})
}

func (c *Counter) entry(word string) *entry {
	e := c.Entries[word]
	if e == nil {
		if c.Entries == nil {
			c.Entries = map[string]*entry{}
		}
		e = &entry{First: math.MaxUint64, Second: math.MaxUint64}
		c.Entries[strings.Clone(word)] = e
	}
	return e
}

func (e *entry) see(key uint64) {
	e.First, e.Second = min(e.First, key), min(e.Second, max(e.First, key))
}

// trim also lowers the cutoff when the words are the same but were met earlier.
func (c *Counter) trim() {
	if len(c.Entries) <= c.Size && !c.Trimmed {
		return
	}
	firsts := make([]uint64, 0, len(c.Entries))
	for _, e := range c.Entries {
		firsts = append(firsts, e.First)
	}
	slices.Sort(firsts)
	c.Trimmed, c.Cutoff = true, firsts[c.Size-1]
	for word, e := range c.Entries {
		if e.First > c.Cutoff {
			c.pass(word)
			delete(c.Entries, word)
		}
	}
}
