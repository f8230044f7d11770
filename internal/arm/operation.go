package arm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/interlock/interlock/retry"
)

const (
	// pollInterval is short, because the caller holds a lock until the operation ends.
	pollInterval = 2 * time.Second
	// operationLimit only ends a wait that nothing else would. Operations can take hours.
	operationLimit = 24 * time.Hour
)

// nextPoll looks sooner at an operation that is young, so that a quick one is not held for long after its end.
func nextPoll(start time.Time) time.Duration {
	return min(max(time.Since(start)/4, pollInterval/8), pollInterval)
}

// State returns a document's provisioning state, if it has one.
func State(document []byte) string {
	var object struct {
		Properties struct{ ProvisioningState string }
	}
	if json.Unmarshal(document, &object) != nil {
		return ""
	}
	return object.Properties.ProvisioningState
}

// InFlight reports whether a provisioning state, or an operation's status, is not final.
func InFlight(state string) bool {
	return state != "" && !strings.EqualFold(state, "Succeeded") && !failed(state)
}

func failed(state string) bool {
	return strings.EqualFold(state, "Failed") || strings.EqualFold(state, "Canceled") || strings.EqualFold(state, "Cancelled")
}

// Settle reads an object until no operation is in flight on it. The error matches
// ErrNotFound if it is gone by then.
func (c *Client) Settle(ctx context.Context, id ID, h Hooks) (json.RawMessage, error) {
	return c.settle(ctx, id, h, false)
}

func (c *Client) settle(ctx context.Context, id ID, h Hooks, expected bool) (json.RawMessage, error) {
	for start, reported := time.Now(), ""; ; {
		object, err := c.get(ctx, id, expected)
		state := State(object)
		if err != nil || !InFlight(state) {
			return object, err
		}
		if time.Since(start) > operationLimit {
			return nil, fmt.Errorf("%s is still %s after %s", id, state, operationLimit)
		}
		if state != reported {
			reported = state
			h.report("waiting while the object is " + state)
		}
		if err := retry.Sleep(ctx, nextPoll(start)); err != nil {
			return nil, fmt.Errorf("waiting for %s: %w", id, err)
		}
	}
}

// follow polls the operation that a reply names, if it names one. The reply's body is no
// guide: the update of a profile or an endpoint says Succeeded from the start.
func (w *change) follow(ctx context.Context, first *reply) (result json.RawMessage, async bool, err error) {
	status, location := first.Header.Get("Azure-AsyncOperation"), first.Header.Get("Location")
	if status == "" && (location == "" || first.StatusCode != http.StatusAccepted && first.StatusCode != http.StatusCreated) {
		return first.body, false, nil
	}
	q, err := w.link(w.q, cmp.Or(status, location))
	if err != nil {
		return nil, true, err
	}
	w.hooks.report("waiting for the operation")
	check := w.checkStatus
	if status == "" {
		check = w.checkLocation
	}
	last := first
	for start, done := time.Now(), false; !done; {
		if time.Since(start) > operationLimit {
			return nil, true, q.errorf("the operation is still running after %s", operationLimit)
		}
		if err := retry.Sleep(ctx, cmp.Or(last.retryAfter(), nextPoll(start))); err != nil {
			return nil, true, q.errorf("waiting for the operation: %w", err)
		}
		if last, done, err = check(ctx, &q); err != nil {
			return nil, true, err
		}
	}
	if w.q.method == http.MethodPost && status != "" && location != "" {
		result, err = w.result(ctx, location)
		return result, true, err
	}
	return last.body, true, nil
}

// checkStatus reads an Azure-AsyncOperation. It is a 200 whatever happened, and has an
// "error" member on success too.
func (w *change) checkStatus(ctx context.Context, q *request) (*reply, bool, error) {
	r, err := w.read(ctx, *q, true)
	if err != nil {
		return nil, false, fmt.Errorf("the outcome is not known, because the operation cannot be read: %w", err)
	}
	var operation struct{ Status string }
	if (json.Unmarshal(r.body, &operation) != nil || operation.Status == "") && r.StatusCode != http.StatusAccepted {
		return nil, false, q.errorf("the operation has no status")
	}
	if !failed(operation.Status) {
		return r, strings.EqualFold(operation.Status, "Succeeded"), nil
	}
	e := newError(*q, r)
	if e.Operation = true; e.Code == "" || e.Code == "None" {
		e.Code = operation.Status
	}
	return nil, false, e
}

// checkLocation reads a Location, which is a 202 until it gives the write's own answer.
func (w *change) checkLocation(ctx context.Context, q *request) (*reply, bool, error) {
	r, err := w.read(ctx, *q, w.q.method != http.MethodDelete)
	if err != nil {
		if e, ok := errors.AsType[*Error](err); ok {
			e.Operation = !exhausted(err) && e.Status != http.StatusUnauthorized && e.Status != http.StatusForbidden
		}
		return nil, false, err
	}
	if r.StatusCode != http.StatusAccepted {
		return r, true, nil
	}
	if next := r.Header.Get("Location"); next != "" {
		*q, err = w.link(w.q, next)
	}
	return r, false, err
}

// result fetches what a finished action left at its Location, which may be nothing.
func (w *change) result(ctx context.Context, location string) (json.RawMessage, error) {
	q, err := w.link(w.q, location)
	if err != nil {
		return nil, err
	}
	r, err := w.read(ctx, q, false)
	if e, ok := errors.AsType[*Error](err); ok && e.Status == http.StatusNotFound {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return r.body, nil
}
