package train

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model/backends"
	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/io/storage"
)

// defaultRounds, with the slot that validates the last, is as deep a graph as every engine takes.
const defaultRounds = 11

// An Option changes how [Fit] trains.
type Option func(*config) error

type config struct {
	job        job.Job
	dir        string
	rounds     int
	overwrite  bool
	validation beam.PCollection
}

func configure(opts []Option) (config, error) {
	var c config
	for _, opt := range opts {
		if err := opt(&c); err != nil {
			return c, err
		}
	}
	switch {
	case c.dir == "":
		return c, errors.New("train.WorkDir is needed: a folder that every worker can reach")
	case c.job.Data.Path != "":
		return c, errors.New("data.path does not apply: the rows come from the pipeline")
	case c.validation.IsValid():
		c.job.Data.Validation = job.Validation{Path: "train.ValidateOn"}
	case c.job.Data.Validation.Path != "":
		return c, errors.New("data.validation cannot be a path here: read it, and pass the rows to train.ValidateOn")
	}
	c.rounds = cmp.Or(c.job.Train.Rounds, defaultRounds)
	c.job.Train.Rounds = c.rounds
	if c.job.Train.Sync == job.SyncStep && c.rounds > 0 {
		// The steps decide the rounds, and the graph only has to have enough.
		c.job.Train.Rounds = 0
	}
	var err error
	c.job.Model.From, err = hub.Fetch(context.Background(), c.job.Model.From, hub.Watcher{})
	for _, path := range []*string{&c.job.Model.From, &c.job.Data.Text.Tokenizer} {
		if *path != "" && err == nil {
			*path, err = storage.Abs(*path)
		}
	}
	err = cmp.Or(err, c.job.Check(), backends.Settle(&c.job.Train))
	return c, err
}

// WorkDir names the run folder, on a store that every worker can reach. It is required.
func WorkDir(dir string) Option {
	return func(c *config) (err error) {
		if c.dir = dir; dir != "" {
			c.dir, err = storage.Abs(dir)
		}
		return err
	}
}

// Label names the column to predict. Labelled images need none.
func Label(column string) Option { return Set("data.label", column) }

// Model names a preset, such as linear, mlp or cnn.
func Model(preset string) Option { return Set("model.preset", preset) }

// FineTune starts from the model in an ONNX file or a run folder, which must be there when the pipeline starts.
// A path hf://ORG/NAME[@REVISION] is fetched at once into the hub's cache, where the workers read it.
func FineTune(path string) Option { return Set("model.from", path) }

// Epochs sets how often the rows are gone through.
func Epochs(n int) Option { return Set("train.epochs", strconv.Itoa(n)) }

// Workers sets how many logical workers train side by side. The default is 1.
func Workers(n int) Option { return Set("train.workers", strconv.Itoa(n)) }

// XLA trains a network through XLA, which needs a program built with the tag xla. The device is
// "cpu", "cuda" or "cuda:N". Each worker takes at most memoryShare of a GPU's memory; 0 is no limit.
func XLA(device string, memoryShare float64) Option {
	return func(c *config) error {
		c.job.Train.SetBackend(job.Backend{Engine: "xla", Device: device, MemoryShare: memoryShare})
		return nil
	}
}

// Rounds sets how many rounds the graph has; the epochs are spread over them.
// The default, 11, suits every engine. Flink and Spark fail on much deeper
// graphs: for more, use pipelines.Train, which chains jobs.
func Rounds(n int) Option { return Set("train.rounds", strconv.Itoa(n)) }

// Set sets any key of a job file, as the command line's --set does:
//
//	train.Set("train.learning_rate", "0.01")
func Set(key, value string) Option {
	return func(c *config) error { return c.job.Set(key, value) }
}

// ValidateOn validates on these rows, structs or table.Batch, instead of on a share of the training rows.
func ValidateOn(rows beam.PCollection) Option {
	return func(c *config) error {
		c.validation = rows
		return nil
	}
}

// Overwrite replaces whatever run the work folder holds.
func Overwrite() Option {
	return func(c *config) error {
		c.overwrite = true
		return nil
	}
}
