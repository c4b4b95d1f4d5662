package job

// Train says how the weights are learned.
type Train struct {
	Epochs        int          `json:"epochs,omitempty"`
	BatchSize     int          `json:"batch_size,omitempty"`
	Optimizer     string       `json:"optimizer,omitempty"`
	LearningRate  float32      `json:"learning_rate,omitempty"`
	Momentum      *float32     `json:"momentum,omitempty"`
	WeightDecay   *float32     `json:"weight_decay,omitempty"`
	ClipNorm      float32      `json:"clip_norm,omitempty"`
	Schedule      string       `json:"schedule,omitempty"`
	Warmup        *int         `json:"warmup,omitempty"`
	Loss          string       `json:"loss,omitempty"`
	Quantiles     []float64    `json:"quantiles,omitempty"`
	ClassWeights  ClassWeights `json:"class_weights,omitzero"`
	FitHead       *bool        `json:"fit_head,omitempty"`
	Augment       Augment      `json:"augment,omitzero"`
	Metric        string       `json:"metric,omitempty"`
	Patience      *int         `json:"patience,omitempty"`
	Precision     string       `json:"precision,omitempty"`
	Engine        string       `json:"engine,omitempty"`
	Device        string       `json:"device,omitempty"`
	MemoryShare   float64      `json:"memory_share,omitempty"`
	Seed          int64        `json:"seed"`
	Workers       int          `json:"workers,omitempty"`
	Sync          string       `json:"sync,omitempty"`
	Staleness     string       `json:"staleness,omitempty"`
	Compression   string       `json:"compression,omitempty"`
	SyncBatchNorm bool         `json:"sync_batchnorm,omitempty"`
	Rounds        int          `json:"rounds,omitempty"`
	Outer         Outer        `json:"outer,omitzero"`
}

// ClassWeights scales each class's share of the loss.
type ClassWeights struct {
	Balanced bool               `json:"balanced,omitempty"`
	Classes  map[string]float32 `json:"classes,omitempty"`
}

// Augment lists the random changes made to training images.
type Augment struct {
	Flip bool `json:"flip,omitempty"` // mirror half of them left to right
	Crop int  `json:"crop,omitempty"` // pad by this many black pixels, and cut the original size at random
}

// Outer is the optimiser with which shards apply the mean update of several workers.
type Outer struct {
	Rate     float32  `json:"rate,omitempty"`
	Momentum *float32 `json:"momentum,omitempty"`
}
