package lock

import (
	"context"
	"sync"
	"time"
)

// Memory is a [Store] within one process. Its zero value is ready. It starts no goroutine and
// keeps no channel or timer, so testing/synctest bubbles can share one under different keys.
// It remembers the last holder of every key that it was given.
type Memory struct {
	mu     sync.Mutex
	latest map[string]*memoryLease
}

type memoryLease struct {
	store         *Memory
	key, previous string
	holder        Holder
	term          time.Duration
	// The store's mutex guards these.
	expires  time.Time
	released bool
}

// TryLock implements [Store].
func (m *Memory) TryLock(ctx context.Context, key string, holder Holder, term time.Duration) (Lease, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	lease := &memoryLease{store: m, key: key, holder: holder, term: term, expires: time.Now().Add(term)}
	if last := m.latest[key]; last != nil {
		if !last.released && time.Now().Before(last.expires) {
			return nil, &HeldError{Key: key, Holder: last.holder}
		}
		lease.previous = last.holder.ID
	}
	if m.latest == nil {
		m.latest = map[string]*memoryLease{}
	}
	m.latest[key] = lease
	return lease, nil
}

func (l *memoryLease) Previous() string { return l.previous }

func (l *memoryLease) Renew(context.Context) error {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	if l.released || l.store.latest[l.key] != l {
		return ErrLost
	}
	l.expires = time.Now().Add(l.term)
	return nil
}

func (l *memoryLease) Release(context.Context) error {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	l.released = true
	return nil
}
