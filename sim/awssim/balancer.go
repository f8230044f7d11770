package awssim

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/sim"
)

// BalancerState is the state of a balancer, as the API names it.
type BalancerState string

// The states of a balancer.
const (
	Provisioning BalancerState = "provisioning"
	Active       BalancerState = "active"
	Failed       BalancerState = "failed"
)

type balancer struct {
	resource
	name, dnsName, scheme, vpc, addressType string

	subnets, securityGroups []string // sorted
	attributes              map[string]string
	created                 time.Time
	state                   BalancerState
	provisioned             *sim.Timer
	deleted                 bool

	listeners    []*listener
	groups       []*group       // those that its actions name
	certificates []*certificate // those on its listeners

	plane    plane        // the configuration that serves now
	shipping []*sim.Timer // configurations on their way there, oldest first
	lastShip time.Time
	checking []*target
}

func (c *Cloud) findBalancer(arn string) (*balancer, *failure) {
	return find(balancerKind, c.balancers, arn)
}

func (c *Cloud) findBalancerNamed(name string) (*balancer, *failure) {
	if b := c.balancerNames[strings.ToLower(name)]; b != nil {
		return c.findBalancer(b.arn)
	}
	return nil, cmp.Or(balancerKind.checkName(name), balancerKind.missing())
}

type createBalancerInput struct {
	Name, Scheme, Type, IpAddressType string
	Subnets, SecurityGroups           []string
	SubnetMappings                    []subnetMapping
	Tags                              []pair
}

func (c *Cloud) parseBalancer(in createBalancerInput) (*balancer, *failure) {
	b := &balancer{
		name:           in.Name,
		scheme:         cmp.Or(in.Scheme, "internet-facing"),
		addressType:    cmp.Or(in.IpAddressType, "ipv4"),
		securityGroups: sortedSet(in.SecurityGroups),
	}
	if in.Type == "network" || in.Type == "gateway" {
		return nil, notSimulated("load balancers of type '%s'", in.Type)
	}
	if strings.HasPrefix(strings.ToLower(in.Name), "internal-") {
		return nil, invalid("The load balancer name '%s' cannot begin with 'internal-'", in.Name)
	}
	f := cmp.Or(
		balancerKind.checkName(in.Name),
		checkOneOf("Type", cmp.Or(in.Type, "application"), "application", "network", "gateway"),
		checkOneOf("Scheme", b.scheme, "internet-facing", "internal"),
		b.checkAddressType(b.addressType),
	)
	if f != nil {
		return nil, f
	}
	if b.vpc, b.subnets, f = c.checkSubnets(in.Subnets, in.SubnetMappings); f != nil {
		return nil, f
	}
	if len(b.securityGroups) == 0 {
		b.securityGroups = []string{c.vpcs[b.vpc].SecurityGroup}
	}
	b.tags, f = parseTags(in.Tags)
	return b, cmp.Or(f, c.checkSecurityGroups(b.vpc, b.securityGroups))
}

func (b *balancer) sameSettings(o *balancer) bool {
	return b.name == o.name && b.scheme == o.scheme && b.addressType == o.addressType &&
		slices.Equal(b.subnets, o.subnets) && slices.Equal(b.securityGroups, o.securityGroups)
}

