package predictor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/nn"
)

// The outputs of exported encoders.
const (
	hiddenOutput   = "last_hidden_state"
	sentenceOutput = "sentence_embedding"
)

// folder gives the files in dir. As in Hugging Face's repositories, they may lie above a folder called onnx.
func (l *loader) folder(dir string) hub.Folder {
	return hub.Folder{Path: dir, Read: func(name string) ([]byte, error) {
		data, err := l.read(storage.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) && storage.Base(dir) == "onnx" {
			return l.read(storage.Join(storage.Dir(dir), name))
		}
		return data, err
	}}
}

func (l *loader) ownFolder() hub.Folder { return l.folder(storage.Dir(l.path)) }

// loadCheckpoint builds a model that transformers or timm saved.
func (l *loader) loadCheckpoint(data []byte, engine nn.Engine) (*Predictor, error) {
	files := l.ownFolder()
	card, err := files.Card()
	if err != nil {
		return nil, err
	}
	recipe, _ := files.Recipe() // what is wrong with it shows when the model turns out to take images
	crop := l.setup.Image.Crop
	m, err := files.Build(card, l.path, data, cmp.Or(crop, recipe.Height, usualSide), cmp.Or(crop, recipe.Width, usualSide))
	if err == nil && engine != nil {
		m, err = moved(m, engine)
	}
	if err != nil {
		return nil, err
	}
	return l.newPredictor(m, card)
}

// moved gives a network that runs on engine.
func moved(m *nn.Model, engine nn.Engine) (*nn.Model, error) {
	file, err := m.MarshalONNX(nil)
	if err != nil {
		return nil, err
	}
	m, _, err = nn.UnmarshalONNX(file, nn.RunOn(engine))
	return m, err
}

// cardOfExport reads the files beside an ONNX file. They count only if the model gives what they lead one to expect.
func (l *loader) cardOfExport(m *nn.Model) (hub.Card, error) {
	inputs, out := m.Inputs(), m.Outputs()[0]
	takesText := slices.ContainsFunc(inputs, func(in nn.ValueInfo) bool { return in.Name == idsInput })
	if !takesText && !takesImages(m) || l.wantsTensors() {
		return hub.Card{}, nil
	}
	card, err := l.ownFolder().Card()
	rank := len(out.Shape)
	hasClasses := rank > 1 && (card.Labels == nil || out.Shape[rank-1] < 0 || out.Shape[rank-1] == len(card.Labels))
	knowsPooling := takesText || rank != 3 || slices.Contains([]string{"vit", "deit", "dinov2"}, card.Architecture)
	switch {
	case card.Kind == hub.Unstated:
	case card.Kind == hub.Encoder && !takesText && rank == 2 && out.Name != "logits" && len(m.Outputs()) == 1: // features of an image
	case out.Name == hiddenOutput && knowsPooling, hasOutput(m, sentenceOutput):
		card.Kind = hub.Encoder
	case card.Kind == hub.Encoder && card.Pooling.Modes != nil && out.Name != "logits":
	case card.Kind == hub.Classifier && rank == 2 && hasClasses:
	case card.Kind == hub.Tagger && rank == 3 && hasClasses:
	default:
		card = hub.Card{}
	}
	return card, err
}

func takesImages(m *nn.Model) bool {
	inputs := m.Inputs()
	return len(inputs) == 1 && len(inputs[0].Shape) == 4 && inputs[0].DType == nn.Float32
}

func hasOutput(m *nn.Model, name string) bool {
	return slices.ContainsFunc(m.Outputs(), func(out nn.ValueInfo) bool { return out.Name == name })
}

// wantsTensors reports whether the user has named tensors of the network itself.
func (l *loader) wantsTensors() bool {
	return len(l.setup.Output) > 0 && !slices.Contains(l.setup.Output, Embedding)
}

// newPredictor puts a foreign network to work as its card and the settings say.
func (l *loader) newPredictor(m *nn.Model, card hub.Card) (*Predictor, error) {
	f, err := l.newForeign(m, card)
	if err != nil {
		return nil, err
	}
	s := l.setup
	switch encodes := card.Kind == hub.Encoder || card.Kind == hub.OtherHead || card.Kind == hub.Unstated && s.Pooling != ""; {
	case encodes && !l.wantsTensors():
		if m, err = f.pooled(m); err != nil {
			return nil, err
		}
	case s.AdjustsPooling():
		return nil, errors.New("`predict.pooling`, predict.normalize and predict.dense are for the embedding of an encoder (leave them out)")
	}
	if f.network, err = selectOutputs(m, s.Output); err != nil {
		return nil, err
	}
	f.task = f.chooseTask()
	return &Predictor{Network: m, view: f.network, foreign: f}, nil
}

// pooled gives the encoder with the one output "embedding".
func (f *foreign) pooled(m *nn.Model) (_ *nn.Model, err error) {
	s, pooling := f.setup, f.card.Pooling
	if s.Pooling == "" && hasOutput(m, sentenceOutput) {
		if m, err = m.WithOutputs(sentenceOutput); err != nil {
			return nil, err
		}
	}
	rank := len(m.Outputs()[0].Shape)
	switch {
	case rank != 3 && s.Pooling != "":
		return nil, errors.New("it gives no tokens to pool (leave `predict.pooling` out)")
	case rank != 3:
		pooling.Modes = nil
	case s.Pooling != "":
		pooling.Modes = []string{s.Pooling}
	case pooling.Modes == nil && takesImages(m):
		pooling.Modes = []string{"cls"}
	case pooling.Modes == nil:
		pooling.Modes = []string{"mean"}
	}
	dropsDense := rank == 2 || s.Dense != nil && !*s.Dense // a graph that pools has its dense layers too
	pooling.Then = slices.DeleteFunc(slices.Clone(pooling.Then), func(p nn.Projection) bool {
		return p.UnitLength && s.Normalize != nil || dropsDense && (p.Weight.Floats != nil || p.Scale.Floats != nil)
	})
	if s.Normalize != nil && *s.Normalize {
		pooling.Then = append(pooling.Then, nn.Projection{UnitLength: true})
	}
	if f.card.SkipsPrompt && f.prompt != "" && f.tokenizer != nil {
		pooling.Skip = len(f.tokenizer.Append(nil, f.prompt, f.limit)) - 1 // all but the closing token
	}
	f.pooling = &pooling
	if m, err = m.Pooled(pooling); err != nil {
		return nil, fmt.Errorf("pooling its output: %w", err)
	}
	return m, nil
}
