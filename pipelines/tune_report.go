package pipelines

import (
	"context"
	"errors"
	"io/fs"

	"github.com/gradbeam/gradbeam/internal/runfolder"
	"github.com/gradbeam/gradbeam/internal/tune"
)

// reportTune writes the report of the search in dir, also while it runs. found is false if dir holds none.
func reportTune(ctx context.Context, dir string, console Console) (path string, found bool, err error) {
	folder := tune.FolderOf(runfolder.Folder{Dir: dir})
	record, err := folder.Read(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	if err != nil {
		return "", true, err
	}
	if best, ok := record.Best(); ok {
		console.result("%s. The best is trial %d: %s.", record.Tally(), best.Number, record.Outcome(best))
	}
	return folder.Path(tune.ReportFile), true, folder.WriteReport(ctx, record)
}
