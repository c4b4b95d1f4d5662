package predictor

import (
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/io/table"
)

func (p *Predictor) findsAnomalies() bool {
	return slices.ContainsFunc(p.Spec.Targets(), isAnomalyScore)
}

// rankAnomalies adds to t how an autoencoder's scores rank the rows that a column marks. rows has the records' places in b.
func (p *Predictor) rankAnomalies(t *metrics.Tally, b table.Batch, label string, rows []int, records [][]byte) error {
	column, _ := b.Column(label)
	marks := features.ReadLabels(b, column, []string{"0", "1"}, Spellings{})
	if i := slices.Index(marks.Classes, -1); i >= 0 {
		return fmt.Errorf("`data.label`: column %q must mark anomalies with 1, true or yes, and other rows with 0, false or no; it has %q", label, marks.Texts[i])
	}
	return p.Scorer.Score(records, func(i int, scores []float32) {
		if at, marked := slices.BinarySearch(marks.Rows, rows[i]); marked && metrics.Finite(scores) {
			t.Target(0).AddAnomaly(scores[len(scores)-1], marks.Classes[at] == 1, 1)
		}
	})
}
