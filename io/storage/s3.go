package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"
)

// s3Store is Amazon S3, or a server that speaks its protocol. A folder exists while a key starts with it.
type s3Store struct{}

// An s3Object is a key in a bucket. The empty key is the bucket's root.
type s3Object struct {
	*bucket
	key string
}

func s3ObjectAt(path string) (s3Object, error) {
	l := parse(path)
	b, err := bucketNamed(l.host)
	return s3Object{b, l.path[1:]}, err
}

// prefix starts the keys below o.
func (o s3Object) prefix() string { return strings.TrimPrefix(o.key+"/", "/") }

// head returns nil for a folder.
func (o s3Object) head(ctx context.Context) (head *s3.HeadObjectOutput, err error) {
	if o.key != "" {
		err = o.call(ctx, func() (err error) {
			head, err = o.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: o.name, Key: &o.key}, o.inRegion)
			return err
		})
		if !errors.Is(err, fs.ErrNotExist) {
			return head, err
		}
	}
	page, err := o.page(ctx, &s3.ListObjectsV2Input{MaxKeys: new(int32(1))})
	if err == nil && o.key != "" && len(page.Contents) == 0 && !aws.ToBool(page.IsTruncated) {
		err = fs.ErrNotExist
	}
	return nil, err
}

// s3Head is head for what must be a file.
func s3Head(ctx context.Context, path string) (s3Object, *s3.HeadObjectOutput, error) {
	o, err := s3ObjectAt(path)
	if err != nil {
		return o, nil, err
	}
	head, err := o.head(ctx)
	if err == nil && head == nil {
		err = ErrFolder
	}
	return o, head, err
}

func (o s3Object) page(ctx context.Context, query *s3.ListObjectsV2Input) (page *s3.ListObjectsV2Output, err error) {
	query.Bucket, query.Prefix = o.name, new(o.prefix())
	err = o.call(ctx, func() (err error) {
		page, err = o.client.ListObjectsV2(ctx, query, o.inRegion)
		return err
	})
	return page, err
}

// below visits the keys below o, less its prefix, page by page so that a failure repeats only one page.
func (o s3Object) below(ctx context.Context, delimiter *string, visit func(File) error) error {
	query := &s3.ListObjectsV2Input{Delimiter: delimiter}
	for {
		page, err := o.page(ctx, query)
		if err != nil {
			return err
		}
		var files []File
		for _, c := range page.Contents {
			files = append(files, s3File(aws.ToString(c.Key), c.Size, c.LastModified, c.ETag))
		}
		for _, folder := range page.CommonPrefixes {
			files = append(files, File{Path: aws.ToString(folder.Prefix)})
		}
		for _, f := range files {
			f.Path = strings.TrimPrefix(f.Path, o.prefix())
			if err := visit(f); err != nil {
				return err
			}
		}
		if !aws.ToBool(page.IsTruncated) {
			return nil
		}
		if query.ContinuationToken = page.NextContinuationToken; query.ContinuationToken == nil {
			return errors.New("the server cut the listing short")
		}
	}
}

// s3File keeps whole seconds, since only listings have more.
func s3File(path string, size *int64, modified *time.Time, etag *string) File {
	return File{Path: path, Size: aws.ToInt64(size), ModTime: aws.ToTime(modified).Truncate(time.Second), Stamp: int64(hashETag(etag))}
}

func hashETag(etag *string) uint64 { return xxhash.Sum64String(strings.Trim(aws.ToString(etag), `"`)) }

func (o s3Object) remove(ctx context.Context) error {
	if o.key == "" {
		return nil
	}
	err := o.call(ctx, func() error {
		_, err := o.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: o.name, Key: &o.key}, o.inRegion)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (s3Store) stat(ctx context.Context, path string) (entry, error) {
	_, head, err := s3Head(ctx, path)
	if errors.Is(err, ErrFolder) {
		return entry{File{Path: path}, true}, nil
	} else if err != nil {
		return entry{}, err
	}
	return entry{File: s3File(path, head.ContentLength, head.LastModified, head.ETag)}, nil
}

func (s3Store) checksum(ctx context.Context, path string) (Checksum, error) {
	_, head, err := s3Head(ctx, path)
	if err != nil {
		return 0, err
	}
	return s3Checksum(hashETag(head.ETag)), nil
}

func (s s3Store) children(ctx context.Context, dir string, visit func(entry) error) error {
	return s.list(ctx, dir, new("/"), func(string) bool { return false }, visit)
}

func (s s3Store) walk(ctx context.Context, dir string, skip func(string) bool, visit func(File)) error {
	return s.list(ctx, dir, nil, skip, func(e entry) error {
		if !e.folder {
			visit(e.File)
		}
		return nil
	})
}

func (s3Store) list(ctx context.Context, dir string, delimiter *string, skip func(string) bool, visit func(entry) error) error {
	o, err := s3ObjectAt(dir)
	if err != nil {
		return err
	}
	return o.below(ctx, delimiter, func(f File) error {
		name := f.Path // Hadoop and consoles mark a folder with a key NAME/
		if name == "" || slices.ContainsFunc(strings.Split(name, "/"), skip) {
			return nil
		}
		f.Path = Join(dir, name)
		return visit(entry{f, strings.HasSuffix(name, "/")})
	})
}

func (s3Store) open(ctx context.Context, path string) (Reader, error) {
	o, head, err := s3Head(ctx, path)
	if err != nil {
		return nil, err
	}
	request := func(offset, length int64) (io.ReadCloser, error) {
		bytes := fmt.Sprintf("bytes=%d-%d", offset, offset+length-1)
		var answer *s3.GetObjectOutput
		err := o.once(func() (err error) {
			answer, err = o.client.GetObject(ctx, &s3.GetObjectInput{Bucket: o.name, Key: &o.key, Range: &bytes, IfMatch: head.ETag}, o.inRegion)
			return err
		})
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrExist):
			return nil, errReplaced
		case err != nil:
			return nil, err
		case hashETag(answer.ETag) != hashETag(head.ETag): // the server ignored the condition
			return nil, errors.Join(errReplaced, answer.Body.Close())
		}
		return answer.Body, nil
	}
	return (&remoteFile{ctx: ctx, size: aws.ToInt64(head.ContentLength), request: request, transient: s3Transient}).reader(), nil
}

func (s3Store) remove(ctx context.Context, path string) error {
	o, err := s3ObjectAt(path)
	if err != nil {
		return err
	}
	return o.remove(ctx)
}

func (s3Store) removeAll(ctx context.Context, dir string) error {
	o, err := s3ObjectAt(dir)
	if err != nil {
		return err
	}
	var keys []string
	err = o.below(ctx, nil, func(f File) error {
		keys = append(keys, o.prefix()+f.Path)
		return nil
	})
	if err != nil {
		return err
	}
	removals, ctx := errgroup.WithContext(ctx)
	removals.SetLimit(16)
	for _, key := range append(keys, o.key) {
		removals.Go(func() error { return s3Object{o.bucket, key}.remove(ctx) })
	}
	return removals.Wait()
}
