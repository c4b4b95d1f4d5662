package predictor

import "cmp"

// LabelColumn names the column in which Evaluate, if it is given label, finds the labels. Clusters have none.
func (p *Predictor) LabelColumn(label string) string {
	if p.Spec == nil || p.imported != nil {
		return EvaluationOptions(label, nil).Keep[0]
	}
	return cmp.Or(label, p.Spec.Label.Name)
}
