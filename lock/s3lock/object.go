package s3lock

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/interlock/interlock/internal/awscall"
	"github.com/interlock/interlock/lock/internal/record"
)

// slack is a second for the rounding of Last-Modified, and one for S3's servers to disagree.
const slack = 2 * time.Second

// S3 sends RequestTimeout with status 400, although it passes.
var calls = awscall.Policy{Lagging: []awscall.Code{"RequestTimeout"}}

// object is where one key's record is.
type object struct {
	client       *s3.Client
	bucket, name string
}

// version is what a read found. It is zero if there is no object.
type version struct {
	record record.Record
	etag   string
	// Both times are the service's.
	written, read time.Time
}

// free reports whether the key may be taken.
func (v version) free() (bool, error) {
	switch {
	case v.etag == "" || v.record.Released:
		return true, nil
	case v.record.TermMillis == 0:
		return false, fmt.Errorf("%w (it has no term): delete it once no run holds the lock", record.ErrUnreadable)
	case v.written.IsZero() || v.read.IsZero():
		return false, errors.New("the reply lacks Date or Last-Modified, by which a lease runs out")
	}
	return (v.read.Sub(v.written) - slack).Milliseconds() > v.record.TermMillis, nil
}

func (o object) get(ctx context.Context) (version, error) {
	var data []byte
	out, err := awscall.Do(ctx, calls, func(ctx context.Context, in *s3.GetObjectInput, _ ...func(*s3.Options)) (*s3.GetObjectOutput, error) {
		ctx, cancel := context.WithTimeout(ctx, record.RequestLimit)
		defer cancel()
		out, err := o.client.GetObject(ctx, in)
		if err != nil {
			return nil, err
		}
		defer func() { _ = out.Body.Close() }()
		if data, err = record.Read(out.Body); err != nil {
			return nil, &smithy.DeserializationError{Err: err}
		}
		return out, nil
	}, &s3.GetObjectInput{Bucket: &o.bucket, Key: &o.name})
	switch {
	case awscall.HasCode(err, "NoSuchKey"):
		return version{}, nil
	case err != nil:
		return version{}, o.explain(err)
	case aws.ToString(out.ETag) == "":
		return version{}, errors.New("the reply has no ETag")
	}
	found := version{etag: *out.ETag, written: aws.ToTime(out.LastModified)}
	found.read, _ = middleware.GetServerTime(out.ResultMetadata)
	found.record, err = record.Decode(data)
	return found, err
}

// put replaces the object that has the etag or, given none, creates it. It returns the new ETag.
func (o object) put(ctx context.Context, r record.Record, etag string) (string, error) {
	data, err := r.Encode()
	if err != nil {
		return "", err
	}
	in := &s3.PutObjectInput{Bucket: &o.bucket, Key: &o.name, ContentType: new("application/json")}
	if etag == "" {
		in.IfNoneMatch = new("*")
	} else {
		in.IfMatch = &etag
	}
	out, err := awscall.Do(ctx, calls, func(ctx context.Context, in *s3.PutObjectInput, _ ...func(*s3.Options)) (*s3.PutObjectOutput, error) {
		ctx, cancel := context.WithTimeout(ctx, record.RequestLimit)
		defer cancel()
		in.Body = bytes.NewReader(data)
		return o.client.PutObject(ctx, in)
	}, in)
	switch {
	// The second is for a write that overlaps another, and the third for If-Match on a deleted object.
	case awscall.HasCode(err, "PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"):
		return "", record.ErrChanged
	// A reply that was cut short: a read tells what became of the write.
	case status(err) == http.StatusOK:
		return "", fmt.Errorf("%w: %w", record.ErrChanged, err)
	case err != nil:
		return "", o.explain(err)
	}
	return aws.ToString(out.ETag), nil
}

// explain adds the way out to the refusals that a wrong set-up brings.
func (o object) explain(err error) error {
	switch {
	case awscall.HasCode(err, "NoSuchBucket"):
		return fmt.Errorf("bucket %q does not exist; create it: %w", o.bucket, err)
	case awscall.HasCode(err, "PermanentRedirect", "AuthorizationHeaderMalformed"):
		return fmt.Errorf("the AWS configuration must have the region of bucket %q: %w", o.bucket, err)
	case status(err) == http.StatusForbidden:
		return fmt.Errorf("access is denied; the credentials must be valid, and allow s3:GetObject, s3:PutObject and s3:ListBucket: %w", err)
	}
	return err
}

// status is that of the reply behind an error, or zero.
func status(err error) int {
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && reply.Response != nil && reply.Response.Response != nil {
		return reply.HTTPStatusCode()
	}
	return 0
}
