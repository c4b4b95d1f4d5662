package predictor

import (
	"errors"
	"strconv"

	"github.com/gradbeam/gradbeam/internal/model/clusters"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/io/table"
)

// clusters gives nil for a model that finds none.
func (p *Predictor) clusters() *clusters.Scorer {
	c, _ := p.Scorer.(*clusters.Scorer)
	return c
}

// extendHead readies a head for clusters and for reasons.
func (p *Predictor) extendHead(h *head) error {
	if h.clusters = p.clusters(); h.clusters != nil {
		if h.Threshold != nil || h.needClasses() && !h.clusters.IsMixture() {
			return errors.New("clusters have no threshold, and only a mixture's have probabilities (leave those settings out)")
		}
		for k := range h.clusters.Count() {
			h.labels = append(h.labels, strconv.Itoa(k))
		}
		h.noPositive = true
	}
	return p.limitReasons(h)
}

// assign gives each record its cluster. rows has their places in b.
func (h head) assign(a *Answers, b table.Batch, rows []int, records [][]byte) {
	mixture, c := h.clusters.IsMixture(), h.newClassifier(a, len(records))
	h.clusters.Assign(records, func(i int, to clusters.Assignment) {
		a.addRow(b, rows[i], to.Scores, func(scores []float32) {
			switch {
			case mixture && len(scores) > 1:
				c.add(scores)
			case mixture:
				c.addOnly()
			default:
				a.Classes, a.Distances = append(a.Classes, to.Cluster), append(a.Distances, float32(to.Distance))
			}
		})
	})
}

// addOnly is add for a model with one cluster, which is certain.
func (c *classifier) addOnly() {
	a := c.answers
	a.Classes, a.Probability = append(a.Classes, 0), append(a.Probability, 1)
	a.Probabilities, a.TopClasses, a.TopProbabilities = a.Probability, a.Classes, a.Probability
}

func countMembers(t *metrics.Tally, c *clusters.Scorer, records [][]byte, weights []float32) {
	c.Assign(records, func(i int, to clusters.Assignment) {
		weight := float32(1)
		if len(weights) > 0 {
			weight = weights[i]
		}
		t.AddMember(metrics.Member{Cluster: to.Cluster, Point: to.Point}, to.Distance, weight)
	})
}
