package training

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/tables"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/paths"
)

// Data is what the driver knows of a run's data before any job.
type Data struct {
	settings             job.Data
	training, validation table.Description
}

func describeTrainingData(ctx context.Context, settings job.Data, pinned map[string]string) (d Data, err error) {
	if settings.Snapshot != "" {
		pinned = maps.Clone(pinned)
		delete(pinned, settings.Path) // what is asked for wins
	}
	if d.training, err = describeAt(ctx, settings, settings.Path, pinned[settings.Path]); err != nil {
		return d, err
	}
	d.settings, err = features.Bind(settings, d.training.Schema)
	if errors.Is(err, features.ErrNoLabel) {
		return d, console.Usage(err)
	}
	if path := settings.Validation.Path; err == nil && path != "" {
		if d.validation, err = d.describeValidation(ctx, pinned[path]); err != nil {
			return d, fmt.Errorf("data.validation: %w", err)
		}
	}
	return d, err
}

func (d Data) checkApart(ctx context.Context, out string) error {
	if path := d.settings.Validation.Path; path != "" {
		if err := paths.CheckApart(ctx, out, path, d.validation.Files); err != nil {
			return err
		}
	}
	return paths.CheckApart(ctx, out, d.settings.Path, d.training.Files)
}

// groups yields the files as they were found, so that no job has to describe them again.
func (d Data) groups(yield func(runfolder.Input) bool) {
	sets := []table.Description{d.training}
	if d.settings.Validation.Path != "" {
		sets = append(sets, d.validation)
	}
	for i, set := range sets {
		for group := range tables.Groups(set, 0, 0, nil) {
			if !yield(runfolder.Input{Split: group, Validation: i > 0}) {
				return
			}
		}
	}
}

// fingerprint changes when the data does. Modest data is known by its content,
// so it can be copied or moved; larger data by its names, sizes and times.
func (d Data) fingerprint(ctx context.Context) (string, error) {
	const mostFiles, mostBytes = 2000, 256 << 20
	digest := xxhash.New()
	for _, set := range []table.Description{d.training, d.validation} {
		files := set.Files
		if set.Snapshot != nil { // its files' names and times stay while rows of them are deleted
			_, _ = fmt.Fprintln(digest, set.Snapshot.Table, set.Snapshot.Version, set.Where)
		}
		byContent := set.Snapshot == nil && files.Len() <= mostFiles && totalSize(files) <= mostBytes
		root := commonFolder(files)
		for _, file := range files.All() {
			// Names below the root matter: they hold classes and partitions.
			folders := strings.TrimPrefix(storage.Dir(file.Path), root)
			_, _ = fmt.Fprintf(digest, "%q %d\n", folders, file.Size)
			if !byContent {
				_, _ = fmt.Fprintf(digest, "%q %d\n", storage.Base(file.Path), file.ModTime.Unix())
			} else {
				// A file that cannot be read is for the reader to report, or to reject.
				_ = hashFile(ctx, digest, file.Path)
			}
		}
		_, _ = digest.WriteString("\n")
	}
	return fmt.Sprintf("%016x", digest.Sum64()), context.Cause(ctx)
}

func hashFile(ctx context.Context, digest io.Writer, path string) error {
	file, err := storage.Open(ctx, path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	_, err = io.Copy(digest, file)
	return err
}

func totalSize(files storage.Listing) (bytes int64) {
	for _, file := range files.All() {
		bytes += file.Size
	}
	return bytes
}

func commonFolder(files storage.Listing) string {
	if files.Len() == 0 {
		return ""
	}
	// In a sorted list, a folder that holds the first and the last holds all.
	root, last := storage.Dir(files.At(0).Path), files.At(files.Len()-1).Path
	for !storage.Within(last, root) && storage.Dir(root) != root {
		root = storage.Dir(root)
	}
	return root
}
