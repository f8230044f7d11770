package route53

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/internal/awscall"
	"github.com/interlock/interlock/internal/hostname"
)

// unexpected matches the refusals that say that the zone holds something else. They share
// the code InvalidChangeBatch with those for a batch that can never work.
var unexpected = regexp.MustCompile(`(?i)(^\[?|, )(` +
	`Tried to create resource record set .* but it already exists|` +
	`Tried to delete resource record set .* but (it was not found|the values provided do not match)|` +
	`RRSet .* (a conflicting RRSet|conflicts with other records|with the same name and type))`)

// Apply makes all of the changes or none, and returns the ID of the batch. With no changes
// it does nothing. If a reply is lost, the batch is sent again, and then conflicts with its
// own effect: after [dns.ErrConflict], list the zone.
func (z *Zone) Apply(ctx context.Context, changes []dns.Change) (dns.Receipt, error) {
	receipt, err := z.apply(ctx, changes)
	return receipt, z.wrap("changing", err)
}

func (z *Zone) apply(ctx context.Context, changes []dns.Change) (dns.Receipt, error) {
	if z.invalid != nil || len(changes) == 0 {
		return "", z.invalid
	}
	for _, c := range changes {
		if err := z.check(c); err != nil {
			return "", err
		}
	}
	stored, err := z.stored(ctx, changes)
	if err != nil {
		return "", err
	}
	select {
	case z.writing <- struct{}{}:
		defer func() { <-z.writing }()
	case <-ctx.Done():
		return "", fmt.Errorf("waiting for another write: %w", ctx.Err())
	}
	out, err := awscall.Do(ctx, z.calls, z.client.ChangeResourceRecordSets, &sdk.ChangeResourceRecordSetsInput{
		HostedZoneId: aws.String(z.id), ChangeBatch: batch(changes, stored),
	})
	if err != nil {
		return "", explain(err)
	}
	if out.ChangeInfo == nil || aws.ToString(out.ChangeInfo.Id) == "" {
		return "", errors.New("the outcome is not known, because the reply has no change ID")
	}
	return dns.Receipt(strings.TrimPrefix(*out.ChangeInfo.Id, "/change/")), nil
}

// check refuses a change that is malformed, or that would not be listed as it was given.
func (z *Zone) check(c dns.Change) error {
	r := cmp.Or(c.New, c.Old)
	if r == nil {
		return errors.New("a change has neither an old nor a new record")
	}
	old, alias, problem := cmp.Or(c.Old, r), r.Alias != (dns.Alias{}), ""
	switch {
	case keyOf(*old) != keyOf(*r):
		problem = fmt.Sprintf("it cannot replace %s %s, which has another name or type", old.Name, old.Type)
	case r.Name != hostname.Normal(r.Name) || !hostname.Within(r.Name, z.name):
		problem = "the name must be in the zone, in lower-case ASCII and with no final dot"
	case !slices.Contains([]dns.Type{dns.A, dns.AAAA, dns.CNAME, dns.TXT, dns.NS}, r.Type):
		problem = "records of this type cannot be written"
	case old.Variant != "" || r.Variant != "":
		problem = "a record with a variant cannot be written"
	case c.New == nil:
	case r.Marker != "":
		problem = "Route 53 cannot store a marker"
	case alias == (len(r.Values) > 0):
		problem = "it must have either values or an alias"
	case alias && (r.Alias.DNSName == "" || r.Alias.HostedZoneID == "" || r.Alias.ResourceID != "" || r.TTL != 0):
		problem = "an alias in Route 53 has a DNS name and a hosted zone ID, and no resource ID or TTL"
	case r.TTL < 0 || r.TTL%time.Second != 0:
		problem = "the TTL must be whole seconds, and not negative"
	}
	if problem != "" {
		return fmt.Errorf("%s %s: %s", r.Name, r.Type, problem)
	}
	return nil
}

// batch puts the deletions first, so that a CNAME and another type can take each other's place.
func batch(changes []dns.Change, stored map[key]types.ResourceRecordSet) *types.ChangeBatch {
	var deletions, creations []types.Change
	for _, c := range changes {
		var old types.ResourceRecordSet
		if c.Old != nil {
			old = stored[keyOf(*c.Old)]
			deletions = append(deletions, types.Change{Action: types.ChangeActionDelete, ResourceRecordSet: &old})
		}
		if c.New != nil {
			creations = append(creations, types.Change{Action: types.ChangeActionCreate, ResourceRecordSet: encode(*c.New, old)})
		}
	}
	return &types.ChangeBatch{Changes: append(deletions, creations...)}
}

// explain adds the reasons that the SDK leaves out of an error's text, and marks a conflict.
func explain(err error) error {
	refusal, ok := errors.AsType[*types.InvalidChangeBatch](err)
	if !ok {
		return err
	}
	for _, reason := range refusal.Messages {
		if !strings.Contains(refusal.ErrorMessage(), reason) {
			err = fmt.Errorf("%w: %s", err, reason)
		}
	}
	if unexpected.MatchString(refusal.ErrorMessage()) || slices.ContainsFunc(refusal.Messages, unexpected.MatchString) {
		return fmt.Errorf("%w: %w", dns.ErrConflict, err)
	}
	return err
}
