package deltaio

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/storage"
)

// A log is the listing of a table's log folder.
type log struct {
	dir         string
	commits     map[int64]time.Time // when each was written
	checkpoints map[int64][]string  // the files of one whole checkpoint
	checksums   map[int64]bool
	latest      int64
}

// A checkpoint is one file, one of a unique name, or some of several parts.
var logFile = regexp.MustCompile(`^(\d{20})\.(json|crc|checkpoint(?:\.\d{10}\.(\d{10})|\.[0-9a-fA-F-]{36})?\.(?:parquet|json))$`)

func listLog(ctx context.Context, root string) (*log, error) {
	l := &log{
		dir: storage.Join(root, logName), latest: -1,
		commits: map[int64]time.Time{}, checkpoints: map[int64][]string{}, checksums: map[int64]bool{},
	}
	noted, err := l.lastCheckpoint(ctx) // before the listing, which is then no older
	if err != nil {
		return nil, err
	}
	parts := map[[2]int64][]string{}
	err = storage.Walk(ctx, l.dir, func(f storage.File) {
		m := logFile.FindStringSubmatch(storage.Base(f.Path))
		if m == nil || storage.Dir(f.Path) != l.dir {
			return
		}
		version, _ := strconv.ParseInt(m[1], 10, 64)
		count, _ := strconv.ParseInt(m[3], 10, 64) // 0 for a checkpoint of one file
		switch key := [2]int64{version, count}; {
		case m[2] == "crc":
			l.checksums[version] = true
		case m[2] == "json":
			l.commits[version], l.latest = f.ModTime, max(l.latest, version)
		case f.Size > 0: // a writer that died may leave an empty checkpoint, or only some parts
			if parts[key] = append(parts[key], f.Path); int64(len(parts[key])) == max(count, 1) {
				l.checkpoints[version], l.latest = parts[key], max(l.latest, version)
			}
		}
	})
	switch {
	case err != nil:
		return nil, err
	case l.latest < 0:
		return nil, fmt.Errorf("%s holds no commit, so the table has no version yet", l.dir)
	case noted > l.latest:
		return nil, fmt.Errorf("%s is damaged: its _last_checkpoint has version %d, and its files end at %d", l.dir, noted, l.latest)
	}
	return l, nil
}

// lastCheckpoint returns the version that the log's hint names, or 0.
func (l *log) lastCheckpoint(ctx context.Context) (int64, error) {
	data, err := storage.ReadFile(ctx, storage.Join(l.dir, "_last_checkpoint"))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	var hint struct{ Version int64 }
	_ = json.Unmarshal(data, &hint) // Writers replace it in place, so readers must do without it.
	return hint.Version, err
}

func (l *log) path(version int64, ending string) string {
	return storage.Join(l.dir, fmt.Sprintf("%020d.%s", version, ending))
}

// pick returns the version that data.snapshot names.
func (l *log) pick(ctx context.Context, snapshot string) (int64, error) {
	if snapshot == "" {
		return l.latest, nil
	}
	if version, err := strconv.ParseInt(snapshot, 10, 64); err == nil {
		if version < 0 || version > l.latest {
			return 0, fmt.Errorf("`data.snapshot` is %d, and the latest version of %s is %d", version, storage.Dir(l.dir), l.latest)
		}
		return version, nil
	}
	moment, ok := where.ParseTime(snapshot)
	if !ok {
		return 0, fmt.Errorf("`data.snapshot` is %q; give a version's number, or a time such as 2026-03-01T12:00:00Z", snapshot)
	}
	versions := slices.Sorted(maps.Keys(l.commits))
	var failure error
	later := sort.Search(len(versions), func(i int) bool {
		written, err := l.timeOf(ctx, versions[i])
		failure = errors.Join(failure, err)
		return written.After(moment)
	})
	if failure != nil {
		return 0, failure
	}
	if later == 0 {
		return 0, fmt.Errorf("`data.snapshot` is %s, and %s has no version that old", snapshot, storage.Dir(l.dir))
	}
	return versions[later-1], nil
}

// timeOf goes by what the commit says, since a copy of a table has other times on its files.
func (l *log) timeOf(ctx context.Context, version int64) (time.Time, error) {
	written := l.commits[version]
	err := readJSON(ctx, l.path(version, "json"), []string{"commitInfo"}, func(a action) error {
		if info := a.CommitInfo; info != nil && info.InCommitTimestamp != 0 {
			written = time.UnixMilli(info.InCommitTimestamp)
		} else if info != nil && info.Timestamp != 0 {
			written = time.UnixMilli(info.Timestamp)
		}
		return nil
	})
	return written, err
}
