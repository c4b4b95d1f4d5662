package features

import (
	"cmp"

	"github.com/gradbeam/gradbeam/internal/job"
)

// WithSpellings returns a Spec that encodes as s does, but reads cells by the
// DateOrder, Decimal and Missing of o, where those are set. The words of Missing
// add to the model's own, since the network knows nothing else for those.
func (s *Spec) WithSpellings(o job.Spellings) (*Spec, error) {
	options := Options{Data: job.Data{DateOrder: o.DateOrder, Decimal: o.Decimal}}
	if err := options.checkWords(); err != nil {
		return nil, err
	}
	t := s.with()
	t.AlsoMissing = o.Missing
	asked := spellingOf(o)
	for _, l := range t.Targets() {
		l.Spelling = l.Spelling.overlaid(asked)
	}
	if s.Weight != nil {
		t.Weight = &Weight{Name: s.Weight.Name, Mean: s.Weight.Mean, Spelling: s.Weight.Spelling.overlaid(asked)}
	}
	for i := range t.Columns {
		t.Columns[i].Spelling = t.Columns[i].Spelling.overlaid(asked)
	}
	return t, nil
}

// overlaid returns s with all that asked settles.
func (s Spelling) overlaid(asked Spelling) Spelling {
	if asked.Thousands != "" {
		s.Thousands, s.DecimalComma = asked.Thousands, asked.DecimalComma
	}
	s.DateOrder = cmp.Or(asked.DateOrder, s.DateOrder)
	return s
}

// WithLabel returns a Spec that encodes as s does, but reads its labels from
// the named columns, of which there is one for each.
func (s *Spec) WithLabel(columns ...string) *Spec {
	t := s.with()
	for i, l := range t.Labelled() {
		l.Name = columns[i]
	}
	t.once.Do(func() { t.compiled = s.layout() })
	return t
}
