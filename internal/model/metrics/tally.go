// Package metrics measures a model against known labels.
//
// A [Tally] gathers rows and merges with other tallies. Merging is associative
// and commutative to the last bit, and a tally's size does not grow with the
// rows, so it serves as a Beam accumulator. A [Report] holds its figures.
package metrics

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"fmt"
	"maps"
	"slices"
)

const (
	maxRejectsKept  = 5
	maxUnseenLabels = 10
)

// A Tally holds the totals behind a Report. The zero value has no task: it
// takes rejects and merges with any other, but takes no rows.
type Tally struct {
	totals totals
	// threshold, if set, decides between two classes in place of the model.
	threshold *float64
}

// totals has exported fields for gob.
type totals struct {
	Rows, NonFinite, Rejects int64
	Weighted                 bool
	FirstRejects             []reject
	UnseenLabels             map[string]int64
	Notices                  Notices
	Classification           *classification
	Regression               *regression
	Clustering               *clustering
	Several                  *several
	Tagging                  *tagging
	Intervals                *intervals
	Anomalies                *anomalies
	Slices                   map[string]*Tally
}

type reject struct {
	File, Row int64
	Text      string
}

func (t *Tally) countRow(weight float32) {
	t.totals.Rows++
	t.totals.Weighted = t.totals.Weighted || weight != 1
}

// AddReject counts a row that could not be scored. The texts of the few that
// come first, by file and row, are kept.
func (t *Tally) AddReject(file, row int64, text string) {
	t.totals.Rejects++
	t.keepFirstRejects(reject{file, row, text})
}

func (t *Tally) keepFirstRejects(more ...reject) {
	all := slices.Concat(t.totals.FirstRejects, more)
	slices.SortFunc(all, func(a, b reject) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Row, b.Row), cmp.Compare(a.Text, b.Text))
	})
	t.totals.FirstRejects = all[:min(len(all), maxRejectsKept)]
}

// AddUnseenLabels notes how many rows had each label that is not among the
// classes. Only the first few labels in sorted order are kept: unlike the
// commonest, they can be chosen with exact counts in any order of merging.
func (t *Tally) AddUnseenLabels(rows map[string]int64) {
	kept := addCounts(t.totals.UnseenLabels, rows)
	if len(kept) > maxUnseenLabels {
		for _, label := range slices.Sorted(maps.Keys(kept))[maxUnseenLabels:] {
			delete(kept, label)
		}
	}
	t.totals.UnseenLabels = kept
}

// AddNotices counts cells that were not read as they stand.
func (t *Tally) AddNotices(n Notices) { t.totals.Notices.Merge(n) }

// Merge adds u, a tally of the same model or a zero one, to t. It leaves u
// unchanged and shares no memory with it.
func (t *Tally) Merge(u *Tally) {
	to, from := &t.totals, &u.totals
	to.Rows += from.Rows
	to.NonFinite += from.NonFinite
	to.Rejects += from.Rejects
	to.Weighted = to.Weighted || from.Weighted
	t.keepFirstRejects(from.FirstRejects...)
	t.AddUnseenLabels(from.UnseenLabels)
	t.AddNotices(from.Notices)
	if from.Classification != nil {
		if to.Classification == nil {
			to.Classification = newClassification(from.Classification.Labels)
		}
		to.Classification.merge(from.Classification)
	}
	mergePart(&to.Regression, from.Regression, (*regression).merge)
	mergePart(&to.Clustering, from.Clustering, (*clustering).merge)
	mergePart(&to.Several, from.Several, (*several).merge)
	mergePart(&to.Tagging, from.Tagging, (*tagging).merge)
	mergePart(&to.Intervals, from.Intervals, (*intervals).merge)
	mergePart(&to.Anomalies, from.Anomalies, (*anomalies).merge)
	for value, slice := range from.Slices {
		t.slice(value).Merge(slice)
	}
}

func mergePart[T any](to **T, from *T, merge func(to, from *T)) {
	if from != nil {
		*to = cmp.Or(*to, new(T))
		merge(*to, from)
	}
}

// Compatible reports whether t and u can be merged: whether they have the same
// task and classes, or one has none.
func (t *Tally) Compatible(u *Tally) bool {
	a, b := &t.totals, &u.totals
	if a.Several != nil && b.Several != nil {
		return slices.EqualFunc(a.Several.Tallies, b.Several.Tallies, (*Tally).Compatible)
	}
	if a.Classification != nil && b.Classification != nil {
		return slices.Equal(a.Classification.Labels, b.Classification.Labels)
	}
	return (a.Classification == nil || b.Regression == nil) && (a.Regression == nil || b.Classification == nil)
}

// MarshalBinary encodes t for passing between workers. It is no stored format.
func (t *Tally) MarshalBinary() ([]byte, error) {
	var buf bytes.Buffer
	if err := gob.NewEncoder(&buf).Encode(&t.totals); err != nil {
		return nil, fmt.Errorf("encoding a tally: %w", err)
	}
	return buf.Bytes(), nil
}

// UnmarshalBinary replaces t with what MarshalBinary encoded.
func (t *Tally) UnmarshalBinary(data []byte) error {
	var decoded totals
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&decoded); err != nil {
		return fmt.Errorf("decoding a tally: %w", err)
	}
	t.totals = decoded
	return nil
}

// addCounts adds from to into, which it makes if need be, and returns into.
func addCounts(into, from map[string]int64) map[string]int64 {
	for key, n := range from {
		if n == 0 {
			continue
		}
		if into == nil {
			into = map[string]int64{}
		}
		into[key] += n
	}
	return into
}
