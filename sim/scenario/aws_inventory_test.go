package scenario

import (
	"maps"
	"net/url"
	"strings"
	"testing"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

// holdings is an account in which the stack has a balancer, and a part of another owner's listener.
type holdings struct {
	awssim.Inventory
	balancer         *awssim.Balancer
	listener, shared *awssim.Listener
	app, ecs, front  *awssim.Group
}

func newHoldings() holdings {
	own := func(name string) map[string]string { return map[string]string{stackTag: StackName, nameTag: name} }
	split := func(a, b string) awssim.Action {
		return awssim.Action{Groups: []awssim.WeightedGroup{{Name: a, Weight: 1}, {Name: b, Weight: 1}}}
	}
	group := func(name, target string) awssim.Group {
		return awssim.Group{
			GroupSettings: awssim.GroupSettings{Name: name}, Tags: own(name), Targets: []awssim.Target{{ID: target}},
			Attributes: map[string]string{"stickiness.enabled": "false", "stickiness.type": "lb_cookie"},
		}
	}
	i := awssim.Inventory{
		Certificates: []awssim.Certificate{{ARN: "our certificate", Tags: own("site")}},
		Groups:       []awssim.Group{group("app", "10.0.1.7"), group("ecs", "10.0.1.8"), group("front", "our balancer")},
		Balancers: []awssim.Balancer{{
			ARN: "our balancer", Tags: own("web"), Attributes: map[string]string{}, Mappings: []awssim.Mapping{{Subnet: "a"}},
			Listeners: []awssim.Listener{{Port: 80, Tags: own("80"), Attributes: map[string]string{}, Default: split("app", "front")}},
		}, {
			ARN: "their balancer", Name: "theirs",
			Listeners: []awssim.Listener{{
				ARN: "shared", Port: 443, ExtraCertificates: []string{"our certificate", "their certificate"},
				Rules: []awssim.Rule{{Priority: 100, Tags: own("api"), Action: split("ecs", "green")}},
			}},
		}},
	}
	return holdings{i, &i.Balancers[0], &i.Balancers[0].Listeners[0], &i.Balancers[1].Listeners[0], &i.Groups[0], &i.Groups[1], &i.Groups[2]}
}

func holdingsSpec() declared {
	deployed := elb.Forward("ecs", "green")
	deployed.Forward.ExternalWeights = true
	d := declared{touched: map[string]bool{}, after: elb.Spec{
		TargetGroups:    []elb.TargetGroup{{Name: "app"}, {Name: "ecs", ExternalTargets: true}, {Name: "tasks", ExternalTargets: true}},
		LoadBalancers:   []elb.LoadBalancer{{Name: "web", SecurityGroups: []string{"sg"}, Attributes: map[string]string{"named": ""}}},
		SharedListeners: []elb.SharedListener{{ARN: "shared", FirstPriority: 100, LastPriority: 199, Rules: []elb.Rule{{Action: deployed}}}},
	}}
	d.noteTouched([]awssim.Call{{Params: url.Values{
		"Attributes.member.1.Key": {"theirs"}, "Attributes.member.2.Key": {"named"}, "Attributes.member.3.Key": {"idle_timeout.timeout_seconds"},
	}}})
	return d
}

func TestTheEndStateHasAllSettingsAndNoHistory(t *testing.T) {
	d := holdingsSpec()
	compare := func(change func(holdings)) error {
		got, want := newHoldings(), newHoldings().Inventory
		change(got)
		return compareLines("end state", append(d.owned(got.Inventory, want), d.trespasses(got.Inventory)...), d.owned(want, want))
	}
	for name, change := range map[string]func(holdings){
		"type":                     func(h holdings) { h.balancer.Type = "network" },
		"addressing":               func(h holdings) { h.balancer.IPAddressType = "dualstack" },
		"Elastic IP":               func(h holdings) { h.balancer.Mappings[0].AllocationID = "eipalloc-1" },
		"security groups":          func(h holdings) { h.balancer.SecurityGroups = []string{"other"} },
		"an attribute":             func(h holdings) { h.balancer.Attributes["routing.http2.enabled"] = "false" },
		"a drifted attribute":      func(h holdings) { h.balancer.Attributes["named"] = "drifted" },
		"a drifted field":          func(h holdings) { h.balancer.Attributes["idle_timeout.timeout_seconds"] = "5" },
		"a listener's attribute":   func(h holdings) { h.listener.Attributes["tcp.idle_timeout.seconds"] = "60" },
		"a group's attribute":      func(h holdings) { h.app.Attributes["slow_start.duration_seconds"] = "30" },
		"ALPN":                     func(h holdings) { h.listener.ALPN = "HTTP2Only" },
		"mutual TLS":               func(h holdings) { h.listener.MutualTLS.Mode = "verify" },
		"a secret":                 func(h holdings) { h.listener.Default.Auth.ClientSecret = "hush" },
		"a weight":                 func(h holdings) { h.listener.Default.Groups[0].Weight = 9 },
		"a target":                 func(h holdings) { h.app.Targets[0].QUICServerID = "0x1" },
		"a timer":                  func(h holdings) { h.app.Tags["interlock:retire-after"] = "soon" },
		"a shared rule":            func(h holdings) { h.shared.Rules = nil },
		"a shared rule's priority": func(h holdings) { h.shared.Rules[0].Priority = 200 },
		"a shared SNI entry":       func(h holdings) { h.shared.ExtraCertificates = h.shared.ExtraCertificates[1:] },
	} {
		if err := compare(change); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: the comparison gave %v", name, err)
		}
	}
	err := compare(func(h holdings) {
		h.balancer.ARN, h.front.Targets[0].ID = "a successor", "a successor"
		maps.Copy(h.balancer.Attributes, map[string]string{"access_logs.s3.bucket": "old", "theirs": "x", protectionKey: "true"})
		maps.Copy(h.app.Tags, map[string]string{"interlock:secret": "x", "interlock:index": "x", "interlock:defaults": "x", "interlock:held": "x"})
		h.app.Attributes["stickiness.lb_cookie.duration_seconds"] = "60"
		h.ecs.Targets, h.shared.Rules[0].Action.Groups[0].Weight, h.shared.Rules[0].Priority = nil, 0, 199
	})
	if err != nil {
		t.Errorf("history counts: %v", err)
	}
}

