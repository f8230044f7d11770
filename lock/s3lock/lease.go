package s3lock

import (
	"context"
	"errors"

	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/internal/record"
)

type lease struct {
	object   object
	record   record.Record
	previous string
	// etag is only ever that of our own record. It is empty while a write's fate is unknown.
	etag string
}

// take is one round of TryLock.
func (l *lease) take(ctx context.Context) error {
	found, err := l.object.get(ctx)
	if err != nil {
		return err
	}
	if found.record.Token == l.record.Token {
		l.etag = found.etag
		return nil
	}
	switch free, err := found.free(); {
	case err != nil:
		return err
	case !free:
		return found.record.Held(l.record.Key)
	}
	l.previous = found.record.Holder.ID
	return l.put(ctx, found.etag)
}

func (l *lease) Previous() string { return l.previous }

func (l *lease) Renew(ctx context.Context) error {
	if l.record.Released {
		return l.wrap("renewing", lock.ErrLost)
	}
	return l.wrap("renewing", record.Race(ctx, l.rewrite))
}

func (l *lease) Release(ctx context.Context) error {
	l.record.Released = true
	if err := record.Race(ctx, l.rewrite); !errors.Is(err, lock.ErrLost) {
		return l.wrap("releasing", err)
	}
	return nil
}

// rewrite replaces our own record, and no other. Finding it is not enough for a renewal:
// it may be from before the call.
func (l *lease) rewrite(ctx context.Context) error {
	if l.etag != "" {
		return l.put(ctx, l.etag)
	}
	found, err := l.object.get(ctx)
	if err != nil && !errors.Is(err, record.ErrUnreadable) {
		return err
	}
	if found.record.Token != l.record.Token || found.record.Released {
		return lock.ErrLost
	}
	return l.put(ctx, found.etag)
}

func (l *lease) put(ctx context.Context, etag string) (err error) {
	// With the same ETag, a renewal would not stop a waiter who had seen the lease run out.
	l.record.Serial++
	l.etag, err = l.object.put(ctx, l.record, etag)
	return err
}

func (l *lease) wrap(activity string, err error) error {
	return record.Wrap(activity, l.record.Key, "s3://"+l.object.bucket+"/"+l.object.name, err)
}
