// Package network is the scorer of neural networks.
package network

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/nn"
)

// A Scorer is a network with what it was trained with.
type Scorer struct {
	network *nn.Model
	// runs gives network, or what [Scorer.Running] put in its place, and its best batch.
	runs         func() (*nn.Model, int)
	spec         *features.Spec
	classWeights []float32
	flops        func() int64
}

// New takes a network whose outputs, flattened and joined, are the scores of
// the spec's targets. classWeights are those of its training, or nil.
func New(network *nn.Model, spec *features.Spec, classWeights []float32) *Scorer {
	s := Scorer{network: network, spec: spec, classWeights: classWeights, flops: sync.OnceValue(network.FLOPs)}
	return s.Running(network)
}

// Running gives a scorer that runs a view of the network: on another engine, in another precision or with other outputs.
func (s Scorer) Running(view *nn.Model) *Scorer {
	s.runs = sync.OnceValues(func() (*nn.Model, int) {
		view, inputs := s.withoutLoss(view), s.spec.Inputs()
		if i := slices.IndexFunc(inputs, features.Input.IsText); i >= 0 && inputs[i].Padding == 0 {
			view = view.WithMask(inputs[i].Name) // a text that is padded with zeros is its own mask
		}
		blank := [][]byte{make([]byte, s.spec.RecordSize())}
		return view, view.BestBatch(s.spec.NewFeeder(job.Augment{}).Feed(blank, nil)...)
	})
	return &s
}

// WithSpec implements [model.Respecifier].
func (s *Scorer) WithSpec(spec *features.Spec) model.Scorer {
	return New(s.network, spec, s.classWeights)
}

// Network gives the network itself.
func (s *Scorer) Network() *nn.Model { return s.network }

// ClassWeights gives those of training, or nil.
func (s *Scorer) ClassWeights() []float32 { return s.classWeights }

// Spec implements [model.Scorer].
func (s *Scorer) Spec() *features.Spec { return s.spec }

// FLOPs implements [model.Scorer].
func (s *Scorer) FLOPs() int64 { return s.flops() }

// Rows implements [model.Scorer].
func (s *Scorer) Rows() int {
	_, batch := s.runs()
	return batch * nn.Threads()
}

// Run runs the network on records, and calls visit for each one in turn
// with the results of its run and its slot in them.
func (s *Scorer) Run(records [][]byte, visit func(i, slot int, results []nn.Tensor)) error {
	if len(records) == 0 {
		return nil
	}
	runs, _ := s.runs()
	feeder := s.spec.NewFeeder(job.Augment{})
	for start, most := 0, s.Rows(); start < len(records); start += most {
		some := records[start:min(start+most, len(records))]
		results, err := runs.RunRows(feeder.Feed(some, nil)...)
		if err != nil {
			return fmt.Errorf("running the model: %w", err)
		}
		for slot := range some {
			visit(start+slot, slot, results)
		}
	}
	return nil
}

// Score calls visit with each record's logits in turn, corrected for class
// weights. They are valid during that call.
func (s *Scorer) Score(records [][]byte, visit func(i int, logits []float32)) error {
	offsets, logits := s.offsets(), make([]float32, 0, s.spec.Scores())
	return s.Run(records, func(i, slot int, results []nn.Tensor) {
		logits = appendScores(logits[:0], results, slot)
		for j, offset := range offsets {
			logits[j] -= offset
		}
		visit(i, logits)
	})
}

// offsets returns what class weights added to each logit: training with weight
// w on a class multiplies its odds by w.
func (s *Scorer) offsets() (offsets []float32) {
	if w := s.classWeights; len(w) == 2 {
		return []float32{float32(math.Log(float64(w[1]) / float64(w[0])))}
	}
	for _, w := range s.classWeights {
		offsets = append(offsets, float32(math.Log(float64(w))))
	}
	return offsets
}
