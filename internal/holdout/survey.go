// Package holdout chooses the validation rows.
//
// A Survey of all rows yields a Rule, which then sorts any row into training or
// validation on its own, whatever batch or worker it arrives in.
package holdout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/table"
)

const (
	defaultFraction = 0.1
	// The default holds out no more than this, since more rows only slow each round.
	defaultMostRows = 100_000

	sampleSize  = 8192
	stratumSize = 512
	maxStrata   = 1000
)

// Survey summarises rows in bounded memory. Merging is commutative and associative.
type Survey struct {
	All sample
	// Strata has a sample for each label, until there are too many to be classes.
	Strata     map[string]sample
	ManyLabels bool
}

// Needed reports whether j's validation rows come out of its training data.
func Needed(j job.Job) bool {
	return !j.Data.Validation.None && j.Data.Validation.Path == ""
}

// Add surveys a batch. Rows that lack a time or a group are left to Rule.Split to reject.
func (s *Survey) Add(j job.Job, b table.Batch) error {
	reader, err := newKeyReader(j, b)
	if err != nil {
		return err
	}
	for row := range b.Len() {
		k, err := reader.read(row)
		if err != nil {
			continue
		}
		s.All.add(k.hash, k.time, sampleSize)
		if reader.stratified && !s.ManyLabels {
			stratum := s.Strata[k.label]
			stratum.add(k.hash, 0, stratumSize)
			s.setStratum(k.label, stratum)
		}
	}
	return nil
}

func (s *Survey) setStratum(label string, stratum sample) {
	if s.Strata == nil {
		s.Strata = map[string]sample{}
	}
	// The label may point into a whole batch's memory.
	s.Strata[strings.Clone(label)] = stratum
	if len(s.Strata) > maxStrata {
		s.Strata, s.ManyLabels = nil, true
	}
}

// Merge adds the rows of other.
func (s *Survey) Merge(other Survey) {
	s.All.merge(other.All, sampleSize)
	if other.ManyLabels {
		s.Strata, s.ManyLabels = nil, true
	}
	for label, theirs := range other.Strata {
		if !s.ManyLabels {
			ours := s.Strata[label]
			ours.merge(theirs, stratumSize)
			s.setStratum(label, ours)
		}
	}
}

// Rule settles the split.
func (s *Survey) Rule(j job.Job) (Rule, error) {
	if !Needed(j) {
		return Rule{}, nil
	}
	s.All.trim(sampleSize)
	v := j.Data.Validation
	fraction := cmp.Or(v.Fraction, min(defaultFraction, defaultMostRows/float64(s.All.Rows)))
	switch {
	case v.Time != "":
		return s.latestRule(v.Time, fraction)
	case v.Group != "":
		if len(s.All.Entries) < 2 {
			return Rule{}, fmt.Errorf("data.validation.group: column %q has fewer than two groups, so none can be held out", v.Group)
		}
		return Rule{Fraction: fraction, Below: max(s.All.threshold(fraction), s.All.Entries[1].Hash)}, nil
	}
	return Rule{Fraction: fraction, Below: s.All.threshold(fraction), Strata: s.stratumThresholds(fraction)}, nil
}

func (s *Survey) latestRule(column string, fraction float64) (Rule, error) {
	times := make([]float64, len(s.All.Entries))
	for i, e := range s.All.Entries {
		times[i] = e.Time
	}
	slices.Sort(times)
	held := max(1, int(fraction*float64(len(times))+0.5))
	for _, from := range times[max(0, len(times)-held):] {
		if from > times[0] {
			return Rule{Fraction: fraction, From: from}, nil
		}
	}
	return Rule{}, fmt.Errorf("data.validation.time: column %q has fewer than two different dates or numbers, so no rows are the latest", column)
}

// stratumThresholds gives nil when most labels are too rare to be split one by
// one, as the values of a regression are.
func (s *Survey) stratumThresholds(fraction float64) map[string]uint64 {
	thresholds := map[string]uint64{}
	var splittable int64
	for label, stratum := range s.Strata {
		stratum.trim(stratumSize)
		s.Strata[label] = stratum
		thresholds[label] = stratum.threshold(fraction)
		if float64(stratum.Rows)*fraction >= 0.5 {
			splittable += stratum.Rows
		}
	}
	if splittable < s.All.Rows*4/5 {
		return nil
	}
	return thresholds
}
