package metrics

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/sketch"
)

type clustering struct {
	Inertia sketch.Sum
	Sizes   []int64
	// Members is by their hashes, as a regression's Pairs is.
	Members sketch.Sample[Member]
}

// A Member is a point with its cluster.
type Member struct {
	Cluster int
	Point   []float32
}

// NewClustering returns an empty tally for a model with so many clusters.
func NewClustering(clusters int) *Tally {
	return &Tally{totals: totals{Clustering: &clustering{Sizes: make([]int64, clusters)}}}
}

// AddMember counts a row that lies so far from its cluster's centre. It keeps no reference to the point.
func (t *Tally) AddMember(m Member, distance float64, weight float32) {
	t.countRow(weight)
	if !finite(distance * float64(weight)) {
		t.totals.NonFinite++
		return
	}
	c := t.totals.Clustering
	c.Sizes[m.Cluster]++
	c.Inertia.AddProduct(float64(weight)*distance, distance)
	// The silhouette takes the square of the sample, times the points' length.
	c.Members.Limit(min(max(int(math.Sqrt(2e9/float64(len(m.Point)))), 500), 5000))
	if key := mix.Bytes(arrow.Float32Traits.CastToBytes(m.Point)); c.Members.Wants(key) {
		c.Members.Add(key, Member{m.Cluster, slices.Clone(m.Point)})
	}
}

func (c *clustering) merge(d *clustering) {
	c.Inertia.Merge(&d.Inertia)
	c.Members.Merge(&d.Members)
	c.Sizes = append(c.Sizes, make([]int64, max(len(d.Sizes)-len(c.Sizes), 0))...)
	for k, n := range d.Sizes {
		c.Sizes[k] += n
	}
}

func (c *clustering) fill(r *Report) {
	r.Inertia, r.Sizes = figure(c.Inertia.Float64()), slices.Clone(c.Sizes)
	r.Silhouette = figure(Silhouette(c.Members.Items(), len(c.Sizes)))
}

// Silhouette is the mean, over the members, of how much nearer each lies to the others of its cluster
// than to those of the next. It is NaN unless two of the clusters have members.
func Silhouette(members []sketch.Item[Member], clusters int) float64 {
	sizes := make([]float64, clusters)
	for _, m := range members {
		sizes[m.Value.Cluster] += float64(m.Count)
	}
	if len(slices.DeleteFunc(slices.Clone(sizes), func(n float64) bool { return n == 0 })) < 2 {
		return math.NaN()
	}
	var total, rows float64
	distances := make([]float64, clusters)
	for _, m := range members {
		clear(distances)
		for _, other := range members {
			distances[other.Value.Cluster] += float64(float64(other.Count) * distance(m.Value.Point, other.Value.Point))
		}
		own, next := distances[m.Value.Cluster]/(sizes[m.Value.Cluster]-1), math.Inf(1)
		for k, size := range sizes {
			if k != m.Value.Cluster && size > 0 {
				next = min(next, distances[k]/size)
			}
		}
		// A cluster's only member counts as 0.
		if score := (next - own) / max(next, own); finite(score) {
			total += float64(score * float64(m.Count))
		}
		rows += float64(m.Count)
	}
	return total / rows
}

func distance(a, b []float32) float64 {
	var s0, s1, s2, s3 float32
	for b = b[:len(a)]; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		d0, d1, d2, d3 := a[0]-b[0], a[1]-b[1], a[2]-b[2], a[3]-b[3]
		s0, s1, s2, s3 = s0+d0*d0, s1+d1*d1, s2+d2*d2, s3+d3*d3
	}
	for i, x := range a {
		s0 += (x - b[i]) * (x - b[i])
	}
	return math.Sqrt(float64(s0 + s1 + s2 + s3))
}
