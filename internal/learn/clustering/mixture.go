package clustering

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gradbeam/gradbeam/internal/model/clusters"
	"github.com/gradbeam/gradbeam/kernels"
)

const (
	// widestFull is the most numbers a point may have for its clusters to get whole covariance matrices.
	widestFull = 64
	// These are added to each variance, so that no cluster shrinks onto one value.
	// A diagonal model needs more, since its scores are differences of large products.
	fullRidge, diagonalRidge = 1e-6, 1e-3
	// fineUnit is 1 in a mixture's sums.
	fineUnit = 1 << 24
)

func (p *points) isDiagonal() bool { return p.width > widestFull || p.width == 1 }

// moments is how many sums a cluster has. A whole matrix has a last row and column for the weights.
func (p *points) moments() int {
	if p.isDiagonal() {
		return 2*p.width + 1
	}
	return (p.width + 1) * (p.width + 1)
}

// mixtureStart gives the likeliest of several mixtures on the sample, each begun from k-means.
func (s *seeder) mixtureStart(tries, count int) (best state, err error) {
	const passes = 10
	for range tries {
		try, err := s.bestOf(2, count, nil)
		if err == nil {
			err = settle(&try, s.mixtureStep, passes)
		}
		if err != nil {
			return best, err
		}
		if best.Model == nil || try.Loss < best.Loss {
			best = try
		}
	}
	best.Loss = math.MaxFloat32 // the sample's says nothing of whether all rows have settled
	return best, nil
}

// evidence is minus the Bayesian information criterion of a mixture on the sample.
func (s *seeder) evidence(count int) (float64, error) {
	const passes = 30
	found, err := s.mixtureStart(1, count)
	if err == nil {
		err = settle(&found, s.mixtureStep, passes)
	}
	d, rows := s.width, float64(s.rows)
	parameters := 1 + d + d*(d+1)/2
	if s.isDiagonal() {
		parameters = 1 + 2*d
	}
	return -2*rows*found.Loss - float64(count*parameters)*math.Log(rows), err
}

// mixtureStep is one of expectation and maximisation. It also takes the centres of k-means, whose points belong to one each.
func (p *points) mixtureStep(s *state) (settled bool, err error) {
	const tolerance = 5e-4
	m, size := s.Model, p.moments()
	sums, err := p.pass(chunksOf(p.rows), m.Count()*size+1, func(chunk int, t *tally) { p.expect(m, chunk, t) })
	if err != nil {
		return false, err
	}
	next, total := &clusters.Model{Width: p.width, Centres: slices.Clone(m.Centres)}, 0.0
	for k := range m.Count() {
		own := sums[k*size:][:size]
		weight := max(float64(own[size-1]), 1)
		next.Shares, total = append(next.Shares, weight), total+weight
		mean := func(i int) float64 { return float64(own[i]) / weight }
		if p.isDiagonal() {
			next.Factors = appendDiagonal(next.Factors, next.Centre(k), mean)
		} else {
			next.Factors = appendFactor(next.Factors, next.Centre(k), mean)
		}
	}
	for k := range next.Shares {
		next.Shares[k] /= total
	}
	loss := float64(sums[len(sums)-1]) / total
	if !m.IsMixture() {
		loss = math.MaxFloat32
	}
	settled = m.IsMixture() && s.Loss-loss < tolerance // only rounding can raise it
	s.Model, s.Loss = next, loss
	return settled, nil
}

