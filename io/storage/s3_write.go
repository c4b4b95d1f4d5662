package storage

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io/fs"
	"net/http"
	pathpkg "path"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"
)

const (
	// A file has at most 10,000 parts, so their size doubles after each thousand.
	s3FirstPart, s3PartsPerSize = 8 << 20, 1000
	s3PartsAtOnce               = 3
	s3AbortTimeout              = 10 * time.Second
)

// An s3Writer sends a small file in one request, and a large one in parts. S3 shows neither until it is complete.
type s3Writer struct {
	ctx         context.Context
	cancel      context.CancelFunc
	target      s3Object
	ifNoneMatch *string
	metadata    map[string]string

	held     []byte
	uploadID *string // set once a part is full
	parts    []*types.CompletedPart
	uploads  *errgroup.Group
	sending  context.Context // ends when a part has failed
}

func (s3Store) create(ctx context.Context, path string, mode createMode) (Writer, error) {
	o, err := s3ObjectAt(path)
	if err != nil {
		return nil, err
	} else if o.key == "" {
		return nil, ErrFolder
	}
	if mode.exclusive {
		if err := o.checkConditions(ctx); err != nil {
			return nil, err
		}
	}
	return o.newWriter(ctx, mode.exclusive), nil
}

func (o s3Object) newWriter(ctx context.Context, exclusive bool) *s3Writer {
	w := &s3Writer{target: o, metadata: map[string]string{writerKey: rand.Text()}}
	w.ctx, w.cancel = context.WithCancel(ctx)
	w.uploads, w.sending = errgroup.WithContext(w.ctx)
	w.uploads.SetLimit(s3PartsAtOnce)
	if exclusive {
		w.ifNoneMatch = new("*")
	}
	return w
}

// conditionsHold says of each bucket whether it lets exactly one exclusive writer win.
var conditionsHold clientPool[*bucket, bool]

// checkConditions races writers for a spare key beside o, once for each bucket. Some servers
// ignore the condition, and some check it before the upload and not with it.
func (o s3Object) checkConditions(ctx context.Context) error {
	const racers = 6
	hold, err := conditionsHold.get(o.bucket, func() (bool, error) {
		spare := s3Object{o.bucket, pathpkg.Join(pathpkg.Dir(o.key), ".race-"+rand.Text())}
		results := make([]error, racers)
		var race sync.WaitGroup
		for i := range results {
			race.Go(func() { results[i] = spare.newWriter(ctx, true).Commit() })
		}
		race.Wait()
		winners, failure := 0, spare.remove(ctx)
		for _, err := range results {
			if err == nil {
				winners++
			} else if !errors.Is(err, fs.ErrExist) && s3Status(err) != http.StatusNotImplemented {
				failure = err
			}
		}
		return winners == 1, failure
	})
	if err == nil && !hold {
		return explain(errors.ErrUnsupported, "the store does not honour conditional writes (If-None-Match), "+
			"so it cannot keep two runs apart; keep the run folder on another store")
	}
	return err
}

func (w *s3Writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		size := s3FirstPart << (len(w.parts) / s3PartsPerSize)
		if len(w.held) == size {
			if err := w.sendPart(); err != nil {
				return 0, err
			}
			continue
		}
		n := min(len(rest), size-len(w.held))
		w.held, rest = append(w.held, rest[:n]...), rest[n:]
	}
	return len(p), nil
}

func contentMD5(data []byte) *string {
	sum := md5.Sum(data)
	return new(base64.StdEncoding.EncodeToString(sum[:]))
}

// sendPart starts to upload what is held.
func (w *s3Writer) sendPart() error {
	o := w.target
	if w.uploadID == nil {
		err := o.call(w.ctx, func() error {
			upload, err := o.client.CreateMultipartUpload(w.ctx, &s3.CreateMultipartUploadInput{Bucket: o.name, Key: &o.key, Metadata: w.metadata}, o.inRegion)
			if err == nil {
				w.uploadID = upload.UploadId
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	data, part := w.held, &types.CompletedPart{PartNumber: new(int32(len(w.parts) + 1))}
	w.held, w.parts = nil, append(w.parts, part)
	w.uploads.Go(func() error {
		return o.call(w.sending, func() error {
			sent, err := o.client.UploadPart(w.sending, &s3.UploadPartInput{
				Bucket: o.name, Key: &o.key, UploadId: w.uploadID, PartNumber: part.PartNumber,
				Body: bytes.NewReader(data), ContentMD5: contentMD5(data),
			}, o.inRegion)
			if err == nil {
				part.ETag = sent.ETag
			}
			return err
		})
	})
	return context.Cause(w.sending)
}

func (w *s3Writer) Commit() error {
	defer w.Abort()
	send := w.put
	if w.uploadID != nil {
		send = w.complete
	}
	err := send()
	if !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// An attempt whose answer was lost may have made the object, and ended the upload.
	head, lookErr := w.target.head(w.ctx)
	if lookErr != nil && !errors.Is(lookErr, fs.ErrNotExist) {
		return lookErr
	}
	if head != nil && head.Metadata[writerKey] == w.metadata[writerKey] {
		return nil
	}
	return err
}

func (w *s3Writer) put() error {
	o := w.target
	return o.call(w.ctx, func() error {
		_, err := o.client.PutObject(w.ctx, &s3.PutObjectInput{
			Bucket: o.name, Key: &o.key, IfNoneMatch: w.ifNoneMatch, Metadata: w.metadata,
			Body: bytes.NewReader(w.held), ContentMD5: contentMD5(w.held),
		}, o.inRegion)
		return err
	})
}

func (w *s3Writer) complete() error {
	if err := w.sendPart(); err != nil {
		return err
	}
	if err := w.uploads.Wait(); err != nil {
		return err
	}
	o, whole := w.target, new(types.CompletedMultipartUpload)
	for _, part := range w.parts {
		whole.Parts = append(whole.Parts, *part)
	}
	return o.call(w.ctx, func() error {
		_, err := o.client.CompleteMultipartUpload(w.ctx, &s3.CompleteMultipartUploadInput{
			Bucket: o.name, Key: &o.key, UploadId: w.uploadID, MultipartUpload: whole, IfNoneMatch: w.ifNoneMatch,
		}, o.inRegion)
		if err == nil {
			w.uploadID = nil
		}
		return err
	})
}

// Abort ends an unfinished upload, whose parts would be billed though no listing shows them.
func (w *s3Writer) Abort() {
	w.cancel()
	_ = w.uploads.Wait()
	if w.uploadID == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), s3AbortTimeout)
	defer cancel()
	o := w.target
	_ = o.call(ctx, func() error {
		_, err := o.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: o.name, Key: &o.key, UploadId: w.uploadID}, o.inRegion)
		return err
	})
}
