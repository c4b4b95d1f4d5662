package features

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/job"
)

// FuzzSpec wants every Spec that is accepted from a model file to be one that can be followed.
func FuzzSpec(f *testing.F) {
	const rows = 12
	b := labelled(
		cycled("number", rows, "1.5", "", "30", "7"), cycled("kind", rows, "a", "b", "NA"), cycled("flag", rows, "yes", "no"),
		generated("day", rows, func(row int) any { return fmt.Sprintf("2026-%02d-14", row+1) }),
		cycled("words", rows, "one two", "two three", ""),
		typed(f, "vector", arrow.ListOf(arrow.PrimitiveTypes.Float32), `[[1,2],[3,null],[],null,[1,2],[5,1],[1,2],[0,2],[1,7],[1,2],[2,2],[1,3]]`),
	)
	f.Add(jsonOf(f, specOf(f, Options{Data: job.Data{Columns: map[string]string{"words": TypeText}}}, b)))
	f.Fuzz(func(t *testing.T, text string) {
		var s Spec
		if json.Unmarshal([]byte(text), &s) != nil || s.RecordSize() > 1<<20 {
			return
		}
		s.Inputs()
		s.Describe()
		for _, use := range []Use{Predicting, Evaluating} {
			if _, err := s.Encode(b, use); err == nil {
				if records := encode(t, &s, b, use).Records; len(records) > 0 {
					s.NewFeeder(job.Augment{}).Feed(records, nil)
				}
			}
		}
	})
}
