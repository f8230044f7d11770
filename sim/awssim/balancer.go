package awssim

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"path"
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

	family           *family
	mappings         []Mapping // by subnet
	securityGroups   []string  // sorted
	privateLinkRules string    // whether those apply to PrivateLink traffic, once it has been said
	attributes       map[string]string
	created          time.Time
	state            BalancerState
	provisioned      *sim.Timer
	deleted          bool

	listeners    []*listener
	groups       []*group       // those that its actions name
	certificates []*certificate // those on its listeners

	endpointServices []string
	registrations    []*target // of itself as a target, and for a while those that have ended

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
	EnablePrefixForIpv6SourceNat      string
	Subnets, SecurityGroups           []string
	SubnetMappings                    []subnetMapping
	Tags                              []pair
}

func (c *Cloud) parseBalancer(in createBalancerInput) (*balancer, *failure) {
	b := &balancer{
		name:           in.Name,
		family:         families[cmp.Or(in.Type, alb.name)],
		scheme:         cmp.Or(in.Scheme, "internet-facing"),
		addressType:    cmp.Or(in.IpAddressType, "ipv4"),
		securityGroups: sortedSet(in.SecurityGroups),
	}
	if strings.HasPrefix(strings.ToLower(in.Name), "internal-") {
		return nil, invalid("The load balancer name '%s' cannot begin with 'internal-'", in.Name)
	}
	f := cmp.Or(
		balancerKind.checkName(in.Name),
		checkOneOf("Type", cmp.Or(in.Type, "application"), "application", "network", "gateway"),
		checkOneOf("Scheme", b.scheme, "internet-facing", "internal"),
		checkSourceNAT(in.EnablePrefixForIpv6SourceNat),
	)
	if f != nil {
		return nil, f
	}
	if b.family == gwlb {
		if b.scheme = ""; in.Scheme != "" {
			return nil, invalid("A scheme cannot be specified for load balancers of type 'gateway'")
		}
	}
	if b.vpc, b.mappings, f = c.parseMappings(b, in.Subnets, in.SubnetMappings); f != nil {
		return nil, f
	}
	if len(b.securityGroups) == 0 && b.family == alb {
		b.securityGroups = []string{c.vpcs[b.vpc].SecurityGroup}
	}
	b.tags, f = c.parseTagsFor(b.family, in.Tags)
	if len(b.securityGroups) > 0 {
		f = cmp.Or(f, c.checkSecurityGroups(b, b.securityGroups))
	}
	return b, cmp.Or(f, b.checkAddressType(b.addressType, b.mappings))
}

func (b *balancer) sameSettings(o *balancer) bool {
	return b.name == o.name && b.family == o.family && b.scheme == o.scheme && b.addressType == o.addressType &&
		slices.Equal(b.mappings, o.mappings) && slices.Equal(b.securityGroups, o.securityGroups)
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
	if f := cmp.Or(c.checkRoomFor(b), c.checkAddressesFree(b, b.mappings)); f != nil {
		return nil, f
	}

	c.create(&b.resource, balancerKind, b.family.inARN+"/"+b.name, b.tags)
	b.dnsName = c.hostOf(b)
	b.created, b.state = c.engine.Now(), Provisioning
	b.attributes = b.family.attributes.defaults()
	c.remap(b, b.mappings, 0)
	b.setAddressType(b.addressType)
	c.balancers[b.arn], c.balancerNames[strings.ToLower(b.name)] = b, b

	final := Active
	if c.failNext {
		final, c.failNext = Failed, false
	}
	b.provisioned = c.after(c.jitter(c.timing.Provisioning), func() {
		b.state = final
		c.install(b, b.plane)
		c.recheck(b.registrations, b.arn)
	})
	c.engine.Serve(b.dnsName, func(req sim.Request) []sim.Outcome { return c.route(b, req) })
	return c.balancerList("", b), nil
}

// hostOf returns the name under which the world knows b. A gateway has no DNS name.
func (c *Cloud) hostOf(b *balancer) string {
	switch b.family {
	case gwlb:
		return strings.ToLower(b.arn)
	case nlb:
		return fmt.Sprintf("%s-%s.elb.%s.amazonaws.com", b.name, path.Base(b.arn), c.opts.Region)
	}
	host := fmt.Sprintf("%s-%d.%s.elb.amazonaws.com", b.name, crc32.ChecksumIEEE([]byte(b.arn))>>1, c.opts.Region)
	if b.scheme == "internal" {
		return "internal-" + host
	}
	return host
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
	if f := b.checkUnused(); f != nil {
		return nil, f
	}
	for _, l := range b.listeners {
		c.removeListener(l)
	}
	b.deleted = true
	delete(c.balancers, b.arn)
	linger := c.jitter(c.timing.DeleteLinger)
	c.rebind(b, linger)
	c.remap(b, nil, linger)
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

	EnablePrefixForIpv6SourceNat, EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic string
}

type balancerList struct {
	LoadBalancers []wireBalancer
	NextMarker    string
}

func (c *Cloud) balancerList(next string, balancers ...*balancer) *balancerList {
	return &balancerList{mapped(balancers, func(b *balancer) wireBalancer {
		w := wireBalancer{
			LoadBalancerArn:   b.arn,
			LoadBalancerName:  b.name,
			CreatedTime:       b.created.UTC().Format(xmlTime),
			Scheme:            b.scheme,
			Type:              b.family.name,
			VpcId:             b.vpc,
			IpAddressType:     b.addressType,
			AvailabilityZones: c.zonesOf(b),

			EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic: b.privateLinkRules,
		}
		if b.family != gwlb {
			w.DNSName, w.CanonicalHostedZoneId, w.EnablePrefixForIpv6SourceNat = b.dnsName, balancerZone(b.family, c.opts.Region), "off"
		}
		if len(b.securityGroups) > 0 {
			w.SecurityGroups = shuffled(c, b.securityGroups)
		}
		w.State.Code = string(b.state)
		if b.state == Failed {
			w.State.Reason = "The load balancer could not be provisioned"
		}
		return w
	}), next}
}
