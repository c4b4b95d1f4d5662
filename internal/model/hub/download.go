package hub

import (
	"context"
	"crypto/sha1" //nolint:gosec // git names small files by it
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// A download brings one file into the cache.
type download struct {
	repository
	entry
	client       client
	commit, file string
	progress     func(done int64)
}

// run holds the lock that the Python client takes for the same file.
func (d download) run(ctx context.Context) error {
	if !hashPattern.MatchString(d.hash()) {
		return fmt.Errorf("the hub gave %.70q for its hash", d.hash())
	}
	blob, link := d.path("blobs", d.hash()), d.path("snapshots", d.commit, d.file)
	lock := flock.New(filepath.Join(d.cache, ".locks", d.folder(), d.hash()+".lock"))
	for _, path := range []string{blob, link, lock.Path()} {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
	}
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if d.holds(d.commit, d.file, d.entry) {
		return nil
	}
	if d.verify(blob) != nil {
		if err := retrying(ctx, func() error { return d.complete(ctx, blob) }); err != nil {
			return err
		}
	}
	_ = os.Remove(link) // it may lead nowhere
	target, err := filepath.Rel(filepath.Dir(link), blob)
	if err != nil || os.Symlink(target, link) != nil { // Windows may allow no links
		return os.Rename(blob, link)
	}
	return nil
}

// complete goes on from what an earlier attempt, or command, has left.
func (d download) complete(ctx context.Context, blob string) error {
	partial, err := os.OpenFile(blob+".incomplete", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	done, err := partial.Seek(0, io.SeekEnd)
	if err == nil && done < d.Size {
		address := d.client.endpoint + "/" + d.repository.repository + "/resolve/" + d.commit + "/" + d.file
		err = d.client.get(ctx, address, done, func(response *http.Response, body io.Reader) error {
			if response.StatusCode == http.StatusOK {
				done = 0
			}
			if err := partial.Truncate(done); err != nil {
				return err
			}
			count := onWrite(func(bytes int) {
				done += int64(bytes)
				d.progress(done)
			})
			_, err := io.Copy(io.MultiWriter(partial, count), io.LimitReader(body, d.Size-done))
			return err
		})
	}
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if err := d.verify(partial.Name()); err != nil {
		return errors.Join(err, os.Remove(partial.Name()))
	}
	return os.Rename(partial.Name(), blob)
}

func (e entry) verify(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	digest := sha256.New()
	if e.SHA256 == "" {
		digest = sha1.New() //nolint:gosec // as above
		_, _ = fmt.Fprintf(digest, "blob %d\x00", e.Size)
	}
	if _, err := io.Copy(digest, file); err != nil {
		return err
	}
	if hex.EncodeToString(digest.Sum(nil)) != e.hash() {
		return errors.New("what was downloaded does not have the hash that the hub lists")
	}
	return nil
}
