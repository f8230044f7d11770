package awssim

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/interlock/interlock/sim"
)

// BackendState is how a machine behind a target really behaves.
type BackendState int

// The states of a backend.
const (
	BackendUp          BackendState = iota // passes checks and serves
	BackendTimeout                         // answers nothing: requests get 504
	BackendRefusing                        // refuses connections: requests get 502
	BackendWrongStatus                     // fails HTTP checks by status code, yet serves what reaches it
	BackendStopped                         // a stopped instance, which cannot be registered
)

// health is a TargetHealth on the wire.
type health struct{ State, Reason, Description string }

var (
	healthy       = health{State: "healthy"}
	registering   = health{"initial", "Elb.RegistrationInProgress", "Target registration is in progress"}
	firstChecks   = health{"initial", "Elb.InitialHealthChecking", "Initial health checks in progress"}
	draining      = health{"draining", "Target.DeregistrationInProgress", "Target deregistration is in progress"}
	notInUse      = health{"unused", "Target.NotInUse", "Target group is not configured to receive traffic from the load balancer"}
	unchecked     = health{"unavailable", "Target.HealthCheckDisabled", "Health checks are not enabled for this target group"}
	notRegistered = health{"unused", "Target.NotRegistered", "Target is not registered to the target group"}
)

// verdicts holds what checks conclude about each state of a backend.
var verdicts = map[BackendState]health{
	BackendUp:          healthy,
	BackendTimeout:     {"unhealthy", "Target.Timeout", "Request timed out"},
	BackendRefusing:    {"unhealthy", "Target.FailedHealthChecks", "Health checks failed"},
	BackendWrongStatus: {"unhealthy", "Target.ResponseCodeMismatch", "Health checks failed with these codes: [500]"},
	BackendStopped:     {"unused", "Target.InvalidState", "Target is in the stopped state"},
}

// SetBackend sets the state of an IP address, an instance or a function, on all its ports.
// Requests that reach it feel that at once, and health checks notice after
// the group's threshold of intervals. Every backend starts up.
func (c *Cloud) SetBackend(id string, state BackendState) {
	if _, ok := verdicts[state]; !ok {
		panic(fmt.Sprintf("awssim: no backend state %d", state))
	}
	c.engine.Do(func() {
		if addr, err := netip.ParseAddr(id); err == nil {
			id = addr.String()
		} else if c.instances[id] == "" && !c.functions[id] {
			panic(fmt.Sprintf("awssim: backend %q is not an IP address, an instance or a function", id))
		}
		if c.backends[id] == state {
			return
		}
		c.backends[id] = state
		for _, arn := range slices.Sorted(maps.Keys(c.groups)) {
			c.recheck(c.groups[arn].registered, id)
		}
		c.engine.Changed()
	})
}

// backendOf counts a balancer that is not active as one that answers nothing.
func (c *Cloud) backendOf(t *target) BackendState {
	if t.balancer != nil && t.balancer.state != Active {
		return BackendTimeout
	}
	return c.backends[t.ID]
}

// recheck follows a change to the backend of those targets that have the ID.
func (c *Cloud) recheck(targets []*target, id string) {
	for _, t := range targets {
		if t.ID == id && t.checkers > 0 && t.health != registering {
			c.scheduleVerdict(t)
		}
	}
}

func (c *Cloud) startChecking(t *target) {
	if t.checkers++; t.checkers == 1 {
		c.checkAfresh(t)
	}
}

func (c *Cloud) checkAfresh(t *target) {
	delay := c.timing.Registration
	if t.group.family() != alb {
		delay += c.timing.FlowRegistration
	}
	t.verdict.Stop()
	t.health = registering
	t.verdict = c.after(c.jitter(delay), func() {
		t.health = firstChecks
		c.scheduleVerdict(t)
	})
}

func (t *target) stopChecking() {
	if t.checkers--; t.checkers == 0 {
		t.verdict.Stop()
		t.health = health{}
	}
}

// scheduleVerdict stands in for periodic checks: it works out when they would
// change the target's health, so a steady world has nothing scheduled.
func (c *Cloud) scheduleVerdict(t *target) {
	t.verdict.Stop()
	next, check := verdicts[c.backendOf(t)], t.group.check
	if next == verdicts[BackendWrongStatus] && check.Protocol == sim.TCP {
		next = healthy
	}
	checks := check.UnhealthyThreshold
	switch {
	case next == t.health:
		return
	case next == healthy && t.health == firstChecks:
		checks = 1
	case next == healthy:
		checks = check.HealthyThreshold
	}
	t.verdict = c.after(time.Duration(checks)*check.Interval, func() {
		t.health = next
		c.engine.Changed()
	})
}

// reportedHealth is a registered target's health as the API shows it. Whether
// its group is in use follows the API; the rest follows the data plane.
func (c *Cloud) reportedHealth(t *target, inUse bool) health {
	switch {
	case !inUse:
		return notInUse
	case t.group.check.Disabled:
		return unchecked
	case c.backends[t.ID] == BackendStopped:
		return verdicts[BackendStopped]
	case t.checkers == 0:
		return registering
	}
	return t.health
}

type healthDescription struct {
	Target          wireTarget
	HealthCheckPort string
	TargetHealth    health
}

type healthDescriptions struct{ TargetHealthDescriptions []healthDescription }

func (c *Cloud) describeTargetHealth(in targetsInput) (*healthDescriptions, *failure) {
	g, f := c.findGroup(in.TargetGroupArn)
	if f != nil {
		return nil, f
	}
	keys, f := g.parseTargets(in.Targets)
	if f != nil {
		return nil, f
	}
	if len(keys) == 0 {
		keys = mapped(slices.Concat(g.registered, g.draining), func(t *target) Target { return t.Target })
	}
	inUse := g.holder != nil && slices.Contains(c.checkedGroups(g.holder), g)
	return &healthDescriptions{shuffled(c, mapped(keys, func(key Target) healthDescription {
		d := healthDescription{wireTarget{Id: key.ID, Port: unlessZero(key.Port)}, g.check.Port, notRegistered}
		if d.HealthCheckPort == trafficPort {
			d.HealthCheckPort = strconv.Itoa(key.Port)
		}
		if t := findTarget(g.registered, key); t != nil {
			d.Target, d.TargetHealth = t.wire(), c.reportedHealth(t, inUse)
		} else if t := findTarget(g.draining, key); t != nil {
			d.Target, d.TargetHealth = t.wire(), draining
		}
		return d
	}))}, nil
}
