package frontdoor

import (
	"fmt"
	"strings"
	"time"

	"github.com/interlock/interlock/frontdoor/internal/check"
)

func (c *profileCheck) group(path string, g OriginGroup) {
	group := c.child(path, groupKind, g.Name, check.UsualNames, g.Adoption)
	if group.deleted {
		return
	}
	room := 0
	if c.p.Shared && g.Adoption == "" {
		room = markRoom
	}
	check.Each(path+".Origins", g.Origins, func(at string, o Origin) {
		c.Name(at+".Name", path, o.Name, check.UsualNames, room)
		c.origin(at, o)
		if !o.Disabled {
			group.usable++
		}
		if (o.PrivateLink == nil) != (g.Origins[0].PrivateLink == nil) {
			c.Add(at+".PrivateLink", "the group mixes private and public origins", "give every origin a private link or none, or use two groups")
		}
	})
	c.counts[originKind] += len(g.Origins)
	c.AtMost(path+".Origins", len(g.Origins), maxGroupOrigins, "origins", "a group", "put them behind a load balancer, or use several groups")
	if g.Probe == nil && group.usable > 1 {
		c.Add(path+".Probe", fmt.Sprintf("the group has %d enabled origins and no probe", group.usable), "set Probe, or leave one origin enabled")
	}
	c.groupSettings(path, g.normal())
}

func (c *profileCheck) groupSettings(path string, g OriginGroup) {
	if p := g.Probe; p != nil {
		c.Probe(path+".Probe", p.Path, string(p.Protocol), p.Interval)
	}
	c.Balancing(path+".Balancing", *g.Balancing.Samples, *g.Balancing.Successes, *g.Balancing.Latency)
	if g.RestoreTime != nil {
		c.Duration(path+".RestoreTime", *g.RestoreTime, 0, 50, time.Minute)
	}
}

// useGroup checks the reference of a route or a rule. Even a disabled one needs an enabled origin.
func (c *profileCheck) useGroup(path, name string) {
	if group := c.refer(path, groupKind, name); group != nil && group.usable == 0 && !group.reported {
		group.reported = true
		c.Add(group.path+".Origins", fmt.Sprintf("group %q has no enabled origin, and %s uses it", group.name, path), "add or enable an origin, or stop using the group")
	}
}

// originNames refuses HTTPS to a load balancer's own name with the name check on. No
// certificate is issued for such a name, so every request would get a 502.
func (c *profileCheck) originNames(path string, r Route) {
	for _, g := range c.p.OriginGroups {
		for _, o := range g.Origins {
			unverifiable := check.Unverifiable(o.Host, o.HostHeader) && !o.SkipCertificateNameCheck
			if unverifiable && strings.EqualFold(g.Name, r.OriginGroup) && r.Forwarding != HTTPOnly {
				c.Add(path+".Forwarding", fmt.Sprintf("origin %q is a balancer's own name, which no certificate covers", o.Name),
					"give the origin one of the balancer's Hosts, set its SkipCertificateNameCheck, or forward over HTTP")
			}
		}
	}
}

func (c *profileCheck) origin(path string, o Origin) {
	n := o.normal()
	c.Server(path, o.Host, o.HostHeader, n.HTTPPort, n.HTTPSPort, n.Priority, n.Weight)
	if o.PrivateLink == nil {
		return
	}
	if c.tier == Standard {
		c.Add(path+".PrivateLink", "a private link needs Premium", "set the profile's Tier to Premium, or reach the origin in public")
	}
	if o.SkipCertificateNameCheck {
		c.Add(path+".SkipCertificateNameCheck", "a private link needs the check of the certificate's name", "leave it unset")
	}
	c.ResourceID(path+".PrivateLink.TargetID", o.PrivateLink.TargetID, "")
	if !check.HostLabelForm.MatchString(n.PrivateLink.Location) {
		c.Add(path+".PrivateLink.Location", fmt.Sprintf("%q is not a region", o.PrivateLink.Location), `name the region of the private endpoint, such as "eastus"`)
	}
}
