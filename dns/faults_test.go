package dns_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock/interlock/dns"
)

func TestOneOfTwoRacingWritersWins(t *testing.T) {
	old, blue, green := record("www", dns.A, "192.0.2.1"), record("www", dns.A, "192.0.2.2"), record("www", dns.A, "192.0.2.3")
	for name, race := range map[string][2]dns.Change{
		"creations":    {create(blue), create(green)},
		"replacements": {replace(old, blue), replace(old, green)},
		"deletions":    {remove(old), remove(old)},
		"mixed":        {remove(old), replace(old, green)},
		"two types":    {create(blue), create(record("www", dns.CNAME, "example.net"))},
	} {
		for seed := range uint64(5) {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				conform(t, seed, func(f *fixture) {
					if race[0].Old != nil {
						f.apply(create(old))
					}
					// Neither write is served until both writers have done their reading.
					var arrived atomic.Int32
					both := make(chan struct{})
					f.intercept(func(write bool) mishap {
						if write {
							if arrived.Add(1) == 2 {
								close(both)
							}
							<-both
						}
						return none
					})
					var errs [2]error
					var writers sync.WaitGroup
					for i, change := range race {
						writers.Go(func() { _, errs[i] = f.open().Apply(f.Context(), []dns.Change{change}) })
					}
					writers.Wait()
					winner := slices.Index(errs[:], nil)
					if winner < 0 || !errors.Is(errs[1-winner], dns.ErrConflict) {
						f.Fatalf("got %v, want a success and a conflict", errs)
					}
					if r := race[winner].New; r != nil {
						f.holds(*r)
					} else {
						f.holds()
					}
				})
			})
		}
	}
}

func TestOneZoneServesManyCallers(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		records, creations := many(60)
		var callers sync.WaitGroup
		for _, c := range creations {
			callers.Go(func() {
				if err := errors.Join(f.try(c), f.try(replace(*c.New, *c.New))); err != nil {
					f.Error(err)
				}
			})
		}
		callers.Wait()
		f.holds(records...)
	})
}

func TestALostReplyEndsAsAConflictWithTheChangeMade(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		first, second := record("www", dns.A, "192.0.2.1"), record("www", dns.A, "192.0.2.2")
		f.suffer(true, lostReply)
		f.conflicts(create(first))
		f.holds(first)
		f.suffer(true, lostReply)
		f.conflicts(replace(first, second))
		f.holds(second)
		f.suffer(true, lostReply)
		f.apply(replace(second, second))
		f.suffer(true, lostReply)
		f.conflicts(remove(second))
		f.holds()
	})
}

func TestARepeatedWriteDoesNotUndoALaterOne(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		old, ours, theirs := record("www", dns.A, "192.0.2.1"), record("www", dns.A, "192.0.2.2"), record("www", dns.A, "192.0.2.3")
		f.apply(create(old))
		var writes atomic.Int32
		f.intercept(func(write bool) mishap {
			if !write {
				return none
			}
			switch writes.Add(1) {
			case 1:
				return lostReply
			case 2:
				if _, err := f.open().Apply(f.Context(), []dns.Change{replace(ours, theirs)}); err != nil {
					f.Error(err)
				}
			}
			return none
		})
		f.conflicts(replace(old, ours))
		f.holds(theirs)
	})
}

func TestPassingFailuresAreRetried(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		r := record("www", dns.A, "192.0.2.1")
		mishaps := []mishap{throttled, busy, broken, cut, throttled}
		for _, c := range []dns.Change{create(r), remove(r), create(r)} {
			before := f.writes()
			f.suffer(true, mishaps...)
			if f.apply(c); f.writes()-before != len(mishaps)+1 {
				f.Errorf("%d writes for %d failures", f.writes()-before, len(mishaps))
			}
		}
		f.suffer(false, throttled, broken, cut, lostReply)
		f.holds(r)
	})
}

func TestADenialIsFinal(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		r := record("www", dns.A, "192.0.2.1")
		f.apply(create(r))
		for _, onWrite := range []bool{false, true} {
			f.suffer(onWrite, denied)
			if err := f.try(remove(r)); err == nil || errors.Is(err, dns.ErrConflict) {
				f.Errorf("got %v", err)
			}
		}
		f.holds(r)
	})
}

func TestAListingThatFailsInPartReturnsNothing(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		records, creations := many(320)
		f.apply(creations...)
		f.suffer(false, none, denied)
		if got, err := f.zone.List(f.Context()); err == nil || got != nil {
			f.Errorf("got %d records and %v", len(got), err)
		}
		f.suffer(false, none, broken, throttled)
		f.holds(records...)
	})
}

func TestRetriesEndWithTheContextOrByThemselves(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		change := create(record("www", dns.A, "192.0.2.1"))
		f.intercept(func(bool) mishap { return broken })
		var first sync.WaitGroup
		first.Go(func() {
			if err := f.try(change); err == nil || errors.Is(err, dns.ErrConflict) {
				f.Errorf("got %v", err)
			}
		})
		time.Sleep(time.Second)
		ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
		defer cancel()
		start := time.Now()
		if _, err := f.zone.Apply(ctx, []dns.Change{change}); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Minute {
			f.Errorf("got %v after %s", err, time.Since(start))
		}
		first.Wait()
		f.suffer(true)
		f.apply(change)
	})
}
