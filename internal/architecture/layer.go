package architecture

// Layer is an entry in a job file's list of layers. Each type uses some of the
// keys, and setting another is an error.
type Layer struct {
	Type       string  `yaml:"type" json:"type"`
	Units      int     `yaml:"units,omitempty" json:"units,omitempty"`
	Filters    int     `yaml:"filters,omitempty" json:"filters,omitempty"`
	Kernel     int     `yaml:"kernel,omitempty" json:"kernel,omitempty"`
	Stride     int     `yaml:"stride,omitempty" json:"stride,omitempty"`
	Padding    string  `yaml:"padding,omitempty" json:"padding,omitempty"` // same, valid or a number
	Dilation   int     `yaml:"dilation,omitempty" json:"dilation,omitempty"`
	Groups     int     `yaml:"groups,omitempty" json:"groups,omitempty"`
	Rate       float32 `yaml:"rate,omitempty" json:"rate,omitempty"`
	Activation string  `yaml:"activation,omitempty" json:"activation,omitempty"`
	Layers     []Layer `yaml:"layers,omitempty" json:"layers,omitempty"`
}
