package elb

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// maxFronts is how many Network Load Balancers can have one balancer as a target.
const maxFronts = 2

var (
	// sharedAddresses is the one range beside the private ones that AWS takes targets from.
	sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")
	quicServerID    = regexp.MustCompile(`^0x[0-9a-f]{16}$`)
)

func (v *validator) targets(path string, g *TargetGroup) {
	switch {
	case g.ExternalTargets && !g.hasServers():
		v.without(path, g.title(), optional{"ExternalTargets", true})
	case g.ExternalTargets && len(g.Targets) > 0:
		v.problems.Add(path+".Targets", "the targets are left to something else", "take out Targets or ExternalTargets")
	case !g.hasServers() && len(g.Targets) != 1:
		v.problems.Add(path+".Targets", fmt.Sprintf("there are %d targets, and %s has one", len(g.Targets), g.title()), "set it with elb.Function or elb.Balancer")
	}
	if !g.ExternalTargets {
		v.between(path+".MinHealthy", g.MinHealthy, 0, len(g.Targets))
	} else if g.MinHealthy < 0 {
		v.problems.Add(path+".MinHealthy", fmt.Sprintf("%d is negative", g.MinHealthy), "use 0 for the default, or a number of targets")
	}
	for i, target := range g.Targets {
		v.target(fmt.Sprintf("%s.Targets[%d]", path, i), path, g, target)
	}
}

func (v *validator) target(path, scope string, g *TargetGroup, target Target) {
	if target.Balancer != "" && g.TargetType != BalancerTarget {
		v.problems.Add(path+".Balancer", "the group does not take a balancer", "set the group's TargetType to BalancerTarget")
		return
	}
	v.unique(path, scope, fmt.Sprintf("%s%s:%d", target.ID, target.Balancer, cmp.Or(target.Port, g.Port)), "list each target once")
	if !g.hasServers() {
		v.without(path, g.title(), optional{"Port", target.Port != 0 && target.Port != g.Port})
	} else if target.Port != 0 {
		v.groupPort(path+".Port", g, target.Port)
	}
	if target.OutsideVPC && g.targetType() != IPTargets {
		v.problems.Add(path+".OutsideVPC", "only an address can be outside the VPC", "leave it unset")
	}
	switch at := path + ".QUICServerID"; {
	case g.Protocol != QUIC && g.Protocol != TCPQUIC:
		v.without(path, g.title(), optional{"QUICServerID", target.QUICServerID != ""})
	case !quicServerID.MatchString(target.QUICServerID):
		v.problems.Add(at, fmt.Sprintf("%q is not a server ID, which every target on %s needs", target.QUICServerID, g.Protocol), `use "0x" and 16 hexadecimal digits in lower case`)
	default:
		v.unique(at, scope+" servers", target.QUICServerID, "give each target its own")
	}
	v.targetID(path+".ID", g, target)
}

func (v *validator) targetID(path string, g *TargetGroup, target Target) {
	switch kind := g.targetType(); {
	case kind == InstanceTargets:
		v.ec2ID(path, "i-", target.ID)
	case kind == FunctionTarget:
		v.arn(path, target.ID, functionARNs)
	case kind == BalancerTarget && target.Balancer == "":
		v.arn(path, target.ID, balancerARNs)
	case kind == BalancerTarget:
		if target.ID != "" {
			v.problems.Add(path, "the target has both an ID and a Balancer", "set one of them")
		}
	case strings.HasPrefix(target.ID, "i-"):
		v.problems.Add(path, fmt.Sprintf("%q is an instance, and the group takes addresses", target.ID), "set the group's TargetType to InstanceTargets")
	case functionARNs.pattern.MatchString(target.ID):
		v.problems.Add(path, fmt.Sprintf("%q is a function, and the group takes addresses", target.ID), "set the group's TargetType to FunctionTarget")
	default:
		// A VPC's IPv6 addresses are global ones.
		address, ok := v.address(path, target.ID, g.IPv6, ", and put a port in Port; the group's IPv6 decides the version")
		if ok && !g.IPv6 && !address.IsPrivate() && !sharedAddresses.Contains(address) {
			v.problems.Add(path, fmt.Sprintf("%s is not a private address", address), "use an address in the group's VPC")
		}
	}
}

// targetBalancers checks the targets that name the Spec's own balancers, once those are all known.
func (v *validator) targetBalancers() {
	fronts := map[*balancerScope][]*balancerScope{}
	for i := range v.spec.TargetGroups {
		g := &v.spec.TargetGroups[i]
		if g.TargetType != BalancerTarget || len(g.Targets) != 1 || g.Targets[0].Balancer == "" {
			continue
		}
		path, name := fmt.Sprintf("TargetGroups[%d].Targets[0].Balancer", i), g.Targets[0].Balancer
		switch b, front := v.balancers[name], v.owners[g.Name]; {
		case b == nil:
			v.problems.Add(path, fmt.Sprintf("no balancer is named %q", name), "add it to LoadBalancers, or give another owner's ARN as the ID")
		case b.kind != Application:
			v.problems.Add(path, fmt.Sprintf("%q is not an Application Load Balancer", name), "name one that is")
		case b.vpc != "" && b.vpc != g.VPC:
			v.problems.Add(path, fmt.Sprintf("%q is in %s, and the group is in %s", name, b.vpc, g.VPC), "put both in one VPC")
		case !slices.ContainsFunc(b.spec.Listeners, func(l Listener) bool { return l.Port == g.Port }):
			v.problems.Add(path, fmt.Sprintf("%q has no listener on port %d", name, g.Port), "set the group's Port to that of one of its listeners")
		case front != nil && !slices.Contains(fronts[b], front):
			if fronts[b] = append(fronts[b], front); len(fronts[b]) > maxFronts {
				v.problems.Add(path, fmt.Sprintf("%q is already the target of %d Network Load Balancers, which is all that AWS allows", name, maxFronts), "declare a second Application Load Balancer")
			}
		}
	}
}
