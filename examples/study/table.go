package main

import (
	"fmt"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// table has a row for each arm of which any search is done.
func (s study) table(subjects []subject) (string, error) {
	var text strings.Builder
	text.WriteString("| data | search | seeds | trials | validation | test | test, by seed | seconds to train the best |\n|---|---|--:|--:|--:|--:|---|--:|\n")
	for _, d := range subjects {
		for _, a := range arms {
			var outcomes []outcome
			for seed := 1; seed <= s.seeds; seed++ {
				o, err := s.stored(d, a, seed)
				if err != nil {
					return "", err
				}
				if o != nil {
					outcomes = append(outcomes, *o)
				}
			}
			if len(outcomes) > 0 {
				fmt.Fprintf(&text, "| %s: %s | %s | %s |\n", d.title, d.metric, a.name, cells(outcomes))
			}
		}
	}
	return text.String(), nil
}

func cells(outcomes []outcome) string {
	var trials, validation, test, seconds []float64
	var bySeed []string
	for _, o := range outcomes {
		trials, validation = append(trials, float64(o.Trials)), append(validation, o.Validation)
		test, seconds = append(test, o.Test), append(seconds, o.Seconds)
		if bySeed = append(bySeed, fmt.Sprintf("%.4f", o.Test)); o.MissedFloor {
			bySeed[len(bySeed)-1] += " (below the floor)"
		}
	}
	return fmt.Sprintf("%d | %.0f | %.4f | %s | %s | %s",
		len(outcomes), stat.Mean(trials, nil), stat.Mean(validation, nil), spread(test, 4), strings.Join(bySeed, ", "), spread(seconds, 1))
}

// spread gives the mean and, of several values, the standard deviation.
func spread(values []float64, decimals int) string {
	mean, deviation := stat.MeanStdDev(values, nil)
	if len(values) == 1 {
		return fmt.Sprintf("%.*f", decimals, mean)
	}
	return fmt.Sprintf("%.*f ± %.*f", decimals, mean, decimals, deviation)
}
