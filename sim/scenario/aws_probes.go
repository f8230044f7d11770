package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
)

// site is one balancer as its clients see it: on either side of the change, or on both.
type site struct {
	provider      string
	before, after elb.LoadBalancer
	hosts         []string
	// madeUp says that the hosts are the runner's own idea, so no certificate need cover them.
	madeUp bool
	// certified has a name for each that the listeners' managed certificates are good for.
	certified []string
	// initial is its DNS name as the change begins.
	initial string
}

func findSites(scenario *Scenario) (sites []*site) {
	before, after := specsOf[elb.Spec](scenario.Before), specsOf[elb.Spec](scenario.After)
	for _, name := range slices.Sorted(maps.Keys(specsOf[elb.Spec](scenario.Before, scenario.After))) {
		for _, s := range pair(before[name].LoadBalancers, after[name].LoadBalancers) {
			s.provider, s.hosts = name, s.declaredHosts()
			s.certified = distinct(slices.Concat(certified(before[name], s.before), certified(after[name], s.after)))
			sites = append(sites, s)
		}
	}
	taken := map[string]bool{}
	for _, d := range slices.Concat(domainsOf(scenario.Before), domainsOf(scenario.After)) {
		taken[sample(d.Host)] = true
	}
	for _, s := range sites {
		for _, host := range s.hosts {
			taken[host] = true
		}
	}
	for _, s := range sites {
		if len(s.hosts) == 0 && !s.isOrigin(scenario.Before, s.before) && !s.isOrigin(scenario.After, s.after) {
			s.makeUpHosts(func(host string) bool { return !taken[host] && !scenario.inZone(host) })
			for _, host := range s.hosts {
				taken[host] = true
			}
		}
	}
	return sites
}

// pair matches balancers by name, and those that are left over in their order.
func pair(before, after []elb.LoadBalancer) (sites []*site) {
	for _, b := range before {
		sites = append(sites, &site{before: b})
	}
	var unpaired []elb.LoadBalancer
	for _, b := range after {
		if at := slices.IndexFunc(sites, func(s *site) bool { return s.before.Name == b.Name || s.before.Name == b.RenamedFrom }); at >= 0 {
			sites[at].after = b
		} else {
			unpaired = append(unpaired, b)
		}
	}
	for _, b := range unpaired {
		if at := slices.IndexFunc(sites, func(s *site) bool { return s.after.Name == "" }); at >= 0 {
			sites[at].after = b
		} else {
			sites = append(sites, &site{after: b})
		}
	}
	return sites
}

func (s *site) declaredHosts() []string {
	return distinct(slices.Concat(s.hostsOf(s.before), s.hostsOf(s.after)))
}

// hostsOf lists one side's Hosts, and the rules' that a wildcard among those answers for.
func (s *site) hostsOf(b elb.LoadBalancer) (hosts []string) {
	for _, declared := range b.Hosts {
		hosts = append(hosts, sample(declared))
		for _, host := range s.ruleHosts() {
			if hostname.Covers(hostname.Normal(declared), host) {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

func (s *site) makeUpHosts(free func(string) bool) {
	name := strings.ToLower(cmp.Or(s.before.Name, s.after.Name))
	hosts := append(s.ruleHosts(), name+".example.com", strings.ToLower(cmp.Or(s.after.Name, name))+".example.com")
	s.madeUp, s.hosts = true, slices.DeleteFunc(distinct(hosts), func(host string) bool { return !free(host) })
	if !free(name + ".example.com") {
		s.hosts = append(s.hosts, name+"."+strings.ToLower(s.provider)+".test")
	}
}

// isOrigin reports whether a Front Door on that side of the change refers to the balancer.
func (s *site) isOrigin(side provider.Spec, b elb.LoadBalancer) bool {
	for _, spec := range specsOf[frontdoor.Spec](side) {
		for _, p := range spec.Profiles {
			for _, g := range p.OriginGroups {
				if slices.ContainsFunc(g.Origins, func(o frontdoor.Origin) bool { return o.Host == elb.DNSName(b.Name).In(s.provider) }) {
					return true
				}
			}
		}
	}
	return false
}

func certified(spec elb.Spec, b elb.LoadBalancer) (names []string) {
	for _, c := range spec.Certificates {
		arn := elb.ManagedCertificate(c.Name)
		uses := func(v provider.Value) bool { return v.In(elb.DefaultName) == arn }
		if slices.ContainsFunc(b.Listeners, func(l elb.Listener) bool {
			return uses(l.Certificate) || slices.ContainsFunc(l.ExtraCertificates, uses)
		}) {
			for _, host := range c.Hosts {
				names = append(names, sample(host))
			}
		}
	}
	return names
}

// point sends all of the site's hosts to a target, but for those that only the other side
// declares and that something else now serves.
func (s *site) point(hosts pointers, side elb.LoadBalancer, target string) {
	for _, host := range s.hosts {
		hosts.offer(host, target)
	}
	for _, host := range s.hostsOf(side) {
		hosts.insist(host, target)
	}
}

// takes reports whether a request for a host comes to the site, straight or through Front Door.
func (s *site) takes(host string, w way) bool {
	return slices.Contains(s.hosts, host) || s.initial != "" && slices.Contains(w.behind, strings.ToLower(s.initial))
}

func (s *site) rules() (rules []elb.Rule) {
	for _, l := range slices.Concat(s.before.Listeners, s.after.Listeners) {
		rules = append(rules, l.Rules...)
	}
	return rules
}

func (s *site) ruleHosts() (hosts []string) {
	for _, r := range s.rules() {
		for _, host := range r.Hosts {
			hosts = append(hosts, sample(host))
		}
	}
	return hosts
}

func (s *site) patterns() (patterns []string) {
	for _, r := range s.rules() {
		patterns = append(patterns, r.Paths...)
	}
	return patterns
}

// probes crosses a site's hosts with its listeners and its rules' paths, and adds a
// handshake for each name that only a certificate has.
func (s *site) probes() (probes []sim.Request) {
	var doors []sim.Request
	for _, l := range slices.Concat(s.before.Listeners, s.after.Listeners) {
		door := sim.Request{Port: l.Port, Protocol: sim.HTTP}
		if !l.Certificate.IsZero() {
			door.Protocol, door.AnyCertificate = sim.HTTPS, s.madeUp
		}
		if !slices.ContainsFunc(doors, func(d sim.Request) bool { return d.Port == door.Port && d.Protocol == door.Protocol }) {
			doors = append(doors, door)
		}
	}
	paths := pathsFor(s.patterns())
	for _, probe := range doors {
		for _, probe.Path = range paths {
			for _, probe.Host = range s.hosts {
				probes = append(probes, probe)
			}
		}
		for _, name := range s.certified {
			if probe.Protocol == sim.HTTPS && len(s.hosts) > 0 && (s.madeUp || !slices.Contains(s.hosts, name)) {
				probes = append(probes, sim.Request{Protocol: sim.HTTPS, Host: s.hosts[0], Port: probe.Port, Path: "/", ServerName: name})
			}
		}
	}
	return probes
}
