package job

import (
	"fmt"
	"strings"
)

// Keys that only one kind of model has.
var (
	NetworkKeys = []string{
		"model.layers", "model.hidden", "model.dropout", "model.embedding", "model.trainable", "model.head",
		"train.epochs", "train.batch_size", "train.optimizer", "train.momentum", "train.weight_decay", "train.clip_norm",
		"train.schedule", "train.warmup", "train.augment", "train.precision", "train.fit_head", "train.fit_head",
		"train.sync", "train.staleness", "train.compression", "train.sync_batchnorm", "train.outer",
		"train.engine", "train.device", "train.memory_share",
	}
	TreeKeys    = []string{"model.trees", "model.leaves", "model.depth"}
	ClusterKeys = []string{"model.clusters"}
)

// FirstSet gives the first of keys that j sets, or "".
func (j Job) FirstSet(keys ...string) string {
	document := j.document()
	for _, key := range keys {
		section, name, _ := strings.Cut(key, ".")
		if node := child(document, section); node != nil && child(node, name) != nil {
			return key
		}
	}
	return ""
}

// Refuse reports the first of keys that j sets, as one that its preset lacks.
func (j Job) Refuse(keys ...string) error {
	if key := j.FirstSet(keys...); key != "" {
		return fmt.Errorf("`%s` does not apply to the model %s: leave it out, or choose another model", key, j.Model.Preset)
	}
	return nil
}

// Length says how long a resolved job trains, and in what: trees, or else epochs.
// A run's folder counts each tree, or each class's tree together, as an epoch.
func (j Job) Length() (n int, unit string) {
	if j.Model.Trees > 0 {
		return j.Model.Trees, "tree"
	}
	return j.Train.Epochs, "epoch"
}
