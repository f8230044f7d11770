package elb

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

// adoption is a balancer, group or certificate that asks for an existing object.
type adoption struct {
	path             string
	key              graph.Key
	renamedFrom      string
	existing, pinned string
}

// claimNamed marks the balancers, groups and certificates that the stack owns, or adopts.
func (o *observer) claimNamed() error {
	byKind := map[graph.Kind][]*resource{}
	for _, b := range o.balancers {
		byKind[balancerKind] = append(byKind[balancerKind], &b.resource)
	}
	for _, g := range o.groups {
		byKind[groupKind] = append(byKind[groupKind], &g.resource)
	}
	for kind, resources := range byKind {
		for _, r := range resources {
			if r.tags[tagging.StackKey] == o.stack {
				r.key = graph.Key{Kind: kind, Name: cmp.Or(r.tags[tagging.NameKey], r.name)}
			}
		}
	}
	var problems provider.Problems
	o.claimCertificates(&problems)
	o.markShared(&problems)
	for i, g := range o.spec.TargetGroups {
		o.adopt(adoption{fmt.Sprintf("TargetGroups[%d].Adopt", i), groupKey(g.Name), g.RenamedFrom, g.Adopt, g.PhysicalName}, byKind[groupKind], &problems)
	}
	for i, b := range o.spec.LoadBalancers {
		o.adopt(adoption{fmt.Sprintf("LoadBalancers[%d].Adopt", i), balancerKey(b.Name), b.RenamedFrom, b.Adopt, b.PhysicalName}, byKind[balancerKind], &problems)
	}
	return problems.Err()
}

func (o *observer) adopt(a adoption, resources []*resource, problems *provider.Problems) {
	owned := func(r *resource) bool { return r.ours() && (r.key == a.key || r.key.Name == a.renamedFrom) }
	if a.existing == "" || slices.ContainsFunc(resources, owned) {
		return
	}
	switch at := slices.IndexFunc(resources, func(r *resource) bool { return r.name == a.existing || r.arn == a.existing }); {
	case at < 0 && a.existing == a.pinned:
		// It is between two generations of that name, or never had one.
	case at < 0:
		o.notThere.Add(a.path, fmt.Sprintf("there is no %s named %q in this account and region", a.key.Kind, a.existing), "correct the name, or take Adopt out to create one")
	case resources[at].ours():
		problems.Add(a.path, fmt.Sprintf("the stack already owns %q, as %s", a.existing, resources[at].key), "use RenamedFrom instead")
	case resources[at].tags[tagging.StackKey] != "":
		problems.Add(a.path, fmt.Sprintf("%q belongs to %s", a.existing, resources[at].tags.Owner()), "have that stack release it first")
	default:
		resources[at].key, resources[at].adopted = a.key, true
	}
}

// inOutage reports whether a run has stopped between deleting an object and making its
// successor. An Adopt that finds nothing is then no mistake.
func (o *observer) inOutage() bool {
	paused := func(actions []types.Action) bool {
		return readAction(actions, func(arn string) *group { return &group{label: arn} }).equal(outOfService)
	}
	for _, b := range o.balancers {
		for _, l := range b.listeners {
			if (l.ours() || l.isShared()) && (paused(l.DefaultActions) || slices.ContainsFunc(l.rules, func(r *liveRule) bool { return paused(r.actions) })) {
				return true
			}
		}
	}
	return slices.ContainsFunc(o.groups, func(g *liveGroup) bool { return g.ours() && g.tags[balancerTag] != "" && o.balancerOf(g) == nil })
}

// claimChildren marks the listeners and rules that the stack owns or adopts. They take
// their names from their balancer's present one, so a rename need not reach them.
func (o *observer) claimChildren() {
	for _, b := range o.balancers {
		if !b.ours() {
			continue
		}
		declared := valueOr(o.declaredBalancer(b), LoadBalancer{Name: b.key.Name})
		for _, l := range b.listeners {
			var wanted Listener
			if at := slices.IndexFunc(declared.Listeners, func(d Listener) bool { return d.Port == l.port() }); at >= 0 {
				wanted = declared.Listeners[at]
			}
			if l.adopted = wanted.Adopt && l.tags[tagging.StackKey] == ""; l.adopted || l.tags[tagging.StackKey] == o.stack {
				l.key = listenerKey(declared.Name, l.port())
				o.claimRules(l, l.key, wanted.Rules)
				o.claimEntries(l, l.key, wanted.ExtraCertificates)
			}
		}
	}
}

