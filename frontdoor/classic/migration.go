package classic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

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

const migrationDeadline = time.Hour

var migrationPolling = retry.Polling{Initial: time.Second, Max: 10 * time.Second, Deadline: migrationDeadline}

// Migration turns a classic front door into a Standard or Premium profile in the same resource
// group. It is [Provider.CheckMigration], [Provider.PrepareMigration], and then one of
// [Provider.CommitMigration] and [Provider.AbortMigration]. Each reads where things stand first,
// so any of them can be called again after it was cut short, or after it succeeded.
type Migration struct {
	// Stack is the name of the stack that is to own the profile.
	Stack string
	// FrontDoor is the declaration that was last applied. Its tags, Protect, record options and
	// backends' references go into the new Spec. For one that no stack owns, Name and Adopt are enough.
	FrontDoor FrontDoor
	// Profile names the new profile. The default is the front door's name.
	Profile string
	// Tier is by default the lowest that Azure allows.
	Tier frontdoor.Tier
	// Report, if set, is told what a call is doing or waiting for.
	Report func(status string)
}

// CheckMigration returns the tier that the profile will have, and writes nothing. What is in the
// way is the error, as [provider.Problems].
func (p *Provider) CheckMigration(ctx context.Context, m Migration) (frontdoor.Tier, error) {
	run, err := p.migration(ctx, m)
	if err != nil {
		return "", err
	}
	return run.check(ctx)
}

// PrepareMigration copies the front door's firewall policies to the new tier, and has Azure build
// the profile. The front door goes on serving, and neither takes a change until the commit or the
// abort. The Spec is the one that the commit will return, to be looked at first.
func (p *Provider) PrepareMigration(ctx context.Context, m Migration) (frontdoor.Spec, error) {
	run, err := p.migration(ctx, m)
	if err != nil {
		return frontdoor.Spec{}, err
	}
	if !run.committed() {
		if err := run.prepare(ctx); err != nil {
			return frontdoor.Spec{}, err
		}
	}
	return run.spec(ctx)
}

// CommitMigration moves the traffic to a prepared profile, which cannot be undone, and makes the
// profile and its firewalls the stack's. Give the stack the Spec that it returns, and take the
// front door out of the classic one: the next plan is then empty.
func (p *Provider) CommitMigration(ctx context.Context, m Migration) (frontdoor.Spec, error) {
	run, err := p.migration(ctx, m)
	if err != nil {
		return frontdoor.Spec{}, err
	}
	if run.profile == nil {
		return frontdoor.Spec{}, fmt.Errorf("there is no %s to commit; call PrepareMigration first", run.profileID)
	}
	// A Spec that the stack would refuse stops the commit, while there is still a way back.
	spec, err := run.spec(ctx)
	if err == nil && !run.committed() {
		err = run.commit(ctx)
	}
	if err == nil {
		err = run.takeOver(ctx, spec)
	}
	return spec, err
}

// AbortMigration deletes a profile that is not committed and the copies of the firewall policies.
// The front door then takes changes again.
func (p *Provider) AbortMigration(ctx context.Context, m Migration) error {
	run, err := p.migration(ctx, m)
	if err != nil {
		return err
	}
	if run.committed() {
		return fmt.Errorf("the migration to %s is committed, and cannot be undone", run.profileID)
	}
	if run.profile != nil {
		err := run.act(ctx, run.profileID, "migrationAbort", nil, func(profile *liveProfile) bool { return !profile.awaitsCommit() })
		if err != nil && !errors.Is(err, arm.ErrNotFound) {
			return err
		}
		if err := run.settle(ctx); err != nil {
			return err
		}
		if run.profile != nil {
			return fmt.Errorf("%s is %s after the abort; call AbortMigration again", run.profileID, run.profile.Properties.ResourceState)
		}
	}
	return run.deleteCopies(ctx)
}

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
	Properties struct {
		ResourceState      string
		ExtendedProperties struct{ MigratedFrom arm.ID }
	}
}

func (p *liveProfile) awaitsCommit() bool {
	return strings.EqualFold(p.Properties.ResourceState, operation.AwaitsCommit)
}

func (m *migration) committed() bool { return m.profile != nil && !m.profile.awaitsCommit() }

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
		case operation.Migrating(state) && !m.profile.awaitsCommit():
			status = "the profile is " + state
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

func skuOf(tier frontdoor.Tier) *armcdn.SKUName {
	return val.EnumIf(tier == frontdoor.Premium, armcdn.SKUNamePremiumAzureFrontDoor, armcdn.SKUNameStandardAzureFrontDoor)
}

