package s3lock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/interlock/interlock/internal/awscall"
	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/internal/record"
)

// Options adjusts a [Store].
type Options struct {
	// Prefix goes before each object's name as it is, so end a folder with "/". Runs exclude
	// each other only under the same prefix.
	Prefix string
	// PathStyle puts the bucket in the URL's path, and not in its host name.
	PathStyle bool
}

// Store is a bucket of locks. It is safe for concurrent use.
type Store struct {
	bucket, prefix string
	// invalid is what was wrong with the arguments of New.
	invalid error
	client  *s3.Client
}

var _ lock.Store = (*Store)(nil)

// New returns the store in a bucket, which must exist in the configuration's region. The
// options may be nil. New does no I/O, and a bad argument is reported by TryLock. The
// configuration's retries are replaced.
func New(config aws.Config, bucket string, options *Options) *Store {
	if options == nil {
		options = &Options{}
	}
	s := &Store{bucket: bucket, prefix: options.Prefix}
	switch {
	case bucket == "":
		s.invalid = errors.New("a bucket is required")
	case config.Credentials == nil:
		s.invalid = errors.New("the AWS configuration has no credentials")
	case config.Region == "":
		s.invalid = errors.New("the AWS configuration has no region; give it the bucket's")
	default:
		s.client = s3.NewFromConfig(awscall.WithoutRetries(config), func(o *s3.Options) {
			o.UsePathStyle, o.DisableLogOutputChecksumValidationSkipped = options.PathStyle, true
		})
	}
	return s
}

// TryLock implements [lock.Store]. The term must be positive.
func (s *Store) TryLock(ctx context.Context, key string, holder lock.Holder, term time.Duration) (lock.Lease, error) {
	if s.invalid != nil {
		return nil, fmt.Errorf("taking lock %q in S3: %w", key, s.invalid)
	}
	if term <= 0 {
		return nil, fmt.Errorf("taking lock %q in S3: the term is %v, and must be positive", key, term)
	}
	l := &lease{
		object: object{client: s.client, bucket: s.bucket, name: s.prefix + record.Name(key) + ".json"},
		record: record.New(key, holder, term),
	}
	if err := record.Race(ctx, l.take); err != nil {
		if _, held := errors.AsType[*lock.HeldError](err); !held && l.record.Serial > 0 {
			record.Undo(ctx, l.Release)
		}
		return nil, l.wrap("taking", err)
	}
	return l, nil
}
