package predictor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/backends"
	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/internal/model/network"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/nn"
)

// classesKey is the metadata that nn sets for scikit-learn's models.
const classesKey = "gradbeam.classes"

// A loader reads a model and the files that go with it.
type loader struct {
	ctx   context.Context
	path  string
	setup Setup
	sums  []uint64 // of every file read
}

func (l *loader) beside(name string) ([]byte, error) {
	return l.read(storage.Join(storage.Dir(l.path), name))
}

func (l *loader) load(data []byte) (*Predictor, error) {
	engine, err := backends.Named(l.setup)
	if err != nil {
		return nil, err
	}
	if hub.IsCheckpoint(l.path) {
		return l.loadCheckpoint(data, engine)
	}
	metadata := model.ReadMetadata(data)
	if !metadata.Ours() {
		if p, err := l.loadImported(data, engine != nil); p != nil || err != nil {
			return p, err
		}
		return l.loadForeign(data, engine)
	}
	if err := metadata.CheckVersion(); err != nil {
		return nil, err
	}
	read, known := Scorers[metadata[model.ScorerKey]]
	if !known {
		return nil, fmt.Errorf("it is a model of the kind %q, which this gradbeam cannot read (upgrade gradbeam)", metadata[model.ScorerKey])
	}
	scorer, err := read(model.File{Data: data, Metadata: metadata, Beside: l.beside})
	if err != nil {
		return nil, err
	}
	if s := l.setup; s.Labels != "" || s.Scores != "" || s.WantsImages() || s.WantsText() || s.AdjustsPooling() {
		return nil, errors.New("gradbeam trained it, so it holds its own labels and preprocessing (leave those settings out)")
	}
	p := New(scorer)
	return p, p.setView(engine, l.setup.Output)
}

// setView has our own network run on an engine, or give other tensors than its scores.
func (p *Predictor) setView(engine nn.Engine, outputs []string) (err error) {
	if engine == nil && len(outputs) == 0 {
		return nil
	}
	scorer, ok := p.Scorer.(*network.Scorer)
	if !ok {
		return errNoNetwork(outputs)
	}
	p.view = p.Network
	if engine != nil {
		// Our file takes raw columns. The engine gets the network within it.
		if p.view, err = moved(p.Network, engine); err != nil {
			return err
		}
	}
	if p.view, err = selectOutputs(p.view, outputs); err != nil {
		return err
	}
	scorer = scorer.Running(p.view)
	p.Scorer = scorer
	if len(outputs) > 0 {
		p.tensors, p.widths = scorer, sync.OnceValues(p.measureTensors)
	}
	return nil
}

func (l *loader) loadForeign(data []byte, engine nn.Engine) (*Predictor, error) {
	options := []nn.ONNXOption{nn.ExternalFiles(l.beside)}
	if engine != nil {
		options = append(options, nn.RunOn(engine))
	}
	m, metadata, err := nn.UnmarshalONNX(data, options...)
	if _, unsupported := errors.AsType[*nn.UnsupportedError](err); unsupported && engine == nil {
		return nil, fmt.Errorf("%w\n`predict.engine=onnxruntime` runs models that gradbeam's own engine cannot", err)
	}
	if err != nil {
		return nil, err
	}
	card, err := l.cardOfExport(m)
	if err != nil {
		return nil, err
	}
	p, err := l.newPredictor(m, card)
	if err == nil {
		p.named = namedClasses(metadata[classesKey])
	}
	return p, err
}

func selectOutputs(m *nn.Model, names []string) (*nn.Model, error) {
	switch {
	case len(names) == 0:
		return m, nil
	case hasOutput(m, Embedding) || !slices.Contains(names, Embedding):
		return m.WithOutputs(names...)
	case len(names) > 1:
		return nil, errors.New("the embedding cannot be written together with other tensors (run predict once for each)")
	}
	return m.Embedding()
}
