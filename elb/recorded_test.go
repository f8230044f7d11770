package elb_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/internal/recordings"
	"github.com/interlock/interlock/provider"
)

const (
	pairPrefix = "cdk-real-drift/AWS__ElasticLoadBalancingV2__"
	// recordedVPC is for balancers, whose recordings name none, and for the groups on them.
	recordedVPC = "vpc-0b000000000000001"
)

// drifts has all that differs in the pairs that were changed after they were deployed.
var drifts = map[string][]string{
	"LoadBalancer.Edge7038544F.drifted": {"IdleTimeout: 5m0s -> 2m0s"},
	"ListenerRule.ProdRule":             {"Action: forward to cdkrd-hunt-0809-blue (weight 0), cdkrd-hunt-0809-green (weight 100) -> forward to cdkrd-hunt-0809-blue"},
	"TargetGroup.GreenTg":               {"Targets[10.0.73.98:80]: registered -> "},
}

// A recordedPair is what a template declared, and what AWS then returned.
type recordedPair struct {
	Resource struct {
		ResourceType, PhysicalID string
		Declared                 json.RawMessage
	}
	LiveRaw  document
	declared declaration
}

// loadPair reads a pair. With an ARN, the pair stands in for the object that has it.
func loadPair(t *testing.T, name, arn string) *recordedPair {
	t.Helper()
	var p recordedPair
	recordings.AWS(t, pairPrefix+name+".json", &p)
	p.declared = decodeDeclaration(t, p.Resource.Declared)
	if arn != "" {
		p.Resource.PhysicalID, p.LiveRaw[p.kind()+"Arn"], p.LiveRaw[p.kind()+"Name"] = arn, arn, nameIn(arn)
	}
	return &p
}

func (p *recordedPair) kind() string {
	return strings.TrimPrefix(p.Resource.ResourceType, "AWS::ElasticLoadBalancingV2::")
}

func (p *recordedPair) parent() string { return p.declared.LoadBalancerArn + p.declared.ListenerArn }

// nameIn finds the name in a balancer's or a group's ARN.
func nameIn(arn string) string {
	parts := strings.Split(arn, "/")
	return parts[len(parts)-2]
}

// surround returns a pair with its balancer, listener and groups, parents first. Those were
// seldom recorded with it, so other recorded pairs stand in for them.
func surround(t *testing.T, subject *recordedPair) []*recordedPair {
	pairs, listener := []*recordedPair{subject}, subject
	if arn := subject.declared.ListenerArn; arn != "" {
		listener = loadPair(t, "Listener.HuntHttpsListener", arn)
		balancer := strings.Replace(arn[:strings.LastIndex(arn, "/")], ":listener/", ":loadbalancer/", 1)
		listener.declared.LoadBalancerArn, listener.LiveRaw["LoadBalancerArn"] = balancer, balancer
		pairs = slices.Insert(pairs, 0, listener)
	}
	balancer := listener.declared.LoadBalancerArn
	if balancer == "" {
		return pairs
	}
	balancers := map[string]string{"app": "Alb16C2F182", "net": "NlbBCDB97FE", "gwy": "Gwlb"}
	pairs = slices.Insert(pairs, 0, loadPair(t, "LoadBalancer."+balancers[strings.Split(balancer, "/")[1]], balancer))
	groups := map[elb.Protocol]string{elb.HTTP: "TgBB611D2A", elb.HTTPS: "HttpsTg", elb.TCP: "AttachTg", elb.TLS: "TlsTg", elb.TCPUDP: "TuIpTg", "": "HuntGeneveTg"}
	for _, action := range slices.Concat(subject.LiveRaw.list("Actions"), subject.LiveRaw.list("DefaultActions")) {
		forward, _ := action["ForwardConfig"].(map[string]any)
		for _, share := range document(forward).list("TargetGroups") {
			g := loadPair(t, "TargetGroup."+groups[listener.declared.Protocol], share.text("TargetGroupArn"))
			g.declared.VpcID, g.LiveRaw["VpcId"], g.LiveRaw["LoadBalancerArns"] = recordedVPC, recordedVPC, []any{balancer}
			pairs = append(pairs, g)
		}
	}
	return pairs
}

// planAdoption lists all that a plan would do beyond taking ownership.
func planAdoption(t *testing.T, pairs []*recordedPair, spec elb.Spec) (beyond []string) {
	t.Helper()
	stack, err := interlock.New(interlock.Config{Name: "recorded", Providers: []provider.Provider{elb.NewProvider(replay{t, pairs}.config(), nil)}})
	if err != nil {
		t.Fatal(err)
	}
	plan, err := stack.Plan(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(plan)
	for _, p := range pairs {
		// An entry in an SNI list has no tags, and so needs no adoption.
		adopted := func(c interlock.Change) bool { return c.Action == interlock.Adopt && c.LiveID == p.Resource.PhysicalID }
		if p.kind() != "ListenerCertificate" && !slices.ContainsFunc(plan.Changes, adopted) {
			t.Errorf("%s is not adopted", p.Resource.PhysicalID)
		}
	}
	for _, c := range plan.Changes {
		if c.Action != interlock.Adopt {
			beyond = append(beyond, fmt.Sprint(c.Action, " ", c.Object))
		}
		for _, d := range c.Diffs {
			if !strings.Contains(d.Field, "interlock:") {
				beyond = append(beyond, fmt.Sprintf("%s: %s -> %s", d.Field, d.From, d.To))
			}
		}
	}
	return beyond
}

func TestRecordedPairsDifferOnlyWhereTheyDrifted(t *testing.T) {
	var names []string
	for _, kind := range []string{"LoadBalancer", "TargetGroup", "Listener", "ListenerCertificate", "ListenerRule"} {
		for _, file := range recordings.AWSNames(t, pairPrefix+kind+".*.json") {
			names = append(names, strings.TrimSuffix(strings.TrimPrefix(file, pairPrefix), ".json"))
		}
	}
	for name := range drifts {
		if !slices.Contains(names, name) {
			t.Errorf("the drifted pair %s is not among the recordings", name)
		}
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pairs := surround(t, loadPair(t, name, ""))
				if got := planAdoption(t, pairs, specOf(t, pairs)); !slices.Equal(got, drifts[name]) {
					t.Errorf("the differences are %q, want %q", got, drifts[name])
				}
			})
		})
	}
}

// Both pairs are of an ECS service with a blue/green deployment.
func TestRecordedDriftByADeployerIsLeftAloneWhenDeclaredExternal(t *testing.T) {
	for name, declare := range map[string]func(*elb.Spec){
		"TargetGroup.GreenTg": func(s *elb.Spec) { s.TargetGroups[0].ExternalTargets = true },
		"ListenerRule.ProdRule": func(s *elb.Spec) {
			action := elb.Split(elb.Weight("cdkrd-hunt-0809-blue", 1), elb.Weight("cdkrd-hunt-0809-green", 0))
			action.Forward.ExternalWeights = true
			s.LoadBalancers[0].Listeners[0].Rules[0].Action = action
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pairs := surround(t, loadPair(t, name, ""))
				spec := specOf(t, pairs)
				declare(&spec)
				if got := planAdoption(t, pairs, spec); len(got) > 0 {
					t.Errorf("the differences are %q, want none", got)
				}
			})
		})
	}
}
