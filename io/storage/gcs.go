package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"

	gcs "cloud.google.com/go/storage"
	"golang.org/x/sync/errgroup"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"
)

// gcsStore is Google Cloud Storage. A folder exists while an object's name starts with it.
type gcsStore struct{}

// A client is made on first use, because making one looks for credentials on
// the network. The key is the emulator's address, empty for the real service.
var gcsClients clientPool[string, *gcs.Client]

// An object is a name in a bucket. The empty name is the bucket's root.
type object struct {
	bucket *gcs.BucketHandle
	name   string
}

func objectAt(path string) (object, error) {
	l := parse(path)
	if l.host == "" {
		return object{}, errors.New("the path names no bucket (write gs://BUCKET/PATH)")
	}
	client, err := gcsClients.get(os.Getenv("STORAGE_EMULATOR_HOST"), func() (*gcs.Client, error) {
		client, err := gcs.NewClient(context.Background())
		if err != nil {
			return nil, explain(err, "%v (run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS)", err)
		}
		client.SetRetry(gcs.WithPolicy(gcs.RetryNever)) // its own retries never give up
		return client, nil
	})
	if err != nil {
		return object{}, err
	}
	bucket := client.Bucket(l.host)
	if payer := os.Getenv("GOOGLE_CLOUD_QUOTA_PROJECT"); payer != "" {
		bucket = bucket.UserProject(payer)
	}
	return object{bucket, renameFolders(l.path[1:], namelessFolder, "")}, nil
}

// namelessFolder stands between two slashes of an object's name, which a path cannot hold.
const namelessFolder = "∅"

// renameFolders replaces each folder called from in name. The result has no final slash.
func renameFolders(name, from, to string) string {
	parts := strings.Split(strings.TrimSuffix(name, "/"), "/")
	for i, part := range parts {
		if part == from {
			parts[i] = to
		}
	}
	return strings.Join(parts, "/")
}

// prefix starts the names of the objects below o.
func (o object) prefix() string { return strings.TrimPrefix(o.name+"/", "/") }

func gcsTransient(err error) bool { return gcs.ShouldRetry(err) || errors.Is(err, io.EOF) }

// gcsCall retries op, and words its error.
func gcsCall(ctx context.Context, op func() error) error {
	return retry(ctx, gcsTransient, func() error { return gcsError(op()) })
}

func gcsError(err error) error {
	answer, answered := errors.AsType[*googleapi.Error](err)
	switch {
	case errors.Is(err, gcs.ErrObjectNotExist):
		return fs.ErrNotExist
	case errors.Is(err, gcs.ErrBucketNotExist), answered && answer.Code == http.StatusNotFound:
		return explain(fs.ErrNotExist, "no such bucket")
	case !answered:
		return err
	case answer.Code == http.StatusPreconditionFailed:
		return fs.ErrExist
	case answer.Code == http.StatusUnauthorized, answer.Code == http.StatusForbidden:
		return explain(fs.ErrPermission, "%s", strings.TrimSuffix("permission denied: "+answer.Message, ": "))
	}
	status := strings.TrimSuffix(http.StatusText(answer.Code)+": "+answer.Message, ": ")
	return explain(err, "Cloud Storage answered %d %s", answer.Code, status)
}

// attrs returns nil for a folder.
func (o object) attrs(ctx context.Context) (attrs *gcs.ObjectAttrs, err error) {
	if o.name != "" {
		err = gcsCall(ctx, func() (err error) {
			attrs, err = o.bucket.Object(o.name).Attrs(ctx)
			return err
		})
		if !errors.Is(err, fs.ErrNotExist) {
			return attrs, err
		}
	}
	return nil, gcsCall(ctx, func() error {
		below := o.bucket.Objects(ctx, &gcs.Query{Prefix: o.prefix()})
		below.PageInfo().MaxSize = 1
		if _, err := below.Next(); !errors.Is(err, iterator.Done) {
			return err
		}
		if o.name == "" {
			return nil
		}
		return fs.ErrNotExist
	})
}

