package features

import (
	"cmp"
	"slices"
)

// SpecLike returns a Spec for training base's network further on the profiled
// rows. It has base's columns, and base's label too if that can express theirs.
func (p *Profile) SpecLike(o Options, base *Spec) (*Spec, error) {
	var names []string
	for i := range p.state.Labels {
		names = append(names, p.state.Labels[i].Name)
	}
	sameNames := slices.EqualFunc(names, base.LabelNames(), sameName)
	if _, tasks := base.Settings(); sameNames {
		o.Task = cmp.Or(o.Task, tasks)
	}
	d, err := p.newDecider(o)
	if err != nil {
		return nil, err
	}
	s := d.spec
	s.Columns, s.Tokenizer = base.Columns, base.Tokenizer
	for i, label := range s.Targets()[:1+min(len(s.More), len(base.More))] {
		switch was := base.Targets()[i]; {
		case label.Task != was.Task || label.Shares == nil && label.Task == Classify:
		case label.Task == Classify && o.Positive == "", label.Task == Multilabel:
			label.adoptClasses(was)
		case label.Task == Regress && sameNames:
			label.Mean, label.Scale = was.Mean, was.Scale
		}
	}
	return s, nil
}

// adoptClasses takes base's classes if they include l's. Where one of them is
// absent now, it takes their shares too.
func (l *Label) adoptClasses(base *Label) {
	index, shares := newClassIndex(base.Classes), make([]float64, len(base.Classes))
	for i, class := range l.Classes {
		j := index.find(class)
		if j == unknownClass {
			return
		}
		shares[j] += l.Shares[i]
	}
	if l.Classes, l.Shares = base.Classes, shares; slices.Contains(shares, 0) {
		l.Shares = base.Shares
	}
}
