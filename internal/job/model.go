package job

import "github.com/gradbeam/gradbeam/internal/architecture"

// Model is a preset or a list of layers.
type Model struct {
	Preset  string               `json:"preset,omitempty"`
	Hidden  []int                `json:"hidden,omitempty"`
	Dropout *float32             `json:"dropout,omitempty"`
	Layers  []architecture.Layer `json:"layers,omitempty"`
}

// Design gives the model's settings to the package that builds networks.
func (m Model) Design() architecture.Design {
	return architecture.Design{Preset: m.Preset, Hidden: m.Hidden, Dropout: m.Dropout, Layers: m.Layers}
}
