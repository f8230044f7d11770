package locktest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing/iotest"

	"github.com/interlock/interlock/lock"
)

// A fault stands between one request and the service.
type fault func(request *http.Request, service http.RoundTripper) (*http.Response, error)

var faults = map[string]fault{
	"LostReply": loseReply,
	"LostRequest": func(*http.Request, http.RoundTripper) (*http.Response, error) {
		return nil, io.ErrUnexpectedEOF
	},
	"ErrorAfterTheEffect": func(r *http.Request, service http.RoundTripper) (*http.Response, error) {
		_, _ = loseReply(r, service)
		return Refuse(r, http.StatusInternalServerError, "InternalError"), nil
	},
	"Busy": func(r *http.Request, _ http.RoundTripper) (*http.Response, error) {
		return Refuse(r, http.StatusServiceUnavailable, "ServerBusy"), nil
	},
	"Throttled": func(r *http.Request, _ http.RoundTripper) (*http.Response, error) {
		return Refuse(r, http.StatusTooManyRequests, "SlowDown"), nil
	},
	"CutReply": func(r *http.Request, service http.RoundTripper) (*http.Response, error) {
		reply, err := service.RoundTrip(r)
		if err == nil && reply.StatusCode < 300 {
			_ = reply.Body.Close()
			reply.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
		}
		return reply, err
	},
}

func loseReply(r *http.Request, service http.RoundTripper) (*http.Response, error) {
	if reply, err := service.RoundTrip(r); err == nil {
		_ = reply.Body.Close()
	}
	return nil, io.ErrUnexpectedEOF
}

// sweep runs a story with the fault at its first request, then at its second, and so on until
// it has no more. Each time the key is new: at first never used, and then last held by "old".
func (s *site) sweep(f fault, story func(faulty lock.Store, last string)) {
	base := s.key
	for _, last := range []string{"", "old"} {
		for at, sent := 1, 1; at <= sent; at++ {
			s.key, sent = fmt.Sprintf("%s after %q at request %d", base, last, at), 0
			if last != "" {
				s.must(s.take(last, "", long).Release(s.Context()))
			}
			story(s.Open(Transport(func(r *http.Request) (*http.Response, error) {
				if sent++; sent == at {
					return f(r, s.Transport)
				}
				return s.Transport.RoundTrip(r)
			})), last)
			if sent == 0 {
				s.Fatal("the store does not use the transport")
			}
		}
	}
}

func survives(s *site, f fault) {
	s.sweep(f, func(faulty lock.Store, last string) {
		lease, err := faulty.TryLock(s.Context(), s.key, holder("ann"), long)
		s.must(err)
		s.wantPrevious(lease, last)
		s.wantHeldBy("ann")
		s.must(lease.Renew(s.Context()))
		s.must(lease.Release(s.Context()))
		s.take("bob", "ann", long)
	})
}

// withRival loses a reply, and lets bob try for the key before the request is sent again.
func (s *site) withRival(won func(lock.Lease)) fault {
	return func(r *http.Request, service http.RoundTripper) (*http.Response, error) {
		reply, err := service.RoundTrip(r)
		if lease, err := s.store.TryLock(s.Context(), s.key, holder("bob"), long); err == nil {
			won(lease)
		}
		// A read's reply is let through, so that the store acts on what is no longer so.
		if err != nil || r.Method == http.MethodGet {
			return reply, err
		}
		_ = reply.Body.Close()
		return nil, io.ErrUnexpectedEOF
	}
}

func rivalInBetween(s *site) {
	var latest string
	s.sweep(s.withRival(func(bob lock.Lease) {
		s.must(bob.Release(s.Context()))
		latest = "bob"
	}), func(faulty lock.Store, last string) {
		latest = last
		lease, err := faulty.TryLock(s.Context(), s.key, holder("ann"), long)
		s.must(err)
		s.wantPrevious(lease, latest)
		latest = "ann"
		s.must(lease.Release(s.Context()))
		s.take("cat", latest, long)
	})
}

func rivalWhoStays(s *site) {
	var bob lock.Lease
	s.sweep(s.withRival(func(lease lock.Lease) { bob = lease }), func(faulty lock.Store, _ string) {
		bob = nil
		ann, err := faulty.TryLock(s.Context(), s.key, holder("ann"), long)
		if _, held := errors.AsType[*lock.HeldError](err); held != (bob != nil) {
			s.Fatalf("key %q: ann gets %v, and bob has the key: %t", s.key, err, bob != nil)
		} else if !held {
			s.must(err)
			s.must(ann.Release(s.Context()))
		}
		if bob != nil {
			s.wantHeldBy("bob")
			s.must(bob.Renew(s.Context()))
		}
	})
}

// cancelling loses a reply because the caller gives up.
func cancelling(cancel *context.CancelFunc) fault {
	return func(r *http.Request, service http.RoundTripper) (*http.Response, error) {
		defer (*cancel)()
		return loseReply(r, service)
	}
}

func cancellation(s *site) {
	var cancel context.CancelFunc
	s.sweep(cancelling(&cancel), func(faulty lock.Store, _ string) {
		var ctx context.Context
		ctx, cancel = context.WithCancel(s.Context())
		defer cancel()
		_, err := faulty.TryLock(ctx, s.key, holder("ann"), long)
		if ctx.Err() == nil {
			s.must(err)
			return
		}
		if !errors.Is(err, context.Canceled) {
			s.Errorf("key %q: got %v, want the context's error", s.key, err)
		}
		_, err = s.store.TryLock(s.Context(), s.key, holder("bob"), long)
		s.must(err)
	})
}

// abandonedRenewal is what Release does to a renewal that is on its way.
func abandonedRenewal(s *site) {
	var cancel context.CancelFunc
	s.sweep(cancelling(&cancel), func(faulty lock.Store, _ string) {
		var ctx context.Context
		ctx, cancel = context.WithCancel(s.Context())
		defer cancel()
		lease, err := faulty.TryLock(s.Context(), s.key, holder("ann"), long)
		s.must(err)
		if err := lease.Renew(ctx); !errors.Is(err, context.Canceled) {
			s.must(err)
		}
		s.must(lease.Release(s.Context()))
		s.take("bob", "ann", long)
	})
}
