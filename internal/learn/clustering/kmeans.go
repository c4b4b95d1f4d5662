package clustering

import (
	"cmp"
	"slices"

	"github.com/gradbeam/gradbeam/internal/model/clusters"
)

// unit is 1 in the sums of k-means.
const unit = 1 << 20

// A lloyd moves each centre to the mean of its points. Sums are whole numbers, so
// those of the last pass need only be corrected for the points that have changed cluster.
type lloyd struct {
	*points
	// members are the rows that take part, or nil for all.
	members []int32
	// sums has for each cluster those of its points, then of their weights and of their squared lengths.
	sums []int64
}

func newLloyd(p *points, members []int32) *lloyd {
	l := &lloyd{points: p, members: members}
	for i := range l.count() {
		p.assigned[l.member(i)] = -1
	}
	return l
}

func (l *lloyd) count() int {
	if l.members == nil {
		return l.rows
	}
	return len(l.members)
}

func (l *lloyd) member(i int) int {
	if l.members == nil {
		return i
	}
	return int(l.members[i])
}

func (l *lloyd) step(s *state) (settled bool, err error) {
	// Centres have settled when, all together, they move this part of the spread within a cluster.
	const tolerance = 1e-4
	m, stride := s.Model, l.width+2
	changes, err := l.pass(chunksOf(l.count()), m.Count()*stride, func(chunk int, t *tally) { l.assign(m, chunk, t) })
	if err != nil {
		return false, err
	}
	for i, n := range l.sums {
		changes[i] += n
	}
	l.sums = changes
	next := &clusters.Model{Width: l.width, Centres: slices.Clone(m.Centres), Shares: make([]float64, m.Count())}
	var total, moved, inertia float64
	for k := range m.Count() {
		sums, centre := l.sums[k*stride:], next.Centre(k)
		weight := float64(sums[l.width])
		for i := 0; weight > 0 && i < l.width; i++ {
			mean := float32(float64(sums[i]) / weight)
			moved += float64(float64(mean-centre[i]) * float64(mean-centre[i]))
			centre[i] = mean
		}
		next.Shares[k], total, inertia = weight, total+weight, inertia+l.inertia(k)
	}
	total = max(total, 1)
	for k := range next.Shares {
		next.Shares[k] /= total
	}
	s.Model, s.Loss = next, inertia/total*unit
	return moved <= tolerance*s.Loss/float64(l.width), nil
}

// inertia is the weighted sum of the squared distances from a cluster's points to their mean.
func (l *lloyd) inertia(k int) float64 {
	sums, square := l.sums[k*(l.width+2):], 0.0
	for _, sum := range sums[:l.width] {
		square += float64(float64(sum) * float64(sum))
	}
	return max(float64(sums[l.width+1])-square/max(float64(sums[l.width]), 1), 0) / unit
}

func (l *lloyd) assign(m *clusters.Model, chunk int, t *tally) {
	first, d, count := chunk*chunkRows, l.width, m.Count()
	rows := min(chunkRows, l.count()-first)
	x := l.x[first*d:]
	if l.members != nil {
		t.buffer = slices.Grow(t.buffer[:0], chunkRows*d)[:chunkRows*d]
		for i := range rows {
			copy(t.buffer[i*d:], l.row(l.member(first+i)))
		}
		x = t.buffer
	}
	scores := m.Scores(&t.Workspace, x)
	for i := range rows {
		row, best := l.member(first+i), int32(clusters.Best(scores[i*count:][:count]))
		if was := l.assigned[row]; was != best {
			l.move(t.sums, row, was, best)
		}
	}
}

func (l *lloyd) move(sums []int64, row int, from, to int32) {
	d, weight := l.width, l.weights[row]*unit
	l.assigned[row] = to
	gaining := sums[int(to)*(d+2):][:d+2]
	gaining[d], gaining[d+1] = gaining[d]+int64(weight), gaining[d+1]+int64(weight*l.squares[row])
	if from < 0 {
		for i, x := range l.row(row) {
			gaining[i] += int64(weight * x)
		}
		return
	}
	losing := sums[int(from)*(d+2):][:d+2]
	losing[d], losing[d+1] = losing[d]-int64(weight), losing[d+1]-int64(weight*l.squares[row])
	for i, x := range l.row(row) {
		n := int64(weight * x)
		gaining[i], losing[i] = gaining[i]+n, losing[i]-n
	}
}

// A part is one cluster of bisecting k-means, with its rows among a worker's and in the sample.
type part struct {
	members, sampled []int32
	centre           []float32
	share, inertia   float64
	whole            bool // it cannot be split
}

// bisect splits the cluster with the most inertia in two, until there are so many.
func (s *seeder) bisect(p *points, count int) (state, error) {
	all := func(rows int) []int32 {
		members := make([]int32, rows)
		for i := range members {
			members[i] = int32(i)
		}
		return members
	}
	parts := []*part{{members: all(p.rows), sampled: all(s.rows), share: 1}}
	one, whole := state{Model: &clusters.Model{Width: p.width, Centres: make([]float32, p.width), Shares: []float64{1}}}, newLloyd(p, nil)
	if _, err := whole.step(&one); err != nil {
		return one, err
	}
	parts[0].centre, parts[0].inertia = one.Model.Centres, whole.inertia(0)
	total := max(float64(whole.sums[p.width])/unit, 1e-30)
	for len(parts) < count {
		worst := slices.MaxFunc(parts, func(a, b *part) int { return cmp.Compare(a.splittable(), b.splittable()) })
		if worst.splittable() == 0 {
			break
		}
		halves, err := s.halve(p, worst)
		if err != nil {
			return state{}, err
		}
		if worst.whole = halves == nil; !worst.whole {
			*worst, parts = *halves[0], append(parts, halves[1])
		}
	}
	result := state{Model: &clusters.Model{Width: p.width}}
	for _, part := range parts {
		result.Model.Centres, result.Model.Shares = append(result.Model.Centres, part.centre...), append(result.Model.Shares, part.share)
		result.Loss += part.inertia / total
	}
	return result, nil
}

func (p *part) splittable() float64 {
	if p.whole {
		return 0
	}
	return p.inertia
}

// halve gives nil for a part whose sampled points are all the same.
func (s *seeder) halve(p *points, whole *part) (halves []*part, err error) {
	const tries, passes = 3, 20
	if len(whole.sampled) < 2 {
		return nil, nil
	}
	two, err := s.bestOf(tries, 2, whole.sampled)
	if err != nil || two.Model.Count() < 2 {
		return nil, err
	}
	own := newLloyd(p, whole.members)
	if err := settle(&two, own.step, passes); err != nil {
		return nil, err
	}
	for k := range 2 {
		half := &part{members: []int32{}, centre: two.Model.Centre(k), share: whole.share * two.Model.Shares[k], inertia: own.inertia(k)}
		halves = append(halves, half)
	}
	for _, row := range whole.members {
		half := halves[p.assigned[row]]
		half.members = append(half.members, row)
	}
	_, err = newLloyd(s.points, whole.sampled).step(&two)
	for i := 0; err == nil && i < len(whole.sampled); i++ {
		half := halves[s.assigned[whole.sampled[i]]]
		half.sampled = append(half.sampled, whole.sampled[i])
	}
	return halves, err
}