// below lists the objects below o, page by page so that a failure repeats only one page.
func (o object) below(ctx context.Context, delimiter string, visit func(*gcs.ObjectAttrs) error) error {
	query := &gcs.Query{Prefix: o.prefix(), Delimiter: delimiter}
	if err := query.SetAttrSelection([]string{"Name", "Size", "Created", "Generation"}); err != nil {
		return err
	}
	for token, more := "", true; more; more = token != "" {
		var page []*gcs.ObjectAttrs
		err := gcsCall(ctx, func() error {
			page = nil
			next, err := iterator.NewPager(o.bucket.Objects(ctx, query), 1000, token).NextPage(&page)
			if err == nil {
				token = next
			}
			return err
		})
		for i := 0; err == nil && i < len(page); i++ {
			err = visit(page[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o object) remove(ctx context.Context) error {
	if o.name == "" {
		return nil
	}
	err := gcsCall(ctx, func() error { return o.bucket.Object(o.name).Delete(ctx) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (gcsStore) stat(ctx context.Context, path string) (entry, error) {
	o, err := objectAt(path)
	if err != nil {
		return entry{}, err
	}
	attrs, err := o.attrs(ctx)
	if attrs == nil {
		return entry{File{Path: path}, true}, err
	}
	return entry{File: gcsFile(path, attrs)}, nil
}

// gcsFile takes the time of the object's generation. Updated is that of its
// metadata, and moves when a lifecycle rule changes the storage class.
func gcsFile(path string, attrs *gcs.ObjectAttrs) File {
	return File{Path: path, Size: attrs.Size, ModTime: attrs.Created, Stamp: attrs.Generation}
}

func (gcsStore) checksum(ctx context.Context, path string) (Checksum, error) {
	o, err := objectAt(path)
	if err != nil {
		return 0, err
	}
	attrs, err := o.attrs(ctx)
	if err != nil {
		return 0, err
	} else if attrs == nil {
		return 0, ErrFolder
	}
	if attrs.CRC32C == 0 && attrs.Size > 0 { // the service keeps it back for some encrypted objects
		return 0, nil
	}
	return crcChecksum(attrs.CRC32C), nil
}

func (s gcsStore) children(ctx context.Context, dir string, visit func(entry) error) error {
	return s.list(ctx, dir, "/", func(string) bool { return false }, visit)
}

func (s gcsStore) walk(ctx context.Context, dir string, skip func(string) bool, visit func(File)) error {
	return s.list(ctx, dir, "", skip, func(e entry) error {
		if !e.folder {
			visit(e.File)
		}
		return nil
	})
}

func (gcsStore) list(ctx context.Context, dir, delimiter string, skip func(string) bool, visit func(entry) error) error {
	o, err := objectAt(dir)
	if err != nil {
		return err
	}
	return o.below(ctx, delimiter, func(attrs *gcs.ObjectAttrs) error {
		// One of Name and Prefix is set. Consoles mark a folder with an object named NAME/.
		name := strings.TrimPrefix(attrs.Name+attrs.Prefix, o.prefix())
		if name == "" || slices.ContainsFunc(strings.Split(name, "/"), skip) {
			return nil
		}
		return visit(entry{gcsFile(Join(dir, renameFolders(name, "", namelessFolder)), attrs), strings.HasSuffix(name, "/")})
	})
}

func (gcsStore) open(ctx context.Context, path string) (Reader, error) {
	o, err := objectAt(path)
	if err != nil {
		return nil, err
	}
	attrs, err := o.attrs(ctx)
	if err != nil {
		return nil, err
	} else if attrs == nil {
		return nil, ErrFolder
	}
	// Take the stored bytes: a server that decompresses them ignores ranges.
	version := o.bucket.Object(o.name).Generation(attrs.Generation).ReadCompressed(true)
	request := func(offset, length int64) (io.ReadCloser, error) {
		body, err := version.NewRangeReader(ctx, offset, length)
		if errors.Is(err, gcs.ErrObjectNotExist) {
			return nil, errReplaced
		}
		return body, gcsError(err)
	}
	return (&remoteFile{ctx: ctx, size: attrs.Size, request: request, transient: gcsTransient}).reader(), nil
}

func (gcsStore) remove(ctx context.Context, path string) error {
	o, err := objectAt(path)
	if err != nil {
		return err
	}
	return o.remove(ctx)
}

func (gcsStore) removeAll(ctx context.Context, dir string) error {
	o, err := objectAt(dir)
	if err != nil {
		return err
	}
	var objects []*gcs.ObjectAttrs
	err = o.below(ctx, "", func(attrs *gcs.ObjectAttrs) error {
		objects = append(objects, attrs)
		return nil
	})
	if err != nil {
		return err
	}
	removals, ctx := errgroup.WithContext(ctx)
	removals.SetLimit(16)
	for _, attrs := range append(objects, &gcs.ObjectAttrs{Name: o.name}) {
		removals.Go(func() error { return object{o.bucket, attrs.Name}.remove(ctx) })
	}
	return removals.Wait()
}
