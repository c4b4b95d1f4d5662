package features

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/sketch"
)

var (
	// idName matches id, user_id and PassengerId, and pandas' name for its index.
	idName = regexp.MustCompile(`(?i:(^|[ _.-])id|^(|index|idx|key|row|unnamed: 0))$|[a-z](Id|ID)$`)
	// keyName matches the columns whose integers stand for things, not amounts.
	keyName = regexp.MustCompile(`(?i:[ _.-]id|^(uid|iid|sku|isbn|zip|(zip|post|postal)[ _-]?code|` +
		`(user|item|movie|product|customer|book|song|artist|store|shop)(id|[ _-]?(idx|index))?))$|[a-z](Id|ID)$`)
)

func namesThings(name string) bool { return keyName.MatchString(strings.TrimSpace(name)) }

// addKey counts a whole number by value.
func (p *scalarProfile) addKey(key uint64, v cellparse.Value, text *textBuffer) {
	if v.IsNumber() && v.Number == math.Trunc(v.Number) && len(v.Text) <= maxWord {
		p.Keys.Add(key, cellparse.Key(text.of(v)), 0)
	}
}

// hasKeys reports whether the numbers have been counted by value, being whole
// and in a column that names things.
func (p *scalarProfile) hasKeys() bool {
	return len(p.Keys.Entries) > 0 && !p.Fractions && !p.Marks.Has(cellparse.EitherPoint|cellparse.EitherComma)
}

// keysRepeat reports whether there is something to learn about each thing. A
// counter that overflowed has seen only the first few rows of each.
func (p *scalarProfile) keysRepeat() bool {
	keys, exact := p.Keys.Words()
	if exact {
		return p.numbers() >= 2*int64(len(keys))
	}
	return !nearlyAllSingle(keys) || p.repeats()
}

// distinct is about how many different words and keys there are.
func (p *scalarProfile) distinct() int64 { return p.Vocabulary.Distinct() + p.Keys.Distinct() }

// repeats reports whether a word or key comes twice on average.
func (p *scalarProfile) repeats() bool {
	return p.Words+p.numbers()*int64(bit(p.hasKeys())) >= 2*p.distinct()
}

func nearlyAllSingle(words []sketch.Word) bool {
	var total int64
	for _, w := range words {
		total += w.Count
	}
	return total > 2 && 20*int64(len(words)) >= 19*total
}

// isID reports whether a column of numbers names rows rather than measures them.
func (p *scalarProfile) isID(name string) bool {
	// In a table smaller than this, measurements are often all distinct.
	const manyRows = 1000
	named := idName.MatchString(strings.TrimSpace(name))
	switch {
	case named && namesThings(name) && p.hasKeys(), p.Reals == 0 && p.Marks.Has(cellparse.Huge):
		return true
	case p.Reals > 0:
		return false
	}
	total, distinct := p.variety(cellparse.Value.IsNumber)
	if named && 20*distinct >= 19*total {
		return true
	}
	s := p.Spans[settled]
	n, room := float64(s.Count), s.High-s.Low+1
	repeats := slices.ContainsFunc(p.Distinct.Items(), func(item sketch.Item[bool]) bool { return item.Count > 1 })
	if distinct < total || repeats || room < n {
		return false
	}
	// Measurements this crowded would have been expected to coincide five times.
	crowded := n*(n-1)/2 >= 5*room
	return crowded || n >= manyRows || p.Marks.Has(cellparse.Padded)
}