func (c *Cloud) createBalancer(in createBalancerInput) (*balancerList, *failure) {
	b, f := c.parseBalancer(in)
	if f != nil {
		return nil, f
	}
	if old := c.balancerNames[strings.ToLower(b.name)]; old != nil {
		if old.deleted || !old.sameSettings(b) {
			return nil, refuse("DuplicateLoadBalancerName",
				"A load balancer with the same name '%s' exists, but with different settings", b.name).transientIf(old.deleted)
		}
		return c.balancerList("", old), c.createAgain(&old.resource, b.tags)
	}
	if f := c.checkLimit(LimitBalancers, len(c.balancers)+1); f != nil {
		return nil, f
	}

	c.create(&b.resource, balancerKind, "app/"+b.name, b.tags)
	b.dnsName = fmt.Sprintf("%s-%d.%s.elb.amazonaws.com", b.name, crc32.ChecksumIEEE([]byte(b.arn))>>1, c.opts.Region)
	if b.scheme == "internal" {
		b.dnsName = "internal-" + b.dnsName
	}
	b.created, b.state = c.engine.Now(), Provisioning
	b.attributes = balancerAttributes.defaults()
	b.setAddressType(b.addressType)
	c.balancers[b.arn], c.balancerNames[strings.ToLower(b.name)] = b, b

	final := Active
	if c.failNext {
		final, c.failNext = Failed, false
	}
	b.provisioned = c.after(c.jitter(c.timing.Provisioning), func() {
		b.state = final
		c.install(b, b.plane)
	})
	c.engine.Serve(b.dnsName, func(req sim.Request) []sim.Outcome { return c.route(b, req) })
	return c.balancerList("", b), nil
}

type describeBalancersInput struct {
	paging
	LoadBalancerArns, Names []string
}

func (c *Cloud) describeBalancers(in describeBalancersInput) (*balancerList, *failure) {
	var found []*balancer
	var next string
	f := checkSelectors(len(in.LoadBalancerArns) > 0, len(in.Names) > 0)
	switch {
	case f != nil:
	case len(in.LoadBalancerArns) > 0:
		found, f = batch(c, in.LoadBalancerArns, c.findBalancer)
	case len(in.Names) > 0:
		found, f = batch(c, in.Names, c.findBalancerNamed)
	default:
		found, next, f = listing(c, in.paging, slices.Collect(maps.Values(c.balancers)))
	}
	return c.balancerList(next, found...), f
}

func (c *Cloud) deleteBalancer(in struct{ LoadBalancerArn string }) (*none, *failure) {
	b, f := c.findBalancer(in.LoadBalancerArn)
	switch {
	case b == nil && balancerKind.names(in.LoadBalancerArn):
		return &none{}, nil
	case f != nil:
		return nil, f
	case b.attributes[deletionProtection] == "true":
		return nil, refuse("OperationNotPermitted", // reported
			"Load balancer '%s' cannot be deleted because deletion protection is enabled", b.arn)
	}
	for _, l := range b.listeners {
		c.removeListener(l)
	}
	b.deleted = true
	delete(c.balancers, b.arn)
	linger := c.jitter(c.timing.DeleteLinger)
	c.rebind(b, linger)
	c.after(linger, func() { delete(c.balancerNames, strings.ToLower(b.name)) })

	b.provisioned.Stop()
	for _, t := range b.shipping {
		t.Stop()
	}
	c.install(b, plane{})
	c.engine.Withdraw(b.dnsName)
	return &none{}, nil
}

type wireBalancer struct {
	LoadBalancerArn, LoadBalancerName, DNSName, CanonicalHostedZoneId string
	CreatedTime, Scheme, Type, VpcId, IpAddressType                   string

	State             struct{ Code, Reason string }
	AvailabilityZones []wireZone
	SecurityGroups    []string
}

type balancerList struct {
	LoadBalancers []wireBalancer
	NextMarker    string
}

func (c *Cloud) balancerList(next string, balancers ...*balancer) *balancerList {
	return &balancerList{mapped(balancers, func(b *balancer) wireBalancer {
		w := wireBalancer{
			LoadBalancerArn:       b.arn,
			LoadBalancerName:      b.name,
			DNSName:               b.dnsName,
			CanonicalHostedZoneId: balancerZone(c.opts.Region),
			CreatedTime:           b.created.UTC().Format(xmlTime),
			Scheme:                b.scheme,
			Type:                  "application",
			VpcId:                 b.vpc,
			IpAddressType:         b.addressType,
			AvailabilityZones:     c.zonesOf(b),
			SecurityGroups:        shuffled(c, b.securityGroups),
		}
		w.State.Code = string(b.state)
		if b.state == Failed {
			w.State.Reason = "The load balancer could not be provisioned"
		}
		return w
	}), next}
}
