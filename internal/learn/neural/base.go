package neural

import (
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/nn"
)

// traits are what the weights of another program's network tell about how to train it.
type traits struct {
	// untrained is set if they are still the random numbers that they began as.
	untrained bool
	// batchNorm is set if it has kept its own, and folded if its convolutions have none.
	batchNorm, folded bool
	// scale is the root mean square of the weights of a layer, one of the smaller.
	scale float64
	// width is that of its embeddings, if it has any.
	width int
}

// leastJudged is the size from which a matrix shows whether it has been trained.
const leastJudged = 512

func examine(m *nn.Model) (b traits) {
	var scales []float64
	var convolutions, random, trained int
	for _, p := range m.Params() {
		b.batchNorm = b.batchNorm || p.Kind == nn.Statistic || p.Kind == nn.Frozen && len(p.Shape) == 1
		if p.Kind == nn.Rows {
			b.width = max(b.width, p.Shape[len(p.Shape)-1])
		}
		if len(p.Shape) < 2 || p.Kind == nn.Rows || p.Size() == 0 {
			continue
		}
		if len(p.Shape) == 4 {
			convolutions++
		}
		weights := m.Weights()[p.Offset:][:p.Size()]
		_, squares := moments(weights, func(w float64) float64 { return w })
		scales = append(scales, math.Sqrt(squares))
		switch {
		case p.Size() < leastJudged || p.Shape[0] == 1 || p.Shape[0] == p.Size():
		case looksRandom(weights, p.Shape[0]):
			random++
		default:
			trained++
		}
	}
	if slices.Sort(scales); len(scales) > 0 {
		b.scale = scales[len(scales)/4]
	}
	b.untrained, b.folded = random > 0 && trained == 0, convolutions > 1 && !b.batchNorm
	return b
}

func moments(weights []float32, measure func(float64) float64) (mean, meanSquare float64) {
	for _, w := range weights {
		x := measure(float64(w))
		mean, meanSquare = mean+x, meanSquare+float64(x*x)
	}
	return mean / float64(len(weights)), meanSquare / float64(len(weights))
}

// looksRandom reports whether a matrix's rows, and its columns, differ in their means and
// their sizes no more than chance would have them. Training sets them far apart.
func looksRandom(weights []float32, rows int) bool {
	for _, measure := range []func(float64) float64{func(w float64) float64 { return w }, math.Abs} {
		mean, meanSquare := moments(weights, measure)
		columns := len(weights) / rows
		byRow, byColumn := make([]float64, rows), make([]float64, columns)
		for i, w := range weights {
			off := measure(float64(w)) - mean
			byRow[i/columns] += off
			byColumn[i%columns] += off
		}
		variance := meanSquare - float64(mean*mean)
		if exceedsChance(byRow, variance*float64(columns)) || exceedsChance(byColumn, variance*float64(rows)) {
			return false
		}
	}
	return true
}

// exceedsChance is a chi-squared test of sums that should have this variance.
func exceedsChance(sums []float64, variance float64) bool {
	const deviations = 8
	var squares float64
	for _, sum := range sums {
		squares += float64(sum * sum)
	}
	n := float64(len(sums))
	return squares > variance*(n+float64(deviations*math.Sqrt(2*n)))
}

// rate is a step of Adam that is small beside the weights. BatchNorm undoes
// any change in a layer's scale, so with it they bear more, as do those of a narrow text model.
// Convolutions that have rows enough go further, since images may be far from those that they knew.
func (b traits) rate(rows int64) float32 {
	share, most := 5e-4, 2e-4
	switch {
	case b.batchNorm:
		share, most = 8e-3, 2e-3
	case b.folded && rows >= fewRows:
		share = 5e-3
	case b.width > 0:
		share, most = min(0.75/float64(b.width), 2e-3), 1e-4
	}
	rate := min(max(share*b.scale, 2e-6), most)
	unit := math.Pow10(int(math.Floor(math.Log10(rate))))
	return float32(math.Round(rate/unit) * unit)
}

// remark tells the user what was noticed.
func (b traits) remark() string {
	switch {
	case b.untrained:
		return " (its weights look untrained, so the defaults are those for a new network)"
	case b.folded:
		return " (its convolutions have no BatchNorm, as when an export folds it, so the default rate is lower)"
	}
	return ""
}
