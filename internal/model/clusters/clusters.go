// Package clusters is the scorer of k-means and of Gaussian mixtures.
//
// Both work on points: a record's scaled numbers, its categories as ones among zeros, and its pixels.
package clusters

import (
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/model/export"
	"github.com/gradbeam/gradbeam/kernels"
)

// ChunkRows is how many points are scored at once. Every product has this many
// rows, so a point's bits do not depend on how many came with it.
const ChunkRows = 256

// A Model is centres and, for a mixture, the shape of the cloud around each. It must not be changed once it has been used.
type Model struct {
	Width   int       `json:"width"`
	Centres []float32 `json:"centres"`
	// Shares are the clusters' parts of the training rows.
	Shares []float64 `json:"shares"`
	// Factors has for each cluster an upper triangular matrix, whose product with its transpose is the inverse
	// of the covariance; or only its diagonal, if that is all there is. K-means has none.
	Factors []float32 `json:"factors,omitempty"`

	once   sync.Once
	linear export.Clustering
	packed *kernels.PackedMatrix
}

// Count is how many clusters there are.
func (m *Model) Count() int { return len(m.Shares) }

// Centre gives that of one cluster.
func (m *Model) Centre(k int) []float32 { return m.Centres[k*m.Width:][:m.Width] }

// IsMixture reports whether the scores are log densities.
func (m *Model) IsMixture() bool { return m.Factors != nil }

// IsDiagonal reports whether a mixture's numbers vary independently within a cluster.
func (m *Model) IsDiagonal() bool { return len(m.Factors) == len(m.Centres) }

func (m *Model) check() error {
	k, d := m.Count(), m.Width
	if k < 1 || d < 1 || len(m.Centres)/k != d || len(m.Centres)%k != 0 || m.IsMixture() && !m.IsDiagonal() && len(m.Factors) != k*d*d {
		return errors.New("its clusters do not fit each other")
	}
	return nil
}

// prepare writes the scores as one matrix product.
func (m *Model) prepare() {
	k, d, l := m.Count(), m.Width, &m.linear
	*l = export.Clustering{Width: d, Centres: m.Centres, Constants: make([]float32, k), Mixture: m.IsMixture(), Inputs: d, Outputs: k}
	switch {
	case m.IsDiagonal():
		l.Inputs = 2 * d
	case m.IsMixture():
		l.Outputs = k * d
		l.Shifts = make([]float32, k*d)
	}
	l.Weights = make([]float32, l.Inputs*l.Outputs)
	for cluster := range k {
		constant := 0.0
		if m.IsMixture() {
			constant = math.Log(max(m.Shares[cluster], 1e-30)) - float64(d)/2*math.Log(2*math.Pi)
		}
		for i, c := range m.Centre(cluster) {
			switch {
			case !m.IsMixture():
				l.Weights[i*k+cluster] = c
				constant -= float64(c) * float64(c) / 2
			case m.IsDiagonal():
				f := m.Factors[cluster*d+i]
				l.Weights[i*k+cluster], l.Weights[(d+i)*k+cluster] = c*f*f, -f*f/2
				constant += math.Log(float64(f)) - float64(c*f)*float64(c*f)/2
			default:
				row := m.Factors[(cluster*d+i)*d:][:d]
				copy(l.Weights[i*k*d+cluster*d:], row)
				kernels.Axpy(l.Shifts[cluster*d:][:d], row, -c)
				constant += math.Log(float64(row[i]))
			}
		}
		l.Constants[cluster] = float32(constant)
	}
	m.packed = kernels.Float32.PackMatrix(l.Inputs, l.Outputs, kernels.Matrix{Data: l.Weights, Stride: l.Outputs})
}

// A Workspace is one goroutine's memory for scoring.
type Workspace struct{ inputs, products, scores []float32 }

func sized(s *[]float32, n int) []float32 {
	*s = slices.Grow((*s)[:0], n)[:n]
	return *s
}

// Scores gives a score for each of ChunkRows points and each cluster, of which the highest wins. A mixture's
// is the log of the density times the share. Otherwise it is half of |point|² less half the squared distance.
func (m *Model) Scores(w *Workspace, points []float32) []float32 {
	m.once.Do(m.prepare)
	k, d, l := m.Count(), m.Width, &m.linear
	if m.IsDiagonal() {
		inputs := sized(&w.inputs, ChunkRows*2*d)
		for row := range ChunkRows {
			x := points[row*d:][:d]
			copy(inputs[2*row*d:], x)
			kernels.Mul(inputs[(2*row+1)*d:][:d], x, x)
		}
		points = inputs
	}
	x, scores := kernels.Matrix{Data: points, Stride: l.Inputs}, sized(&w.scores, ChunkRows*k)
	if l.Shifts == nil {
		kernels.GemmPacked(ChunkRows, x, m.packed, scores, k, kernels.Epilogue{Bias: l.Constants})
		return scores
	}
	products := sized(&w.products, ChunkRows*k*d)
	kernels.GemmPacked(ChunkRows, x, m.packed, products, k*d, kernels.Epilogue{Bias: l.Shifts})
	for i := range scores {
		var square float32
		for _, y := range products[i*d:][:d] {
			square += y * y
		}
		scores[i] = l.Constants[i%k] - square/2
	}
	return scores
}

// Best gives the first of the highest scores.
func Best(scores []float32) int {
	best, top := 0, scores[0]
	for k, score := range scores {
		if score > top {
			best, top = k, score
		}
	}
	return best
}
