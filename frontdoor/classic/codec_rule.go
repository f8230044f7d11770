package classic

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/frontdoor/armfrontdoor/v2"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/internal/fields"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/provider"
)

// normal takes a rule whose AllFrontends has been spelled out.
func (r RoutingRule) normal() RoutingRule {
	n := RoutingRule{
		Frontends: val.Set(val.Map(r.Frontends, hostname.Normal)), Paths: val.Set(r.Paths), Protocol: r.Protocol,
		RulesEngine: strings.ToLower(r.RulesEngine), FirewallID: strings.ToLower(r.FirewallID), Disabled: r.Disabled,
	}
	n.DefaultFrontend = cmp.Or(r.DefaultFrontend, *val.EnumIf(len(n.Frontends) == 0, frontdoor.Always, frontdoor.Never))
	if len(n.Paths) == 0 {
		n.Paths = []string{"/*"}
	}
	n.Forward, n.Redirect = normalAction(r.Forward, r.Redirect)
	return n
}

// hosts has the labels of the rule's frontends.
func (r RoutingRule) hosts() []string {
	if r.DefaultFrontend == frontdoor.Always {
		return append([]string{defaultLabel}, r.Frontends...)
	}
	return r.Frontends
}

func (r RoutingRule) protocols() []frontdoor.Protocol {
	if r.Protocol == "" {
		return []frontdoor.Protocol{frontdoor.HTTP, frontdoor.HTTPS}
	}
	return []frontdoor.Protocol{r.Protocol}
}

func (r RoutingRule) uses() []itemKey {
	keys := val.Map(r.hosts(), func(host string) itemKey { return itemKey{frontendKind, host} })
	if r.Forward != nil {
		keys = append(keys, itemKey{poolKind, r.Forward.BackendPool})
	}
	if r.RulesEngine != "" {
		keys = append(keys, itemKey{engineKind, r.RulesEngine})
	}
	return keys
}

func (r RoutingRule) diff(from settings) []provider.Diff {
	return fields.Diff(as[RoutingRule](from), &r)
}

func (r RoutingRule) wire(name string, c *content, into *armfrontdoor.Properties) {
	into.RoutingRules = append(into.RoutingRules, &armfrontdoor.RoutingRule{Name: &name, Properties: &armfrontdoor.RoutingRuleProperties{
		FrontendEndpoints: val.Map(r.hosts(), func(host string) *armfrontdoor.SubResource { return c.link(frontendKind, host) }),
		PatternsToMatch:   val.Pointers(r.Paths), AcceptedProtocols: val.Map(r.protocols(), wireProtocol),
		RouteConfiguration: wireAction(c, r.Forward, r.Redirect), RulesEngine: c.link(engineKind, r.RulesEngine),
		EnabledState:                     enabledIf[armfrontdoor.RoutingRuleEnabledState](!r.Disabled),
		WebApplicationFirewallPolicyLink: firewallLink[armfrontdoor.RoutingRuleUpdateParametersWebApplicationFirewallPolicyLink](r.FirewallID),
	}})
}

// readRule takes the labels of the frontends, by their names in lower case.
func readRule(p armfrontdoor.RoutingRuleProperties, labels map[string]string) (r RoutingRule, err error) {
	r = RoutingRule{
		DefaultFrontend: frontdoor.Never, Paths: present(p.PatternsToMatch), RulesEngine: linkedName(p.RulesEngine), Disabled: isDisabled(p.EnabledState),
		FirewallID: val.OrZero(val.OrZero(p.WebApplicationFirewallPolicyLink).ID),
	}
	for _, link := range p.FrontendEndpoints {
		switch label := labels[linkedName(link)]; label {
		case "":
			return r, fmt.Errorf("it has the frontend %q, which the front door lacks", linkedName(link))
		case defaultLabel:
			r.DefaultFrontend = frontdoor.Always
		default:
			r.Frontends = append(r.Frontends, label)
		}
	}
	if protocols := val.Set(val.ReadAll(p.AcceptedProtocols, readProtocol)); len(protocols) == 1 {
		r.Protocol = protocols[0]
	}
	r.Forward, r.Redirect, err = readAction(p.RouteConfiguration)
	return r.normal(), err
}
