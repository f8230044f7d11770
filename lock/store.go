package lock

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Holder is who has a lock. ID is unique to one run, Name is for people.
type Holder struct {
	ID   string
	Name string
	// Since is by the holder's own clock. It is for people too, and decides nothing.
	Since time.Time
}

// Store keeps locks where several processes can see them. It is safe for concurrent use.
type Store interface {
	// TryLock takes the key for the holder for the term, or returns a *HeldError. It does not
	// wait. A key is any text. The term starts no earlier than the call.
	TryLock(ctx context.Context, key string, holder Holder, term time.Duration) (Lease, error)
}

// Termed is a [Lease] whose store grants another term than the one asked for. [Acquire] goes by that.
type Termed interface {
	Term() time.Duration
}

// Lease is one holder's claim on a key. Its methods are called one at a time.
type Lease interface {
	// Previous is the ID of the last holder before this one, whether it released the key or
	// died, or "" if there was none or that is not known. A caller that lets go and takes the
	// key again uses it to learn whether anybody else had it in between, so it must never be
	// that caller's own ID if somebody did.
	Previous() string
	// Renew starts the term again, no earlier than the call. It returns ErrLost if the key is
	// another's by now, has been in between, or was released.
	Renew(ctx context.Context) error
	// Release frees the key. It never frees another's lock: on a lease that is lost or
	// released already, it does nothing and returns nil.
	Release(ctx context.Context) error
}

// ErrLost means that a lease can no longer be relied on.
var ErrLost = errors.New("the lock was lost")

// HeldError says that a key is another's.
type HeldError struct {
	Key string
	// Holder is zero if the holder has yet to say who it is.
	Holder Holder
}

// Error says who holds what, and since when.
func (e *HeldError) Error() string {
	if e.Holder.ID == "" && e.Holder.Name == "" {
		return fmt.Sprintf("lock %q is held by a run that has not said who it is", e.Key)
	}
	return fmt.Sprintf("lock %q is held by %q (run %q) since %s",
		e.Key, e.Holder.Name, e.Holder.ID, e.Holder.Since.UTC().Format(time.RFC3339))
}
