package learn

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
)

// ClassWeights gives a weight to each class of label, scaled so that the mean example
// weighs 1, or nil when no weights were asked for.
func ClassWeights(c job.ClassWeights, label features.Label) ([]float32, error) {
	if !c.Balanced && len(c.Classes) == 0 {
		return nil, nil
	}
	if len(label.Classes) == 0 {
		return nil, fmt.Errorf("train.class_weights needs classes, and %q is a regression target (set `data.task=classify`)", label.Name)
	}
	raw := make([]float64, len(label.Classes))
	for i, share := range label.Shares {
		raw[i] = 1
		if c.Balanced && share > 0 {
			raw[i] = 1 / share
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Classes)) {
		i := slices.IndexFunc(label.Classes, func(class string) bool { return strings.EqualFold(class, name) })
		if i < 0 {
			return nil, fmt.Errorf("train.class_weights: %q is not a class of %q%s", name, label.Name, suggest.Hint(name, label.Classes))
		}
		raw[i] = float64(c.Classes[name])
	}
	mean := 0.0
	for i, share := range label.Shares {
		mean += share * raw[i]
	}
	weights := make([]float32, len(raw))
	for i, w := range raw {
		weights[i] = float32(w / mean)
	}
	return weights, nil
}
