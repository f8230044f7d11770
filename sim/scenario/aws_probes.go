package scenario

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
)

// site is one balancer as its clients see it: on either side of the change, or on both.
type site struct {
	before, after elb.LoadBalancer
	hosts         []string
}

func balancersOf(spec provider.Spec) []elb.LoadBalancer {
	switch s := spec.(type) {
	case elb.Spec:
		return s.LoadBalancers
	case *elb.Spec:
		return s.LoadBalancers
	}
	return nil
}

// findSites pairs balancers by name, and those that are left over in their order.
func findSites(before, after provider.Spec) []*site {
	var sites []*site
	for _, b := range balancersOf(before) {
		sites = append(sites, &site{before: b})
	}
	var unpaired []elb.LoadBalancer
	for _, b := range balancersOf(after) {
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
	taken := map[string]bool{}
	for _, s := range sites {
		hosts := []string{cmp.Or(s.before.Name, s.after.Name) + ".example.com", cmp.Or(s.after.Name, s.before.Name) + ".example.com"}
		for _, r := range s.rules() {
			hosts = append(hosts, examplesOf(r.Hosts)...)
		}
		for _, host := range hosts {
			if host = strings.ToLower(host); !taken[host] {
				taken[host], s.hosts = true, append(s.hosts, host)
			}
		}
	}
	return sites
}

func (s *site) rules() (rules []elb.Rule) {
	for _, l := range slices.Concat(s.before.Listeners, s.after.Listeners) {
		rules = append(rules, l.Rules...)
	}
	return rules
}

// probes crosses a site's hosts with its listeners and its rules' paths.
func (s *site) probes() (probes []sim.Request) {
	var patterns []string
	for _, r := range s.rules() {
		patterns = append(patterns, r.Paths...)
	}
	type door struct {
		port     int
		protocol sim.Protocol
	}
	var doors []door
	for _, l := range slices.Concat(s.before.Listeners, s.after.Listeners) {
		d := door{l.Port, sim.HTTP}
		if !l.Certificate.IsZero() {
			d.protocol = sim.HTTPS
		}
		if !slices.Contains(doors, d) {
			doors = append(doors, d)
		}
	}
	for _, path := range pathsFor(patterns) {
		for _, host := range s.hosts {
			for _, d := range doors {
				probes = append(probes, sim.Request{Protocol: d.protocol, Host: host, Port: d.port, Path: path})
			}
		}
	}
	return probes
}
