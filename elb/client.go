package elb

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/interlock/interlock/internal/awscall"
	"github.com/interlock/interlock/retry"
)

type errorCode = awscall.Code

const (
	balancerNotFound    errorCode = "LoadBalancerNotFound"
	groupNotFound       errorCode = "TargetGroupNotFound"
	listenerNotFound    errorCode = "ListenerNotFound"
	ruleNotFound        errorCode = "RuleNotFound"
	certificateNotFound errorCode = "CertificateNotFound"
	certificateUnfit    errorCode = "UnsupportedCertificate"
	stillDefault        errorCode = "OperationNotPermitted"
	resourceInUse       errorCode = "ResourceInUse"
	groupStillBound     errorCode = "TargetGroupAssociationLimit"
	nameStillHeld       errorCode = "DuplicateLoadBalancerName"
	priorityInUse       errorCode = "PriorityInUse"
)

var (
	// notFound is also what a new object gives for a while, to reads and to writes that name it.
	notFound = []errorCode{balancerNotFound, groupNotFound, listenerNotFound, ruleNotFound}
	// attachLag is what a listener or rule can meet after our own earlier steps.
	attachLag = slices.Concat(notFound, []errorCode{groupStillBound, certificateNotFound, certificateUnfit})
)

var hasCode = awscall.HasCode

// client is the SDK with its retries off, and a pacer for each of the service's token buckets.
type client struct {
	elb *elbv2.Client
	sts *sts.Client
	acm *acmClient
	// Every call draws on account, and a write also on one of the others.
	account, heavy, registration, writes *retry.Pacer
}

const mostCallsPerSecond = 1_000_000

// newClient leaves two tokens in each bucket that refills quickly, since calls do not arrive as evenly as they are sent.
func newClient(config aws.Config, callsPerSecond int) *client {
	config = awscall.WithoutRetries(config)
	return &client{
		elb: elbv2.NewFromConfig(config), sts: sts.NewFromConfig(config), acm: newACMClient(config),
		account: retry.NewPacer(float64(callsPerSecond), 4*callsPerSecond-2),
		heavy:   retry.NewPacer(0.2, 10), registration: retry.NewPacer(4, 18), writes: retry.NewPacer(3, 18),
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
	policy := awscall.Policy{Pacer: c.pacerOf(awscall.Operation[In]()), Lagging: lagging}
	if policy.Pacer != nil && policy.Pacer != c.account {
		policy.Also = c.account
	}
	return awscall.Do(ctx, policy, method, in)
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
	if hasCode(err, notFound...) || hasCode(err, unknownToACM) {
		return nil
	}
	return err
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
