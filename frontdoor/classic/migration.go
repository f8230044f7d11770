package classic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/internal/fields"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/internal/arm"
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
	// FrontDoor is the declaration that was last applied. Its record options and backends'
	// references go into the new Spec. For one that no stack owns, Name and Adopt are enough.
	FrontDoor FrontDoor
	// Profile names the new profile. The default is the front door's name.
	Profile string
	// Tier is by default the lowest that Azure allows.
	Tier frontdoor.Tier
	// Identity is how the profile signs in to Key Vault. By default a profile that has
	// certificates there gets one of its own.
	Identity frontdoor.Identity
	// Report, if set, is told what a call is doing or waiting for.
	Report func(status string)
}

// Prepared is a profile that awaits its commit.
type Prepared struct {
	// Spec is the one that the commit will return.
	Spec frontdoor.Spec
	// PrincipalID is that of the profile's own identity, if it has one. Let it read the
	// certificates in Key Vault before the commit.
	PrincipalID string
}

// Checked is what a migration will come to.
type Checked struct {
	// Tier is the one that the profile will have.
	Tier frontdoor.Tier
}

// CheckMigration writes nothing. What is in the way is the error, as [provider.Problems].
func (p *Provider) CheckMigration(ctx context.Context, m Migration) (Checked, error) {
	run, err := p.migration(ctx, m)
	if err != nil {
		return Checked{}, err
	}
	tier, err := run.check(ctx)
	return Checked{Tier: tier}, err
}

// PrepareMigration copies the front door's firewall policies to the new tier, and has Azure build
// the profile. The front door goes on serving, and neither takes a change until the commit or the
// abort.
func (p *Provider) PrepareMigration(ctx context.Context, m Migration) (Prepared, error) {
	run, err := p.migration(ctx, m)
	if err == nil && !run.committed() {
		err = run.prepare(ctx)
	}
	if err != nil {
		return Prepared{}, err
	}
	spec, err := run.spec(ctx)
	return Prepared{spec, run.profile.Identity.PrincipalID}, err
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
		err = run.commit(ctx, spec.Profiles[0])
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

func (m *migration) prepare(ctx context.Context) error {
	tier, err := m.check(ctx)
	if err != nil {
		return err
	}
	mappings, err := m.copyFirewalls(ctx, tier)
	if err == nil && m.profile == nil {
		err = m.build(ctx, tier, mappings)
	}
	if err != nil {
		return err
	}
	return m.giveIdentity(ctx)
}

func (m *migration) build(ctx context.Context, tier frontdoor.Tier, mappings []*armcdn.MigrationWebApplicationFirewallMapping) error {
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

func (m *migration) commit(ctx context.Context, profile frontdoor.Profile) error {
	if err := errors.Join(m.checkCopies(ctx), m.checkCover(profile), checkIdentity(profile)); err != nil {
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

// giveIdentity is the one write that a prepared profile takes.
func (m *migration) giveIdentity(ctx context.Context) error {
	spec, err := m.imported(ctx)
	if err != nil {
		return err
	}
	has, wanted := spec.Profiles[0].Identity, frontdoor.Identity{System: m.Identity.System, Users: val.LowerSet(m.Identity.Users)}
	if !wanted.System && len(wanted.Users) == 0 {
		wanted = frontdoor.Identity{System: has.System || checkIdentity(spec.Profiles[0]) != nil, Users: has.Users}
	}
	if len(fields.Diff(&has, &wanted)) > 0 || strings.EqualFold(m.profile.Properties.ProvisioningState, "Failed") {
		m.report("giving the profile its identity")
		body, err := json.Marshal(armcdn.ProfileUpdateParameters{Identity: val.Identity(wanted.System, wanted.Users)})
		if err == nil {
			_, err = m.client.Patch(ctx, m.profileID, body, arm.Hooks{Report: m.Report})
		}
		if err != nil {
			return err
		}
	}
	return m.settle(ctx)
}