// expect adds a chunk's moments under each cluster's share in each point. Whole matrices are taken about the cluster's centre.
func (p *points) expect(m *clusters.Model, chunk int, t *tally) {
	first, d, count, size := chunk*chunkRows, p.width, m.Count(), p.moments()
	rows, x := min(chunkRows, p.rows-first), p.x[first*d:]
	shares, loss := m.Scores(&t.Workspace, x), 0.0
	for i := range rows {
		loss -= float64(p.weights[first+i]) * share(shares[i*count:][:count], p.weights[first+i], m.IsMixture())
	}
	t.sums[len(t.sums)-1] += int64(loss * fineUnit)
	t.buffer = slices.Grow(t.buffer[:0], (2*d+2)*chunkRows+count*size)[:(2*d+2)*chunkRows+count*size]
	moments, spare := t.buffer[:count*size], t.buffer[count*size:]
	if p.isDiagonal() {
		for i := range rows {
			point, row := x[i*d:][:d], spare[i*size:]
			copy(row, point)
			kernels.Mul(row[d:2*d], point, point)
			row[2*d] = 1
		}
		kernels.Gemm(count, size, rows, kernels.Matrix{Data: shares, Stride: count, Trans: true}, kernels.Matrix{Data: spare, Stride: size},
			moments, size, kernels.Epilogue{})
	}
	for k := 0; !p.isDiagonal() && k < count; k++ {
		// Most points have no share in most clusters.
		n, centre := 0, m.Centre(k)
		for i := range rows {
			if s := shares[i*count+k]; s > 0 {
				root, row := float32(math.Sqrt(float64(s))), spare[n*(d+1):][:d+1]
				for j, value := range x[i*d:][:d] {
					row[j] = root * (value - centre[j])
				}
				row[d], n = root, n+1
			}
		}
		kernels.Gemm(d+1, d+1, n, kernels.Matrix{Data: spare, Stride: d + 1, Trans: true}, kernels.Matrix{Data: spare, Stride: d + 1},
			moments[k*size:], d+1, kernels.Epilogue{})
	}
	for i, sum := range moments {
		t.sums[i] += int64(math.Round(float64(sum) * fineUnit))
	}
}

// share turns a point's scores into each cluster's share in its weight, and gives the log of its density.
func share(scores []float32, weight float32, soft bool) float64 {
	const negligible = -14
	best := clusters.Best(scores)
	top, total := scores[best], float32(0)
	for k, score := range scores {
		scores[k] = 0
		if k == best {
			scores[k] = 1
		} else if soft && score-top > negligible {
			scores[k] = float32(math.Exp(float64(score - top)))
		}
		total += scores[k]
	}
	for k := range scores {
		scores[k] *= weight / total
	}
	return max(float64(top)+math.Log(float64(total)), -1e6)
}

// appendDiagonal also moves the centre. mean gives those of the numbers, and then of their squares.
func appendDiagonal(factors, centre []float32, mean func(int) float64) []float32 {
	for i := range centre {
		centre[i] = float32(mean(i))
		factors = append(factors, float32(1/math.Sqrt(max(mean(len(centre)+i)-mean(i)*mean(i), 0)+diagonalRidge)))
	}
	return factors
}

// appendFactor also moves the centre. mean gives the elements of the matrix of moments.
func appendFactor(factors, centre []float32, mean func(int) float64) []float32 {
	d := len(centre)
	shift := func(i int) float64 { return mean(i*(d+1) + d) }
	covariance := mat.NewSymDense(d, nil)
	var cholesky mat.Cholesky
	// Rounding can leave the matrix short of positive, by less than some larger ridge.
	for ridge, positive := fullRidge, false; !positive; ridge *= 10 {
		for i := range d {
			for j := range i {
				covariance.SetSym(i, j, mean(i*(d+1)+j)-shift(i)*shift(j))
			}
			covariance.SetSym(i, i, mean(i*(d+1)+i)-shift(i)*shift(i)+ridge)
		}
		positive = cholesky.Factorize(covariance)
	}
	var inverse mat.TriDense
	_ = inverse.InverseTri(cholesky.RawU()) // its only complaint is a wide range of variances
	for i := range d {
		centre[i] += float32(shift(i))
		for j := range d {
			factors = append(factors, float32(inverse.At(i, j)))
		}
	}
	return factors
}
