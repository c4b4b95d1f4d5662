package stepsync

import (
	"github.com/gradbeam/gradbeam/internal/learn/compress"
	"github.com/gradbeam/gradbeam/nn"
)

// Config describes a round, and is the same for all its workers.
type Config struct {
	Params    []nn.Param
	Optimizer nn.Optimizer
	// Rate gives the learning rate after so many steps of the run.
	Rate func(step int64) float32
	// The run has taken FirstStep steps, and every worker takes Steps more.
	FirstStep int64
	Steps     int

	// Server has rows of embeddings fetched, not sent to all.
	Server bool
	// Place, if set, gives where a replica keeps a fetched row that begins at start in the flat vector.
	Place func(start int) int
	// Staleness is how many of the latest steps' pushes a worker's weights may lack.
	Staleness int
	// Codec is compress.Exact, BF16 or Threshold.
	Codec compress.Codec
}

// Piece is a range of the flat parameter vector, with its optimiser state.
type Piece struct {
	Offset int
	// State is the optimiser's vectors, each as long as Weights, one after another.
	Weights, State []float32
}

func (c Config) thresholds() bool { return c.Codec == compress.Threshold{} }

// lag is for how many steps a replica goes on before it needs the answers to a
// push. Where some staleness is allowed, one step of it hides the network. A
// threshold makes gradients late enough already.
func (c Config) lag() int {
	if c.thresholds() {
		return 0
	}
	return min(c.Staleness, 1)
}

// answers is how many of a worker's pushes get one. Nobody would use the last.
func (c Config) answers() int { return c.Steps - 1 - c.lag() }

// lookahead is how many more steps like the last one the replicas' weights
// anticipate: a little more than gradients are late, and no further than momentum carries.
func (c Config) lookahead() float32 {
	momentum, steps := c.Optimizer.Momentum, float32(4)
	if c.Optimizer.Kind == nn.AdamW {
		momentum = c.Optimizer.Beta1
	}
	if c.thresholds() {
		steps = 7
	}
	return min(steps, momentum/(1-momentum))
}

// codecFor leaves alone running statistics, and what is too small to gain.
func (c Config) codecFor(r region) compress.Codec {
	const leastThresholded = 256
	switch threshold := c.thresholds(); {
	case r.param.Kind == nn.Statistic, threshold && r.param.Kind == nn.Dense && r.size < leastThresholded:
		return compress.Exact{}
	case threshold && r.param.Kind == nn.Rows:
		return compress.BF16{}
	}
	return c.Codec
}

// clipsTogether is set if owners clip the whole step's gradient. Workers that
// are not in step clip their own instead.
func (c Config) clipsTogether() bool { return c.Optimizer.ClipNorm > 0 && c.Staleness == 0 }

func (c Config) clipsAlone() bool { return c.Optimizer.ClipNorm > 0 && c.Staleness > 0 }
