package filelock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/internal/record"
)

// Store is a directory of locks. It is safe for concurrent use.
type Store struct {
	dir string
	// invalid is what was wrong with the argument of New.
	invalid error
}

var _ lock.Store = (*Store)(nil)

// New returns the store in a directory, which the first lock creates. A bad argument is
// reported by TryLock.
func New(dir string) *Store {
	if dir == "" {
		return &Store{invalid: errors.New("a directory is required")}
	}
	// A later change of the working directory must not move the locks.
	dir, err := filepath.Abs(dir)
	return &Store{dir: dir, invalid: err}
}

// TryLock implements [lock.Store]. It ignores the term.
func (s *Store) TryLock(ctx context.Context, key string, holder lock.Holder, _ time.Duration) (lock.Lease, error) {
	base := filepath.Join(s.dir, record.Name(key))
	l := &lease{file: flock.New(base+".lock", flock.SetPermissions(fileMode)), path: base + ".json", record: record.New(key, holder, 0)}
	if s.invalid != nil {
		return nil, fmt.Errorf("taking lock %q: %w", key, s.invalid)
	}
	if err := l.take(ctx); err != nil {
		return nil, l.wrap("taking", errors.Join(err, l.file.Unlock()))
	}
	return l, nil
}

type lease struct {
	file *flock.Flock
	// path is the record's. Only the holder of file writes there.
	path     string
	record   record.Record
	previous string
}

func (l *lease) take(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(l.path), dirMode); err != nil {
		return err
	}
	taken, err := l.file.TryLock()
	if err != nil {
		return err
	}
	last, err := read(l.path)
	if err != nil {
		return err
	}
	if !taken {
		return last.Held(l.record.Key)
	}
	l.previous = last.Holder.ID
	return write(l.path, l.record)
}

func (l *lease) Previous() string { return l.previous }

func (l *lease) Renew(context.Context) error { return l.wrap("renewing", l.check()) }

// check returns ErrLost unless the file that is locked is still the one that others would open.
func (l *lease) check() error {
	if !l.file.Locked() {
		return lock.ErrLost
	}
	locked, err := l.file.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(l.file.Path())
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(locked, named) {
		return fmt.Errorf("%w: %s was deleted", lock.ErrLost, l.file.Path())
	}
	return err
}

func (l *lease) Release(context.Context) error {
	if l.check() == nil {
		l.record.Released = true
		// The mark only keeps waiters from naming us while the next holder writes its record.
		_ = write(l.path, l.record)
	}
	return l.wrap("releasing", l.file.Unlock())
}

func (l *lease) wrap(activity string, err error) error {
	return record.Wrap(activity, l.record.Key, l.path, err)
}
