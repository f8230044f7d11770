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
	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/provider"
)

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
	if err := m.checkLocally(ctx, &problems); err != nil {
		return "", err
	}
	if m.Tier == frontdoor.Standard && least == frontdoor.Premium {
		problems.Add("Migration.Tier", "the front door needs Premium, for its managed firewall rules or its size", "leave Tier unset, or set it to Premium")
	}
	return cmp.Or(m.Tier, least), problems.Err()
}

// checkLocally finds what Azure may let through, and would lose a firewall or leave a profile that no stack can manage.
func (m *migration) checkLocally(ctx context.Context, problems *provider.Problems) error {
	for _, key := range m.door.keys() {
		if e := m.door.items[key]; val.OrZero(as[RoutingRule](e.settings)).FirewallID != "" {
			problems.Add(e.name, "the routing rule has a firewall of its own, and a profile has them only for whole hosts", "move the link to its frontends")
		}
	}
	engines, err := m.client.List(ctx, m.door.ID, segments[engineKind])
	for _, document := range engines {
		var engine struct{ Name string }
		longest := check.RuleSetNames.Longest - 2*naming.SuffixLength
		if json.Unmarshal(document, &engine) != nil {
			continue
		}
		if name, _ := naming.Split(strings.ReplaceAll(engine.Name, "-", "")); len(name) > longest {
			problems.Add(engine.Name, "the engine's name is too long for a stack's rule set", fmt.Sprintf("give it one of up to %d letters and digits", longest))
		}
	}
	return err
}

// checkCover keeps a commit from taking a host out from behind its firewall.
func (m *migration) checkCover(profile frontdoor.Profile) error {
	var errs []error
	for _, d := range profile.Domains {
		covers := func(policy frontdoor.SecurityPolicy) bool {
			return slices.Contains(policy.Domains, strings.ToLower(d.Name))
		}
		if m.door.guards(*val.EnumIf(d.Host == m.door.host, defaultLabel, d.Host)) && !slices.ContainsFunc(profile.SecurityPolicies, covers) {
			errs = append(errs, fmt.Errorf("%s is behind a firewall, and the profile has it in no security policy; abort the migration", d.Host))
		}
	}
	return errors.Join(errs...)
}

func checkIdentity(profile frontdoor.Profile) error {
	if len(profile.Secrets) > 0 && !profile.Identity.System && len(profile.Identity.Users) == 0 {
		return errors.New("the profile has certificates in Key Vault, and no identity to read them with; call PrepareMigration again")
	}
	return nil
}
