package training

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// pinned returns the tables' versions on which the folder's run goes on. A finished
// run that is asked for no more has none, so that it is compared with today's data.
func (p Params) pinned(ctx context.Context) map[string]string {
	if p.Snapshots != nil || p.Overwrite || p.Out == "" {
		return p.Snapshots
	}
	run, err := runfolder.Folder{Dir: p.Out}.ReadRun(ctx)
	if err != nil || run.State == runfolder.Finished && p.Job.Train.Epochs <= run.Job.Train.Epochs {
		return nil // Begin tells what is wrong with the folder
	}
	return run.Snapshots
}

// describeAt looks at the rows at path, with each field of a struct as a column. version, if set, is a stored run's.
func describeAt(ctx context.Context, settings job.Data, path, version string) (table.Description, error) {
	src := settings.Source(path)
	src.Flatten = true
	src.Snapshot = cmp.Or(version, src.Snapshot)
	d, err := table.Describe(ctx, src)
	switch {
	case err != nil && version != "":
		return d, fmt.Errorf("%w\nthe run began on version %s, and goes on with it unless you give `Overwrite`", err, version)
	case err != nil || d.Files.Len() > 0:
		return d, err
	case src.Where != "":
		return d, fmt.Errorf("no row of %s meets `data.where`", path)
	}
	return d, fmt.Errorf("%s has no rows", path)
}

// describeValidation reads another part of the training table at the same version, and another table at its latest.
func (d Data) describeValidation(ctx context.Context, version string) (table.Description, error) {
	settings, path := d.settings, d.settings.Validation.Path
	settings.Snapshot = ""
	held, err := describeAt(ctx, settings, path, version)
	own, other := d.training.Snapshot, held.Snapshot
	if err != nil || own == nil || other == nil || own.Root != other.Root || own.Version == other.Version {
		return held, err
	}
	settings.Snapshot = own.Version
	return describeAt(ctx, settings, path, "")
}

// snapshots gives the version of each table that has a log, by its path.
func (d Data) snapshots() map[string]string {
	var versions map[string]string
	for path, set := range map[string]table.Description{d.settings.Path: d.training, d.settings.Validation.Path: d.validation} {
		if set.Snapshot == nil {
			continue
		}
		if versions == nil {
			versions = map[string]string{}
		}
		versions[path] = set.Snapshot.Version
	}
	return versions
}

// changeable returns the files that could be replaced while they are read. A snapshot's cannot.
func changeable(d table.Description) storage.Listing {
	if d.Snapshot != nil {
		return storage.Listing{}
	}
	return d.Files
}
