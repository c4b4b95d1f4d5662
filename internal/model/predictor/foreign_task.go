package predictor

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gradbeam/gradbeam/internal/data/pixels"
	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/io/table"
)

// A task is what a foreign model's outputs are made into.
type task uint8

const (
	asTheyAre task = iota
	classifying
	ranking // a score for a pair of texts
	regressing
	tagging
	zeroShot
)

func (f *foreign) chooseTask() task {
	switch s, card := f.setup, f.card; {
	case len(s.Candidates) > 0:
		return zeroShot
	case len(s.Output) > 0:
		return asTheyAre
	case card.Kind == hub.Tagger:
		return tagging
	case card.Kind != hub.Classifier, card.Regression && len(card.Labels) > 1:
		return asTheyAre
	case len(card.Labels) != 1 || s.Scores != "":
		return classifying
	case f.tokenizer == nil || card.Regression && !f.readsPairs():
		return regressing
	}
	return ranking
}

func (f *foreign) readsPairs() bool { return strings.Contains(f.setup.Text.Column, ",") }

// checkTask refuses settings under which the model's answer would mean nothing.
func (f *foreign) checkTask() error {
	entails := f.tokenizer != nil && hub.Entailment(f.labels) >= 0
	switch {
	case f.card.Kind == hub.OtherHead && len(f.setup.Output) == 0:
		return fmt.Errorf("gradbeam does not build the head of a %s; `predict.output=embedding` gives its encoder's embedding", f.card.Architecture)
	case f.task == ranking && !f.readsPairs():
		return errors.New("the model is a reranker, which scores a pair of texts: name two columns, as in `predict.text.column` query,passage")
	case f.task == zeroShot && !entails:
		return errors.New("`predict.candidates` needs an entailment model: one that reads text, and has a class called entailment")
	case f.task == zeroShot && f.readsPairs(), f.task == tagging && f.readsPairs():
		return errors.New("the model reads one column of text here, and `predict.text.column` names two")
	case f.task == classifying && entails && !f.readsPairs():
		return errors.New("the model says whether one text entails another: name two columns, as in `predict.text.column` premise,hypothesis, " +
			"or the classes to choose from with `predict.candidates`")
	case f.task != tagging && f.setup.Text.Entities != "":
		return errors.New("predict.text.entities is for a token classifier (leave it out)")
	case f.task == tagging && f.prompt != "":
		return errors.New("a token classifier takes no prompt (leave `predict.text.prompt` out)")
	case f.tokenizer == nil && (f.task == tagging || f.setup.Text.Chunk > 0):
		return errNoTokenizer
	}
	return nil
}

// taskHead gives the head of a task that reads no scores of classes from the network.
func (f *foreign) taskHead(o Options, outputs []Output) (h head, ok bool) {
	h = head{Options: o}
	switch f.task {
	case ranking:
		h.tensors = []Output{outputs[0]}
		h.tensors[0].Name = "score"
	case tagging:
		h.entities = true
	case zeroShot:
		h.labels, h.noPositive = f.setup.Candidates, true
	case regressing:
	default:
		return h, false
	}
	return h, true
}

// answerAs gives what the head makes of the network's outputs.
func (f *foreign) answerAs(b table.Batch, h head) (Answers, error) {
	switch {
	case h.windows:
		return f.answerWindows(b, h)
	case f.task == zeroShot:
		return f.answerZeroShot(b, h)
	}
	a, err := f.answer(b, h.Options)
	switch {
	case err != nil:
	case h.labels != nil:
		a = classify(b, a, h)
	case f.task == tagging:
		return f.findEntities(b, a, h)
	case f.task == regressing:
		for _, x := range a.Outputs[0].values.Floats {
			a.Values = append(a.Values, float64(x))
		}
		a.Outputs = nil
	case f.task == ranking:
		if a.Outputs[0].Name = h.tensors[0].Name; !f.card.RawScore {
			applySigmoid(a.Outputs[0].values.Floats)
		}
	}
	return a, err
}

func applySigmoid(values []float32) {
	for i, z := range values {
		values[i] = sigmoid(z)
	}
}

// Pretraining is how a foreign model's files say that it is fed.
type Pretraining struct {
	Tokenizer []byte // the content of a tokenizer.json
	// Tokens is how many it is meant to read, and Positions the most that it can, or 0 if that is not known.
	Tokens, Positions int
	Recipe            *pixels.Recipe
}

// Pretraining gives the zero value for a model that has no such files.
func (p *Predictor) Pretraining() Pretraining {
	if p.foreign == nil {
		return Pretraining{}
	}
	return Pretraining{p.foreign.tokenizerFile, p.foreign.limit, p.foreign.positions, p.foreign.recipe}
}

// Describe says in a line how the model at path is fed and read, or gives "" if there was nothing to choose.
func (p *Predictor) Describe(path string) string {
	f := p.foreign
	if f == nil || f.tokenizer == nil && f.recipe == nil {
		return ""
	}
	var choices []string
	if f.recipe != nil {
		choices = append(choices, f.recipe.Describe())
	} else {
		choices = append(choices, fmt.Sprintf("up to %d tokens", f.limit))
	}
	if f.prompt != "" {
		choices = append(choices, fmt.Sprintf("the prompt %q", f.prompt))
	}
	name := hub.Title(path)
	if f.card.Architecture != "" {
		name += " (" + f.card.Architecture + ")"
	}
	return name + ": " + strings.Join(append(choices, f.describeAnswer()...), "; ")
}

func (f *foreign) describeAnswer() (words []string) {
	switch {
	case f.task == zeroShot:
		return []string{fmt.Sprintf("zero-shot, by the hypothesis %q", f.hypothesis())}
	case f.task == tagging:
		return []string{"entities"}
	case f.task == ranking && f.card.RawScore:
		return []string{"a reranker's logit"}
	case f.task == ranking:
		return []string{"a reranker's score, through a sigmoid"}
	case f.task == classifying && f.card.Independent:
		return []string{"classes with a sigmoid each"}
	case f.task == classifying && len(f.labels) == 2:
		return []string{fmt.Sprintf("2 classes, with the probability of %s", f.labels[1])}
	case f.task == classifying && f.labels != nil:
		return []string{fmt.Sprintf("%d classes", len(f.labels))}
	case f.task == classifying:
		return []string{"classes by number (a file of labels names them)"}
	case f.pooling == nil:
		return nil
	case f.pooling.Modes != nil:
		words = append(words, strings.Join(f.pooling.Modes, " and ")+" pooling")
	}
	normalised := false
	for _, step := range f.pooling.Then {
		if normalised = normalised || step.UnitLength; step.Weight.Floats != nil {
			words = append(words, fmt.Sprintf("a dense layer of %d", step.Weight.Shape[0]))
		}
	}
	switch {
	case normalised:
		words = append(words, "normalised")
	case f.pooling.Modes != nil:
		words = append(words, "not normalised")
	}
	return words
}
