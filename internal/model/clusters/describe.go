package clusters

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gradbeam/gradbeam/internal/base/amount"
	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/kernels"
)

// A trait is one way in which a cluster differs from all rows.
type trait struct {
	words string
	size  float64 // in deviations
}

// Describe says in the columns' own words what sets a cluster apart, the most telling first.
// It is empty for one of only images or vectors, whose numbers have no names.
func (s *Scorer) Describe(cluster int) string {
	const mostTraits, leastSize = 4, 0.25
	overall := make([]float32, s.Width)
	for k, share := range s.Shares {
		kernels.Axpy(overall, s.Centre(k), float32(share))
	}
	var traits []trait
	places := s.spec.Places()
	for from, to := 0, 0; from < len(places); from = to {
		for to < len(places) && places[to] == places[from] {
			to++
		}
		traits = append(traits, traitOf(&s.spec.Columns[places[from]], s.Centre(cluster)[from:to], overall[from:to]))
	}
	slices.SortStableFunc(traits, func(a, b trait) int { return cmp.Compare(b.size, a.size) })
	var words []string
	for i, t := range traits[:min(len(traits), mostTraits)] {
		if t.size >= leastSize || i == 0 && t.size > 0 {
			words = append(words, t.words)
		}
	}
	return strings.Join(words, "; ")
}

// traitOf compares a column's part of a centre with that of the mean.
func traitOf(c *features.Column, own, overall []float32) trait {
	share := func(what string, own, overall float64) trait {
		return trait{
			fmt.Sprintf("%s is %s in %.0f%% (all rows: %.0f%%)", c.Name, what, 100*max(own, 0), 100*overall),
			math.Abs(own-overall) / math.Sqrt(max(overall*(1-overall), 0.01)),
		}
	}
	if c.Type == features.TypeCategory {
		most := 0
		for i := range own {
			if own[i]-overall[i] > own[most]-overall[most] {
				most = i
			}
		}
		return share(slices.Concat(c.Vocabulary, []string{"missing"})[most], float64(own[most]), float64(overall[most]))
	}
	if c.Type == features.TypeVector || len(c.Numbers) == 0 {
		return trait{}
	}
	x, usual, size := c.Numbers[0].Undo(float64(own[0])), c.Numbers[0].Undo(float64(overall[0])), math.Abs(float64(own[0]-overall[0]))
	switch {
	case c.Type == features.TypeBoolean:
		return share("true", x, usual)
	case c.Type == features.TypeDate && c.Parts[0] == "days":
		day := func(days float64) string { return cellparse.UTC(days * 24 * 60 * 60).Format(time.DateOnly) }
		return trait{fmt.Sprintf("%s is about %s (all rows: %s)", c.Name, day(x), day(usual)), size}
	case c.Type == features.TypeDate:
		return trait{}
	}
	side := "high"
	if x < usual {
		side = "low"
	}
	digits := digitsToTell(x, usual)
	return trait{fmt.Sprintf("%s is %s, about %s (all rows: %s)", c.Name, side, amount.Format(x, digits), amount.Format(usual, digits)), size}
}

// digitsToTell gives enough digits to show how two numbers differ, as years and latitudes need.
func digitsToTell(a, b float64) int {
	const least, most = 3, 9
	if a == b {
		return least
	}
	shared := math.Floor(math.Log10(max(math.Abs(a), math.Abs(b)))) - math.Floor(math.Log10(math.Abs(a-b)))
	return int(min(max(shared+2, least), most))
}

// Tell implements [model.Teller].
func (s *Scorer) Tell() []string {
	const mostTold = 12
	sentences := []string{fmt.Sprintf("Found %d clusters.", s.Count())}
	for k := 0; s.Count() <= mostTold && k < s.Count(); k++ {
		sentence := fmt.Sprintf("  %d has %.1f%% of the rows: %s", k, 100*s.Shares[k], s.Describe(k))
		sentences = append(sentences, strings.TrimSuffix(sentence, ": "))
	}
	return sentences
}
