package hub

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/gradbeam/gradbeam/io/storage"
)

// Stage copies a folder that [Fetch] gave to below dir, for workers that cannot see
// the cache, and gives the copy. It gives any other path back.
func Stage(ctx context.Context, snapshot, dir string) (string, error) {
	repository, commit := Origin(snapshot)
	if repository == "" || !storage.IsLocal(snapshot) {
		return snapshot, nil
	}
	staged := storage.Join(dir, name{repository: repository}.folder(), "snapshots", commit)
	files := filesIn(snapshot)
	var weights *regexp.Regexp
	for _, kind := range slices.Backward(weightsFiles) {
		if _, ok := files[kind.main]; ok {
			weights = kind.all
		}
	}
	for file, e := range files {
		if !settingsFiles.MatchString(file) && (weights == nil || !weights.MatchString(file)) {
			continue
		}
		if earlier, err := storage.Stat(ctx, storage.Join(staged, file)); err == nil && earlier.Size == e.Size {
			continue
		}
		data, err := storage.ReadFile(ctx, storage.Join(snapshot, file))
		if err == nil {
			err = storage.WriteFile(ctx, storage.Join(staged, file), data)
		}
		if err != nil {
			return "", fmt.Errorf("copying the model to where the workers can read it: %w", err)
		}
	}
	return staged, nil
}
