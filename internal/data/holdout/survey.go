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

	"github.com/gradbeam/gradbeam/internal/data/sketch"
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
	Strata     map[string]*sample
	ManyLabels bool
}

// Needed reports whether j's rows have to be surveyed.
func Needed(j job.Job) bool { return holdsOutRows(j) || j.Data.Sample > 0 }

// holdsOutRows reports whether j's validation rows come out of its training data.
func holdsOutRows(j job.Job) bool { return !j.Data.Validation.None && j.Data.Validation.Path == "" }

// keyColumn names the one column that a survey reads, or none if the rows have no label. Of several labels it is
// the first, but only the data can tell those from one name with a comma in it.
func keyColumn(j job.Job, b table.Batch) string {
	name := cmp.Or(j.Data.Validation.Time, j.Data.Validation.Group, j.Data.Label)
	if _, ok := b.Column(name); !ok && name == j.Data.Label {
		return cmp.Or(job.Words(name)...)
	}
	return name
}

// Columns names those that a survey needs, or none if it cannot tell.
func Columns(j job.Job) []string {
	name := cmp.Or(j.Data.Validation.Time, j.Data.Validation.Group, j.Data.Label)
	if name == "" || strings.Contains(name, ",") {
		return nil
	}
	return []string{name}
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
		s.All.add(k, sampleSize)
		if !reader.stratified {
			continue
		}
		if stratum := s.stratum(k.label); stratum != nil {
			stratum.add(k, stratumSize)
		}
	}
	return nil
}

// stratum gives nil once there are too many labels.
func (s *Survey) stratum(label string) *sample {
	if stratum := s.Strata[label]; stratum != nil || s.ManyLabels {
		return stratum
	}
	if len(s.Strata) == maxStrata {
		s.Strata, s.ManyLabels = nil, true
		return nil
	}
	if s.Strata == nil {
		s.Strata = map[string]*sample{}
	}
	stratum := new(sample)
	// The label may point into a whole batch's memory.
	s.Strata[strings.Clone(label)] = stratum
	return stratum
}

// Merge adds the rows of other.
func (s *Survey) Merge(other Survey) {
	s.All.merge(&other.All)
	if other.ManyLabels {
		s.Strata, s.ManyLabels = nil, true
	}
	for label, theirs := range other.Strata {
		if ours := s.stratum(label); ours != nil {
			ours.merge(theirs)
		}
	}
}

// Rule settles the split.
func (s *Survey) Rule(j job.Job) (r Rule, err error) {
	rows, v := float64(s.All.Rows), j.Data.Validation
	share := cmp.Or(j.Data.Sample, rows)
	if share >= 1 {
		share = min(share/rows, 1)
	}
	fraction := cmp.Or(v.Fraction, min(defaultFraction, defaultMostRows/(share*rows)))
	switch {
	case !holdsOutRows(j):
	case v.Time != "":
		r, err = s.latestRule(v.Time, fraction)
	case v.Group != "":
		groups := s.All.Times.Items()
		if len(groups) < 2 {
			return r, fmt.Errorf("data.validation.group: column %q has fewer than two groups, so none can be held out", v.Group)
		}
		r = Rule{Fraction: fraction, Below: max(s.All.threshold(share*fraction), groups[1].Key)}
	default:
		r = Rule{Fraction: fraction, Below: s.All.threshold(share * fraction), Strata: s.stratumThresholds(share * fraction)}
	}
	if share < 1 {
		r.Sample = Sample{Of: s.All.Rows, Below: s.All.threshold(share)}
		if v.Group != "" {
			// The first group is held out, so training needs the next.
			r.Sample.Below = max(r.Sample.Below, r.Below+1)
		}
	}
	return r, err
}

func (s *Survey) latestRule(column string, fraction float64) (Rule, error) {
	var times []float64
	for _, item := range s.All.Times.Items() {
		times = append(times, item.Value)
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

// sample keeps the times of the rows with the smallest hashes, and counts all rows.
type sample struct {
	Rows  int64
	Times sketch.Sample[float64]
}

func (s *sample) add(k key, size int) {
	s.Rows++
	s.Times.Limit(size)
	s.Times.Add(k.hash, k.time)
}

func (s *sample) merge(other *sample) {
	s.Rows += other.Rows
	s.Times.Merge(&other.Times)
}

// threshold gives the hash below which the nearest whole number of entries to
// fraction of the rows lies. It never takes every entry.
func (s *sample) threshold(fraction float64) uint64 {
	wanted, taken := fraction*float64(s.Rows), int64(0)
	for _, e := range s.Times.Items() {
		if float64(taken)+float64(e.Count)/2 > wanted || taken+e.Count == s.Rows {
			return e.Key
		}
		taken += e.Count
	}
	// More rows are wanted than were kept: so many that chance splits them well.
	return uint64(fraction * (1 << 64))
}
