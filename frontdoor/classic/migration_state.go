package classic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/internal/check"
	"github.com/interlock/interlock/frontdoor/internal/operation"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/retry"
)

// migration is one call's view of both sides, once Azure has no step of it running.
type migration struct {
	*Provider
	Migration
	profileID arm.ID
	door      *liveDoor
	// profile is nil until it is prepared.
	profile *liveProfile
}

// liveProfile is what a migration needs of the profile itself.
type liveProfile struct {
	Tags       tagging.Set
	SKU        struct{ Name armcdn.SKUName }
	Identity   struct{ PrincipalID string }
	Properties struct {
		ProvisioningState, ResourceState string
		ExtendedProperties               struct{ MigratedFrom arm.ID }
	}
}

func (p *liveProfile) in(states ...string) bool {
	return p != nil && slices.Contains(val.LowerSet(states), strings.ToLower(p.Properties.ResourceState))
}

// Azure's pages and its API give a prepared profile, and a committed one, two states each.
func (p *liveProfile) awaitsCommit() bool { return p.in(operation.AwaitsCommit, "Disabled") }
func (p *liveProfile) serves() bool       { return p.in("Active", "Migrated") }

func (m *migration) committed() bool { return m.door.migrated() && m.profile != nil }

func (m *migration) report(status string) {
	if m.Report != nil {
		m.Report(status)
	}
}

func (p *Provider) migration(ctx context.Context, given Migration) (*migration, error) {
	given.Profile = cmp.Or(given.Profile, given.FrontDoor.Name)
	problems := slices.Clone(p.problems)
	v := check.Into(&problems)
	if !tagging.StackNames.MatchString(given.Stack) {
		v.Add("Migration.Stack", fmt.Sprintf("%q is not a valid stack name", given.Stack), "use the Name in the stack's Config")
	}
	v.Name("Migration.FrontDoor.Name", "front doors", given.FrontDoor.Name, doorNames, 0)
	v.Name("Migration.Profile", "profiles", given.Profile, check.UsualNames, 0)
	v.Tags("Migration.FrontDoor.Tags", given.FrontDoor.Tags)
	check.Each("Migration.Identity.Users", given.Identity.Users, func(at, id string) { v.ResourceID(at, id, "Microsoft.ManagedIdentity/userAssignedIdentities") })
	check.Known(v, "Migration.Tier", given.Tier, frontdoor.Standard, frontdoor.Premium)
	if p.checkGroup(&problems, "Migration.FrontDoor", given.FrontDoor); len(problems) > 0 {
		return nil, problems
	}
	m := &migration{Provider: p, Migration: given, profileID: p.groupID(given.FrontDoor.ResourceGroup).Provider("Microsoft.Cdn", "profiles", given.Profile)}
	if err := m.settle(ctx); err != nil {
		return nil, err
	}
	return m, m.checkOwners(ctx)
}

// settle reads both sides until no step of the migration, and no write, is running.
func (m *migration) settle(ctx context.Context) error {
	status := ""
	err := retry.Poll(ctx, migrationPolling, func(ctx context.Context) (bool, error) {
		document, err := m.client.Get(ctx, m.profileID)
		if m.profile = nil; err == nil {
			err = json.Unmarshal(document, &m.profile)
		}
		if err != nil && !errors.Is(err, arm.ErrNotFound) {
			return false, err
		}
		if m.door, err = m.readDoor(ctx, m.doorID(&m.FrontDoor)); err != nil {
			return false, err
		}
		was, state := status, val.OrZero(m.profile).Properties.ResourceState
		switch {
		case m.profile != nil && !m.profile.awaitsCommit() && !m.profile.serves():
			status = "the profile is " + state
		case m.profile != nil && arm.InFlight(m.profile.Properties.ProvisioningState):
			status = "the profile is " + m.profile.Properties.ProvisioningState
		case m.door.in("AbortingMigration"), m.door.migrating() && m.profile.serves() && m.profile.Properties.ExtendedProperties.MigratedFrom.Key() == m.door.ID.Key():
			status = "the front door is still " + string(m.door.Properties.ResourceState)
		case m.door.migrated() && m.profile.in(operation.AwaitsCommit):
			status = "the profile is still " + state
		case m.door.busy():
			status = "the front door is " + m.door.Properties.ProvisioningState
		default:
			return true, nil
		}
		if status != was {
			m.report("waiting while " + status)
		}
		return false, nil
	})
	if errors.Is(err, retry.ErrDeadline) {
		return fmt.Errorf("%w: after %s, %s", provider.ErrPending, migrationDeadline, status)
	}
	return err
}

// checkOwners makes sure that both sides are the stack's to change, and belong together.
func (m *migration) checkOwners(ctx context.Context) error {
	var problems provider.Problems
	door, profile := m.door.Tags[tagging.StackKey], val.OrZero(m.profile).Tags[tagging.StackKey]
	related, err := m.related(ctx)
	switch {
	case err != nil:
		return err
	case door != "" && door != m.Stack:
		problems.Add("Migration.Stack", fmt.Sprintf("%s belongs to %s", m.door.ID, m.door.Tags.Owner()), "migrate it for that stack")
	case door == "" && !m.FrontDoor.Adopt:
		problems.Add("Migration.FrontDoor.Adopt", fmt.Sprintf("%s belongs to no stack", m.door.ID), "set Adopt to migrate it all the same")
	case !related && (m.door.migrating() || m.door.migrated()):
		problems.Add("Migration.Profile", fmt.Sprintf("%s is %s, and not to %s", m.door.ID, m.door.Properties.ResourceState, m.profileID), "name the profile that its migration made")
	case m.profile != nil && !related:
		problems.Add("Migration.Profile", fmt.Sprintf("%s exists, and is not from this front door", m.profileID), "choose another name")
	case m.profile != nil && !m.door.migrated() && (!m.door.migrating() || !m.profile.awaitsCommit()):
		problems.Add("Migration.Profile", fmt.Sprintf("the front door is %s and its profile %s, which fit no stage of a migration", m.door.Properties.ResourceState, m.profile.Properties.ResourceState), "call again later, or look at both in Azure")
	case profile != "" && profile != m.Stack:
		problems.Add("Migration.Stack", fmt.Sprintf("%s belongs to %s", m.profileID, m.profile.Tags.Owner()), "leave it to that stack")
	}
	return cmp.Or(m.door.Tags.CheckFormat(m.Stack, string(m.door.ID)), problems.Err())
}

// related reports whether the profile is from the front door: it says so, or has the domain of its host.
func (m *migration) related(ctx context.Context) (bool, error) {
	if m.profile == nil || m.profile.Properties.ExtendedProperties.MigratedFrom.Key() == m.door.ID.Key() {
		return m.profile != nil, nil
	}
	domains, err := m.client.List(ctx, m.profileID, "customDomains")
	return slices.ContainsFunc(domains, func(document json.RawMessage) bool {
		var domain armcdn.AFDDomain
		return json.Unmarshal(document, &domain) == nil && strings.EqualFold(val.OrZero(val.OrZero(domain.Properties).HostName), m.door.host)
	}), err
}
