package scenario

import (
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

// declared is a provider's two Specs. They say what the stack manages, and so what the end state compares.
type declared struct {
	before, after elb.Spec
	// touched has the keys of the attributes that Setup or Drift wrote.
	touched map[string]bool
}

const protectionKey = "deletion_protection.enabled"

var (
	// historyTags record how an object came to be as it is.
	historyTags = []string{"balancer", "generation", "secret", "index", "defaults", "held"}
	// fieldKeys are the attributes that a Spec always decides, since a field stands for each.
	fieldKeys = []string{
		"idle_timeout.timeout_seconds", "routing.http.drop_invalid_header_fields.enabled", "access_logs.s3.enabled", "tcp.idle_timeout.seconds",
		"deregistration_delay.timeout_seconds", "stickiness.enabled", "stickiness.lb_cookie.duration_seconds", "load_balancing.algorithm.type",
		"slow_start.duration_seconds", "proxy_protocol_v2.enabled",
	}
	// features start the keys of settings that mean nothing unless the feature's "enabled" is true.
	features = []string{"stickiness.", "access_logs.s3.", "connection_logs.s3.", "health_check_logs.s3."}
)

func ours(tags map[string]string) bool { return tags[stackTag] == StackName }

// noteTouched takes the calls that somebody else made.
func (d declared) noteTouched(calls []awssim.Call) {
	for _, call := range calls {
		for name := range call.Params {
			if strings.HasPrefix(name, "Attributes.") && strings.HasSuffix(name, ".Key") {
				d.touched[call.Params.Get(name)] = true
			}
		}
	}
}

// attributes leaves out what is left over from a feature that is off, and what somebody else
// set and the Spec leaves alone.
func (d declared) attributes(live, wanted map[string]string) map[string]string {
	kept := maps.Clone(live)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		_, named := wanted[key]
		leftOver := slices.ContainsFunc(features, func(feature string) bool {
			return strings.HasPrefix(key, feature) && key != feature+"enabled" && live[feature+"enabled"] != "true"
		})
		otherCookie := strings.HasPrefix(key, "stickiness.") && strings.Contains(key, "_cookie.") && !strings.Contains(key, live["stickiness.type"])
		return leftOver || otherCookie || d.touched[key] && !named && !slices.Contains(fieldKeys, key)
	})
	return kept
}

func (d declared) balancer(name string) elb.LoadBalancer {
	return find(d.after.LoadBalancers, func(b elb.LoadBalancer) bool { return b.Name == name })
}

func (d declared) group(name string) elb.TargetGroup {
	return find(d.after.TargetGroups, func(g elb.TargetGroup) bool { return g.Name == name })
}

// find returns the zero value if nothing matches.
func find[T any](items []T, matches func(T) bool) (found T) {
	if at := slices.IndexFunc(items, matches); at >= 0 {
		found = items[at]
	}
	return found
}

// weighedOutside reports whether a deployer decides a group's share.
func (d declared) weighedOutside(group string) bool {
	var actions []elb.Action
	add := func(rules []elb.Rule) {
		for _, r := range rules {
			actions = append(actions, r.Action)
		}
	}
	for _, b := range d.after.LoadBalancers {
		for _, l := range b.Listeners {
			actions = append(actions, l.Default)
			add(l.Rules)
		}
	}
	for _, shared := range d.after.SharedListeners {
		add(shared.Rules)
	}
	return slices.ContainsFunc(actions, func(a elb.Action) bool {
		return a.Forward != nil && a.Forward.ExternalWeights && slices.ContainsFunc(a.Forward.Groups, func(s elb.Share) bool { return s.Group == group })
	})
}

// leavesOpen reports whether two worlds may differ in an outcome, since a registrar or a deployer decides it.
func (d declared) leavesOpen(v sim.Violation) bool {
	reaches := func(outcomes []sim.Outcome, is func(string) bool) bool {
		return slices.ContainsFunc(outcomes, func(o sim.Outcome) bool { return is(o.Group) })
	}
	external := func(group string) bool { return group == v.Got.Group && d.group(group).ExternalTargets }
	return reaches(v.Old, external) && reaches(v.New, external) ||
		d.weighedOutside(v.Got.Group) && reaches(v.Old, d.weighedOutside) && reaches(v.New, d.weighedOutside)
}
