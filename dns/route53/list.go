package route53

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/internal/awscall"
)

// pageSize is the most that Route 53 gives.
const pageSize = 300

// position is where a page starts. The zero value is the start of the zone.
type position struct {
	name, setID string
	kind        types.RRType
}

// List returns every record. It fails if the hosted zone's apex is not the zone's name.
func (z *Zone) List(ctx context.Context) ([]dns.Record, error) {
	records, err := z.list(ctx)
	return records, z.wrap("listing", err)
}

func (z *Zone) list(ctx context.Context) ([]dns.Record, error) {
	if z.invalid != nil {
		return nil, z.invalid
	}
	var records []dns.Record
	for at, seen := (position{}), map[position]bool{}; !seen[at]; {
		seen[at] = true
		page, err := z.page(ctx, at, pageSize)
		if err != nil {
			return nil, err
		}
		for _, set := range page.ResourceRecordSets {
			records = append(records, decode(set))
		}
		if !page.IsTruncated {
			if err := z.checkApex(records); err != nil {
				return nil, err
			}
			return records, nil
		}
		at = position{aws.ToString(page.NextRecordName), aws.ToString(page.NextRecordIdentifier), page.NextRecordType}
	}
	return nil, errors.New("a page of the listing does not lead to a new one")
}

// checkApex relies on a hosted zone having exactly one SOA record, which is at its apex.
func (z *Zone) checkApex(records []dns.Record) error {
	at := slices.IndexFunc(records, func(r dns.Record) bool { return r.Type == "SOA" })
	if at < 0 {
		return errors.New("the listing is incomplete: it has no SOA record")
	}
	if apex := records[at].Name; apex != z.name {
		return fmt.Errorf("hosted zone %s is that of %s", z.id, apex)
	}
	return nil
}

func (z *Zone) page(ctx context.Context, at position, size int32) (*sdk.ListResourceRecordSetsOutput, error) {
	in := &sdk.ListResourceRecordSetsInput{HostedZoneId: aws.String(z.id), MaxItems: &size, StartRecordType: at.kind}
	if at.name != "" {
		in.StartRecordName = &at.name
	}
	if at.setID != "" {
		in.StartRecordIdentifier = &at.setID
	}
	page, err := awscall.Do(ctx, z.calls, z.client.ListResourceRecordSets, in)
	// The SDK takes a reply with no body for an empty last page.
	if err == nil && page.MaxItems == nil && len(page.ResourceRecordSets) == 0 {
		return nil, errors.New("the reply is not a list")
	}
	return page, err
}

type key struct {
	name string
	kind dns.Type
}

func keyOf(r dns.Record) key { return key{r.Name, r.Type} }

// stored reads the sets that the changes replace, as Route 53 spells them. It fails with a
// conflict unless each is the change's Old.
func (z *Zone) stored(ctx context.Context, changes []dns.Change) (map[key]types.ResourceRecordSet, error) {
	var olds []dns.Record
	for _, c := range changes {
		if c.Old != nil {
			olds = append(olds, *c.Old)
		}
	}
	// In the listing's order, the page that starts at one record often holds the next ones.
	slices.SortFunc(olds, func(a, b dns.Record) int { return strings.Compare(listingOrder(a), listingOrder(b)) })
	sets := map[key]types.ResourceRecordSet{}
	for i, old := range olds {
		if _, read := sets[keyOf(old)]; !read {
			size := int32(pageSize)
			if i == len(olds)-1 {
				size = 1
			}
			page, err := z.page(ctx, position{name: escapeName(old.Name), kind: types.RRType(old.Type)}, size)
			if err != nil {
				return nil, err
			}
			for _, set := range page.ResourceRecordSets {
				sets[keyOf(decode(set))] = set
			}
		}
		set, found := sets[keyOf(old)]
		if !found {
			return nil, fmt.Errorf("%w: %s %s is gone", dns.ErrConflict, old.Name, old.Type)
		}
		if live := decode(set); !live.Equal(old) {
			return nil, fmt.Errorf("%w: the zone has %s", dns.ErrConflict, live)
		}
	}
	return sets, nil
}

func listingOrder(r dns.Record) string {
	labels := strings.Split(r.Name, ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".") + ". " + string(r.Type)
}
