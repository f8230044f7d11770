package bloblock

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"

	"github.com/interlock/interlock/lock/internal/record"
	"github.com/interlock/interlock/retry"
)

const retryLimit = 5 * time.Minute

// caller makes requests with package retry as the only retries, and keeps the SAS out of errors.
type caller struct{ sas string }

// do may send a request twice, which none of ours is the worse for.
func (c caller) do(ctx context.Context, name string, request func(context.Context) error) error {
	var verdict retry.Verdict
	policy := retry.Policy{Name: name, Limit: retryLimit, Classify: func(error) retry.Verdict { return verdict }}
	return retry.Do(ctx, policy, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, record.RequestLimit)
		defer cancel()
		err := request(ctx)
		if err == nil {
			return nil
		}
		verdict = classify(err)
		return c.clean(name, err)
	})
}

func classify(err error) retry.Verdict {
	reply, replied := errors.AsType[*azcore.ResponseError](err)
	if !replied {
		// The SDK marks so what a credential returns.
		var final interface{ NonRetriable() }
		if errors.As(err, &final) && !errors.Is(err, context.DeadlineExceeded) {
			return retry.Verdict{Class: retry.Permanent}
		}
		return retry.Verdict{Class: retry.Transient}
	}
	var verdict retry.Verdict
	if reply.RawResponse != nil {
		verdict.After = retry.ParseRetryAfter(reply.RawResponse.Header, time.Now())
	}
	switch status := reply.StatusCode; {
	case status == http.StatusTooManyRequests || bloberror.HasCode(err, bloberror.ServerBusy):
		verdict.Class = retry.Throttled
	case status >= 500 || status == http.StatusRequestTimeout:
		verdict.Class = retry.Transient
	}
	return verdict
}

// clean returns an error from which no SAS can be had. A reply's body may quote the
// signature, and a transport's error the URL.
func (c caller) clean(name string, err error) error {
	if reply, ok := errors.AsType[*azcore.ResponseError](err); ok {
		r := &refusal{request: name, status: reply.StatusCode, code: bloberror.Code(reply.ErrorCode)}
		if reply.RawResponse != nil {
			r.requestID = reply.RawResponse.Header.Get("x-ms-request-id")
		}
		if c.sas == "" {
			r.cause = err
		}
		return r
	}
	if c.sas == "" {
		return fmt.Errorf("%s: %w", name, err)
	}
	if sending, ok := errors.AsType[*url.Error](err); ok {
		err = sending.Err
	}
	text := strings.ReplaceAll(err.Error(), c.sas, "REDACTED")
	for pair := range strings.SplitSeq(c.sas, "&") {
		if signature, ok := strings.CutPrefix(pair, "sig="); ok && signature != "" {
			plain, _ := url.PathUnescape(signature)
			for _, form := range []string{signature, plain, url.QueryEscape(plain)} {
				if form != "" {
					text = strings.ReplaceAll(text, form, "REDACTED")
				}
			}
		}
	}
	return fmt.Errorf("%s: %s", name, text)
}

// refusal is an error from the service, on one line.
type refusal struct {
	request, requestID string
	status             int
	code               bloberror.Code
	cause              error
}

func (r *refusal) Error() string {
	var wayOut string
	switch {
	case r.code == bloberror.ContainerNotFound:
		wayOut = "the container does not exist; create it: "
	case r.status == http.StatusForbidden || r.status == http.StatusUnauthorized:
		wayOut = "access is denied; the credential must be valid, and have the role Storage Blob Data Contributor or a SAS's permissions r and w: "
	}
	return fmt.Sprintf("%s%s got status %d, code %q, request ID %q", wayOut, r.request, r.status, r.code, r.requestID)
}

func (r *refusal) Unwrap() error { return r.cause }

func hasCode(err error, codes ...bloberror.Code) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && slices.Contains(codes, r.code)
}
