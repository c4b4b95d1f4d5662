package job

import (
	"fmt"
	"strings"
	"testing"
)

func TestLossesInEachSpelling(t *testing.T) {
	for setting, want := range map[string]string{
		"huber":                     `["huber" "huber"] regress,regress`,
		"[binary, huber]":           `["binary" "huber"] auto,regress`,
		"{b: poisson}":              `["" "poisson"] auto,regress`,
		"b=poisson,output:total":    `["" "poisson"] auto,regress`,
		"{c: huber}":                `names "c"`,
		"[huber, squared, poisson]": "3 losses for 2 targets",
	} {
		j, err := Parse("job.yaml", []byte("data:\n  label: [a, b]\ntrain:\n  loss: "+setting))
		if err != nil {
			t.Fatal(err)
		}
		losses, err := j.Train.Losses([]string{"a"}, []string{"b"})
		if got := fmt.Sprintf("%q %s %v", losses, j.ImpliedTasks(), err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", setting, got, want)
		}
	}
}
