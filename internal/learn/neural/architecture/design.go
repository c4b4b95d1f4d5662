// Package architecture turns a preset, or the layers listed in a job file, into
// a model.
package architecture

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model/hub"
)

// Head is the dense layer that Build puts at the end of every model.
type Head struct {
	Outputs int
	Bias    []float32 // to start from; nil means zeros
}

// Design is a preset, a list of layers, or a model to start from. The zero value picks a preset that
// suits the inputs.
type Design job.Model

// Resolve chooses a preset if there are no layers, fills in its widths, dropout
// and layers for rows training examples, and checks that the layers fit the
// inputs. A resolved design resolves to itself.
func (d Design) Resolve(inputs []Input, rows int64) (Design, error) {
	switch {
	case d.From != "":
		return d.resolveFineTuning()
	case d.Trainable != "":
		return Design{}, errors.New("trainable is for fine-tuning; name a model to start from, or remove it")
	case d.Embedding < 0:
		return Design{}, fmt.Errorf("embedding is %d, but must be at least 1", d.Embedding)
	case d.Preset == "" && len(d.Layers) == 0:
		d.Preset = defaultPreset(inputs)
	}
	if d.Preset != "" {
		var err error
		if d, err = d.expand(inputs, rows); err != nil {
			return Design{}, err
		}
	} else if d.Hidden != nil || d.Dropout != nil {
		return Design{}, errors.New("hidden and dropout adjust a preset; with a list of layers, put them in the list")
	}
	if _, _, err := assemble(d, inputs, 1); err != nil {
		return Design{}, err
	}
	return d, nil
}

func (d Design) resolveFineTuning() (Design, error) {
	if d.Preset != "" || d.Layers != nil || d.Hidden != nil || d.Dropout != nil || d.Embedding != 0 {
		return Design{}, fmt.Errorf("the model starts from %s, so it takes no preset, layers, hidden, dropout or embedding", d.From)
	}
	d.Trainable = cmp.Or(d.Trainable, "all")
	_, err := d.trainedLayers()
	return d, err
}

// String describes a resolved design in one line.
func (d Design) String() string {
	if d.Head == job.KeepHead && d.Trainable == "all" {
		return hub.Title(d.From) + ", as it is"
	}
	if d.From != "" {
		trained := map[string]string{"all": "all layers", "head": "the head", "0": "the head", "1": "the head and the layer before"}[d.Trainable]
		return fmt.Sprintf("%s, training %s", hub.Title(d.From), cmp.Or(trained, "the head and the "+d.Trainable+" layers before"))
	}
	if len(d.Layers) == 0 && len(d.Hidden) > 0 {
		return fmt.Sprintf("%s (widths %v to an embedding of %d, and back)", d.Preset, d.Hidden, d.Embedding)
	}
	if d.Preset == "" || len(d.Layers) == 0 {
		return d.Preset + describe(d.Layers)
	}
	return fmt.Sprintf("%s (%s)", d.Preset, describe(d.Layers))
}
