package elb

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/interlock/interlock/retry"
)

const (
	attemptTimeout = time.Minute
	retryLimit     = 5 * time.Minute
)

// errorCode is the service's name for an error. Several have no type in the SDK.
type errorCode string

const (
	balancerNotFound    errorCode = "LoadBalancerNotFound"
	groupNotFound       errorCode = "TargetGroupNotFound"
	listenerNotFound    errorCode = "ListenerNotFound"
	ruleNotFound        errorCode = "RuleNotFound"
	certificateNotFound errorCode = "CertificateNotFound"
	resourceInUse       errorCode = "ResourceInUse"
	groupStillBound     errorCode = "TargetGroupAssociationLimit"
	nameStillHeld       errorCode = "DuplicateLoadBalancerName"
	priorityInUse       errorCode = "PriorityInUse"
)

var (
	// notFound is also what a new object gives for a while, to reads and to writes that name it.
	notFound = []errorCode{balancerNotFound, groupNotFound, listenerNotFound, ruleNotFound}
	// attachLag is what a listener or rule can meet after our own earlier steps.
	attachLag = slices.Concat(notFound, []errorCode{groupStillBound, certificateNotFound})
	throttles = []errorCode{"Throttling", "ThrottlingException", "RequestLimitExceeded", "PriorRequestNotComplete"}
)

func hasCode(err error, codes ...errorCode) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, errorCode(api.ErrorCode()))
}

// client is the SDK with its retries off, and a pacer for each of the service's token buckets.
type client struct {
	elb *elbv2.Client
	sts *sts.Client
	// Every call draws on account, and a write also on one of the others.
	account, heavy, registration, writes *retry.Pacer
}

func newClient(config aws.Config) *client {
	config.Retryer, config.RetryMaxAttempts = func() aws.Retryer { return aws.NopRetryer{} }, 0
	return &client{
		elb: elbv2.NewFromConfig(config), sts: sts.NewFromConfig(config),
		account: retry.NewPacer(10, 40), heavy: retry.NewPacer(0.2, 10), registration: retry.NewPacer(4, 20), writes: retry.NewPacer(3, 20),
	}
}

func (c *client) pacerOf(operation string) *retry.Pacer {
	switch {
	case operation == "GetCallerIdentity":
		return nil
	case strings.HasPrefix(operation, "Describe"):
		return c.account
	case operation == "CreateLoadBalancer" || operation == "SetSubnets":
		return c.heavy
	case operation == "RegisterTargets" || operation == "DeregisterTargets":
		return c.registration
	}
	return c.writes
}

// call makes one request with retries. The lagging codes are those that the service
// gives for a while after our own changes, and are retried for a bounded time.
func call[In, Out, Opt any](ctx context.Context, c *client, method func(context.Context, *In, ...func(*Opt)) (*Out, error), in *In, lagging ...errorCode) (*Out, error) {
	operation := strings.TrimSuffix(reflect.TypeFor[In]().Name(), "Input")
	policy := retry.Policy{
		Name: operation, Limit: retryLimit, Pacer: c.pacerOf(operation),
		Classify: func(err error) retry.Verdict { return classify(err, lagging) },
	}
	return retry.Value(ctx, policy, func(ctx context.Context) (*Out, error) {
		if policy.Pacer != nil && policy.Pacer != c.account {
			if err := c.account.Wait(ctx); err != nil {
				return nil, err
			}
		}
		ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		return method(ctx, in)
	})
}

// send is call for a write on existing objects whose reply does not matter.
func send[In, Out any](ctx context.Context, c *client, method func(context.Context, *In, ...func(*elbv2.Options)) (*Out, error), in *In) error {
	_, err := call(ctx, c, method, in, attachLag...)
	return err
}

// remove is call for a deletion, which has succeeded if the object is not there.
func remove[In, Out any](ctx context.Context, c *client, method func(context.Context, *In, ...func(*elbv2.Options)) (*Out, error), in *In, lagging ...errorCode) error {
	_, err := call(ctx, c, method, in, lagging...)
	return unlessGone(err)
}

func unlessGone(err error) error {
	if hasCode(err, notFound...) {
		return nil
	}
	return err
}

func classify(err error, lagging []errorCode) retry.Verdict {
	if _, spent := errors.AsType[*retry.ExhaustedError](err); spent {
		return retry.Verdict{}
	}
	var verdict retry.Verdict
	status := 0
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && reply.Response != nil && reply.Response.Response != nil {
		status, verdict.After = reply.HTTPStatusCode(), retry.ParseRetryAfter(reply.Response.Header, time.Now())
	}
	_, unsent := errors.AsType[*smithyhttp.RequestSendError](err)
	_, garbled := errors.AsType[*smithy.DeserializationError](err)
	switch {
	case hasCode(err, throttles...) || status == http.StatusTooManyRequests:
		verdict.Class = retry.Throttled
	case hasCode(err, lagging...):
		verdict.Class = retry.Lagging
	case status >= 500 || status == http.StatusRequestTimeout || unsent || garbled && status < 300 || errors.Is(err, context.DeadlineExceeded):
		verdict.Class = retry.Transient
	}
	return verdict
}

// pages gathers a listing whole, or fails.
func pages[T any](next func(marker *string) (items []T, nextMarker *string, err error)) ([]T, error) {
	var all []T
	for marker := (*string)(nil); ; {
		items, nextMarker, err := next(marker)
		if err != nil {
			return nil, err
		}
		if all, marker = append(all, items...), nextMarker; aws.ToString(marker) == "" {
			return all, nil
		}
	}
}
