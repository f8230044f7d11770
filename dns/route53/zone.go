package route53

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/internal/awscall"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/retry"
)

// Options adjusts a zone. Nil and zero fields mean the defaults.
type Options struct {
	// CallsPerSecond is the zone's share of the account's limit on Route 53 calls, with a burst of
	// five seconds' worth. The default is 5, which is half of it.
	CallsPerSecond int
}

const mostCallsPerSecond = 1_000_000

// identifier is the form of the IDs of hosted zones and of changes.
var identifier = regexp.MustCompile(`^[A-Za-z0-9]+$`)

// Zone is one hosted zone. It is safe for concurrent use.
type Zone struct {
	name, id string
	// invalid is what was wrong with the arguments of NewZone.
	invalid error
	client  *sdk.Client
	calls   awscall.Policy
	// writing is held during a write: Route 53 refuses one that overlaps another in the zone.
	writing chan struct{}
}

var (
	_ dns.Zone      = (*Zone)(nil)
	_ dns.Tracker   = (*Zone)(nil)
	_ dns.Described = (*Zone)(nil)
)

// NewZone returns the hosted zone with an ID, which may begin with "/hostedzone/". The name
// is its apex. NewZone does no I/O, and a bad argument is reported by every call that would.
// The configuration's retries are replaced.
func NewZone(config aws.Config, name, hostedZoneID string, options *Options) *Zone {
	rate := cmp.Or(cmp.Or(options, &Options{}).CallsPerSecond, 5)
	z := &Zone{
		name:    hostname.Normal(name),
		id:      strings.TrimPrefix(strings.TrimPrefix(hostedZoneID, "/"), "hostedzone/"),
		calls:   awscall.Policy{Pacer: retry.NewPacer(float64(rate), 5*rate)},
		writing: make(chan struct{}, 1),
	}
	switch {
	case z.name == "":
		z.invalid = errors.New("the zone's name is required")
	case !identifier.MatchString(z.id):
		z.invalid = fmt.Errorf("%q is not a hosted zone ID", hostedZoneID)
	case rate < 0 || rate > mostCallsPerSecond:
		z.invalid = fmt.Errorf("Options.CallsPerSecond is not from 1 to %d", mostCallsPerSecond)
	case config.Credentials == nil:
		z.invalid = errors.New("the AWS configuration has no credentials")
	case config.Region == "":
		z.invalid = errors.New("the AWS configuration has no region; any in the zone's partition will do")
	default:
		z.client = sdk.NewFromConfig(awscall.WithoutRetries(config))
	}
	return z
}

// Name returns the apex in lower-case ASCII, with no final dot.
func (z *Zone) Name() string { return z.name }

// Traits gives the bare hosted zone ID, atomic batches and aliases of AWS resources.
func (z *Zone) Traits() dns.Traits { return dns.Traits{ID: z.id, Atomic: true, AWSAliases: true} }

// InSync reports whether a write has reached all of the zone's name servers. Route 53
// forgets a change only long after that, so one that it does not know is in sync.
func (z *Zone) InSync(ctx context.Context, receipt dns.Receipt) (bool, error) {
	done, err := z.inSync(ctx, string(receipt))
	return done, z.wrap("following a change to", err)
}

func (z *Zone) inSync(ctx context.Context, id string) (bool, error) {
	if z.invalid != nil {
		return false, z.invalid
	}
	if !identifier.MatchString(id) {
		return false, fmt.Errorf("%q is not a change ID", id)
	}
	out, err := awscall.Do(ctx, z.calls, z.client.GetChange, &sdk.GetChangeInput{Id: &id})
	switch {
	case awscall.HasCode(err, "NoSuchChange"):
		return true, nil
	case err != nil:
		return false, err
	case out.ChangeInfo == nil:
		return false, errors.New("the reply has no status")
	}
	return out.ChangeInfo.Status == types.ChangeStatusInsync, nil
}

func (z *Zone) wrap(activity string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s Route 53 zone %q: %w", activity, z.name, err)
}
