package elb

import (
	"fmt"
	"maps"
	"slices"
)

const maxForwardGroups = 5

// groupProtocols lists the groups that each kind of listener can forward to. A function's group has no protocol.
var groupProtocols = map[Protocol][]Protocol{
	HTTP:    {HTTP, HTTPS},
	HTTPS:   {HTTP, HTTPS},
	TCP:     {TCP, TCPUDP},
	TLS:     {TCP, TLS},
	UDP:     {UDP, TCPUDP},
	TCPUDP:  {TCPUDP},
	QUIC:    {QUIC},
	TCPQUIC: {TCPQUIC},
	GENEVE:  {GENEVE},
}

func (v *validator) forward(path string, l listenerScope, f *Forwarding) {
	switch {
	case l.balancer.kind == Gateway && len(f.Groups) != 1:
		v.problems.Add(path+".Groups", fmt.Sprintf("there are %d groups", len(f.Groups)), "name one, which is all that a Gateway Load Balancer takes")
	case len(f.Groups) == 0 || len(f.Groups) > maxForwardGroups:
		v.problems.Add(path+".Groups", fmt.Sprintf("there are %d groups", len(f.Groups)), fmt.Sprintf("name 1 to %d", maxForwardGroups))
	case !slices.ContainsFunc(f.Groups, func(s Share) bool { return valueOr(s.Weight, 1) != 0 }):
		v.problems.Add(path+".Groups", "every weight is 0", "give one group a weight, or answer with a Response")
	}
	v.forwardSettings(path, l, f)
	var first *TargetGroup
	for i, share := range f.Groups {
		at := fmt.Sprintf("%s.Groups[%d]", path, i)
		v.between(at+".Weight", valueOr(share.Weight, 1), 0, 999)
		at += ".Group"
		v.unique(at, path, share.Group, "name each group once, and add its weights up")
		g := v.groups[share.Group]
		if g == nil {
			v.problems.Add(at, fmt.Sprintf("no target group is named %q", share.Group), v.knownGroups())
			continue
		}
		if !v.attachment(at, l.balancer, g) || !v.speaks(at, l, g) {
			continue
		}
		if first == nil {
			first = g
		}
		if v.serverIDs(at, l, g); len(f.Groups) > 1 && l.balancer.kind != Gateway {
			v.sharing(at, l, f, first, g)
		}
	}
}

func (v *validator) knownGroups() string {
	if len(v.groups) == 0 || len(v.groups) > 10 {
		return "add it to TargetGroups, or correct the name"
	}
	return fmt.Sprintf("add it to TargetGroups, or use one of %q", slices.Sorted(maps.Keys(v.groups)))
}

func (v *validator) forwardSettings(path string, l listenerScope, f *Forwarding) {
	switch {
	case l.balancer.kind == Gateway:
		v.without(path, Gateway.title(), optional{"Stickiness", f.Stickiness != 0}, optional{"ExternalWeights", f.ExternalWeights}, optional{"Shift", f.Shift != nil})
		return
	case l.protocol == TLS:
		v.without(path, "a listener on TLS", optional{"Stickiness", f.Stickiness != 0})
	default:
		v.seconds(path+".Stickiness", f.Stickiness, 0, maxStickiness)
	}
	if f.ExternalWeights && len(f.Groups) == 1 {
		v.problems.Add(path+".ExternalWeights", "one group gets all requests, whatever its weight", "list every group that the deployer moves requests between")
	}
	if f.Shift == nil {
		return
	}
	if f.ExternalWeights {
		v.problems.Add(path+".Shift", "the weights are left to a deployer", "take out Shift or ExternalWeights")
	}
	if len(f.Shift.Percents) == 0 {
		v.problems.Add(path+".Shift.Percents", "there are no steps", "list some, as in 10, 50, 100")
	}
	last := 0
	for i, percent := range f.Shift.Percents {
		at := fmt.Sprintf("%s.Shift.Percents[%d]", path, i)
		if !v.between(at, percent, 1, 100) {
			continue
		}
		if percent <= last {
			v.problems.Add(at, fmt.Sprintf("%d is not above the %d before it", percent, last), "list rising totals, as in 10, 50, 100")
		}
		last = percent
	}
	v.wait(path+".Shift.Pause", f.Shift.Pause)
}

