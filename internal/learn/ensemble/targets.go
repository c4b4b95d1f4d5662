package ensemble

import (
	"encoding/binary"
	"math"
	"slices"
	"sync/atomic"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/model/trees"
	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn"
)

// A model that is not plain grows a tree for each of its scores, down the term of the loss that has that score.

// objectives are a share's, if its model is not plain.
type objectives struct {
	loss nn.Loss
	// truths go by slab, with width for each row.
	truths [][]float32
	width  int
}

// A goal is one score, with the truth that it is for.
type goal struct {
	nn.Term
	output, truth, class int
}

func (o *objectives) goals() (goals []goal) {
	for _, t := range o.loss.Terms {
		if t.Kind == nn.Absolute {
			t.Kind, t.Quantile = nn.Pinball, 0.5
		}
		for i := range t.Size * max(t.Classes, 1) {
			goals = append(goals, goal{Term: t, output: t.Score + i, truth: t.Target + i%t.Size, class: i / t.Size})
		}
	}
	return goals
}

// at gives the gradient and the hessian of one row.
func (g *goal) at(scores, truths []float32) (gradient, hessian float32) {
	z, y := scores[g.output], truths[g.truth]
	if math.IsNaN(float64(y)) {
		return 0, 0
	}
	switch g.Kind {
	case nn.BinaryCrossEntropy:
		p := 1 / (1 + exp(-z))
		return p - y, p * (1 - p)
	case nn.CrossEntropy:
		var total float32
		for class := range g.Classes {
			total += exp(scores[g.output+(class-g.class)*g.Size] - z)
		}
		p := 1 / total
		return p - float32(bit(int(y) == g.class)), p * (1 - p)
	case nn.Poisson:
		return exp(z) - y, 2 * exp(z) // the true hessian would overshoot where the rate is too low
	case nn.Huber:
		return min(max(z-y, -1), 1), 1
	case nn.Pinball:
		return float32(bit(z >= y)) - float32(g.Quantile), 1
	}
	return z - y, 1
}

// eachRow visits the rows of a slab.
func (s *share) eachRow(slab int, visit func(row int, scores, truths []float32, weight float32)) {
	for row := range s.slabs[slab].targets {
		visit(row, s.scores[slab][row*s.outputs:][:s.outputs], s.truths[slab][row*s.width:][:s.width], s.slabs[slab].weight(row))
	}
}

// passOfTargets is [share.pass] for such a model.
func (s *share) passOfTargets(seed uint64) (grown []trees.Tree, loss float64, err error) {
	var losses atomic.Int64
	kernels.Parallel(len(s.slabs), func(i int) {
		var sum float64
		s.eachRow(i, func(_ int, scores, truths []float32, weight float32) {
			sum += float64(weight) * s.loss.Of(scores, truths, nil, 0)
		})
		losses.Add(int64(sum / lossUnit))
	})
	usual := s.settings
	defer func() { s.settings = usual }()
	for _, g := range s.goals() {
		s.seed, s.settings = mix.Hash(seed, uint64(g.output)), usual.suiting(g.Term)
		if err := s.ready(&g); err != nil {
			return nil, 0, err
		}
		kernels.Parallel(len(s.slabs), func(i int) { s.putGoal(i, &g) })
		tree, err := s.grow(g.output)
		if err == nil && g.Kind == nn.Pinball {
			err = s.stepToQuantile(&g)
		}
		if err != nil {
			return nil, 0, err
		}
		kernels.Parallel(len(s.slabs), func(i int) { s.addLeaves(i, s.scores[i], s.outputs) })
		grown = append(grown, tree)
	}
	s.passes++
	return grown, float64(losses.Load()) * lossUnit, nil
}

func (s settings) suiting(t nn.Term) settings {
	s.ridge, s.mostStep = 1, math.Inf(1)
	switch t.Kind {
	case nn.CrossEntropy, nn.BinaryCrossEntropy, nn.Poisson:
		s.ridge, s.mostStep = 0.25, 4
	case nn.Pinball: // a leaf should expect a row on either side
		s.leastRows = max(s.leastRows, min(1/min(t.Quantile, 1-t.Quantile), 100))
	}
	return s
}

// ready has the team agree on the units of a goal's histograms.
func (s *share) ready(g *goal) error {
	gradients, hessians := make([]float32, len(s.slabs)+1), make([]float32, len(s.slabs)+1)
	kernels.Parallel(len(s.slabs), func(i int) {
		s.eachRow(i, func(_ int, scores, truths []float32, weight float32) {
			gradient, hessian := g.at(scores, truths)
			gradients[i], hessians[i] = max(gradients[i], weight*gradient, -weight*gradient), max(hessians[i], weight*hessian)
		})
	})
	mostG, err := s.team.Max(slices.Max(gradients))
	if err != nil {
		return err
	}
	mostH, err := s.team.Max(slices.Max(hessians))
	s.setUnits(mostG, mostH)
	return err
}

// putGoal is [share.putGradients] for a goal.
func (s *share) putGoal(i int, g *goal) {
	slab, perG, perH := &s.slabs[i], float32(1/s.gradientUnit), float32(1/s.hessianUnit)
	kept := uint64(s.settings.rowShare * (1 << 32))
	s.eachRow(i, func(row int, scores, truths []float32, weight float32) {
		gradient, hessian := g.at(scores, truths)
		chance := scramble(s.seed + uint64(slab.first) + uint64(row))
		both := rounded(gradient*weight*perG, hessian*weight*perH, chance)
		binary.LittleEndian.PutUint32(slab.cells[row*s.stride:], both*uint32(bit(chance>>32 < kept)))
	})
}
