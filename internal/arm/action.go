package arm

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/interlock/interlock/retry"
)

// Operation is an action that the service has accepted, and may still be running.
type Operation struct {
	change *change
	status request
}

// Start is Post for an action that runs too long to hold a worker. The operation is nil if
// the reply named none, or was lost.
func (c *Client) Start(ctx context.Context, id ID, action string, body []byte, h Hooks) (*Operation, error) {
	q, err := c.request(http.MethodPost, id, body, action)
	if err != nil {
		return nil, err
	}
	w := &change{Client: c, q: q, object: id, hooks: h}
	return retry.Value(ctx, w.policy(), func(ctx context.Context) (*Operation, error) {
		first, _, err := w.send(ctx)
		if first == nil || first.Header.Get("Azure-AsyncOperation") == "" {
			return nil, err
		}
		status, err := w.link(q, first.Header.Get("Azure-AsyncOperation"))
		return &Operation{w, status}, err
	})
}

// Check asks once how the operation is going. The error is an *Error with Operation set if it has failed.
func (o *Operation) Check(ctx context.Context) (done bool, err error) {
	_, done, err = o.change.checkStatus(ctx, &o.status)
	return done, err
}

// Ask is Post for a question that changes nothing.
func (c *Client) Ask(ctx context.Context, id ID, action string, body []byte) (json.RawMessage, error) {
	q, err := c.request(http.MethodPost, id, body, action)
	if err != nil {
		return nil, err
	}
	// ARM counts every POST as a write.
	p := retry.Policy{Name: "ARM POST", Limit: retryLimit, Pacer: c.writes, Classify: classify}
	r, err := retry.Value(ctx, p, func(ctx context.Context) (*reply, error) { return c.attempt(ctx, q) })
	if err != nil {
		return nil, err
	}
	answer, _, err := (&change{Client: c, q: q, object: id}).follow(ctx, r)
	return answer, err
}