func tierOf[S ~string](sku *S) frontdoor.Tier {
	return *val.EnumIf(val.EnumIs(sku, S(armcdn.SKUNamePremiumAzureFrontDoor)), frontdoor.Premium, frontdoor.Standard)
}

func (m *migration) check(ctx context.Context) (frontdoor.Tier, error) {
	var problems provider.Problems
	if m.profile != nil {
		tier := tierOf(&m.profile.SKU.Name)
		if cmp.Or(m.Tier, tier) != tier {
			problems.Add("Migration.Tier", fmt.Sprintf("the profile has been made as %s", tier), "leave Tier unset, or abort and prepare again")
		}
		return tier, problems.Err()
	}
	m.report("asking Azure whether the front door can be migrated")
	question, err := json.Marshal(armcdn.CanMigrateParameters{ClassicResourceReference: &armcdn.ResourceReference{ID: new(string(m.door.ID))}})
	if err != nil {
		return "", err
	}
	reply, err := m.client.Ask(ctx, m.profileID.Parent(), "providers/Microsoft.Cdn/canMigrate", question)
	if err != nil {
		return "", err
	}
	var result armcdn.CanMigrateResult
	if err := json.Unmarshal(reply, &result); err != nil || val.OrZero(result.Properties).CanMigrate == nil {
		return "", errors.Join(fmt.Errorf("the check of %s has no answer", m.door.ID), err)
	}
	for _, e := range present(result.Properties.Errors) {
		problems.Add(val.OrZero(e.ResourceName), val.OrZero(e.Code)+": "+strings.TrimSuffix(val.OrZero(e.ErrorMessage), "."), cmp.Or(val.OrZero(e.NextSteps), "put it right, and check again"))
	}
	least := tierOf(result.Properties.DefaultSKU)
	if *result.Properties.CanMigrate {
		problems = nil // what is listed then does not stand in the way
	} else if len(problems) == 0 {
		problems.Add(m.FrontDoor.Name, "Azure says that it cannot be migrated, and not why", "ask its support")
	}
	if m.Tier == frontdoor.Standard && least == frontdoor.Premium {
		problems.Add("Migration.Tier", "the front door needs Premium, for its managed firewall rules or its size", "leave Tier unset, or set it to Premium")
	}
	return cmp.Or(m.Tier, least), problems.Err()
}

func (m *migration) prepare(ctx context.Context) error {
	tier, err := m.check(ctx)
	if err != nil {
		return err
	}
	mappings, err := m.copyFirewalls(ctx, tier)
	if err != nil || m.profile != nil {
		return err
	}
	body, err := json.Marshal(armcdn.MigrationParameters{
		ClassicResourceReference: &armcdn.ResourceReference{ID: new(string(m.door.ID))}, ProfileName: &m.Profile,
		SKU: &armcdn.SKU{Name: skuOf(tier)}, MigrationWebApplicationFirewallMappings: mappings,
	})
	if err != nil {
		return err
	}
	if err := m.act(ctx, m.profileID.Parent(), "providers/Microsoft.Cdn/migrate", body, func(*liveProfile) bool { return true }); err != nil {
		return err
	}
	if err := m.settle(ctx); err != nil {
		return err
	}
	if m.profile == nil {
		return fmt.Errorf("the migration has left no %s; call PrepareMigration again", m.profileID)
	}
	return m.checkOwners(ctx)
}

func (m *migration) commit(ctx context.Context) error {
	if err := m.checkCopies(ctx); err != nil {
		return err
	}
	if err := m.act(ctx, m.profileID, "migrationCommit", nil, func(profile *liveProfile) bool { return !profile.awaitsCommit() }); err != nil {
		return err
	}
	if err := m.settle(ctx); err != nil {
		return err
	}
	if !m.committed() {
		return fmt.Errorf("the commit of %s has not taken effect; call CommitMigration again", m.profileID)
	}
	return nil
}

// act takes one step of the migration. Begun judges from the profile whether a call whose reply was lost arrived.
func (m *migration) act(ctx context.Context, on arm.ID, action string, body []byte, begun func(*liveProfile) bool) error {
	m.report("calling " + path.Base(action))
	_, err := m.client.Post(ctx, on, action, body, arm.Hooks{Report: m.Report, Shows: m.profileID, Done: func(document json.RawMessage) bool {
		var profile liveProfile
		return json.Unmarshal(document, &profile) == nil && begun(&profile)
	}})
	return err
}
