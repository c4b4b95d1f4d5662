package storage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsretry "github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

const (
	s3SilenceTimeout = time.Minute
	s3IdleConns      = 64
	// firstRegion is asked when none is set. It tells where the bucket is.
	firstRegion = "us-east-1"
)

// A bucket is the process's connection to one bucket.
type bucket struct {
	name   *string
	client *s3.Client
	region atomic.Pointer[string]
}

// bucketKey is what decides where a client connects, and as whom.
type bucketKey struct{ name, settings string }

// A client is made on first use, because making one may look for credentials on the network.
var buckets clientPool[bucketKey, *bucket]

func bucketNamed(name string) (*bucket, error) {
	if name == "" {
		return nil, errors.New("the path names no bucket (write s3://BUCKET/PATH)")
	}
	settings := slices.DeleteFunc(os.Environ(), func(v string) bool { return !strings.HasPrefix(v, "AWS_") })
	return buckets.get(bucketKey{name, strings.Join(settings, "\n")}, func() (*bucket, error) { return connectS3(name) })
}

func connectS3(name string) (*bucket, error) {
	ctx := context.Background()
	settings, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}), config.WithDefaultRegion(firstRegion))
	if err != nil {
		return nil, explain(nil, "cannot read the AWS settings: %v", err)
	}
	if _, err := settings.Credentials.Retrieve(ctx); err != nil {
		return nil, explain(fs.ErrPermission, "no AWS credentials (set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY): %v", err)
	}
	b := &bucket{name: &name}
	b.region.Store(&settings.Region)
	b.client = s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Retryer = aws.NopRetryer{} // all stores share one way to retry
		// Other makers' servers seldom have a host name for each bucket, or the newer checksums. Uploads carry an MD5.
		o.UsePathStyle = o.BaseEndpoint != nil
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		if client, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
			o.HTTPClient = client.WithTransportOptions(withTimeouts)
		}
	})
	return b, nil
}

func withTimeouts(t *http.Transport) {
	dial := t.DialContext
	t.MaxIdleConnsPerHost = s3IdleConns
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return s3Conn{conn}, nil
	}
}

// An s3Conn fails when nothing has moved either way for a while. HTTP waits for
// the answer during an upload, so writing must extend the time for reading too.
type s3Conn struct{ net.Conn }

func (c s3Conn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(s3SilenceTimeout)) // if this fails, so does the read
	return c.Conn.Read(p)
}

func (c s3Conn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(s3SilenceTimeout))
	return c.Conn.Write(p)
}

// inRegion is the option that every request takes.
func (b *bucket) inRegion(o *s3.Options) { o.Region = *b.region.Load() }

// call retries op, and words its error.
func (b *bucket) call(ctx context.Context, op func() error) error {
	return retry(ctx, s3Transient, func() error { return b.once(op) })
}

// once calls op, and again if the bucket turns out to be in another region.
func (b *bucket) once(op func() error) error {
	asked := *b.region.Load()
	err := op()
	if answer, ok := errors.AsType[*awshttp.ResponseError](err); ok && answer.Response != nil {
		if region := answer.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && region != asked {
			b.region.Store(&region)
			err = op()
		}
	}
	return s3Error(err)
}

func s3Status(err error) int {
	if answer, ok := errors.AsType[*awshttp.ResponseError](err); ok && answer.Response != nil {
		return answer.HTTPStatusCode()
	}
	return 0
}

func s3Transient(err error) bool {
	switch s3Status(err) {
	case http.StatusConflict, http.StatusTooManyRequests: // a conflict is a race of conditional writes
		return true
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		awsretry.IsErrorRetryables(awsretry.DefaultRetryables).IsErrorRetryable(err).Bool()
}

func s3Error(err error) error {
	refusal, refused := errors.AsType[smithy.APIError](err)
	if !refused {
		return err
	}
	switch status := s3Status(err); {
	case refusal.ErrorCode() == "NoSuchBucket":
		return explain(fs.ErrNotExist, "no such bucket")
	case status == http.StatusNotFound:
		return fs.ErrNotExist
	case status == http.StatusPreconditionFailed:
		return fs.ErrExist
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return explain(fs.ErrPermission, "permission denied: %s", cmp.Or(refusal.ErrorMessage(), refusal.ErrorCode()))
	default:
		return explain(err, "S3 answered %d %s: %s", status, refusal.ErrorCode(), refusal.ErrorMessage())
	}
}
