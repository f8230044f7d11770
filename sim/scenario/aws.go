package scenario

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

// awsCloud is an account with load balancers.
type awsCloud struct {
	env   *Env
	sites []*site
}

func newAWS(env *Env) *awsCloud {
	options := env.scenario.AWS
	options.GroupLabelTag = nameTag
	env.AWS = awssim.New(env.World, &options)
	return &awsCloud{env, findSites(env.scenario.Before, env.scenario.After)}
}

func (c *awsCloud) provider() provider.Provider {
	var options elb.Options
	if !c.env.scenario.NoCutover {
		options.Cutover = c.cutover
	}
	return elb.NewProvider(c.env.AWS.Config(), &options)
}

func (c *awsCloud) cutover(_ context.Context, move elb.Move) error {
	e := c.env
	e.mu.Lock()
	defer e.mu.Unlock()
	for host, target := range e.records {
		if target == move.From.DNSName {
			e.records[host] = move.To.DNSName
			e.World.SetCNAME(host, move.To.DNSName, recordTTL)
		}
	}
	return nil
}

func (c *awsCloud) point(s *site, target string) {
	for _, host := range s.hosts {
		c.env.point(host, target)
	}
}

func (c *awsCloud) beforeDrift(result *interlock.Result) {
	if result == nil {
		return
	}
	for _, s := range c.sites {
		c.point(s, result.Output(elb.DNSName(s.before.Name)))
	}
}

// afterDrift gives a balancer that is about to be adopted the clients that it would have.
func (c *awsCloud) afterDrift(cloud) {
	for _, b := range c.env.AWS.Inventory().Balancers {
		for _, s := range c.sites {
			if b.Name == s.after.Adopt && s.before.Name == "" {
				c.point(s, b.DNSName)
			}
		}
	}
}

func (c *awsCloud) pointAfter(result *interlock.Result) {
	for _, s := range c.sites {
		c.point(s, result.Output(elb.DNSName(s.after.Name)))
	}
}

func (c *awsCloud) probes(cloud) (probes []sim.Request) {
	for _, s := range c.sites {
		probes = append(probes, s.probes()...)
	}
	return probes
}

func (c *awsCloud) covers(h interlock.Hazard, v sim.Violation, target string) bool {
	switch h.Kind {
	case interlock.TrafficGap, interlock.Outage, interlock.AddressLoss:
		return (matchesAny(h.Hosts, v.Request.Host) || matchesAny(h.Hosts, target)) && matchesAny(h.Paths, v.Request.Path) &&
			slices.ContainsFunc(h.Objects, func(id interlock.ObjectID) bool { return c.passes(v, id) })
	}
	return false
}

var listenerOrGroup = regexp.MustCompile(`^[^/]+/(?:(?:listener|rule)/([^:]+):(\d+)|target-group/([^@]+))`)

// passes is false if the object is a listener, rule or group that the request has nothing to do with.
func (c *awsCloud) passes(v sim.Violation, id interlock.ObjectID) bool {
	parts := listenerOrGroup.FindStringSubmatch(string(id))
	switch {
	case parts == nil:
		return true
	case parts[3] != "":
		return slices.ContainsFunc(slices.Concat(v.Old, v.New), func(o sim.Outcome) bool { return o.Group == parts[3] })
	}
	elsewhere := slices.ContainsFunc(c.sites, func(s *site) bool { return s.after.Name != parts[1] && slices.Contains(s.hosts, v.Request.Host) })
	return !elsewhere && (v.Request.Port == 0 || strconv.Itoa(v.Request.Port) == parts[2])
}

func (c *awsCloud) writes() (writes []write) {
	for _, call := range c.env.AWS.Calls() {
		if call.Write {
			writes = append(writes, write{call, call.Code == "", call.Refusal == awssim.Rejected, func(o *Outcome) { o.Writes = append(o.Writes, call) }})
		}
	}
	return writes
}

func (c *awsCloud) intercept(decide func(fmt.Stringer, bool) fault) func() {
	faults := map[fault]awssim.Fault{loseReply: awssim.LoseReply(), cutConnection: awssim.CutConnection()}
	c.env.AWS.Intercept(func(call awssim.Call) awssim.Fault { return faults[decide(call, call.Write)] })
	return func() { c.env.AWS.Intercept(nil) }
}

func (c *awsCloud) readLag() time.Duration {
	return cmp.Or(c.env.scenario.AWS.Timing, awssim.DefaultTiming()).ReadLag
}

func (c *awsCloud) endState(want cloud) (got, wanted []string, sameStrangers bool) {
	here, there := c.env.AWS.Inventory(), want.(*awsCloud).env.AWS.Inventory()
	return owned(here, there), owned(there, there), len(strangers(here)) == len(strangers(there))
}

func (c *awsCloud) strangers() map[string]string { return strangers(c.env.AWS.Inventory()) }
