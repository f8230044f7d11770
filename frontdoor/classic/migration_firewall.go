package classic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

// A copy of a firewall policy is not the stack's until the commit, or a run in between would delete
// it. Until then these tags say whose migration made it, and from what. They are a stored format.
const (
	migrationTag = tagging.Prefix + "migration"
	originalTag  = tagging.Prefix + "original"
)

const (
	firewallType = "FrontDoorWebApplicationFirewallPolicies"
	// firewallStem leaves room in a name for the profile's, and for the suffixes that a stack may add.
	firewallStem = 48
)

// tagged is any object that has tags.
type tagged struct {
	ID       arm.ID
	Tags     tagging.Set
	document json.RawMessage
}

func readTagged(document json.RawMessage, err error) (*tagged, error) {
	t := &tagged{document: document}
	if err == nil {
		err = json.Unmarshal(document, t)
	}
	t.Tags = naming.ReadTags(t.Tags)
	return t, err
}

func (m *migration) mark() string { return m.Stack + " " + strings.ToLower(m.FrontDoor.Name) }

func (m *migration) firewallID(name string) arm.ID {
	return m.profileID.Parent().Provider("Microsoft.Network", firewallType, name)
}

// firewallCopy is a classic policy that the front door links to, and its place on the new tier.
type firewallCopy struct {
	original *tagged
	digest   string
	id       arm.ID
	// live is nil until it is made.
	live *tagged
}

func (m *migration) readCopies(ctx context.Context) (copies []firewallCopy, err error) {
	var linked []string
	for _, e := range m.door.items {
		if id := val.OrZero(as[frontend](e.settings)).FirewallID; id != "" {
			linked = append(linked, id)
		}
	}
	taken := map[string]bool{}
	for _, id := range val.Set(linked) {
		var c firewallCopy
		if c.original, err = readTagged(m.client.Get(ctx, arm.ID(id))); err != nil {
			return nil, err
		}
		if c.digest, err = arm.Digest(c.original.document); err != nil {
			return nil, err
		}
		policy, profile := c.original.ID.Name(), strings.ReplaceAll(m.Profile, "-", "")
		stem := policy[:min(len(policy), firewallStem)] + "For" + strings.ToUpper(profile[:1]) + profile[1:min(len(profile), firewallStem)]
		c.id = m.firewallID(stem)
		for n := 2; taken[c.id.Key()]; n++ {
			c.id = m.firewallID(stem + strconv.Itoa(n))
		}
		taken[c.id.Key()] = true
		if c.live, err = readTagged(m.client.Get(ctx, c.id)); errors.Is(err, arm.ErrNotFound) {
			c.live = nil
		} else if err != nil {
			return nil, err
		}
		copies = append(copies, c)
	}
	return copies, nil
}

// copyFirewalls makes each copy, and brings it up to date if its original has changed.
func (m *migration) copyFirewalls(ctx context.Context, tier frontdoor.Tier) (mappings []*armcdn.MigrationWebApplicationFirewallMapping, err error) {
	copies, err := m.readCopies(ctx)
	if err != nil {
		return nil, err
	}
	for _, c := range copies {
		if c.live != nil && c.live.Tags[migrationTag] != m.mark() && m.profile == nil {
			return nil, provider.Problems{{Path: "Migration.Profile", Rule: fmt.Sprintf("the copy of a firewall policy would be %s, which exists", c.id), Fix: "choose another name for the profile"}}
		}
	}
	for _, c := range copies {
		// A profile that somebody else prepared has copies of its own.
		if m.profile == nil || c.live != nil && c.live.Tags[migrationTag] == m.mark() {
			if err := m.copyFirewall(ctx, c, tier); err != nil {
				return nil, err
			}
		}
		mappings = append(mappings, &armcdn.MigrationWebApplicationFirewallMapping{
			MigratedFrom: &armcdn.ResourceReference{ID: new(string(c.original.ID))}, MigratedTo: &armcdn.ResourceReference{ID: new(string(c.id))},
		})
	}
	return mappings, nil
}

func (m *migration) copyFirewall(ctx context.Context, c firewallCopy, tier frontdoor.Tier) error {
	if c.live != nil {
		var made struct{ SKU struct{ Name *string } }
		if err := json.Unmarshal(c.live.document, &made); err != nil {
			return err
		}
		// A policy keeps its tier, and an earlier attempt may have been for the other.
		if tierOf(made.SKU.Name) != tier {
			if err := m.client.Delete(ctx, c.id, arm.Hooks{Report: m.Report}); err != nil {
				return err
			}
		} else if c.live.Tags[originalTag] == c.digest {
			return nil
		}
	}
	m.report(fmt.Sprintf("copying the firewall policy %s to %s", c.original.ID.Name(), c.id.Name()))
	body, err := json.Marshal(armcdn.Profile{SKU: &armcdn.SKU{Name: skuOf(tier)}})
	if err == nil {
		body, err = arm.Overlay(c.original.document, nil, body)
	}
	if err == nil {
		body, err = naming.WithTags(body, tagging.Set{migrationTag: m.mark(), originalTag: c.digest}.Over(c.original.Tags.Released()))
	}
	if err == nil {
		_, err = m.client.Put(ctx, c.id, body, arm.Hooks{Report: m.Report})
	}
	return err
}

// checkCopies keeps a commit from taking back a change that was made to a policy since the prepare.
func (m *migration) checkCopies(ctx context.Context) error {
	copies, err := m.readCopies(ctx)
	for _, c := range copies {
		if c.live != nil && c.live.Tags[migrationTag] == m.mark() && c.live.Tags[originalTag] != c.digest {
			return fmt.Errorf("%s has changed since it was copied; call PrepareMigration again, which copies it anew", c.original.ID)
		}
	}
	return err
}

func (m *migration) deleteCopies(ctx context.Context) error {
	documents, err := m.client.List(ctx, m.profileID.Parent(), "providers/Microsoft.Network/"+firewallType)
	if err != nil {
		return err
	}
	for _, document := range documents {
		policy, err := readTagged(document, nil)
		if err == nil && policy.Tags[migrationTag] == m.mark() {
			m.report("deleting the firewall policy " + policy.ID.Name())
			err = m.client.Delete(ctx, policy.ID, arm.Hooks{Report: m.Report})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