func TestOnlyTheStacksPartOfASharedListenerMayChange(t *testing.T) {
	changes := func(d declared, change func(*awssim.Listener)) bool {
		h := newHoldings()
		change(h.shared)
		return !maps.Equal(d.strangers(h.Inventory), d.strangers(newHoldings().Inventory))
	}
	leave := func(l *awssim.Listener) { l.Rules, l.ExtraCertificates = nil, []string{"their certificate"} }
	if changes(holdingsSpec(), leave) {
		t.Error("the stack's own rule and entry count as the listener's")
	}
	if !changes(declared{}, leave) {
		t.Error("an entry left a listener that is not shared, and the check passed")
	}
	if !changes(holdingsSpec(), func(l *awssim.Listener) { l.ExtraCertificates = []string{"our certificate"} }) {
		t.Error("another owner's entry left, and the check passed")
	}
}

func TestOnlyWhatIsExternalMayDifferBetweenWorlds(t *testing.T) {
	for groups, want := range map[[2]string]bool{
		{"tasks", "tasks"}: true, {"ecs", "green"}: true, {"app", "app"}: false, {"tasks", "app"}: false, {"green", "app"}: false,
	} {
		here, there := sim.Outcome{Group: groups[0], Backend: "a"}, sim.Outcome{Group: groups[1], Backend: "b"}
		if got := holdingsSpec().leavesOpen(sim.Violation{Got: here, Old: []sim.Outcome{here}, New: []sim.Outcome{there}}); got != want {
			t.Errorf("%v: left open is %t", groups, got)
		}
	}
}
