package azuredns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/internal/hostname"
)

// maxSwaps bounds the tries at a set whose etag keeps changing while its record does not.
const maxSwaps = 3

var (
	// relativeName is what Azure DNS allows, none of which means anything in a URL.
	relativeName = regexp.MustCompile(`^(\*|[a-z0-9_-]+)(\.[a-z0-9_-]+)*$`)
	// zoneMissing lists the codes of a 404 that is about more than the record set.
	zoneMissing = []string{"ParentResourceNotFound", "ResourceGroupNotFound", "SubscriptionNotFound"}
)

// Apply makes the changes in order, and stops at the first that fails. None is made if one
// is malformed. The receipt is empty. If a reply is lost, the write is sent again, and then
// conflicts with its own effect: after [dns.ErrConflict], list the zone.
func (z *Zone) Apply(ctx context.Context, changes []dns.Change) (dns.Receipt, error) {
	return "", z.wrap("changing", z.apply(ctx, changes))
}

func (z *Zone) apply(ctx context.Context, changes []dns.Change) error {
	if z.invalid != nil {
		return z.invalid
	}
	for _, c := range changes {
		if err := z.check(c); err != nil {
			return err
		}
	}
	for _, c := range changes {
		if err := z.change(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// check refuses a change that is malformed, or that would not be listed as it was given.
func (z *Zone) check(c dns.Change) error {
	r := cmp.Or(c.New, c.Old)
	if r == nil {
		return errors.New("a change has neither an old nor a new record")
	}
	old, alias, problem := cmp.Or(c.Old, r), r.Alias != (dns.Alias{}), ""
	switch {
	case old.Name != r.Name || old.Type != r.Type:
		problem = fmt.Sprintf("it cannot replace %s %s, which has another name or type", old.Name, old.Type)
	case r.Name != hostname.Normal(r.Name) || !hostname.Within(r.Name, z.name):
		problem = "the name must be in the zone, in lower-case ASCII and with no final dot"
	case r.Name != z.name && !relativeName.MatchString(strings.TrimSuffix(r.Name, "."+z.name)):
		problem = `a label must be letters, digits, hyphens and underscores, or "*" if it is the first`
	case !slices.Contains([]dns.Type{dns.A, dns.AAAA, dns.CNAME, dns.TXT, dns.NS}, r.Type):
		problem = "records of this type cannot be written"
	case old.Variant != "" || r.Variant != "":
		problem = "a record with a variant cannot be written"
	case c.New == nil:
	case alias == (len(r.Values) > 0):
		problem = "it must have either values or an alias"
	case r.Alias != dns.Alias{ResourceID: r.Alias.ResourceID}:
		problem = "an alias in Azure DNS has a resource ID and nothing else"
	case r.Type == dns.CNAME && len(r.Values) > 1:
		problem = "a CNAME has one value"
	case !utf8.ValidString(r.Marker + " " + strings.Join(r.Values, " ")):
		problem = "Azure DNS stores only valid UTF-8"
	case r.TTL < 0 || r.TTL%time.Second != 0:
		problem = "the TTL must be whole seconds, and not negative"
	}
	if problem != "" {
		return fmt.Errorf("%s %s: %s", r.Name, r.Type, problem)
	}
	return nil
}

// change makes one change. A new etag alone is no conflict, since other metadata moves it too.
func (z *Zone) change(ctx context.Context, c dns.Change) error {
	err := z.swap(ctx, c)
	for n := 1; n < maxSwaps && c.Old != nil && errors.Is(err, arm.ErrChanged); n++ {
		err = z.swap(ctx, c)
	}
	if conflicts(c, err) {
		return fmt.Errorf("%w: %w", dns.ErrConflict, err)
	}
	return err
}

// swap reads, compares and writes once. A creation needs no read: its condition is absence.
func (z *Zone) swap(ctx context.Context, c dns.Change) error {
	id := z.recordID(cmp.Or(c.Old, c.New))
	var live recordSet
	if c.Old != nil {
		document, err := z.client.Get(ctx, id)
		if err != nil {
			return err
		}
		if live, err = z.decode(document); err != nil {
			return err
		}
		if !live.record.Equal(*c.Old) {
			return fmt.Errorf("%w: the zone has %s", dns.ErrConflict, live.record)
		}
		if live.etag == "" {
			return fmt.Errorf("%s has no etag", id)
		}
	}
	if c.New == nil {
		return z.client.DeleteIf(ctx, id, live.etag)
	}
	body, err := encode(*c.New, live.properties)
	if err != nil {
		return err
	}
	return z.client.PutIf(ctx, id, body, live.etag)
}

// conflicts reports whether the service's answer says that the zone holds something else.
func conflicts(c dns.Change, err error) bool {
	if errors.Is(err, arm.ErrChanged) {
		return true
	}
	refusal, ok := errors.AsType[*arm.Error](err)
	if !ok {
		return false
	}
	switch refusal.Status {
	case http.StatusNotFound:
		return c.Old != nil && !slices.Contains(zoneMissing, refusal.Code)
	case http.StatusConflict:
		// The refusal to put a CNAME and another type at one name has no code of its own.
		return refusal.Code == "Conflict" && strings.Contains(refusal.Message, "CNAME") && !refusal.Overlaps()
	}
	return false
}
