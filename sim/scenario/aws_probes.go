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
	entrances     []entrance
	rules         []elb.Rule
	// behind names the balancers that are its targets.
	behind []string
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
			s.addSide(before[name], s.before)
			s.addSide(after[name], s.after)
			s.provider, s.hosts = name, s.declaredHosts()
			s.certified = distinct(slices.Concat(certified(before[name], s.before.Listeners), certified(after[name], s.after.Listeners)))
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
		for _, host := range ruleHosts(s.rules) {
			if hostname.Covers(hostname.Normal(declared), host) {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

func (s *site) makeUpHosts(free func(string) bool) {
	name := strings.ToLower(cmp.Or(s.before.Name, s.after.Name))
	hosts := append(ruleHosts(s.rules), name+".example.com", strings.ToLower(cmp.Or(s.after.Name, name))+".example.com")
	s.madeUp, s.hosts = true, slices.DeleteFunc(distinct(hosts), func(host string) bool { return !free(host) })
	if !free(name + ".example.com") {
		s.hosts = append(s.hosts, name+"."+strings.ToLower(s.provider)+".test")
	}
}

// isOrigin reports whether a Front Door on that side of the change refers to the balancer.
func (s *site) isOrigin(side provider.Spec, b elb.LoadBalancer) bool {
	for _, spec := range doorSpecs(side) {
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

func certified(spec elb.Spec, listeners []elb.Listener) (names []string) {
	for _, c := range spec.Certificates {
		arn := elb.ManagedCertificate(c.Name)
		uses := func(v provider.Value) bool { return v.In(elb.DefaultName) == arn }
		if slices.ContainsFunc(listeners, func(l elb.Listener) bool {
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

func ruleHosts(rules []elb.Rule) (hosts []string) {
	for _, r := range rules {
		for _, host := range ruleHostPatterns(r) {
			hosts = append(hosts, sample(host))
		}
	}
	return hosts
}

func (s *site) patterns() (patterns []string) {
	for _, r := range s.rules {
		patterns = append(patterns, rulePaths(r)...)
	}
	return patterns
}

// probes sends the requests for a site's hosts and rules through each of its entrances, and adds a
// handshake for each name that only a certificate has.
func (s *site) probes() (probes []sim.Request) {
	requests := ruleRequests(s.hosts, s.rules)
	names := slices.DeleteFunc(slices.Clone(s.certified), func(name string) bool { return !s.madeUp && slices.Contains(s.hosts, name) })
	for _, d := range s.entrances {
		probes = append(probes, d.probes(requests, s.madeUp, names)...)
	}
	return probes
}
