package locktest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/internal/record"
)

// patience ends a wait that only a broken store makes long.
const patience = 2 * time.Minute

func (s *site) acquire(options *lock.Options) (*lock.Held, error) {
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	return lock.Acquire(ctx, s.Open(s.Transport), s.key, options)
}

func exclusion(s *site) {
	const runs, turns = 5, 3
	var all sync.WaitGroup
	var inside atomic.Int32
	var last atomic.Value
	last.Store("")
	for run := range runs {
		all.Go(func() {
			for range turns {
				id := fmt.Sprint("run", run)
				held, err := s.acquire(&lock.Options{ID: id})
				if err != nil {
					s.Error(err)
					return
				}
				if n := inside.Add(1); n != 1 {
					s.Errorf("%d runs have the lock", n)
				}
				s.wantPrevious(held, last.Swap(id).(string))
				time.Sleep(20 * time.Millisecond)
				inside.Add(-1)
				if err := held.Release(s.Context()); err != nil {
					s.Error(err)
				}
			}
		})
	}
	all.Wait()
}

func whoAndSince(s *site) {
	lease := s.take("ann", "", long)
	if got, want := s.wantHeldBy("ann"), holder("ann"); got.Name != want.Name || !got.Since.Equal(want.Since) {
		s.Errorf("the holder is %+v, want %+v", got, want)
	}
	_, err := s.store.TryLock(s.Context(), s.key, holder("ann"), long)
	if _, held := errors.AsType[*lock.HeldError](err); !held {
		s.Errorf("the holder's own second try gives %v, want it held", err)
	}
	s.must(lease.Renew(s.Context()))
	if got := s.wantHeldBy("ann").Since; !got.Equal(holder("ann").Since) {
		s.Errorf("a renewal moved Since to %v", got)
	}
	s.must(lease.Release(s.Context()))
}

func renewal(s *site) {
	held, err := s.acquire(&lock.Options{ID: "ann", Term: s.Term})
	s.must(err)
	defer func() { s.must(held.Release(s.Context())) }()
	// A store may give a lease a few seconds' grace.
	for end := time.Now().Add(s.Granted + 5*time.Second); time.Now().Before(end); {
		time.Sleep(time.Second)
		s.wantHeldBy("ann")
	}
	s.must(context.Cause(held.Context()))
}

// outlive lets ann take the key and fall silent, and returns once bob has it.
func (s *site) outlive() (ann lock.Lease, bob *lock.Held, after time.Duration) {
	s.Helper()
	start := time.Now()
	ann = s.take("ann", "", s.Term)
	if s.Evict != nil {
		s.Evict(s.T, s.key)
	}
	// It is the holder's term that counts, and not the waiter's.
	bob, err := s.acquire(&lock.Options{ID: "bob", Term: 10 * patience})
	s.must(err)
	s.wantPrevious(bob, "ann")
	return ann, bob, time.Since(start)
}

func deadHolder(s *site) {
	_, bob, after := s.outlive()
	if s.Evict == nil && after < s.Granted {
		s.Errorf("a lease of %v was taken over after %v", s.Granted, after)
	}
	s.must(bob.Release(s.Context()))
}

func lostToAHolder(s *site) {
	ann, bob, _ := s.outlive()
	defer func() { s.must(bob.Release(s.Context())) }()
	// The release comes first, while ann has no reason to think the lease lost.
	s.must(ann.Release(s.Context()))
	s.wantHeldBy("bob")
	s.wantLost(ann)
	s.wantHeldBy("bob")
}

func lostInBetween(s *site) {
	ann, bob, _ := s.outlive()
	s.wantLost(ann)
	s.must(bob.Release(s.Context()))
	s.wantLost(ann)
	s.must(ann.Release(s.Context()))
	s.must(s.take("ann", "bob", long).Release(s.Context()))
}

func previous(s *site) {
	last := ""
	for _, id := range []string{"ann", "ann", "bob", "ann"} {
		lease := s.take(id, last, long)
		// A try that fails is not a turn.
		s.wantHeldBy(id)
		s.must(lease.Release(s.Context()))
		last = id
	}
}

func released(s *site) {
	first := s.take("ann", "", long)
	s.must(first.Release(s.Context()))
	s.wantLost(first)
	second := s.take("ann", "ann", long)
	s.must(first.Release(s.Context()))
	s.wantLost(first)
	s.wantHeldBy("ann")
	s.must(second.Renew(s.Context()))
	s.must(second.Release(s.Context()))
}

func oddKeys(s *site) {
	big := strings.Repeat("/subscriptions/é", 64)
	var leases []lock.Lease
	for i, key := range []string{
		"", " ", ".", "..", "../../up", "/", `a\b`, "a/b", "A/B", "a-b", "a%2Fb", "a?b#c&d=+", "nul", "\x00\r\n\"", "\xff", "\xfe", "ключ",
		"arn:aws:elasticloadbalancing:eu-west-1:111122223333:loadbalancer/app/web/1", big + "1" + big, big + "2" + big,
	} {
		s.key = key
		leases = append(leases, s.take(fmt.Sprint(i), "", long))
		s.wantHeldBy(fmt.Sprint(i))
	}
	for _, lease := range leases {
		s.must(lease.Release(s.Context()))
	}
}

func endedContext(s *site) {
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	if _, err := s.store.TryLock(ctx, s.key, holder("ann"), long); !errors.Is(err, context.Canceled) {
		s.Errorf("got %v, want the context's error", err)
	}
	s.must(s.take("bob", "", long).Release(s.Context()))
}

func strangeRecord(s *site) {
	for data, want := range map[string]string{
		`{"format":2,"holder":"ann","token":"t","released":true}`: "format 2",
		`{"format":1,"key":"cut sh`:                               "delete it",
		`{"released":true}`:                                       "not a lock record",
	} {
		s.Plant(s.T, s.key, []byte(data))
		// The second try would meet a lock that the first left behind.
		for range 2 {
			_, err := s.store.TryLock(s.Context(), s.key, holder("bob"), long)
			if !errors.Is(err, record.ErrUnreadable) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), record.Name(s.key)) {
				s.Errorf("%s gives %v, want the record's name and %q", data, err, want)
			}
		}
		if got := s.Stored(s.T, s.key); !bytes.Equal(got, []byte(data)) {
			s.Errorf("%s became %s", data, got)
		}
	}
	old, err := record.New(s.key, holder("ann"), long).Encode()
	s.must(err)
	s.Plant(s.T, s.key, bytes.Replace(old, []byte("{"), []byte(`{"released":true,"later":[1],`), 1))
	s.must(s.take("bob", "ann", long).Release(s.Context()))
}
