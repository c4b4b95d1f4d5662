package hub

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Kind is what a model's files say that it does.
type Kind uint8

// The kinds.
const (
	Unstated   Kind = iota // it has no such files
	Encoder                // it gives an embedding
	Classifier             // it gives logits for a row
	Tagger                 // it gives logits for each token
	OtherHead              // such as one that answers questions
)

// A Card is what a model's files say about its answers.
type Card struct {
	Kind         Kind
	Architecture string

	// Labels is nil if the classes have only numbers.
	Labels []string
	// Independent is set if each class has a sigmoid of its own.
	Independent bool
	// Regression is set if the model was trained to give a number, and is not marked as a reranker.
	Regression bool
	// RawScore is set if a reranker's score has no sigmoid.
	RawScore bool

	Modules
}

// config is the part of config.json that does not concern the layers.
type config struct {
	ModelType     string            `json:"model_type"`
	Architectures []string          `json:"architectures"`
	Labels        map[string]string `json:"id2label"`
	Problem       string            `json:"problem_type"`

	FormerActivation string `json:"sbert_ce_default_activation_function"`
	CrossEncoder     struct {
		Activation string `json:"activation_fn"`
	} `json:"sentence_transformers"`

	// These are timm's.
	Architecture string      `json:"architecture"`
	Classes      int         `json:"num_classes"`
	LabelNames   []string    `json:"label_names"`
	Pretrained   *timmRecipe `json:"pretrained_cfg"`
}

// config gives the zero value for a config.json that is not a model's.
func (f Folder) config() (c config, err error) {
	var keys map[string]any
	if _, err := f.decode(configFile, &keys); err != nil || keys["model_type"] == nil && keys["pretrained_cfg"] == nil {
		return c, err
	}
	_, err = f.decode(configFile, &c)
	return c, err
}

// Card reads config.json, and what sentence-transformers has put beside it.
func (f Folder) Card() (Card, error) {
	c, err := f.config()
	if err != nil {
		return Card{}, err
	}
	card := Card{Kind: c.kind(), Architecture: cmp.Or(c.Architecture, c.ModelType), Independent: c.Problem == "multi_label_classification"}
	if card.Modules, err = f.modules(); err != nil {
		return card, err
	}
	switch {
	case card.Pooling.Modes != nil:
		card.Kind = Encoder
	case card.Kind == OtherHead:
		card.Architecture = c.Architectures[0]
	case card.Kind == Classifier || card.Kind == Tagger:
		if card.Labels, err = c.labels(); err != nil {
			return card, err
		}
	}
	activation := cmp.Or(card.activation, c.CrossEncoder.Activation, c.FormerActivation)
	card.Regression, card.RawScore = c.Problem == "regression" && activation == "", className(activation) == "Identity"
	if len(card.Labels) == 1 && !slices.Contains([]string{"", "Identity", "Sigmoid"}, className(activation)) {
		return card, fmt.Errorf("its score goes through %s, which gradbeam does not apply", activation)
	}
	return card, nil
}

// className drops a Python class's modules.
func className(path string) string { return path[strings.LastIndex(path, ".")+1:] }

// headPattern finds what a class is for. The For of RoFormer is not that.
var headPattern = regexp.MustCompile(`For[A-Z]\w*$`)

func (c config) kind() Kind {
	var head string
	if len(c.Architectures) > 0 {
		head = strings.TrimPrefix(headPattern.FindString(c.Architectures[0]), "For")
	}
	switch {
	case c.Pretrained != nil && c.Classes > 0, head == "SequenceClassification", strings.HasPrefix(head, "ImageClassification"):
		return Classifier
	case c.Pretrained == nil && c.ModelType == "":
		return Unstated
	case head == "TokenClassification":
		return Tagger
	case head == "", head == "PreTraining", strings.HasPrefix(head, "Masked"):
		return Encoder
	}
	return OtherHead
}

func (c config) labels() ([]string, error) {
	switch {
	case c.LabelNames != nil, c.Labels == nil && c.Pretrained != nil:
		return c.LabelNames, nil
	case c.Labels == nil: // transformers leaves its default out
		return []string{"LABEL_0", "LABEL_1"}, nil
	}
	labels := make([]string, len(c.Labels))
	for i := range labels {
		var named bool
		if labels[i], named = c.Labels[strconv.Itoa(i)]; !named {
			return nil, fmt.Errorf("%s: id2label has %d classes, and no name for class %d", configFile, len(labels), i)
		}
	}
	return labels, nil
}

// Entailment gives the class that says that a pair's first text entails its second, or -1.
func Entailment(labels []string) int {
	return slices.IndexFunc(labels, func(label string) bool { return strings.HasPrefix(strings.ToLower(label), "entail") })
}
