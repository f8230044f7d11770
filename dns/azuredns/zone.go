package azuredns

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azarm "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/internal/hostname"
)

// pageSize is the most that Azure DNS gives.
const pageSize = 1000

var zoneForm = regexp.MustCompile(`(?i)^/subscriptions/([^/]+)/resourceGroups/([^/]+)/providers/Microsoft\.Network/dnsZones/[^/]+$`)

// Options adjusts a [Zone].
type Options struct {
	// Client chooses the cloud and the transport. Its retries, provider registration and API
	// version are ignored.
	Client *azarm.ClientOptions
	// Spread is how long a write takes to reach all name servers, which Azure does not report.
	// The default is a minute.
	Spread time.Duration
}

// Zone is one DNS zone. It is safe for concurrent use.
type Zone struct {
	name string
	id   arm.ID
	// invalid is what was wrong with the arguments of NewZone.
	invalid error
	client  *arm.Client
	spread  time.Duration
}

var (
	_ dns.Zone      = (*Zone)(nil)
	_ dns.Described = (*Zone)(nil)
)

// NewZone returns the zone with a resource ID, which ends in its name. The options may be
// nil. NewZone does no I/O, and a bad argument is reported by every call that would.
func NewZone(zoneID string, credential azcore.TokenCredential, options *Options) *Zone {
	z := &Zone{name: hostname.Normal(arm.ID(zoneID).Name()), id: arm.ID(zoneID)}
	parts := zoneForm.FindStringSubmatch(zoneID)
	if parts == nil || z.name == "" {
		z.invalid = fmt.Errorf("%q is not of the form /subscriptions/ID/resourceGroups/GROUP/providers/Microsoft.Network/dnsZones/NAME", zoneID)
		return z
	}
	if options == nil {
		options = &Options{}
	}
	z.id = arm.GroupID(parts[1], parts[2]).Provider("Microsoft.Network", "dnsZones", z.name)
	z.spread = options.Spread
	z.client, z.invalid = arm.NewClient(credential, options.Client)
	return z
}

// Name returns the apex in lower-case ASCII, with no final dot.
func (z *Zone) Name() string { return z.name }

// Traits gives the resource ID in lower case, markers and aliases of Azure resources.
func (z *Zone) Traits() dns.Traits {
	return dns.Traits{ID: z.id.Key(), Markers: true, AzureAliases: true, Spread: z.spread}
}

// List returns every record.
func (z *Zone) List(ctx context.Context) ([]dns.Record, error) {
	records, err := z.list(ctx)
	return records, z.wrap("listing", err)
}

func (z *Zone) list(ctx context.Context) ([]dns.Record, error) {
	if z.invalid != nil {
		return nil, z.invalid
	}
	documents, err := z.client.ListBy(ctx, z.id, "recordsets", pageSize)
	if err != nil {
		return nil, err
	}
	records := make([]dns.Record, len(documents))
	for i, document := range documents {
		set, err := z.decode(document)
		if err != nil {
			return nil, err
		}
		records[i] = set.record
	}
	// Every zone has one, and it cannot be deleted.
	if !slices.ContainsFunc(records, func(r dns.Record) bool { return r.Type == "SOA" }) {
		return nil, errors.New("the listing is incomplete: it has no SOA record")
	}
	return records, nil
}

// recordID names a record set, relative to the zone.
func (z *Zone) recordID(r *dns.Record) arm.ID {
	if r.Name == z.name {
		return z.id.Child(string(r.Type), apex)
	}
	return z.id.Child(string(r.Type), strings.TrimSuffix(r.Name, "."+z.name))
}

func (z *Zone) wrap(activity string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s Azure DNS zone %q: %w", activity, z.name, err)
}
