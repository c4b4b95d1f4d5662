package holdout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/table"
)

// Rule tells validation rows from training rows. It is stored in the run folder.
type Rule struct {
	// Fraction is the share of rows that was aimed at.
	Fraction float64 `json:"fraction,omitempty"`
	// Rows from this time on are held out, in a split by time.
	From float64 `json:"from,omitempty"`
	// Otherwise a row is held out if its hash, or its group's, is below its
	// label's entry in Strata, or else below Below.
	Below  uint64            `json:"below,omitempty,string"`
	Strata map[string]uint64 `json:"strata,omitempty"`
	Sample Sample            `json:"sample,omitzero"`
}

// Sample leaves out the rows whose hash, or their group's, is not below Below.
type Sample struct {
	// Of counts the rows that it was taken from. Without a sample it is 0.
	Of    int64  `json:"of"`
	Below uint64 `json:"below,string"`
}

func (s Sample) skips(hash uint64) bool { return s.Of > 0 && hash >= s.Below }

// Split sorts the rows of b into a batch to train on and the numbers of those that
// are held out. The batch keeps b's rejects and gains the rows that lack a usable
// time or group.
func (r Rule) Split(j job.Job, b table.Batch) (training table.Batch, held []int, err error) {
	if !Needed(j) {
		return b, nil, nil
	}
	reader, err := newKeyReader(j, b)
	if err != nil {
		return b, nil, err
	}
	kept, rejects := make([]int, 0, b.Len()), slices.Clone(b.Rejects)
	for row := range b.Len() {
		switch k, err := reader.read(row); {
		case err != nil:
			rejects = append(rejects, b.Reject(row, err.Error()))
		case r.Sample.skips(k.hash):
		case r.holdsOut(j, k):
			held = append(held, row)
		default:
			kept = append(kept, row)
		}
	}
	training = b.Keep(kept)
	// A sample has its share of the rejects, or they would seem far too many.
	training.Rejects = slices.DeleteFunc(rejects, func(lost table.Reject) bool { return r.Sample.skips(reader.hash(lost.Origin)) })
	return training, held, nil
}

func (r Rule) holdsOut(j job.Job, k key) bool {
	if j.Data.Validation.Time != "" {
		return k.time >= r.From
	}
	if below, ok := r.Strata[k.label]; ok {
		return k.hash < below
	}
	return k.hash < r.Below
}

// key is what decides a row's side.
type key struct {
	hash  uint64
	label string
	time  float64
}

type keyReader struct {
	validation job.Validation
	spellings  job.Spellings
	seed       uint64
	origins    []table.Origin
	column     arrow.Array
	stratified bool
}

func newKeyReader(j job.Job, b table.Batch) (keyReader, error) {
	v := j.Data.Validation
	r := keyReader{
		validation: v, spellings: j.Data.Spellings(), origins: b.Origins,
		seed:       mix.Hash(uint64(j.Train.Seed), mix.String("holdout")),
		stratified: v.Time == "" && v.Group == "",
	}
	if b.Len() == 0 {
		return r, nil
	}
	name := keyColumn(j, b)
	if name == "" {
		return r, nil
	}
	i, ok := b.Column(name)
	if !ok {
		return r, fmt.Errorf("data.validation: %s has no column %q", b.Place(0).Path, name)
	}
	if r.column = b.Record.Column(i); r.stratified && !cellparse.IsScalar(r.column.DataType()) {
		r.column = nil
	}
	return r, nil
}

func (r keyReader) hash(origin table.Origin) uint64 {
	return mix.Hash(r.seed, uint64(origin.File), uint64(origin.Row))
}

func (r keyReader) read(row int) (key, error) {
	k := key{hash: r.hash(r.origins[row])}
	if r.column == nil {
		return k, nil
	}
	if name := r.validation.Time; name != "" {
		var err error
		if k.time, err = features.CellTime(r.spellings, r.column, row); err != nil {
			return k, fmt.Errorf("column %q: %w", name, err)
		}
		return k, nil
	}
	text, present := features.CellText(r.column, row)
	if r.stratified {
		// JSON, in which the rule is stored, holds only valid UTF-8.
		k.label = strings.ToValidUTF8(strings.ToLower(text), "?")
		return k, nil
	}
	if !present || text == "" {
		return k, fmt.Errorf("column %q is empty, so the row is in no group", r.validation.Group)
	}
	k.hash = mix.Hash(r.seed, mix.String(text))
	return k, nil
}
