package holdout

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/mix"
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
}

// Split sorts the rows of b. The training part keeps b's rejects and gains the
// rows that lack a usable time or group.
func (r Rule) Split(j job.Job, b table.Batch) (training, validation table.Batch, err error) {
	var kept, held []int
	var rejects []table.Reject
	if Needed(j) {
		reader, err := newKeyReader(j, b)
		if err != nil {
			return b, b, err
		}
		for row := range b.Len() {
			switch k, err := reader.read(row); {
			case err != nil:
				rejects = append(rejects, b.Reject(row, err.Error()))
			case r.holdsOut(j, k):
				held = append(held, row)
			default:
				kept = append(kept, row)
			}
		}
		training = b.Keep(kept).WithRejects(rejects...)
	} else {
		training = b
	}
	validation = b.Keep(held)
	validation.Rejects = nil
	return training, validation, nil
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
	options    features.Options
	seed       uint64
	origins    []table.Origin
	column     arrow.Array
	stratified bool
}

func newKeyReader(j job.Job, b table.Batch) (keyReader, error) {
	v := j.Data.Validation
	r := keyReader{
		validation: v, options: j.Data.Features(), origins: b.Origins,
		seed:       mix.Hash(uint64(j.Train.Seed), mix.String("holdout")),
		stratified: v.Time == "" && v.Group == "",
	}
	if b.Len() == 0 {
		return r, nil
	}
	name := cmp.Or(v.Time, v.Group, j.Data.Label)
	i, ok := b.Column(name)
	if !ok {
		return r, fmt.Errorf("data.validation: %s has no column %q", b.Place(0).Path, name)
	}
	r.column = b.Record.Column(i)
	return r, nil
}

func (r keyReader) read(row int) (key, error) {
	origin := r.origins[row]
	k := key{hash: mix.Hash(r.seed, uint64(origin.File), uint64(origin.Row))}
	if name := r.validation.Time; name != "" {
		var err error
		if k.time, err = features.CellTime(r.options, r.column, row); err != nil {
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
