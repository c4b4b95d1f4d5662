// Package architecture turns a preset, or the layers listed in a job file, into
// a model.
package architecture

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
