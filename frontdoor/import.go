package frontdoor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/arm"
)

// Import returns the Spec of a profile as it is, whoever owns it, and writes nothing. The Spec
// has the firewalls of the profile's resource group that it uses, and names any other by its ID.
// It has no tags, and none of the objects that stacks have marked. Azure takes some settings
// that [Spec.Validate] does not.
func (p *Provider) Import(ctx context.Context, resourceGroup, profile string) (Spec, error) {
	if err := p.problems.Err(); err != nil {
		return Spec{}, err
	}
	document, err := p.client.Get(ctx, p.profileID(resourceGroup, profile))
	if err != nil {
		return Spec{}, err
	}
	top, err := newResource(profileKind, document)
	if err != nil {
		return Spec{}, err
	}
	o := &observer{Provider: p}
	firewalls := &listing{of: p.groupID(resourceGroup), kind: firewallKind, segments: firewallSegments}
	if err := errors.Join(o.readContents(ctx, top), o.list(ctx, []*listing{firewalls})); err != nil {
		return Spec{}, err
	}
	im := &importer{names: map[string]string{}}
	top.walk(func(r *resource) { im.names[r.id.Key()] = declaredName(r) })
	spec := Spec{Profiles: []Profile{im.profile(top)}}
	spec.Profiles[0].ResourceGroup = resourceGroup
	for _, r := range firewalls.found {
		used := false
		for i := range spec.Profiles[0].SecurityPolicies {
			if policy := &spec.Profiles[0].SecurityPolicies[i]; policy.FirewallID == r.id.Key() {
				policy.Firewall, policy.FirewallID, used = declaredName(r), "", true
			}
		}
		if used {
			firewall := imported(im, r, firewallCodec)
			firewall.Name, firewall.ResourceGroup = declaredName(r), resourceGroup
			spec.Firewalls = append(spec.Firewalls, firewall)
		}
	}
	return spec, errors.Join(im.errs...)
}

// declaredName keeps the case of an object's name, and drops a successor's suffix.
func declaredName(r *resource) string {
	name, _ := naming.Split(r.Name)
	return r.Name[:min(len(name), len(r.Name))]
}

// importer reads references as the names that the Spec will have.
type importer struct {
	names map[string]string // by ID
	errs  []error
}

func (*importer) id(_ graph.Kind, name string) string { return name }

func (im *importer) label(_ graph.Kind, id string) string {
	return strings.ToLower(cmp.Or(im.names[arm.ID(id).Key()], id))
}

func imported[T any](im *importer, r *resource, c codec[T]) T {
	settings, err := c.read(r.document, im)
	if err != nil {
		im.errs = append(im.errs, fmt.Errorf("%s: %w", r.ID, err))
	}
	return settings
}

// importedAll reads a parent's children of one kind. Finish gives each its name and its own children.
func importedAll[T any](im *importer, parent *resource, kind graph.Kind, c codec[T], finish func(settings *T, name string, r *resource)) (all []T) {
	for _, r := range parent.childrenOf(kind) {
		if !marked(r) && (kind != secretKind || !isServiceOwned(r)) {
			all = append(all, imported(im, r, c))
			finish(&all[len(all)-1], declaredName(r), r)
		}
	}
	return all
}

func (im *importer) profile(top *resource) Profile {
	p := imported(im, top, profileCodec)
	p.Name = top.Name
	p.Secrets = importedAll(im, top, secretKind, secretCodec, func(s *Secret, name string, _ *resource) { s.Name = name })
	p.Domains = importedAll(im, top, domainKind, domainCodec, func(d *Domain, name string, _ *resource) { d.Name = name })
	p.OriginGroups = importedAll(im, top, groupKind, groupCodec, func(g *OriginGroup, name string, r *resource) {
		g.Name, g.Origins = name, importedAll(im, r, originKind, originCodec, func(o *Origin, name string, _ *resource) { o.Name = name })
	})
	p.Endpoints = importedAll(im, top, endpointKind, endpointCodec, func(e *Endpoint, name string, r *resource) {
		e.Name, e.Routes = name, importedAll(im, r, routeKind, routeCodec, func(route *Route, name string, _ *resource) { route.Name = name })
	})
	p.SecurityPolicies = importedAll(im, top, policyKind, policyCodec, func(s *SecurityPolicy, name string, _ *resource) {
		s.Name, s.Firewall, s.FirewallID = name, "", s.Firewall
	})
	for _, set := range slices.DeleteFunc(top.childrenOf(ruleSetKind), marked) {
		rules := importedAll(im, set, ruleKind, ruleCodec, func(r *orderedRule, name string, _ *resource) { r.Rule.Name = name })
		slices.SortStableFunc(rules, func(a, b orderedRule) int { return a.Order - b.Order })
		p.RuleSets = append(p.RuleSets, RuleSet{Name: declaredName(set), Rules: ruleMap(rules, func(r orderedRule) Rule { return r.Rule })})
	}
	return p
}
