package infer

import (
	"cmp"

	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/transforms/internal/scoring"
)

// An Option changes how a model is fed, or what it gives.
type Option func(*settings)

type settings struct {
	predictor.Options
	setup       predictor.Setup
	spellings   predictor.Spellings
	noticesPath string
}

func newSettings(opts []Option) (set settings, err error) {
	for _, opt := range opts {
		opt(&set)
	}
	set.setup, err = set.setup.Abs()
	return set, cmp.Or(err, set.Check(), predictor.CheckSetup(set.setup))
}

func (set settings) ref(path string) predictor.Ref {
	return predictor.Ref{Path: path, Setup: set.setup, Spellings: set.spellings}
}

// Spellings say how text cells are written, where the cells cannot tell. What is
// left unset is as in training.
type Spellings struct {
	DateOrder string   // "dmy" or "mdy"
	Decimal   string   // "." or ","
	Missing   []string // further words for a missing value
}

// WithSpellings reads the rows' text cells by s.
func WithSpellings(s Spellings) Option {
	return func(set *settings) { set.spellings = predictor.Spellings(s) }
}

// Inputs names, in order, the columns that fill a foreign model's one input.
func Inputs(columns ...string) Option {
	return func(s *settings) { s.Inputs = columns }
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

// Top adds the k likeliest classes: columns top1, top1_probability and so on,
// or [Prediction.Top].
func Top(k int) Option {
	return func(s *settings) { s.Top = k }
}

// Embedding names, for [Output], the layer before a model's head.
const Embedding = predictor.Embedding

// Output gives these tensors of the model in place of its answer: a column
// each, or [Prediction.Outputs].
func Output(tensors ...string) Option {
	return func(s *settings) { s.setup.Output = tensors }
}

// Labels reads a foreign model as a classifier. The file at path names its
// classes: one a line, or as JSON.
func Labels(path string) Option {
	return func(s *settings) { s.setup.Labels = path }
}

// Scores says whether a foreign classifier gives "logits" or "probabilities".
// It is needed only where that is a single number a row.
func Scores(kind string) Option {
	return func(s *settings) { s.setup.Scores = kind }
}

// Preprocess prepares images for a foreign model by a named recipe: "imagenet",
// "timm", "vit", "inception", "unit" or "raw".
func Preprocess(recipe string) Option {
	return func(s *settings) { s.setup.Preprocess = recipe }
}

// Resize scales an image's shorter side to resize, and then cuts a square of
// crop pixels from its centre. A resize of 0 stretches the image instead, and a
// crop of 0 is the model's own size.
func Resize(resize, crop int) Option {
	return func(s *settings) { s.setup.Image.Resize, s.setup.Image.Crop = &resize, crop }
}

// Normalise gives a foreign model (v - mean) / std for each channel's value v,
// from 0 to 1.
func Normalise(mean, std []float32) Option {
	return func(s *settings) { s.setup.Image.Mean, s.setup.Image.Std = mean, std }
}

// Tokenizer names the tokenizer.json of a foreign text model. By default it is
// the one beside the model.
func Tokenizer(path string) Option {
	return func(s *settings) { s.setup.Text.Tokenizer = path }
}

// Text names the column that a foreign text model reads, or two with a comma between,
// and the most tokens that it is given; 0 is the model's own limit.
func Text(column string, tokens int) Option {
	return func(s *settings) { s.setup.Text.Column, s.setup.Text.Length = column, tokens }
}

// Prompt puts a text before each of the model's. It may be the name of one of the model's own prompts, or "none".
func Prompt(prompt string) Option {
	return func(s *settings) { s.setup.Text.Prompt = prompt }
}

// Pooling overrules how an encoder's tokens become its embedding, such as "cls" or "mean".
func Pooling(mode string) Option {
	return func(s *settings) { s.setup.Pooling = mode }
}

// UnitLength overrules whether an encoder's embedding is scaled to a length of 1.
func UnitLength(scaled bool) Option {
	return func(s *settings) { s.setup.Normalize = &scaled }
}

// Candidates has an entailment model choose among these classes.
func Candidates(classes ...string) Option {
	return func(s *settings) { s.setup.Candidates = classes }
}

// Chunk gives a row for each overlapping window of so many tokens, with the
// columns chunk, start and end. It is for batches.
func Chunk(tokens int) Option {
	return func(s *settings) { s.setup.Text.Chunk = tokens }
}

// Precision runs a network in "bf16" or "int8", and not in "float32". Unlike the
// predict command, it does not compare a sample with float32.
func Precision(name string) Option {
	return func(s *settings) { s.setup.Precision = name }
}

// ONNXRuntime runs the model in ONNX Runtime, which needs a program built with
// the tag onnxruntime. The device is "cpu", "cuda" or "cuda:N". Each worker
// process takes at most memoryShare of a GPU's memory; 0 is no limit.
func ONNXRuntime(device string, memoryShare float64) Option {
	return func(s *settings) {
		s.setup.Engine, s.setup.Device, s.setup.MemoryShare = "onnxruntime", device, memoryShare
	}
}

// XLA runs a network through XLA, which needs a program built with the tag xla.
// The device and the share of its memory are as for [ONNXRuntime].
func XLA(device string, memoryShare float64) Option {
	return func(s *settings) {
		s.setup.Engine, s.setup.Device, s.setup.MemoryShare = "xla", device, memoryShare
	}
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
