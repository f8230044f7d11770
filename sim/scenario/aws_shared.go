package scenario

import (
	"slices"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

// tenancy is the stack's part, before and after, of another owner's listener.
type tenancy struct {
	address   string // the balancer's DNS name
	listener  awssim.Listener
	rules     []elb.Rule
	certified []string
}

func (c *awsCloud) tenancies() (all []tenancy) {
	if len(c.before.SharedListeners)+len(c.after.SharedListeners) == 0 {
		return nil
	}
	for _, b := range c.region.Inventory().Balancers {
		for _, l := range b.Listeners {
			t := tenancy{address: plainName(b.DNSName), listener: l}
			for _, spec := range []elb.Spec{c.before, c.after} {
				if shared, ok := sharedIn(spec, l.ARN); ok {
					t.rules = append(t.rules, shared.Rules...)
					t.certified = append(t.certified, certified(spec, []elb.Listener{{ExtraCertificates: shared.ExtraCertificates}})...)
				}
			}
			if c.shares(l.ARN) {
				all = append(all, t)
			}
		}
	}
	return all
}

func sharedIn(spec elb.Spec, arn string) (elb.SharedListener, bool) {
	if at := slices.IndexFunc(spec.SharedListeners, func(s elb.SharedListener) bool { return s.ARN == arn }); at >= 0 {
		return spec.SharedListeners[at], true
	}
	return elb.SharedListener{}, false
}

func (d declared) shares(arn string) bool {
	_, before := sharedIn(d.before, arn)
	_, after := sharedIn(d.after, arn)
	return before || after
}

// pointShared sends the hosts of the stack's rules to the shared balancer, unless something else serves them.
func (c *awsCloud) pointShared(hosts pointers) {
	for _, t := range c.tenancies() {
		for _, host := range ruleHosts(t.rules) {
			hosts.offer(host, t.address)
		}
	}
}

// probes also has the paths of the other owners' rules.
func (t tenancy) probes() []sim.Request {
	var patterns []string
	for _, r := range t.listener.Rules {
		for _, condition := range r.Conditions {
			if condition.Field == awssim.FieldPath && !condition.Regex && !ours(r.Tags) {
				patterns = append(patterns, condition.Values...)
			}
		}
	}
	hosts := append([]string{t.address}, distinct(ruleHosts(t.rules))...)
	return entrance{t.listener.Port, t.listener.Protocol}.probes(ruleRequests(hosts, t.rules, patterns...), true, distinct(t.certified))
}
