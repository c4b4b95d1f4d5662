package main

import (
	"slices"
	"strings"
)

// Groups of keys of the job file. A section stands for all the keys in it.
var (
	spellingKeys = []string{"data.missing", "data.date_order", "data.decimal"}
	readingKeys  = []string{
		"data.path", "data.where", "data.snapshot", "data.format", "data.separator", "data.header", "data.encoding", "data.skip", "data.quotes", "data.all_rows",
		"data.scan", "data.width", "data.first_index", "data.subset", "data.image.column", "data.image.folder", "data.max_rejects",
	}
	runnerKeys = []string{
		"platform.runner", "platform.master", "platform.endpoint", "platform.parallelism", "platform.threads",
		"platform.engine", "platform.env", "platform.retries", "platform.timeout_seconds",
	}
	foreignKeys = []string{
		"predict.labels", "predict.scores", "predict.preprocess", "predict.image", "predict.candidates", "predict.pooling",
		"predict.text.tokenizer", "predict.text.column", "predict.text.length", "predict.text.prompt", "predict.text.hypothesis",
		"predict.engine", "predict.device", "predict.memory_share",
	}
	trainingKeys = []string{"data", "model", "train", "platform"}
)

// keysRead has the keys that can change what each command does.
var keysRead = map[string][]string{
	"train":    trainingKeys,
	"tune":     slices.Concat(trainingKeys, []string{"tune"}),
	"predict":  slices.Concat(readingKeys, spellingKeys, runnerKeys, []string{"predict", "platform.trace"}),
	"evaluate": slices.Concat(readingKeys, spellingKeys, runnerKeys, foreignKeys, []string{"data.label", "predict.precision"}),
	"serve":    slices.Concat(spellingKeys, []string{"predict", "platform.threads"}),
	"doctor":   slices.Concat(runnerKeys, []string{"data.path"}),
}

// reads reports whether a command reads this key, or any key in this section.
func reads(command, key string) bool {
	return slices.ContainsFunc(keysRead[command], func(read string) bool {
		return strings.HasPrefix(key+".", read+".") || strings.HasPrefix(read, key+".")
	})
}
