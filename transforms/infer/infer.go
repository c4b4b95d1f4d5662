// Package infer runs a model over rows in a Beam pipeline.
//
//	out := infer.Predict(s, infer.Load(s, "gs://bucket/run"), rows)
//
// The rows are a PCollection<table.Batch> from a reader, or a PCollection of
// the user's own structs. Each worker process holds one copy of the model.
// [Open] runs a model with no pipeline.
package infer

import (
	"maps"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"

	"github.com/gradbeam/gradbeam/internal/base/callsite"
	"github.com/gradbeam/gradbeam/internal/base/structrows"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/transforms/internal/scoring"
)

// A Model names a model for the workers to read.
type Model struct {
	// Path is a run folder or an ONNX file, on any store that workers can reach.
	Path string
	// Ready, if set, is a PCollection in the global window that must be complete
	// before Path is read. train.Fit sets it.
	Ready beam.PCollection
	// HeldOut is set only by train.Fit: a PCollection<train.HeldOut> of one
	// element, which says how the model did on rows that it was not trained on.
	HeldOut beam.PCollection
}

// Load returns the model at path: a run folder or an ONNX file, local or on
// gs:// or hdfs://. It is read when the pipeline runs.
//
// A path hf://ORG/NAME[@REVISION] is fetched at once into the hub's cache, where the workers read it.
func Load(_ beam.Scope, path string) Model {
	return Model{Path: scoring.Model("infer.Load", path)}
}

// A Result holds each input row exactly once: in Rows or in Rejects. Both keep
// the input's windows and timestamps.
type Result struct {
	// For batches, Rows is a PCollection<table.Batch>: the input's columns, then
	// the model's. The batches also carry the rejects, for table.Write.
	// For structs of type T, it is a PCollection<KV<T, Prediction>>.
	Rows beam.PCollection
	// For batches, Rejects is a PCollection<table.Reject>, the reader's included.
	// For structs of type T, it is a PCollection<KV<T, table.Reject>>.
	Rejects beam.PCollection
}

// Predict runs model over rows: a PCollection<table.Batch>, or a PCollection of
// structs, which it batches inside.
//
// A struct's exported fields are its columns, as [table.Batches] tells. Any
// format's Write takes the Rows of either kind.
//
// Unless model.Ready is set, rows meet no shuffle and no side input, so Predict
// fuses with the steps around it. A missing feature column fails the pipeline.
func Predict(s beam.Scope, model Model, rows beam.PCollection, opts ...Option) Result {
	s = s.Scope("infer.Predict")
	path := scoring.Model("infer.Predict's model", model.Path)
	if !rows.IsValid() || rows.Type().Type() != reflect.TypeFor[table.Batch]() {
		structrows.MustHold(rows, false)
		set := structSettings("infer.Predict", opts)
		fn := &structFn{Models: models{Paths: map[string]string{"": path}, Ref: set.ref(""), Options: set.Options}}
		return set.result(s, beam.ParDoN(s, fn, scoring.After(s, rows, model.Ready)))
	}
	set := mustSettings("infer.Predict", opts)
	fn := &batchFn{Model: set.ref(path), Options: set.Options}
	return set.result(s, beam.ParDoN(s, fn, scoring.After(s, rows, model.Ready)))
}

func mustSettings(transform string, opts []Option) settings {
	set, err := newSettings(opts)
	if err != nil {
		callsite.Panicf("%s: %w", transform, err)
	}
	return set
}

func structSettings(transform string, opts []Option) settings {
	set := mustSettings(transform, opts)
	if set.Keep != nil {
		callsite.Panicf("%s: Keep is for table.Batch; a struct is passed on whole", transform)
	}
	return set
}

// result takes a DoFn's rows, rejects and notices.
func (set settings) result(s beam.Scope, outputs []beam.PCollection) Result {
	if set.noticesPath != "" {
		saveNotices(s, set.noticesPath, outputs[2])
	}
	return Result{Rows: outputs[0], Rejects: outputs[1]}
}

// PredictKeyed is [Predict] for a PCollection<KV<K, T>> of structs T. The result
// has a PCollection<KV<K, Prediction>> and a PCollection<KV<K, table.Reject>>.
// Keys need not be distinct, and nothing is grouped.
func PredictKeyed(s beam.Scope, model Model, rows beam.PCollection, opts ...Option) Result {
	return predictKeyed(s, "infer.PredictKeyed", map[string]Model{"": model}, false, rows, opts)
}

// PredictPerKey is [PredictKeyed] with a model for each key, such as one for
// each shop. A key is looked up as fmt.Sprint prints it, and a row whose key has
// no model is a reject. Workers read a model when they first meet its key, and
// keep those that they used last.
func PredictPerKey(s beam.Scope, models map[string]Model, rows beam.PCollection, opts ...Option) Result {
	if len(models) == 0 {
		callsite.Panicf("infer.PredictPerKey: there are no models")
	}
	return predictKeyed(s, "infer.PredictPerKey", models, true, rows, opts)
}

func predictKeyed(s beam.Scope, name string, byKey map[string]Model, perKey bool, rows beam.PCollection, opts []Option) Result {
	s = s.Scope(name)
	set := structSettings(name, opts)
	if !rows.IsValid() || !typex.IsKV(rows.Type()) {
		callsite.Panicf("%s: rows must be a PCollection<KV<K, T>> of structs T", name)
	}
	if _, err := structrows.ColumnsOf(rows.Type().Components()[1].Type(), false); err != nil {
		callsite.Panicf("%s: %w", name, err)
	}
	fn := &keyedFn{Models: models{Paths: map[string]string{}, Ref: set.ref(""), Options: set.Options}, PerKey: perKey}
	var ready []beam.PCollection
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		fn.Models.Paths[key] = scoring.Model(name+"'s model", byKey[key].Path)
		ready = append(ready, byKey[key].Ready)
	}
	return set.result(s, beam.ParDoN(s, fn, scoring.After(s, rows, ready...)))
}
