package clustering

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/sketch"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/model/clusters"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/kernels"
)

// mostChosen is the most clusters that a job gets without asking.
const mostChosen = 12

// A seeder has the first examples, which are a fair sample, and works on them alone.
type seeder struct {
	*points
	random *rand.Rand
}

// begin gives the clusters that the first pass starts from.
func (t *training) begin(ctx context.Context, p *points) (state, error) {
	const mostCells, mostRows, rowsEach, triesFLOPs = 1 << 22, 1 << 14, 16, 1e9
	count := t.Record.Job.Model.Clusters
	rows := min(t.Index.Training.Rows(), int64(max(min(mostCells/t.width, mostRows), rowsEach*max(count, mostChosen))))
	sample, err := t.load(ctx, 0, rows)
	if err != nil {
		return state{}, err
	}
	sample.team, sample.goOn = &learn.Team{Workers: 1}, p.goOn
	s := &seeder{sample.first(sample.rows), rand.New(rand.NewPCG(uint64(t.Record.Job.Train.Seed), mix.String("clusters")))}
	if count == 0 {
		if count, err = s.choose(t.method); err != nil {
			return state{}, err
		}
	}
	if t.method == Bisecting {
		return s.bisect(p, count)
	}
	// Where a try costs little, the best of several is taken.
	tries := min(int(triesFLOPs/(20*float64(rows)*float64(count)*float64(t.width+20))), 10)
	if t.method == Mixture {
		return s.mixtureStart(max(tries/2, 1), count)
	}
	if tries < 2 {
		return state{Model: s.spread(count, nil)}, nil
	}
	return s.bestOf(tries, count, nil)
}

// bestOf runs k-means on some of the sample several times, and gives the tightest clusters.
func (s *seeder) bestOf(tries, count int, members []int32) (best state, err error) {
	const passes = 30
	for range tries {
		try := state{Model: s.spread(count, members)}
		if err := settle(&try, newLloyd(s.points, members).step, passes); err != nil {
			return best, err
		}
		if best.Model == nil || try.Loss < best.Loss {
			best = try
		}
	}
	return best, nil
}

// spread is greedy k-means++: each centre is the best of a few points that are drawn by their squared
// distance from the centres so far. It gives fewer if the points run out.
func (s *seeder) spread(count int, members []int32) *clusters.Model {
	x, weights, squares := s.x, s.weights[:s.rows], s.squares
	if members != nil {
		x, weights, squares = nil, nil, nil
		for _, row := range members {
			x, weights, squares = append(x, s.row(int(row))...), append(weights, s.weights[row]), append(squares, s.squares[row])
		}
	}
	rows, d, draws := len(weights), s.width, 2+int(math.Log(float64(count)))
	m, nearest := &clusters.Model{Width: d}, slices.Repeat([]float32{math.MaxFloat32}, rows)
	drawn, candidates, products := make([]int, draws), make([]float32, draws*d), make([]float32, rows*draws)
	after := func(row, i int) float32 {
		// What is left by rounding counts as no distance.
		both := squares[row] + squares[drawn[i]]
		if distance := both - 2*products[row*draws+i]; distance > 1e-5*both {
			return min(nearest[row], distance)
		}
		return 0
	}
	for odds := make([]float64, rows); m.Count() < count; m.Shares = append(m.Shares, 1/float64(count)) {
		total := 0.0
		for row, weight := range weights {
			total += float64(weight) * float64(nearest[row])
			odds[row] = total
		}
		if total == 0 && m.Count() > 0 {
			break
		}
		for i := range drawn {
			drawn[i], _ = slices.BinarySearch(odds, (1-s.random.Float64())*total)
			copy(candidates[i*d:], x[drawn[i]*d:][:d])
		}
		kernels.Gemm(rows, draws, d, kernels.Matrix{Data: x, Stride: d}, kernels.Matrix{Data: candidates, Stride: d, Trans: true},
			products, draws, kernels.Epilogue{})
		left := make([]float64, draws)
		for row, weight := range weights {
			for i := range left {
				left[i] += float64(weight) * float64(after(row, i))
			}
		}
		best := slices.Index(left, slices.Min(left))
		for row := range nearest {
			nearest[row] = after(row, best)
		}
		m.Centres = append(m.Centres, candidates[best*d:][:d]...)
	}
	return m
}

// choose gives the count of clusters with the best silhouette or, for a mixture, the best Bayesian information criterion.
func (s *seeder) choose(method Learner) (chosen int, err error) {
	const mostRows, tries = 4096, 3
	small := &seeder{s.first(mostRows), s.random}
	chosen, best := min(2, s.rows), math.Inf(-1)
	for count := 2; count <= min(mostChosen, small.rows/2); count++ {
		var merit float64
		if method == Mixture {
			merit, err = small.evidence(count)
		} else {
			merit, err = small.silhouette(tries, count)
		}
		if err != nil {
			return 0, err
		}
		if merit > best {
			chosen, best = count, merit
		}
	}
	return chosen, nil
}

func (s *seeder) silhouette(tries, count int) (float64, error) {
	const mostMembers = 1000
	found, err := s.bestOf(tries, count, nil)
	if err != nil {
		return 0, err
	}
	if _, err := newLloyd(s.points, nil).step(&found); err != nil {
		return 0, err
	}
	members := make([]sketch.Item[metrics.Member], min(s.rows, mostMembers))
	for row := range members {
		members[row] = sketch.Item[metrics.Member]{Count: 1, Value: metrics.Member{Cluster: int(s.assigned[row]), Point: s.row(row)}}
	}
	return metrics.Silhouette(members, count), nil
}
