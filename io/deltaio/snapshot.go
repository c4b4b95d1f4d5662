package deltaio

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/gradbeam/gradbeam/io/internal/lake"
	"github.com/gradbeam/gradbeam/io/internal/seq"
	"github.com/gradbeam/gradbeam/io/storage"
)

// A snapshot is the part of the log that makes one version.
type snapshot struct {
	*log
	version    int64
	checkpoint []string // or none
	after      []string // the commits that follow it, the newest first

	protocol *protocol
	metadata *metadata
	table    *lake.Table
}

const commitsAtOnce = 16

func (l *log) snapshotAt(ctx context.Context, version int64) (*snapshot, error) {
	s := &snapshot{log: l, version: version}
	for v := version; v >= 0; v-- {
		if s.checkpoint = l.checkpoints[v]; s.checkpoint != nil {
			break
		}
		if _, listed := l.commits[v]; !listed {
			return nil, fmt.Errorf("version %d of %s cannot be read: %s is missing, and no checkpoint stands for it",
				version, storage.Dir(l.dir), l.path(v, "json"))
		}
		s.after = append(s.after, l.path(v, "json"))
	}
	return s, s.findMetadata(ctx)
}

var errEnough = errors.New("enough")

// findMetadata finds the newest metadata and protocol.
func (s *snapshot) findMetadata(ctx context.Context) error {
	fetch := func(path string) (last action, _ error) {
		err := readActions(ctx, path, []string{"metaData", "protocol"}, func(a action) error {
			last.Metadata, last.Protocol = cmp.Or(a.Metadata, last.Metadata), cmp.Or(a.Protocol, last.Protocol)
			return nil
		})
		return last, err
	}
	err := seq.SideBySide(ctx, slices.Values(slices.Concat(s.after, s.checkpoint)), commitsAtOnce, fetch, func(_ string, a action) error {
		s.metadata, s.protocol = cmp.Or(s.metadata, a.Metadata), cmp.Or(s.protocol, a.Protocol)
		if s.metadata != nil && s.protocol != nil {
			return errEnough
		}
		return nil
	})
	switch {
	case errors.Is(err, errEnough):
		return nil
	case err != nil:
		return err
	case s.metadata == nil:
		return fmt.Errorf("%s is damaged: version %d has no metaData action", s.dir, s.version)
	}
	return fmt.Errorf("%s is damaged: version %d has no protocol action", s.dir, s.version)
}

// A replay goes from the newest action to the oldest, so the first that it sees of a file decides.
type replay struct {
	*snapshot
	visit func(lake.File) error
	// decided has the files that the commits name, each with its deletion vector. A checkpoint's need no room.
	decided map[xxh3.Uint128]bool
	live    int64
}

// replay visits the live files.
func (s *snapshot) replay(ctx context.Context, visit func(lake.File) error) error {
	r := replay{snapshot: s, visit: visit, decided: map[xxh3.Uint128]bool{}}
	for _, commit := range s.after {
		if err := r.commit(ctx, commit); err != nil {
			return err
		}
	}
	for files := slices.Clone(s.checkpoint); len(files) > 0; files = files[1:] {
		isSidecar := !slices.Contains(s.checkpoint, files[0])
		err := readActions(ctx, files[0], []string{"add", "sidecar"}, func(a action) error {
			if a.Sidecar != nil && !isSidecar {
				files = append(files, storage.Join(s.dir, "_sidecars", storage.Base(unescape(a.Sidecar.Path))))
			}
			_, err := r.add(files[0], a.Add)
			return err
		})
		if err != nil {
			return err
		}
	}
	return r.checkCount(ctx)
}

// commit lets a removal hide only older additions: one commit may remove a file and add it again.
func (r *replay) commit(ctx context.Context, path string) error {
	var removed []xxh3.Uint128
	err := readJSON(ctx, path, nil, func(a action) error {
		if a.Remove != nil {
			_, key, err := r.identify(path, a.Remove)
			removed = append(removed, key)
			return err
		}
		key, err := r.add(path, a.Add)
		r.decided[key] = true
		return err
	})
	for _, key := range removed {
		r.decided[key] = true
	}
	return err
}

func (r *replay) identify(source string, f *fileAction) (path string, key xxh3.Uint128, err error) {
	if f.Path == "" {
		return "", key, fmt.Errorf("%s is damaged: an action names no file", source)
	}
	path, err = r.table.Locate(unescape(f.Path))
	return path, xxh3.HashString128(path + f.DeletionVector.id()), err
}

// add visits f, unless it is nil or a newer action has decided on it.
func (r *replay) add(source string, f *fileAction) (key xxh3.Uint128, _ error) {
	if f == nil {
		return key, nil
	}
	path, key, err := r.identify(source, f)
	if err != nil || r.decided[key] {
		return key, err
	}
	file, err := r.describe(path, f)
	if err != nil {
		return key, fmt.Errorf("%s is damaged: the action for %s: %w", source, f.Path, err)
	}
	r.live++
	return key, r.visit(file)
}

// checkCount finds a commit that has lost whole lines, if the writer left a summary of the version.
func (r *replay) checkCount(ctx context.Context) error {
	if !r.checksums[r.version] {
		return nil
	}
	path := r.path(r.version, "crc")
	data, err := storage.ReadFile(ctx, path)
	var summary struct{ NumFiles *int64 }
	if json.Unmarshal(data, &summary) == nil && summary.NumFiles != nil && *summary.NumFiles != r.live {
		return fmt.Errorf("%s is damaged: it gives %d live files, and %s counts %d", r.dir, r.live, path, *summary.NumFiles)
	}
	return err
}
