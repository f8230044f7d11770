package bloblock

import (
	"context"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	azlease "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"

	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/internal/record"
)

// lease is the service's lease on a blob, whose ID is the record's token.
type lease struct {
	blob     recordBlob
	client   *azlease.BlobClient
	place    string
	record   record.Record
	previous string
	// asked says that the service may have granted the lease.
	asked bool
}

// take is one round of TryLock. The key is ours only once the record is written, so the next
// holder learns of everyone who had it.
func (l *lease) take(ctx context.Context) error {
	found, err := l.blob.get(ctx)
	if err != nil {
		return err
	}
	if found.leased {
		return found.record.Held(l.record.Key)
	}
	if found.record.Token != l.record.Token {
		l.previous = found.record.Holder.ID
	}
	l.asked = true
	err = l.blob.calls.do(ctx, "AcquireLease", func(ctx context.Context) error {
		// Without the condition, another could have come and gone since the read.
		_, err := l.client.AcquireLease(ctx, int32(l.Term()/time.Second), &azlease.BlobAcquireOptions{
			ModifiedAccessConditions: &azlease.ModifiedAccessConditions{IfMatch: found.etag},
		})
		return err
	})
	if err == nil {
		err = l.blob.put(ctx, l.record)
	}
	if notOurs(err) || hasCode(err, bloberror.ConditionNotMet) {
		return record.ErrChanged
	}
	return err
}

func (l *lease) Previous() string { return l.previous }

// Term is the one that the service granted.
func (l *lease) Term() time.Duration { return time.Duration(l.record.TermMillis) * time.Millisecond }

// Renew also revives a lease that has run out, unless the blob was leased or written since.
func (l *lease) Renew(ctx context.Context) error {
	err := l.blob.calls.do(ctx, "RenewLease", func(ctx context.Context) error {
		_, err := l.client.RenewLease(ctx, nil)
		return err
	})
	if notOurs(err) {
		err = lock.ErrLost
	}
	return l.wrap("renewing", err)
}

func (l *lease) Release(ctx context.Context) error {
	l.record.Released = true
	// The mark only keeps waiters from naming us while the next holder writes its record, so
	// it must not use up the time that freeing the key needs.
	limit := record.RequestLimit
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/2)
	}
	marking, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_ = l.blob.put(marking, l.record)
	return l.wrap("releasing", l.free(ctx))
}

func (l *lease) free(ctx context.Context) error {
	err := l.blob.calls.do(ctx, "ReleaseLease", func(ctx context.Context) error {
		_, err := l.client.ReleaseLease(ctx, nil)
		return err
	})
	if notOurs(err) {
		return nil
	}
	return err
}

func (l *lease) wrap(activity string, err error) error {
	return record.Wrap(activity, l.record.Key, l.place, err)
}

// notOurs reports whether the service refused because our ID does not have the lease.
func notOurs(err error) bool {
	return hasCode(err, bloberror.BlobNotFound, bloberror.LeaseAlreadyPresent, bloberror.LeaseLost,
		bloberror.LeaseIDMismatchWithLeaseOperation, bloberror.LeaseIDMismatchWithBlobOperation,
		bloberror.LeaseNotPresentWithLeaseOperation, bloberror.LeaseNotPresentWithBlobOperation,
		bloberror.LeaseIsBrokenAndCannotBeRenewed, bloberror.LeaseIsBreakingAndCannotBeAcquired,
		bloberror.LeaseIsBreakingAndCannotBeChanged)
}
