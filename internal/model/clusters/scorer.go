package clusters

import (
	"encoding/json"
	"fmt"
	"math"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/kernels"
)

// Kind is the value of [model.ScorerKey] for clusters.
const Kind = "clusters"

const modelKey = "gradbeam.clusters"

// A Scorer is a model with its features.
type Scorer struct {
	*Model
	spec *features.Spec
}

// New checks that a model is sound, and fits its features.
func New(m *Model, spec *features.Spec) (*Scorer, error) {
	if width := Width(spec); m.Width != width || spec.Label.Task != features.Cluster {
		return nil, fmt.Errorf("its centres have %d numbers, and its features give %d", m.Width, width)
	}
	return &Scorer{m, spec}, m.check()
}

// Width is how many numbers a point has.
func Width(spec *features.Spec) (width int) {
	for _, in := range spec.Inputs() {
		size := 1
		for _, n := range in.Shape {
			size *= n
		}
		width += size
	}
	return width
}

// Points writes the point of each record into dst.
func Points(dst []float32, feeder *features.Feeder, records [][]byte) {
	tensors := feeder.Feed(records, nil)
	for row := range records {
		for _, t := range tensors {
			size := len(t.Floats) / len(records)
			dst = dst[copy(dst, t.Floats[row*size:][:size]):]
		}
	}
}

// Spec implements [model.Scorer].
func (s *Scorer) Spec() *features.Spec { return s.spec }

// Rows implements [model.Scorer].
func (s *Scorer) Rows() int { return ChunkRows }

// FLOPs implements [model.Scorer].
func (s *Scorer) FLOPs() int64 { return 2 * int64(len(s.Centres)+len(s.Factors)) }

// Score implements [model.Scorer]. There is a score for each cluster, also where there are two.
func (s *Scorer) Score(records [][]byte, visit func(i int, scores []float32)) error {
	s.Assign(records, func(i int, a Assignment) { visit(i, a.Scores) })
	return nil
}

// An Assignment is a record's place among the clusters. Its slices are valid during a visit.
type Assignment struct {
	Cluster       int
	Point, Scores []float32
	// Distance is to the cluster's centre.
	Distance float64
}

// Assign visits each record in turn.
func (s *Scorer) Assign(records [][]byte, visit func(i int, a Assignment)) {
	var w Workspace
	k, d, feeder := s.Count(), s.Width, s.spec.NewFeeder(job.Augment{})
	points, offset := make([]float32, ChunkRows*d), make([]float32, d)
	for first := 0; first < len(records); first += ChunkRows {
		part := records[first:min(first+ChunkRows, len(records))]
		Points(points, feeder, part)
		scores := s.Scores(&w, points)
		for row := range part {
			a := Assignment{Point: points[row*d:][:d], Scores: scores[row*k:][:k]}
			a.Cluster = Best(a.Scores)
			kernels.Sub(offset, a.Point, s.Centre(a.Cluster))
			a.Distance = math.Sqrt(kernels.Dot(offset, offset))
			visit(first+row, a)
		}
	}
}

// Marshal implements [model.Scorer].
func (s *Scorer) Marshal() ([]byte, error) {
	metadata, err := model.NewMetadata(s.spec)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(s.Model)
	if err != nil {
		return nil, fmt.Errorf("saving the clusters: %w", err)
	}
	metadata[model.ScorerKey], metadata[modelKey] = Kind, string(text)
	metadata[model.ChecksumKey] = metadata.Checksum(modelKey)
	s.once.Do(s.prepare)
	return s.linear.Marshal(s.spec, metadata)
}

// Read is the [model.Reader] of clusters.
func Read(file model.File) (model.Scorer, error) {
	spec, err := file.Metadata.Verified(modelKey)
	if err != nil {
		return nil, err
	}
	m := new(Model)
	if err := json.Unmarshal([]byte(file.Metadata[modelKey]), m); err != nil {
		return nil, model.Damaged(err)
	}
	s, err := New(m, spec)
	if err != nil {
		return nil, model.Damaged(err)
	}
	return s, nil
}
