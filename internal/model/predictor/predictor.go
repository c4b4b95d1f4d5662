// Package predictor opens a model's file, ours or another program's, and applies
// it to rows. It runs no pipeline.
package predictor

import (
	"time"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/clusters"
	"github.com/gradbeam/gradbeam/internal/model/imported"
	"github.com/gradbeam/gradbeam/internal/model/network"
	"github.com/gradbeam/gradbeam/internal/model/trees"
	"github.com/gradbeam/gradbeam/nn"
)

// Scorers is the table of scorers, by the value of [model.ScorerKey].
var Scorers = map[string]model.Reader{
	"":            network.Read,
	trees.Kind:    trees.Read,
	clusters.Kind: clusters.Read,
}

// A Predictor is a model with its preprocessing. Its methods are safe for
// concurrent use.
type Predictor struct {
	// Scorer and Spec are nil for a foreign model: one that gradbeam did not train.
	Scorer model.Scorer
	Spec   *features.Spec
	// Network is nil for a model that is none.
	Network *nn.Model

	id       string
	view     *nn.Model                // what is run: Network on its engine, with the chosen outputs
	tensors  *network.Scorer          // set if our own network gives tensors, not scores
	widths   func() ([]Output, error) // of those tensors
	foreign  *foreign
	imported *imported.Model // set if the Scorer is another program's model of a table
	named    []string        // the classes that a foreign file names

	precision nn.Precision
	onEngine  bool // it runs on another than ours
	onDevice  bool

	loading  time.Duration
	fileSize int64
}

// New gives the predictor of a model that gradbeam trained.
func New(scorer model.Scorer) *Predictor {
	p := &Predictor{Scorer: scorer, Spec: scorer.Spec()}
	if n, ok := scorer.(*network.Scorer); ok {
		p.Network = n.Network()
	}
	return p
}

// Marshal returns the content of model.onnx.
func (p *Predictor) Marshal() ([]byte, error) { return p.Scorer.Marshal() }

// ID tells the model that was read from any other: it is a hash of its file,
// external weights, labels and tokenizer.
func (p *Predictor) ID() string { return p.id }

// Loading tells how long the model took to load into the process's pool, and the size of its file.
func (p *Predictor) Loading() (took time.Duration, bytes int64) { return p.loading, p.fileSize }

// Classes returns the original labels of a classifier, else nil. With two, the
// second is the positive one.
func (p *Predictor) Classes() []string {
	if p.Spec == nil {
		return nil
	}
	return p.Spec.Label.Classes
}
