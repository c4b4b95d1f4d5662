package job

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// KeepHead is the value of model.head that trains a network as it is.
const KeepHead = "keep"

// The values of train.loss.
const (
	CrossEntropy = "cross_entropy"
	Binary       = "binary"
	Squared      = "squared"
	Absolute     = "absolute"
	Huber        = "huber"
	Poisson      = "poisson"
	Quantile     = "quantile"
	// OwnLoss goes before the name of an output in which a network computes its loss.
	OwnLoss = "output:"
)

// AnyTask stands among the tasks of several labels for one that is left to its data.
const AnyTask = "auto"

// ImpliedTasks gives data.task or, without one, what the losses and quantiles say of the labels.
func (j Job) ImpliedTasks() string {
	var targets [][]string
	for _, label := range Words(j.Data.Label) {
		targets = append(targets, []string{label})
	}
	losses, _ := j.Train.Losses(targets...) // resolving the job reports any error
	tasks, implied := slices.Repeat([]string{AnyTask}, len(losses)), false
	for i, loss := range losses {
		if loss != "" && loss != CrossEntropy && loss != Binary || len(losses) == 1 && j.Train.Quantiles != nil {
			tasks[i], implied = "regress", true
		}
	}
	if j.Data.Task != "" || !implied {
		return j.Data.Task
	}
	return strings.Join(tasks, ",")
}

// Words splits a setting that has a word for each label at its commas.
func Words(setting string) (words []string) {
	for word := range strings.SplitSeq(setting, ",") {
		if word = strings.TrimSpace(word); word != "" {
			words = append(words, word)
		}
	}
	return words
}

// assignWords lets such a setting be a list too, and train.loss a section that names the outputs.
func assignWords(setting *string, node *yaml.Node, key string) (done bool) {
	var words []string
	switch {
	case node.Kind == yaml.SequenceNode && slices.Contains([]string{"data.label", "data.task", "train.loss"}, key):
		for _, item := range node.Content {
			words = append(words, item.Value)
		}
	case node.Kind == yaml.MappingNode && key == "train.loss":
		words = slices.DeleteFunc(Words(*setting), func(word string) bool { return !strings.Contains(word, "=") })
		for pair := range slices.Chunk(node.Content, 2) {
			words = append(words, pair[0].Value+"="+pair[1].Value)
		}
	default:
		return false
	}
	*setting = strings.Join(words, ",")
	return true
}

// OwnLosses names the outputs that train.loss takes as losses.
func (t Train) OwnLosses() (outputs []string) {
	for _, word := range Words(t.Loss) {
		if name, ok := strings.CutPrefix(word, OwnLoss); ok {
			outputs = append(outputs, name)
		}
	}
	return outputs
}

// Losses gives the loss that train.loss names for each of some targets, or "". Each has one or more names.
// The setting has one loss for all, one for each in order, or some as NAME=LOSS.
func (t Train) Losses(targets ...[]string) ([]string, error) {
	words := slices.DeleteFunc(Words(t.Loss), func(word string) bool { return strings.HasPrefix(word, OwnLoss) })
	losses := make([]string, len(targets))
	for i, word := range words {
		name, loss, named := strings.Cut(word, "=")
		at := slices.IndexFunc(targets, func(names []string) bool { return slices.Contains(names, name) })
		switch {
		case named && at < 0:
			return nil, fmt.Errorf("`train.loss` names %q, and the model's targets are %q", name, slices.Compact(slices.Concat(targets...)))
		case named:
			losses[at] = loss
		case len(words) == 1 && len(targets) > 0:
			losses = slices.Repeat(words, len(targets))
		case len(words) != len(targets):
			return nil, fmt.Errorf("`train.loss` has %d losses for %d targets", len(words), len(targets))
		default:
			losses[i] = word
		}
	}
	return losses, nil
}

func (j Job) checkTargets() error {
	for _, task := range Words(j.Data.Task) {
		if err := oneOf("data.task", task, "classify", "regress", "multilabel", "cluster", "none", AnyTask); err != nil {
			return err
		}
	}
	for _, word := range Words(j.Train.Loss) {
		if strings.HasPrefix(word, OwnLoss) {
			if j.Model.Head != KeepHead {
				return fmt.Errorf("train.loss is %s, which is for a network that is trained as it is: set `model.head=keep`", word)
			}
			continue
		}
		loss := word[strings.LastIndex(word, "=")+1:]
		if err := oneOf("train.loss", loss, CrossEntropy, Binary, Squared, Absolute, Huber, Poisson, Quantile, OwnLoss+"NAME"); err != nil {
			return err
		}
	}
	for i, q := range j.Train.Quantiles {
		if !(q > 0 && q < 1) || i > 0 && q <= j.Train.Quantiles[i-1] {
			return fmt.Errorf("train.quantiles is %v; they must rise, and lie between 0 and 1, as 0.05,0.95 do", j.Train.Quantiles)
		}
	}
	return oneOf("model.head", j.Model.Head, "replace", KeepHead)
}
