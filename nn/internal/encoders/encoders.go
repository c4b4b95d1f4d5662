// Package encoders builds the graphs of Hugging Face's and timm's checkpoints from
// their config.json and their tensors. Each architecture is one file, and a line in a table.
//
// The graphs have the ops, inputs and outputs that an export to ONNX would have.
package encoders

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// An architecture adds the encoder, and returns its last hidden state and what adds its head.
type architecture func(*builder) (hidden *graph.Value, head func() *graph.Value)

// byModelType is the table for transformers.
var byModelType = map[string]architecture{
	"bert":        bert,
	"camembert":   roberta,
	"dinov2":      dinov2,
	"distilbert":  distilBERT,
	"modernbert":  modernBERT,
	"mpnet":       mpnet,
	"resnet":      resNet,
	"roberta":     roberta,
	"vit":         vit,
	"xlm-roberta": roberta,
}

// byTimmName is the table for timm, whose config.json gives only a name.
var byTimmName = []struct {
	name  *regexp.Regexp
	build architecture
}{
	{regexp.MustCompile(`^(resnet\d+[cdst]?|resnext\d+d?_\d+x\d+d|wide_resnet\d+_2)$`), timmResNet},
	{regexp.MustCompile(`^(vit|deit)_(tiny|small|base|large)_patch\d+_(224|384|dinov2)$`), timmViT},
}

// A Head says what follows the encoder.
type Head uint8

// The heads. With none the output is last_hidden_state, and otherwise logits.
const (
	NoHead Head = iota
	RowHead
	TokenHead
)

// A Checkpoint is a model as transformers or timm saves it.
type Checkpoint struct {
	Config        []byte
	Tensors       map[string]tensor.Tensor
	Head          Head
	Height, Width int // of its images
}

// ErrUnknown marks an architecture, or a variant of one, that is not built here.
var ErrUnknown = errors.New("gradbeam does not build")

func find(data []byte) (c config, build architecture, err error) {
	if err := json.Unmarshal(data, &c); err != nil {
		return nil, nil, fmt.Errorf("config.json: %w", err)
	}
	name := c.text("model_type", "")
	if build, ok := byModelType[name]; ok {
		return c, build, nil
	}
	name = c.text("architecture", name)
	for _, row := range byTimmName {
		if row.name.MatchString(name) {
			return c, row.build, nil
		}
	}
	return nil, nil, fmt.Errorf("%w the architecture %q", ErrUnknown, name)
}

// Check reports whether a config.json names an architecture that is built here.
func Check(config []byte) error {
	_, _, err := find(config)
	return err
}

// Build returns the graph and its flat vector of weights.
func Build(c Checkpoint) (*graph.Graph, []float32, error) {
	settings, build, err := find(c.Config)
	if err != nil {
		return nil, nil, err
	}
	b := newBuilder(c, settings)
	y, head := build(b)
	y.Name = "last_hidden_state"
	if c.Head != NoHead {
		y = head()
		y.Name = "logits"
	}
	b.declare(y)
	return b.Graph, b.weights, b.Err
}

// A config is a config.json. Its methods take the value to use where a key is absent.
type config map[string]any

func setting[T any](c config, key string, otherwise T) T {
	if value, ok := c[key].(T); ok {
		return value
	}
	return otherwise
}

func (c config) text(key, otherwise string) string { return setting(c, key, otherwise) }
func (c config) flag(key string) bool              { return setting(c, key, false) }
func (c config) section(key string) config         { return setting[map[string]any](c, key, nil) }

func (c config) number(key string, otherwise float64) float32 {
	return float32(setting(c, key, otherwise))
}

func (c config) count(key string, otherwise int) int {
	return int(setting(c, key, float64(otherwise)))
}
