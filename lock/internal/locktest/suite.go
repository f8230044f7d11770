// Package locktest is the conformance suite that every store of package lock runs.
package locktest

import (
	"errors"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock/lock"
)

// long is the term of the leases that no case waits out.
const long = time.Minute

// Harness is one place, such as a bucket, that starts with no locks.
type Harness struct {
	// Open returns a store as another process would have it. One that speaks HTTP uses the transport.
	Open func(http.RoundTripper) lock.Store
	// Transport reaches the service. It is nil for a store that has none, whose cases run on
	// a fake clock.
	Transport http.RoundTripper
	// Term is asked for where a case waits it out, and Granted is what the store makes of it.
	Term, Granted time.Duration
	// Evict takes a key from its holder, where leases do not run out.
	Evict func(t *testing.T, key string)
	// Plant and Stored write and read a key's record behind the store's back, where it has one.
	Plant  func(t *testing.T, key string, data []byte)
	Stored func(t *testing.T, key string) []byte
}

// Run runs the cases all at once, whatever -parallel says, since they mostly wait.
func Run(t *testing.T, h Harness) {
	cases := map[string]func(*site){
		"ExclusionUnderContention":        exclusion,
		"AWaiterLearnsWhoAndSinceWhen":    whoAndSince,
		"RenewalOutlastsTheTerm":          renewal,
		"ADeadHoldersKeyIsFreed":          deadHolder,
		"ALostLeaseFreesNothing":          lostToAHolder,
		"ALostLeaseStaysLostOnceItIsFree": lostInBetween,
		"Previous":                        previous,
		"AReleasedLeaseIsOver":            released,
		"OddKeys":                         oddKeys,
		"AnEndedContextTakesNothing":      endedContext,
	}
	if h.Plant != nil {
		cases["AStrangeRecordIsLeftAlone"] = strangeRecord
	}
	if h.Transport != nil {
		cases["ARivalBetweenAnyTwoRequests"] = rivalInBetween
		cases["ARivalWhoKeepsTheKey"] = rivalWhoStays
		cases["CancellationLeavesNoLock"] = cancellation
		cases["ALostRenewalIsSurvived"] = abandonedRenewal
		for name, fault := range faults {
			cases[name] = func(s *site) { survives(s, fault) }
		}
	}
	var all sync.WaitGroup
	for name, run := range cases {
		all.Go(func() {
			t.Run(name, func(t *testing.T) {
				start := func(t *testing.T) { run(&site{T: t, Harness: h, store: h.Open(h.Transport), key: name}) }
				if h.Transport == nil {
					synctest.Test(t, start)
				} else {
					start(t)
				}
			})
		})
	}
	all.Wait()
}

// site is one case's view of the harness, with a key of its own.
type site struct {
	*testing.T
	Harness
	store lock.Store
	key   string
}

// holder has a clock that is decades slow, which must not matter.
func holder(id string) lock.Holder {
	return lock.Holder{ID: id, Name: id + "@host \"é\"", Since: time.Date(1999, 1, 2, 3, 4, 5, 6, time.FixedZone("", 3600))}
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatalf("key %q: %v", s.key, err)
	}
}

// take wants the key to be free, and to have been previous's last.
func (s *site) take(id, previous string, term time.Duration) lock.Lease {
	s.Helper()
	lease, err := s.store.TryLock(s.Context(), s.key, holder(id), term)
	s.must(err)
	s.wantPrevious(lease, previous)
	return lease
}

func (s *site) wantPrevious(of interface{ Previous() string }, want string) {
	s.Helper()
	if got := of.Previous(); got != want {
		s.Errorf("key %q: the previous holder is %q, want %q", s.key, got, want)
	}
}

func (s *site) wantHeldBy(id string) lock.Holder {
	s.Helper()
	_, err := s.Open(s.Transport).TryLock(s.Context(), s.key, holder("onlooker"), long)
	held, ok := errors.AsType[*lock.HeldError](err)
	if !ok || held.Holder.ID != id || held.Key != s.key {
		s.Fatalf("key %q: got %v, want it held by %s", s.key, err, id)
	}
	return held.Holder
}

func (s *site) wantLost(lease lock.Lease) {
	s.Helper()
	if err := lease.Renew(s.Context()); !errors.Is(err, lock.ErrLost) {
		s.Errorf("key %q: renewing gives %v, want ErrLost", s.key, err)
	}
}