// claimEntries goes by the certificates, since entries have no tags. On a shared listener the stack has
// those of its own, and on its own listener all but those of other stacks that it does not name.
func (o *observer) claimEntries(l *liveListener, listener graph.Key, wanted []provider.Value) {
	l.entryKeys = map[string]graph.Key{}
	// Without ACM, any entry of a listener that has a guest may be the guest's.
	unknown := o.acmDenied && slices.ContainsFunc(l.rules, func(r *liveRule) bool { return unlessDefault(r.tags[tagging.StackKey], o.stack) != "" })
	for _, arn := range l.extras {
		value := ExistingCertificate(arn)
		guests := slices.ContainsFunc(o.certificates, func(c *liveCertificate) bool { return c.arn == arn && !c.ours() && c.tags[tagging.StackKey] != "" })
		if l.isShared() && o.ourCertificate(arn) == nil || (guests || unknown) && !slices.Contains(wanted, value) {
			continue
		}
		if c := o.ourCertificate(arn); c != nil && !slices.Contains(wanted, value) {
			value = ManagedCertificate(c.key.Name)
			if at := slices.IndexFunc(o.spec.Certificates, func(d Certificate) bool { return d.RenamedFrom == c.key.Name }); at >= 0 {
				value = ManagedCertificate(o.spec.Certificates[at].Name)
			}
		}
		l.entryKeys[arn] = entryKey(listener, o.spec.entryLabel(value))
	}
}

func (o *observer) claimRules(l *liveListener, listener graph.Key, wanted []Rule) {
	for _, r := range l.rules {
		if r.tags[tagging.StackKey] != o.stack {
			continue
		}
		if r.warms = r.tags[warmsTag]; r.warms == "" {
			r.key = ruleKey(listener, cmp.Or(r.tags[tagging.NameKey], r.name))
		}
	}
	for _, d := range wanted {
		key := ruleKey(listener, d.Name)
		if !d.Adopt || slices.ContainsFunc(l.rules, func(r *liveRule) bool { return r.key == key || r.key == ruleKey(listener, d.RenamedFrom) }) {
			continue
		}
		at := slices.IndexFunc(l.rules, func(r *liveRule) bool {
			return !r.ours() && r.tags[tagging.StackKey] == "" && (r.priority == d.Priority || d.Priority == 0 && r.match.equal(matchOf(&d)))
		})
		if at >= 0 {
			l.rules[at].key, l.rules[at].adopted = key, true
		}
	}
}

// noteUses records which groups get requests, and which are named by other owners' objects.
func (o *observer) noteUses() {
	groups := map[string]*liveGroup{}
	ourBalancers := map[string]bool{}
	for _, g := range o.groups {
		groups[g.arn] = g
	}
	note := func(user *resource, actions []types.Action) {
		o.routers[user.arn] = liveRouter{user, actions}
		for arn, weight := range forwardsOf(actions) {
			if g := groups[arn]; g != nil {
				g.named, g.serving = true, g.serving || weight > 0
				if !user.ours() {
					g.foreignUsers = append(g.foreignUsers, user.arn)
				}
			}
		}
	}
	for _, b := range o.balancers {
		ourBalancers[b.arn] = b.ours() || b.isShared()
		for _, l := range b.listeners {
			note(&l.resource, l.DefaultActions)
			for _, r := range l.rules {
				if r.warms == "" {
					note(&r.resource, r.actions)
					continue
				}
				for arn := range forwardsOf(r.actions) {
					if g := groups[arn]; g != nil {
						g.warming = true
					}
				}
			}
		}
	}
	for _, g := range o.groups {
		for _, arn := range g.LoadBalancerArns {
			// A balancer that is not listed is deleted, and has yet to let go.
			if ours, listed := ourBalancers[arn]; listed && !ours {
				g.serving, g.foreignBalancer, g.foreignUsers = true, true, append(g.foreignUsers, arn)
			}
		}
	}
}
