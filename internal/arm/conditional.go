package arm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/interlock/interlock/retry"
)

// ErrChanged says that the object no longer has the etag that a write named. An attempt
// whose reply was lost may be what changed it.
var ErrChanged = errors.New("the object has changed")

// Overlaps reports whether a write was refused only because another was running.
func (e *Error) Overlaps() bool { return e.Status == http.StatusConflict && e.concurrent() }

// PutIf replaces an object that has the etag or, given none, creates one that does not
// exist. It is for objects whose writes are synchronous.
func (c *Client) PutIf(ctx context.Context, id ID, body []byte, etag string) error {
	condition := http.Header{"If-Match": {etag}}
	if etag == "" {
		condition = http.Header{"If-None-Match": {"*"}}
	}
	return c.writeIf(ctx, http.MethodPut, id, body, condition, c.writes)
}

// DeleteIf is PutIf for a deletion. An object that is gone already has changed.
func (c *Client) DeleteIf(ctx context.Context, id ID, etag string) error {
	if etag == "" {
		return fmt.Errorf("%s %s: an etag is required", http.MethodDelete, id)
	}
	return c.writeIf(ctx, http.MethodDelete, id, nil, http.Header{"If-Match": {etag}}, c.deletes)
}

// writeIf repeats a write without reading in between, which its condition makes safe.
func (c *Client) writeIf(ctx context.Context, method string, id ID, body []byte, condition http.Header, pacer *retry.Pacer) error {
	q, err := c.request(method, id, body)
	if err != nil {
		return err
	}
	q.header = condition
	p := retry.Policy{Name: "ARM " + method, Initial: time.Second, Limit: retryLimit, Pacer: pacer, Classify: func(err error) retry.Verdict {
		if e, ok := errors.AsType[*Error](err); ok && e.Overlaps() {
			return retry.Verdict{Class: retry.Transient, After: e.after}
		}
		return classify(err)
	}}
	r, err := retry.Value(ctx, p, func(ctx context.Context) (*reply, error) { return c.attempt(ctx, q) })
	if e, ok := errors.AsType[*Error](err); ok && e.Status == http.StatusPreconditionFailed {
		return fmt.Errorf("%w: %w", ErrChanged, err)
	}
	if err == nil && method == http.MethodDelete && r.StatusCode == http.StatusNoContent {
		return q.errorf("%w", ErrChanged)
	}
	return err
}
