package job

// Model is a preset, a list of layers, or a model to fine-tune.
type Model struct {
	Preset    string   `json:"preset,omitempty"`
	Layers    []Layer  `json:"layers,omitempty"`
	Hidden    []int    `json:"hidden,omitempty"`    // the widths of mlp
	Dropout   *float32 `json:"dropout,omitempty"`   // replaces a preset's rate
	Embedding int      `json:"embedding,omitempty"` // replaces the width of embeddings

	From      string `json:"from,omitempty"`      // the model to fine-tune
	Trainable string `json:"trainable,omitempty"` // all, head, or how many layers before the head
	Head      string `json:"head,omitempty"`      // replace, or keep to train the network as it is

	Trees    int `json:"trees,omitempty"`
	Leaves   int `json:"leaves,omitempty"` // the most in a tree
	Depth    int `json:"depth,omitempty"`  // the most splits on the way to a leaf
	Clusters int `json:"clusters,omitempty"`
}

// Layer is an entry in a job file's list of layers. Each type uses some of the
// keys, and setting another is an error.
type Layer struct {
	Type          string  `json:"type"`
	Units         int     `json:"units,omitempty"`
	Filters       int     `json:"filters,omitempty"`
	Kernel        int     `json:"kernel,omitempty"`
	Stride        int     `json:"stride,omitempty"`
	Padding       string  `json:"padding,omitempty"` // same, valid or a number
	Dilation      int     `json:"dilation,omitempty"`
	Groups        int     `json:"groups,omitempty"`
	Bidirectional bool    `json:"bidirectional,omitempty"`
	Rate          float32 `json:"rate,omitempty"`
	Activation    string  `json:"activation,omitempty"`
	Layers        []Layer `json:"layers,omitempty"`
}
