package frontdoor

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/interlock/interlock/provider"
)

func (c *profileCheck) group(path string, g OriginGroup) {
	group := c.child(path, groupKind, g.Name, usualNames, g.Adoption)
	if group.deleted {
		return
	}
	room := 0
	if c.p.Shared && g.Adoption == "" {
		room = markRoom
	}
	checkEach(path+".Origins", g.Origins, func(at string, o Origin) {
		c.name(at+".Name", path, o.Name, usualNames, room)
		c.origin(at, o)
		if !o.Disabled {
			group.usable++
		}
		if (o.PrivateLink == nil) != (g.Origins[0].PrivateLink == nil) {
			c.problems.Add(at+".PrivateLink", "the group mixes private and public origins", "give every origin a private link or none, or use two groups")
		}
	})
	c.counts[originKind] += len(g.Origins)
	c.atMost(path+".Origins", len(g.Origins), maxGroupOrigins, "origins", "a group", "put them behind a load balancer, or use several groups")
	if g.Probe == nil && group.usable > 1 {
		c.problems.Add(path+".Probe", fmt.Sprintf("the group has %d enabled origins and no probe", group.usable), "set Probe, or leave one origin enabled")
	}
	c.groupSettings(path, g.normal())
}

func (c *profileCheck) groupSettings(path string, g OriginGroup) {
	if p := g.Probe; p != nil {
		if !strings.HasPrefix(p.Path, "/") || hasBlankOr(p.Path, "#") {
			c.problems.Add(path+".Probe.Path", fmt.Sprintf("%q is not a path", p.Path), `start it with "/", and leave out spaces and "#"`)
		}
		knownValue(c.validator, path+".Probe.Protocol", p.Protocol, HTTP, HTTPS)
		c.duration(path+".Probe.Interval", p.Interval, 1, 255, time.Second)
	}
	samples, successes := *g.Balancing.Samples, *g.Balancing.Successes
	samplesOK := c.between(path+".Balancing.Samples", samples, 0, 255)
	if c.between(path+".Balancing.Successes", successes, 0, 255) && samplesOK && successes > samples {
		c.problems.Add(path+".Balancing.Successes", fmt.Sprintf("%d of %d probes can never pass", successes, samples), "set Successes to at most Samples")
	}
	c.duration(path+".Balancing.Latency", *g.Balancing.Latency, 0, 1000, time.Millisecond)
	if g.RestoreTime != nil {
		c.duration(path+".RestoreTime", *g.RestoreTime, 0, 50, time.Minute)
	}
}

// useGroup checks the reference of a route or a rule. Even a disabled one needs an enabled origin.
func (c *profileCheck) useGroup(path, name string) {
	if group := c.refer(path, groupKind, name); group != nil && group.usable == 0 && !group.reported {
		group.reported = true
		c.problems.Add(group.path+".Origins", fmt.Sprintf("group %q has no enabled origin, and %s uses it", group.name, path), "add or enable an origin, or stop using the group")
	}
}

// originNames refuses HTTPS to a load balancer's own name with the name check on. No
// certificate is issued for such a name, so every request would get a 502.
func (c *profileCheck) originNames(path string, r Route) {
	for _, g := range c.p.OriginGroups {
		for _, o := range g.Origins {
			ref, _ := o.Host.Ref()
			unverifiable := ref.Kind == "balancer" && !o.SkipCertificateNameCheck && o.HostHeader.IsZero()
			if unverifiable && strings.EqualFold(g.Name, r.OriginGroup) && r.Forwarding != HTTPOnly {
				c.problems.Add(path+".Forwarding", fmt.Sprintf("origin %q is a balancer's own name, which no certificate covers", o.Name),
					"give the origin one of the balancer's Hosts, set its SkipCertificateNameCheck, or forward over HTTP")
			}
		}
	}
}

func (c *profileCheck) origin(path string, o Origin) {
	if host, literal := literalOf(o.Host); literal && !isOriginHost(host) {
		c.badHost(path+".Host", host, "use a DNS name or an IP address, with no scheme, port or path")
	}
	if header, literal := literalOf(o.HostHeader); literal && header != "" && !isOriginHost(withoutPort(header)) {
		c.badHost(path+".HostHeader", header, "use a DNS name or an IP address, or leave it unset to pass on the request's host")
	}
	n := o.normal()
	c.between(path+".HTTPPort", n.HTTPPort, 1, 65535)
	c.between(path+".HTTPSPort", n.HTTPSPort, 1, 65535)
	c.between(path+".Priority", n.Priority, 1, 5)
	c.between(path+".Weight", n.Weight, 1, 1000)
	if o.PrivateLink == nil {
		return
	}
	if c.tier == Standard {
		c.problems.Add(path+".PrivateLink", "a private link needs Premium", "set the profile's Tier to Premium, or reach the origin in public")
	}
	if o.SkipCertificateNameCheck {
		c.problems.Add(path+".SkipCertificateNameCheck", "a private link needs the check of the certificate's name", "leave it unset")
	}
	c.resourceID(path+".PrivateLink.TargetID", o.PrivateLink.TargetID, "")
	if !hostLabelForm.MatchString(n.PrivateLink.Location) {
		c.problems.Add(path+".PrivateLink.Location", fmt.Sprintf("%q is not a region", o.PrivateLink.Location), `name the region of the private endpoint, such as "eastus"`)
	}
}

func literalOf(v provider.Value) (text string, literal bool) {
	_, reference := v.Ref()
	return v.String(), !reference
}

// isOriginHost allows underscores, which resolve although no certificate has them.
func isOriginHost(host string) bool {
	return isBareAddress(host) || isDNSName(strings.ReplaceAll(host, "_", "x"))
}

func withoutPort(text string) string {
	if host, port, err := net.SplitHostPort(text); err == nil {
		if _, err := strconv.ParseUint(port, 10, 16); err == nil {
			return host
		}
	}
	return text
}
