package promise

import (
	"regexp"
	"slices"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

func init() {
	families = append(families,
		elbFamily("elb-application", elb.Application, slices.Concat(ruleMoves, forwardMoves, groupMoves, listenerMoves, balancerMoves), nil),
		elbFamily("elb-network", elb.Network, slices.Concat(forwardMoves, groupMoves, listenerMoves, balancerMoves), nil),
		elbFamily("elb-quotas", elb.Application, fullQuotaMoves, fullQuotas),
	)
}

// stalledByAHold is the refusal to take a host's balancer away while a hold keeps it from the next one.
var stalledByAHold = regexp.MustCompile(`while that is held before its shift`)

// largePages make a run cheaper. The tests of package elb have small ones.
const largePages = 100

const elbZone = "shop.example"

var elbHosts = []string{"www." + elbZone, "api." + elbZone, "blog." + elbZone}

// An estate is the model of an elb.Spec. Its groups and certificates are declared only while a listener has them.
type estate struct {
	Balancers    []elb.LoadBalancer
	Groups       []elb.TargetGroup
	Certificates []elb.Certificate
	// Idle declares the first group even if nothing forwards to it.
	Idle bool
}

func elbFamily(name string, kind elb.BalancerType, moves []move[estate], limits map[awssim.Limit]int) family {
	first := func(t *rapid.T) estate {
		e := firstEstate(kind)
		if limits != nil {
			e = filled(e)
			pick(t, fullQuotaMoves...).apply(t, &e)
			return e
		}
		for range 3 {
			pick(t, openingMoves...).apply(t, &e)
		}
		return e
	}
	neighbour := firstEstate(kind)
	neighbour.Balancers[0].Hosts = []string{"admin." + elbZone}
	return family{
		name: name, chain: chainOf(first, moves, estate.spec), neighbour: neighbour.spec(),
		full: func(spec provider.Spec) bool {
			most, limited := limits[awssim.LimitRulesPerBalancer]
			declared, _ := spec.(elb.Spec)
			return limited && len(estate{Balancers: declared.LoadBalancers}.rules()) >= most
		},
		complete: func(s *scenario.Scenario) {
			s.Zones, s.Meddle = []scenario.Zone{{Name: elbZone, In: scenario.Route53}}, meddleWithELB
			s.Refusable, s.AWS.PageSize = stalledByAHold, largePages
			// With no spare rule a group is warmed at weight 0, which ends only if AWS checks it there.
			s.AWS.Limits, s.AWS.CheckZeroWeight, s.AWS.RepeatedCreateTags = limits, limits != nil || s.AWS.Seed%3 == 0, s.AWS.Seed%5 == 0
		},
	}
}

func firstEstate(kind elb.BalancerType) estate {
	e := estate{
		Balancers: []elb.LoadBalancer{{
			Name: "web", Type: kind, Subnets: awssim.Subnets()[:2], Hosts: elbHosts[:1:1], Listeners: []elb.Listener{{Port: 80, Default: elb.Forward("a")}},
		}},
		Certificates: []elb.Certificate{{Name: "wild", Hosts: []string{"*." + elbZone}}, {Name: "www", Hosts: elbHosts[:1:1]}, {Name: "rest", Hosts: slices.Clone(elbHosts[1:])}},
	}
	protocol := elb.HTTP
	if kind == elb.Network {
		protocol = elb.TCP
	}
	for i, name := range []string{"a", "b", "c"} {
		e.Groups = append(e.Groups, elb.TargetGroup{Name: name, VPC: awssim.VPC, Port: 8080, Protocol: protocol, Targets: elb.IPs(elbTargets[i])})
	}
	return e
}

func (e estate) spec() provider.Spec {
	spec, forwarded := elb.Spec{LoadBalancers: e.Balancers}, map[string]bool{e.Groups[0].Name: e.Idle}
	for _, share := range e.shares() {
		forwarded[share.Group] = true
	}
	spec.TargetGroups = slices.DeleteFunc(slices.Clone(e.Groups), func(g elb.TargetGroup) bool { return !forwarded[g.Name] })
	spec.Certificates = slices.DeleteFunc(slices.Clone(e.Certificates), func(c elb.Certificate) bool {
		return !slices.ContainsFunc(e.certificates(), func(v *provider.Value) bool { return *v == elb.ManagedCertificate(c.Name) })
	})
	return spec
}

func (e estate) listeners() (all []*elb.Listener) {
	for _, b := range e.Balancers {
		all = append(all, pointersTo(b.Listeners)...)
	}
	return all
}

func (e estate) rules() (all []*elb.Rule) {
	for _, l := range e.listeners() {
		all = append(all, pointersTo(l.Rules)...)
	}
	return all
}

func (e estate) actions() (all []*elb.Action) {
	for _, l := range e.listeners() {
		all = append(all, &l.Default)
	}
	for _, r := range e.rules() {
		all = append(all, &r.Action)
	}
	return all
}

func (e estate) shares() (all []*elb.Share) {
	for _, a := range e.actions() {
		if a.Forward != nil {
			all = append(all, pointersTo(a.Forward.Groups)...)
		}
	}
	return all
}

func (e estate) certificates() (all []*provider.Value) {
	for _, l := range e.listeners() {
		all = append(append(all, &l.Certificate), pointersTo(l.ExtraCertificates)...)
	}
	return all
}

func pointersTo[T any](list []T) (all []*T) {
	for i := range list {
		all = append(all, &list[i])
	}
	return all
}
