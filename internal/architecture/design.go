// Package architecture turns a preset, or the layers listed in a job file, into
// a model.
package architecture

import (
	"errors"
	"fmt"
)

// Input is one input of a model.
type Input struct {
	Name   string
	Shape  []int // of one example: [features] or [C, H, W], or empty if Levels > 0
	Levels int   // if above 0, the input is an int64 category that gets an embedding
}

// Head is the dense layer that Build puts at the end of every model.
type Head struct {
	Outputs int
	Bias    []float32 // to start from; nil means zeros
}

// Design is a preset or a list of layers. The zero value picks a preset that
// suits the inputs.
type Design struct {
	Preset  string   `yaml:"preset,omitempty" json:"preset,omitempty"`
	Layers  []Layer  `yaml:"layers,omitempty" json:"layers,omitempty"`
	Hidden  []int    `yaml:"hidden,omitempty" json:"hidden,omitempty"`   // the widths of mlp
	Dropout *float32 `yaml:"dropout,omitempty" json:"dropout,omitempty"` // replaces a preset's rate
}

// Resolve chooses a preset if there are no layers, fills in its widths, dropout
// and layers for rows training examples, and checks that the layers fit the
// inputs. A resolved design resolves to itself.
func (d Design) Resolve(inputs []Input, rows int64) (Design, error) {
	if d.Preset == "" && len(d.Layers) == 0 {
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

// String describes a resolved design in one line.
func (d Design) String() string {
	if d.Preset == "" || len(d.Layers) == 0 {
		return d.Preset + describe(d.Layers)
	}
	return fmt.Sprintf("%s (%s)", d.Preset, describe(d.Layers))
}
