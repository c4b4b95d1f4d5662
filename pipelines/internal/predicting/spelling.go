package predicting

import (
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/features"
)

// missingWords gives a filter the model's, and those that the command adds.
func (s scoring) missingWords() []string {
	own := features.UsualMissing
	if s.model.Spec != nil {
		own = s.model.Spec.Missing
	}
	switch words := slices.Concat(own, s.settings.Data.Missing); {
	case slices.Equal(words, features.UsualMissing):
		return nil
	case len(words) == 0:
		return []string{""} // and not the usual words
	default:
		return words
	}
}

// decimals gives a filter the decimal marks that the model knows its columns by.
func (s scoring) decimals() map[string]string {
	spec := s.model.Spec
	if spec == nil || s.settings.Data.Where == "" {
		return nil
	}
	marks := map[string]string{}
	note := func(column string, spelling features.Spelling) {
		switch {
		case spelling.Thousands == ",":
			marks[column] = "."
		case spelling.Thousands == ".", spelling.DecimalComma:
			marks[column] = ","
		}
	}
	note(s.model.LabelColumn(s.settings.Data.Label), spec.Label.Spelling)
	if spec.Weight != nil {
		note(spec.Weight.Name, spec.Weight.Spelling)
	}
	for _, c := range spec.Columns {
		note(c.Name, c.Spelling)
	}
	return marks
}
