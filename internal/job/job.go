// Package job holds the settings of a job: the keys of the job file, their
// checks, and the defaults that depend on the data.
//
// A key is its field's JSON name. A zero or nil field is one that the user left
// to gradbeam; Resolve fills those in once the data is profiled.
package job

import (
	"cmp"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/architecture"
	"github.com/gradbeam/gradbeam/internal/features"
	"github.com/gradbeam/gradbeam/internal/suggest"
	"github.com/gradbeam/gradbeam/io/table"
)

// Job is a job file. Data, Model and Train decide the result; Platform never does.
type Job struct {
	Data     Data     `json:"data"`
	Model    Model    `json:"model"`
	Train    Train    `json:"train"`
	Platform Platform `json:"platform,omitzero"`
}

// Data says where the rows are and what they mean.
type Data struct {
	Path       string            `json:"path,omitempty"`
	Format     string            `json:"format,omitempty"`
	Separator  string            `json:"separator,omitempty"`
	Header     string            `json:"header,omitempty"`
	Encoding   string            `json:"encoding,omitempty"`
	Label      string            `json:"label,omitempty"`
	Task       string            `json:"task,omitempty"`
	Positive   string            `json:"positive,omitempty"`
	Weight     string            `json:"weight,omitempty"`
	Ignore     []string          `json:"ignore,omitempty"`
	Columns    map[string]string `json:"columns,omitempty"`
	Missing    []string          `json:"missing,omitzero"`
	DateOrder  string            `json:"date_order,omitempty"`
	Decimal    string            `json:"decimal,omitempty"`
	Image      Image             `json:"image,omitzero"`
	Validation Validation        `json:"validation,omitzero"`
	MaxRejects *float64          `json:"max_rejects,omitempty"`
}

// Image is the size to which images are brought.
type Image struct {
	Height   int `json:"height,omitempty"`
	Width    int `json:"width,omitempty"`
	Channels int `json:"channels,omitempty"`
}

// Validation chooses the rows that are held out of training. With none of None,
// Path, Time and Group set, it is a stratified fraction.
type Validation struct {
	None     bool    `json:"none,omitempty"`
	Path     string  `json:"path,omitempty"`
	Time     string  `json:"time,omitempty"`
	Group    string  `json:"group,omitempty"`
	Fraction float64 `json:"fraction,omitempty"`
}

// Model is a preset or a list of layers.
type Model struct {
	Preset  string               `json:"preset,omitempty"`
	Hidden  []int                `json:"hidden,omitempty"`
	Dropout *float32             `json:"dropout,omitempty"`
	Layers  []architecture.Layer `json:"layers,omitempty"`
}

// Train says how the weights are learned.
type Train struct {
	Epochs       int          `json:"epochs,omitempty"`
	BatchSize    int          `json:"batch_size,omitempty"`
	Optimizer    string       `json:"optimizer,omitempty"`
	LearningRate float32      `json:"learning_rate,omitempty"`
	Momentum     *float32     `json:"momentum,omitempty"`
	WeightDecay  *float32     `json:"weight_decay,omitempty"`
	ClipNorm     float32      `json:"clip_norm,omitempty"`
	Schedule     string       `json:"schedule,omitempty"`
	Warmup       *int         `json:"warmup,omitempty"`
	ClassWeights ClassWeights `json:"class_weights,omitzero"`
	Augment      Augment      `json:"augment,omitzero"`
	Metric       string       `json:"metric,omitempty"`
	Patience     *int         `json:"patience,omitempty"`
	Seed         int64        `json:"seed"`
	Workers      int          `json:"workers,omitempty"`
	Sync         string       `json:"sync,omitempty"`
	Rounds       int          `json:"rounds,omitempty"`
	Outer        Outer        `json:"outer,omitzero"`
}

// The values of train.sync.
const (
	SyncRounds  = "rounds"
	SyncAverage = "average"
	SyncStep    = "step"
)

// ClassWeights scales each class's share of the loss.
type ClassWeights struct {
	Balanced bool               `json:"balanced,omitempty"`
	Classes  map[string]float32 `json:"classes,omitempty"`
}

// Augment lists the random changes made to training images.
type Augment struct {
	Flip bool `json:"flip,omitempty"`
	Crop int  `json:"crop,omitempty"`
}

// Outer is the optimiser with which shards apply the mean update of several workers.
type Outer struct {
	Rate     float32  `json:"rate,omitempty"`
	Momentum *float32 `json:"momentum,omitempty"`
}

// Platform says where the job runs.
type Platform struct {
	Runner      string            `json:"runner,omitempty"`
	Master      string            `json:"master,omitempty"`
	Endpoint    string            `json:"endpoint,omitempty"`
	Parallelism int               `json:"parallelism,omitempty"`
	Threads     int               `json:"threads,omitempty"`
	Engine      map[string]string `json:"engine,omitempty"`
	KeepBlocks  bool              `json:"keep_blocks,omitempty"`
	Retries     *int              `json:"retries,omitempty"`
	Timeout     int               `json:"timeout_seconds,omitempty"`
}

// Source describes the rows at path, read with d's format settings.
func (d Data) Source(path string) table.Source {
	options := map[string]string{}
	for key, value := range map[string]string{"separator": d.Separator, "header": d.Header, "encoding": d.Encoding} {
		if value != "" {
			options[key] = value
		}
	}
	return table.Source{Path: path, Format: d.Format, Options: options}
}

// Features gives the settings that turn columns into features.
func (d Data) Features() features.Options {
	return features.Options{
		Label: d.Label, Weight: d.Weight, Task: d.Task, Positive: d.Positive,
		Ignore: d.Ignore, Columns: d.Columns, Missing: d.Missing, DateOrder: d.DateOrder, Decimal: d.Decimal,
		ImageHeight: d.Image.Height, ImageWidth: d.Image.Width, ImageChannels: d.Image.Channels,
	}
}

// Bind checks that rows of this schema have the columns that d names, and gives
// d with the label's name as the data spells it.
func (d Data) Bind(schema *arrow.Schema) (Data, error) {
	options, err := d.Features().Check(schema)
	if err != nil {
		return d, err
	}
	d.Label = options.Label
	name := cmp.Or(d.Validation.Time, d.Validation.Group)
	if _, ok := table.FindColumn(schema, name); name != "" && !ok {
		var names []string
		for _, field := range schema.Fields() {
			names = append(names, field.Name)
		}
		return d, fmt.Errorf("data.validation: there is no column %q%s", name, suggest.Hint(name, names))
	}
	return d, nil
}

// RejectLimit reads data.max_rejects: a fraction below 1, else a number of rows.
func (d Data) RejectLimit() table.RejectLimit {
	switch limit := d.MaxRejects; {
	case limit == nil:
		return table.RejectLimit{Fraction: 0.01, AtLeast: 5}
	case *limit >= 1:
		return table.RejectLimit{AtLeast: int64(*limit)}
	default:
		// The zero RejectLimit would allow any number.
		return table.RejectLimit{Fraction: max(*limit, math.SmallestNonzeroFloat64)}
	}
}

// Design gives the model's settings to the package that builds networks.
func (m Model) Design() architecture.Design {
	return architecture.Design{Preset: m.Preset, Hidden: m.Hidden, Dropout: m.Dropout, Layers: m.Layers}
}
