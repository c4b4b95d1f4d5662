package driver

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/console/progress"
)

// stagedModels is the hidden folder in which workers on other machines find models from the hub.
const stagedModels = ".gradbeam-models"

// FetchModel gives the folder of a model that path names on the hub, and any other path as it is.
// For a cluster, which may not see this machine's cache, it copies the model to beside near.
func FetchModel(ctx context.Context, path string, p job.Platform, near string, c console.Console) (string, error) {
	if !hub.IsName(path) {
		return path, nil
	}
	display := c.Display()
	dir, err := hub.Fetch(ctx, path, hub.Watcher{
		Progress: downloadProgress(display, c),
		Unreachable: func(err error) {
			c.Warn(fmt.Sprintf("the hub cannot be reached, so %s is taken from the cache: %v", path, err))
		},
	})
	display.Clear()
	onCluster := p.Master != "" || p.Endpoint != "" || p.Runner != "" && !storage.IsLocal(near)
	if err != nil || near == "" || !onCluster {
		return dir, err
	}
	if near, err = storage.Abs(near); err != nil {
		return "", err
	}
	return hub.Stage(ctx, dir, storage.Join(storage.Dir(near), stagedModels))
}

func downloadProgress(display *progress.Display, c console.Console) func(file string, done, size int64) {
	const worthTelling, redrawEvery = 1 << 20, 200 * time.Millisecond
	var current string
	var drawn time.Time
	return func(file string, done, size int64) {
		if size < worthTelling {
			return
		}
		if file != current {
			current = file
			display.Clear()
			c.Notice("Downloading %s (%s)", file, humanize.Bytes(uint64(size)))
			display.Stage("Downloading")
		}
		if time.Since(drawn) >= redrawEvery {
			drawn = time.Now()
			display.Update(progress.Status{Done: float64(done) / float64(size)})
		}
	}
}
