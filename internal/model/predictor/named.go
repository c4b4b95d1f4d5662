package predictor

import (
	"slices"

	"github.com/gradbeam/gradbeam/internal/job"
)

// Named returns the input columns that the model and the options name. Any may be a field of a struct.
func (p *Predictor) Named(o Options) []string { return slices.Concat(p.Columns(), o.Keep, o.Inputs) }

// LabelNames returns the further columns that evaluating reads. label, if set, replaces the model's own.
func (p *Predictor) LabelNames(label string) []string {
	if p.Spec == nil {
		return []string{label}
	}
	names := p.Spec.LabelNames()
	switch {
	case len(names) > 1 && label != "":
		names = job.Words(label)
	case label != "":
		names = []string{label}
	}
	for _, c := range p.Spec.Columns {
		if c.IsForLoss() {
			names = append(names, c.Name)
		}
	}
	if p.Spec.Weight != nil {
		names = append(names, p.Spec.Weight.Name)
	}
	return names
}
