package classic

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/retry"
)

var certificatePolling = retry.Polling{Initial: time.Second, Max: 20 * time.Second}

// certificateQueue is how the waits of a run tell a frontend that is queued from one that is stuck.
// Azure may work on one at a time, and does not say so.
type certificateQueue struct {
	mu sync.Mutex
	// moved is when Azure last finished with a frontend, or started on one.
	moved time.Time
}

func (q *certificateQueue) move() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.moved = time.Now()
}

// since returns the later of a time and the queue's last move.
func (q *certificateQueue) since(start time.Time) time.Time {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.moved.After(start) {
		return q.moved
	}
	return start
}

// certificateClock counts one frontend's deadline from when Azure starts on it, which shows as its
// first change of substate. Until then it starts again each time that the queue moves.
type certificateClock struct {
	queue   *certificateQueue
	from    time.Time
	first   string
	started bool
}

func (c *certificateClock) spent(status string) time.Duration {
	if c.first = cmp.Or(c.first, status); !c.started {
		if c.started = status != c.first; c.started {
			c.queue.move()
		}
		c.from = c.queue.since(c.from)
	}
	return time.Since(c.from)
}

// wait lasts until the frontend's HTTPS is at rest. It fails unless that is as wanted, which may be
// nil. Started, if set, gives the operation that this run began, or nil if its reply was lost.
func (h *https) wait(wanted *HTTPS, started func() *arm.Operation) provider.Step {
	d := h.door
	run := func(ctx context.Context, env provider.Env) error {
		clock, reported := certificateClock{queue: &d.queue, from: time.Now()}, ""
		var operation *arm.Operation
		if started != nil {
			operation = started()
		}
		return retry.Poll(ctx, certificatePolling, func(ctx context.Context) (bool, error) {
			c, err := d.readCertificate(ctx, h.id())
			if err != nil {
				return false, err
			}
			status := fmt.Sprintf("HTTPS of %s is %s", h.host, c.status())
			if !c.inFlight() {
				if over, err := outcome(ctx, c, wanted, operation); over {
					d.queue.move()
					if err != nil {
						err = withWayOut(fmt.Errorf("%s: %w", status, err), wanted.managed())
					}
					return true, err
				}
			}
			if status != reported {
				env.Report(status)
			}
			if reported = status; clock.spent(status) > d.options.CertificateDeadline {
				return false, fmt.Errorf("%w: after %s, %s; a certificate can take hours, and the front door takes no other change meanwhile",
					provider.ErrPending, d.options.CertificateDeadline, status)
			}
			return false, nil
		})
	}
	return provider.Step{Wait: true, Estimate: usualCertificate, Run: run}
}

// outcome judges a certificate that reads as at rest. The read may be from before the operation.
func outcome(ctx context.Context, c certificate, wanted *HTTPS, operation *arm.Operation) (over bool, err error) {
	switch {
	case wanted == nil || c.becomes(*wanted):
		return true, nil
	case operation == nil:
		return true, fmt.Errorf("it has not become %s; apply again to retry", wanted.text())
	}
	_, err = operation.Check(ctx)
	return err != nil, err
}
