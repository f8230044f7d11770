package elb

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// Some changes need a new object only from certain values. A declaration has each such field
// as empty, and a live object has its own value there if it cannot be changed to fit.
var (
	conditionalOfBalancer = []graph.Field{{Name: "SecurityGroups"}, {Name: "Subnets"}, {Name: "Attributes[" + secondaryIPsAttribute + "]"}}
	conditionalOfGroup    = []graph.Field{{Name: "Targets"}}
)

// unlessDefault gives the normal form of a field that is empty when it has its usual value.
func unlessDefault[T ~string](value, usual T) string {
	if value == usual {
		return ""
	}
	return string(value)
}

func portText(port int) string { return unlessDefault(strconv.Itoa(port), "0") }

func (b *LoadBalancer) fixed(vpc string) []graph.Field {
	fields := []graph.Field{{Name: "Scheme", Value: string(b.scheme())}, {Name: "Type", Value: unlessDefault(b.kind(), Application)}}
	if vpc != "" {
		fields = append(fields, graph.Field{Name: "VPC", Value: vpc})
	}
	return append(fields, conditionalOfBalancer...)
}

func (b *liveBalancer) kind() BalancerType { return BalancerType(b.Type) }

func (b *liveBalancer) fixed() []graph.Field {
	return append([]graph.Field{
		{Name: "Scheme", Value: string(b.Scheme)},
		{Name: "Type", Value: unlessDefault(b.kind(), Application)},
		{Name: "VPC", Value: aws.ToString(b.VpcId)},
	}, b.misfits...)
}

func (g *TargetGroup) fixed() []graph.Field {
	fields := []graph.Field{
		{Name: "VPC", Value: g.VPC},
		{Name: "Port", Value: portText(g.Port)},
		{Name: "Protocol", Value: string(g.Protocol)},
		{Name: "TargetType", Value: string(g.targetType())},
		{Name: "Version", Value: unlessDefault(g.Version, HTTP1)},
		{Name: "IPv6", Value: unlessDefault(strconv.FormatBool(g.IPv6), "false")},
		{Name: "ControlPort", Value: portText(g.ControlPort)},
	}
	return append(fields, conditionalOfGroup...)
}

func (g *liveGroup) ipv6() bool { return g.IpAddressType == types.TargetGroupIpAddressTypeEnumIpv6 }

func (g *liveGroup) fixed() []graph.Field {
	return append([]graph.Field{
		{Name: "VPC", Value: aws.ToString(g.VpcId)},
		{Name: "Port", Value: int32Text(g.Port)},
		{Name: "Protocol", Value: string(g.Protocol)},
		{Name: "TargetType", Value: string(g.TargetType)},
		{Name: "Version", Value: unlessDefault(ProtocolVersion(aws.ToString(g.ProtocolVersion)), HTTP1)},
		{Name: "IPv6", Value: unlessDefault(strconv.FormatBool(g.ipv6()), "false")},
		{Name: "ControlPort", Value: int32Text(g.TargetControlPort)},
	}, g.misfits...)
}

// noteMisfits looks at the balancers first, since a group is replaced with the one that is its target.
func (o *observer) noteMisfits() error {
	var declared []graph.Declared
	var live []graph.Generation
	for _, b := range o.balancers {
		if d := o.declaredBalancer(b); d != nil {
			b.misfits = b.misfitsOf(d)
			live = append(live, b.generation())
		}
	}
	declarations, _ := o.spec.declare() // the Spec is valid
	for _, d := range slices.DeleteFunc(declarations, func(d provider.Declaration) bool { return d.Kind != balancerKind }) {
		declared = append(declared, d.Declared)
	}
	lineages, err := graph.Match(o.stack, declared, live, nil)
	survivors := map[string]string{}
	for _, l := range lineages {
		survivors[l.Name] = valueOr(l.Survivor, graph.Generation{}).ID
	}
	for _, g := range o.groups {
		at := slices.IndexFunc(o.spec.TargetGroups, func(d TargetGroup) bool { return g.ours() && (d.Name == g.key.Name || d.RenamedFrom == g.key.Name) })
		if at >= 0 {
			g.misfits = g.misfitsOf(&o.spec.TargetGroups[at], survivors)
		}
	}
	return err
}

func (o *observer) declaredBalancer(b *liveBalancer) *LoadBalancer {
	if at := slices.IndexFunc(o.spec.LoadBalancers, func(d LoadBalancer) bool { return b.ours() && (d.Name == b.key.Name || d.RenamedFrom == b.key.Name) }); at >= 0 {
		return &o.spec.LoadBalancers[at]
	}
	return nil
}

func (b *liveBalancer) misfitsOf(d *LoadBalancer) []graph.Field {
	fields := slices.Clone(conditionalOfBalancer)
	if b.kind() == Application || b.kind() != d.kind() {
		return nil
	}
	if len(b.SecurityGroups) == 0 && len(d.SecurityGroups) > 0 {
		fields[0].Value = "none"
	}
	now, wanted := b.network().asDeclared(d.network()), d.network()
	kept := now.also(wanted)
	readdressed := slices.ContainsFunc(kept.mappings, func(m SubnetMapping) bool {
		next, _ := wanted.in(m.Subnet)
		return m.ElasticIP != next.ElasticIP || m.PrivateIPv4 != next.PrivateIPv4 || m.IPv6 != next.IPv6
	})
	// A balancer is never without a subnet, and a gateway loses none.
	if readdressed || len(kept.mappings) == 0 || b.kind() == Gateway && len(kept.mappings) < len(now.mappings) {
		fields[1].Value = strings.Join(setOf(now.texts()), ", ")
	}
	// The count, which is one digit, can only rise.
	count, declared := d.Attributes[secondaryIPsAttribute]
	if !declared && slices.Contains(readAttributeRecord(b.tags).keys, secondaryIPsDigest) {
		count, declared = usualAttributes[secondaryIPsAttribute], true
	}
	if declared && count < b.attributes[secondaryIPsAttribute] {
		fields[2].Value = b.attributes[secondaryIPsAttribute]
	}
	return fields
}

// misfitsOf finds targets that cannot be registered beside those that they take over from: a
// group has room for one function or balancer, and a QUIC server ID is one target's.
func (g *liveGroup) misfitsOf(d *TargetGroup, survivors map[string]string) []graph.Field {
	single := d.TargetType == FunctionTarget || d.TargetType == BalancerTarget
	for _, t := range d.Targets {
		wanted := d.endpoint(t)
		if t.Balancer != "" {
			wanted.id = survivors[t.Balancer]
		}
		registered, has := g.descriptions[wanted]
		if has && aws.ToString(registered.QuicServerId) != t.QUICServerID || !has && (single && len(g.health) > 0 || slices.Contains(g.serverIDs(), t.QUICServerID)) {
			return []graph.Field{{Name: conditionalOfGroup[0].Name, Value: "others"}}
		}
	}
	return nil
}

func (g *liveGroup) serverIDs() (ids []string) {
	for _, target := range g.descriptions {
		if target.QuicServerId != nil {
			ids = append(ids, *target.QuicServerId)
		}
	}
	return ids
}