// attachment reports whether the group is this balancer's, which it becomes if it is the first to ask.
func (v *validator) attachment(path string, b *balancerScope, g *TargetGroup) bool {
	if owner := v.owners[g.Name]; owner != nil && owner != b {
		v.problems.Add(path, fmt.Sprintf("balancer %q already forwards to %q, and a group belongs to one balancer", owner.name, g.Name), "declare a second group with the same targets")
		return false
	}
	v.owners[g.Name] = b
	switch {
	case g.TargetType == FunctionTarget || g.VPC == "":
	case b.vpc == "":
		b.vpc = g.VPC
	case g.VPC != b.vpc:
		v.problems.Add(path, fmt.Sprintf("%q is in %s, and the balancer is in %s", g.Name, g.VPC, b.vpc), "put a balancer and its groups in one VPC")
	}
	if g.IPv6 && b.spec != nil && b.spec.addressing() == IPv4Only {
		v.problems.Add(path, fmt.Sprintf("%q has IPv6 targets, and the balancer has only IPv4", g.Name), "set the balancer's Addressing to DualStack")
	}
	return true
}

// speaks reports whether the listener can talk to the group.
func (v *validator) speaks(path string, l listenerScope, g *TargetGroup) bool {
	allowed := groupProtocols[l.protocol]
	if l.balancer.kind == Application {
		allowed = groupProtocols[HTTP]
	}
	switch {
	case g.TargetType == FunctionTarget && l.balancer.kind != Application:
		v.problems.Add(path, fmt.Sprintf("%q has a function, which %s cannot invoke", g.Name, l.balancer.kind.title()), "forward to it from an Application Load Balancer")
	case g.TargetType == FunctionTarget:
		return true
	case allowed == nil || groupProtocols[g.Protocol] == nil:
		// The unknown protocol has its own problem.
	case g.TargetType == BalancerTarget && l.protocol != TCP:
		v.problems.Add(path, fmt.Sprintf("%q has a balancer as its target", g.Name), "forward to it from a Network Load Balancer's listener on TCP")
	case !slices.Contains(allowed, g.Protocol):
		v.problems.Add(path, fmt.Sprintf("%q speaks %s, which this listener cannot forward to", g.Name, g.Protocol), fmt.Sprintf("set the group's Protocol to one of %q", allowed))
	case l.protocol == HTTP && (g.Version == HTTP2 || g.Version == GRPC):
		v.problems.Add(path, fmt.Sprintf("%q speaks %s, which needs an HTTPS listener", g.Name, g.Version), "give the listener a certificate")
	default:
		return true
	}
	return false
}

// sharing checks a group against the first of the several in a forward.
func (v *validator) sharing(path string, l listenerScope, f *Forwarding, first, g *TargetGroup) {
	switch sticky := g.sticky(); {
	case sticky && l.protocol == TLS:
		v.problems.Add(path, fmt.Sprintf("%q is sticky, and a listener on TLS cannot keep a client on one group", g.Name), "turn StickyByAddress off, or forward to this group alone")
	case sticky && f.Stickiness == 0:
		v.problems.Add(path, fmt.Sprintf("%q is sticky, and the forward that shares requests with it is not", g.Name), "make the forward sticky too, with Sticky")
	}
	if l.protocol == TLS && g.Protocol != first.Protocol {
		v.problems.Add(path, fmt.Sprintf("%q speaks %s and %q speaks %s", g.Name, g.Protocol, first.Name, first.Protocol), "give all groups of a listener on TLS one protocol")
	}
	if l.balancer.kind == Network && g.IPv6 != first.IPv6 {
		v.problems.Add(path, fmt.Sprintf("%q and %q have different versions of IP", g.Name, first.Name), "give each version a rule of its own, with SourceFamily")
	}
}

// serverIDs checks that no two groups of a listener have a QUIC server ID in common.
func (v *validator) serverIDs(path string, l listenerScope, g *TargetGroup) {
	for _, target := range g.Targets {
		key := [2]string{l.path + " servers", target.QUICServerID}
		if other, taken := v.seen[key]; taken && other != g.Name {
			v.problems.Add(path, fmt.Sprintf("%q and %q both have the server ID %s", g.Name, other, target.QUICServerID), "give each target of a listener its own QUICServerID")
		} else if target.QUICServerID != "" {
			v.seen[key] = g.Name
		}
	}
}
