package arm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/interlock/interlock/retry"
)

var (
	// ErrNotFound matches a 404 for the object, or for anything that would hold it.
	ErrNotFound = errors.New("not found")
	// ErrGroupNotFound matches the 404 for a missing resource group.
	ErrGroupNotFound = errors.New("resource group not found")
)

const maxRawMessage = 500

// Error is a refusal, or an operation that failed. Most have the code BadRequest, and only
// the message tells them apart.
type Error struct {
	Method                   string
	ID                       ID
	Status                   int
	Code, Message, RequestID string
	// Operation says that the write was accepted and failed later, usually inside a 200.
	Operation bool
	// State is the object's provisioning state after a failed operation, if it could be read.
	State string

	// secondary marks the reply of a link, whose 404 says nothing about the object.
	secondary bool
	after     time.Duration
	cause     error
}

func (e *Error) Error() string {
	outcome := fmt.Sprintf("status %d", e.Status)
	if e.Operation {
		outcome = "the operation failed"
	}
	parts := []string{e.Method + " " + string(e.ID), outcome, e.Code, e.Message}
	text := strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
	if e.State != "" {
		text += " (provisioning state " + e.State + ")"
	}
	if e.RequestID != "" {
		text += " (request ID " + e.RequestID + ")"
	}
	return text
}

// Unwrap returns the SDK's *azcore.ResponseError.
func (e *Error) Unwrap() error { return e.cause }

// Is matches ErrNotFound and ErrGroupNotFound.
func (e *Error) Is(target error) bool {
	absent := e.Status == http.StatusNotFound && !e.secondary
	return absent && (target == ErrNotFound || target == ErrGroupNotFound && e.Code == "ResourceGroupNotFound")
}

// newError reads the error in a reply. Some services leave out the "error" wrapper.
func newError(q request, r *reply) *Error {
	type detail struct{ Code, Message string }
	var body struct {
		detail
		Error struct {
			detail
			Details []detail
		}
	}
	if json.Unmarshal(r.body, &body) != nil {
		body.Message = strings.ToValidUTF8(strings.TrimSpace(string(r.body[:min(len(r.body), maxRawMessage)])), "")
	}
	e := &Error{
		Method: q.verb, ID: q.id, Status: r.StatusCode, RequestID: r.requestID(), secondary: q.secondary, after: r.retryAfter(),
		Code:    cmp.Or(body.Error.Code, body.Code, r.Header.Get("x-ms-error-code")),
		Message: cmp.Or(body.Error.Message, body.Message),
	}
	for _, d := range body.Error.Details {
		if !strings.Contains(e.Message, d.Message) {
			e.Message = strings.TrimSpace(e.Message + " " + d.Message)
		}
	}
	e.cause = runtime.NewResponseErrorWithErrorCode(r.Response, e.Code)
	return e
}

// concurrent reports whether the refusal is about another operation. No code says so.
func (e *Error) concurrent() bool {
	text := strings.ToLower(e.Code + " " + e.Message)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(text, p) })
	}
	conflict := e.Status == http.StatusConflict || e.Code == "Conflict"
	return says("another operation", "anotheroperation") ||
		conflict && says("in progress", "inprogress", "concurrent", "is deploying", "being deployed", "ongoing operation")
}

// conflict reports whether the refusal may end when something else does. ARM also uses 409
// for what only a person can change.
func (e *Error) conflict() bool {
	lasting := []string{"MissingSubscriptionRegistration", "ScopeLocked", "ReadOnlyDisabledSubscription", "ResourceGroupBeingDeleted", "InvalidResourceLocation"}
	return e.concurrent() || e.Status == http.StatusConflict && !slices.Contains(lasting, e.Code)
}

// lostError is a request with no usable reply. The service may have acted on it.
type lostError struct{ error }

func (e lostError) Unwrap() error { return e.error }

func exhausted(err error) bool {
	_, spent := errors.AsType[*retry.ExhaustedError](err)
	return spent
}

// classify sorts the errors that any request can meet.
func classify(err error) retry.Verdict {
	if exhausted(err) {
		return retry.Verdict{}
	}
	if _, lost := errors.AsType[lostError](err); lost {
		return retry.Verdict{Class: retry.Transient}
	}
	e, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
	case e.Status == http.StatusTooManyRequests:
		return retry.Verdict{Class: retry.Throttled, After: e.after}
	case e.Status == http.StatusRequestTimeout || e.Status >= 500 && e.Status != http.StatusNotImplemented:
		return retry.Verdict{Class: retry.Transient, After: e.after}
	}
	return retry.Verdict{}
}
