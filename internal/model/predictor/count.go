package predictor

import "github.com/gradbeam/gradbeam/internal/model/metrics"

// Count adds a row whose scores are known to t, which came from NewTally. Its target is as in [features.Encoded].
func (p *Predictor) Count(t *metrics.Tally, scores []float32, target, weight float32) {
	if len(p.Classes()) > 0 {
		t.AddClass(scores, decide(scores), int(target), weight)
	} else {
		t.AddValue(p.unscale(scores[0]), p.unscale(target), weight)
	}
}
