// Package infer runs a model over rows in a Beam pipeline.
//
//	out := infer.Predict(s, infer.Load(s, "gs://bucket/run"), rows)
//
// The rows are a PCollection<table.Batch> from a reader, or a PCollection of
// the user's own structs. Each worker process holds one copy of the model.
package infer

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/callsite"
	"github.com/gradbeam/gradbeam/internal/predictor"
	"github.com/gradbeam/gradbeam/internal/structrows"
	"github.com/gradbeam/gradbeam/transforms/internal/scoring"
)

// A Model names a model for the workers to read.
type Model struct {
	// Path is a run folder or an ONNX file, on any store that workers can reach.
	Path string
	// Ready, if set, is a PCollection in the global window that must be complete
	// before Path is read. train.Fit sets it.
	Ready beam.PCollection
}

// Load returns the model at path: a run folder or an ONNX file, local or on
// gs:// or hdfs://. It is read when the pipeline runs.
func Load(_ beam.Scope, path string) Model {
	return Model{Path: scoring.Abs("infer.Load", path)}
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

// An Option changes what Predict gives.
type Option func(*settings)

type settings struct {
	predictor.Options
	noticesPath string
}

// Keep passes on only these input columns, in this order; with none, only the
// model's columns are written. It is for batches: a struct is passed on whole.
func Keep(columns ...string) Option {
	return func(s *settings) { s.Keep = append([]string{}, columns...) }
}

// AllProbabilities adds the probability of every class: columns named
// probability_CLASS, or [Prediction.Probabilities].
func AllProbabilities() Option {
	return func(s *settings) { s.AllProbabilities = true }
}

// Threshold makes a model of two classes predict the positive one where its
// probability is at least p. The default is 0.5.
func Threshold(p float64) Option {
	return func(s *settings) { s.Threshold = &p }
}

// SaveNotices writes a JSON file at path once all rows, which must be bounded,
// are scored. It counts by column the cells that were not taken as they stand:
//
//	{"unseen_categories": {"city": 12}, "unparsed_cells": {"price": 3}}
//
// With or without it, they are Beam counters in the namespace gradbeam.infer,
// named like unseen_categories/city.
func SaveNotices(path string) Option {
	return func(s *settings) { s.noticesPath = scoring.Abs("infer.SaveNotices", path) }
}

// Predict runs model over rows: a PCollection<table.Batch>, or a PCollection of
// structs, which it batches inside.
//
// A struct's exported fields are its columns, named by their `beam` tag, else
// their `json` tag, else their own name. They may be numbers, strings, bools,
// time.Time, []float32, []float64, []byte (an image file's content) or pointers
// to those, where nil is missing. Other fields are ignored.
//
// Unless model.Ready is set, rows meet no shuffle and no side input, so Predict
// fuses with the steps around it. A missing feature column fails the pipeline.
func Predict(s beam.Scope, model Model, rows beam.PCollection, opts ...Option) Result {
	s = s.Scope("infer.Predict")
	var set settings
	for _, opt := range opts {
		opt(&set)
	}
	if err := set.Check(); err != nil {
		callsite.Panicf("infer.Predict: %w", err)
	}
	structs := structrows.AreStructs(rows)
	if structs && set.Keep != nil {
		callsite.Panicf("infer.Predict: Keep is for table.Batch; a %v is passed on whole", rows.Type())
	}
	path := scoring.Abs("infer.Predict's model", model.Path)
	rows = scoring.After(s, model.Ready, rows)

	var out Result
	var notices beam.PCollection
	if structs {
		out.Rows, out.Rejects, notices = beam.ParDo3(s, &structFn{Path: path, Options: set.Options}, rows)
	} else {
		out.Rows, out.Rejects, notices = beam.ParDo3(s, &batchFn{Path: path, Options: set.Options}, rows)
	}
	if set.noticesPath != "" {
		saveNotices(s, set.noticesPath, notices)
	}
	return out
}
