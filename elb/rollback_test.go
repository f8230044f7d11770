package elb_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

// objects has the action that creates each object, by its ARN.
func (l *lab) objects() map[string]string {
	all, inventory := map[string]string{}, l.cloud.Inventory()
	for _, b := range inventory.Balancers {
		all[b.ARN] = "CreateLoadBalancer"
		for _, listener := range b.Listeners {
			all[listener.ARN] = "CreateListener"
			for _, r := range listener.Rules {
				all[r.ARN] = "CreateRule"
			}
		}
	}
	for _, g := range inventory.Groups {
		all[g.ARN] = "CreateTargetGroup"
	}
	for _, c := range inventory.Certificates {
		all[c.ARN] = "RequestCertificate"
	}
	return all
}

// creates lists those of declared objects, which a warm-up rule is not.
func creates(calls []awssim.Call) []string {
	return actions(slices.DeleteFunc(calls, func(c awssim.Call) bool {
		return !strings.HasPrefix(c.Action, "Create") && c.Action != "RequestCertificate" || strings.Contains(fmt.Sprint(c.Params), "interlock:warms")
	}))
}

// rollBack applies a Spec, and then again after the change. Every object of the first apply that is
// left must survive, the others alone may be created, and no request to the URLs may fail meanwhile.
func (l *lab) rollBack(spec elb.Spec, urls []string, change func()) {
	l.Helper()
	l.apply(spec)
	old := l.objects()
	wantAnswered(l.T, l.world, urls...)
	var probes []sim.Request
	for _, url := range urls {
		probes = append(probes, sim.Get(url))
	}
	oracle := l.world.Watch(l.world, probes)
	change()

	left, from, plan := l.objects(), len(l.writes()), l.plan(spec)
	l.apply(spec)
	now := l.objects()
	var missing []string
	for arn, create := range old {
		if left[arn] == "" {
			missing = append(missing, create)
		} else if now[arn] == "" {
			l.Errorf("%s was not revived", arn)
		}
	}
	if got := creates(l.writes()[from:]); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(missing))) {
		l.Errorf("creates = %v, want %v", got, missing)
	}
	if len(now) != len(old) {
		l.Errorf("objects = %v, want %d", slices.Sorted(maps.Keys(now)), len(old))
	}
	// The oracle knows only the first Spec, so being served by the second is no fault.
	for _, v := range oracle.Stop().Violations {
		if v.Got.Kind != sim.Served {
			l.Errorf("traffic: %s", v)
		}
	}
	if l.Failed() {
		l.Log(plan)
	}
}

// storefront has one object of each kind.
func storefront() elb.Spec {
	spec := withGroups(hosting("web", []string{www}, elb.Listener{
		Port: 443, Certificate: shopID, Default: elb.Forward("app"), Rules: []elb.Rule{path("api", "/api/*", page("api"))},
	}))
	spec.Certificates = []elb.Certificate{narrow}
	return spec
}

var storefrontURLs = []string{"https://" + www, "https://" + www + "/api/x"}

func widened(s *elb.Spec) { s.Certificates[0] = wide }

func TestRollbackFromAnyWriteOfAReplacement(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*elb.Spec){"group": otherPort, "balancer": public, "certificate": widened} {
		// After an hour, every wait that the stopped run began is over.
		for _, pause := range []time.Duration{0, time.Hour} {
			t.Run(fmt.Sprint(name, " after ", pause), func(t *testing.T) {
				t.Parallel()
				for n, stopped := int64(1), true; stopped; n++ {
					stopped = false
					// The outer Run returns only once the parallel test in it has ended.
					t.Run(fmt.Sprint("write ", n), func(t *testing.T) {
						t.Run("back", func(t *testing.T) {
							inZone(t, nil, func(l *lab) {
								l.rollBack(storefront(), storefrontURLs, func() {
									var writes atomic.Int64
									stopped = l.stopped(l.plan(edit(storefront(), change)), func(c awssim.Call) bool { return c.Write && writes.Add(1) == n })
									time.Sleep(pause)
								})
							})
						})
					})
				}
			})
		}
	}
}

func TestRollbackFromAHold(t *testing.T) {
	t.Parallel()
	for _, hold := range []elb.Hold{elb.HoldBeforeShift, elb.HoldBeforeRetire} {
		for name, held := range map[string]elb.Spec{
			"group":                    edit(storefront(), otherPort, holdGroup(hold)),
			"balancer":                 edit(storefront(), public, holdBalancer(hold)),
			"balancer and certificate": edit(storefront(), public, widened, holdBalancer(hold)),
		} {
			t.Run(fmt.Sprint(name, " ", hold), func(t *testing.T) {
				inZone(t, nil, func(l *lab) { l.rollBack(storefront(), storefrontURLs, func() { l.apply(held) }) })
			})
		}
	}
}

func TestRollbackRebuildsWhatAnOldGenerationHasLost(t *testing.T) {
	t.Parallel()
	targets := func(l *lab, old awssim.Inventory) error {
		_, err := l.api.DeregisterTargets(l.ctx, &elbv2.DeregisterTargetsInput{
			TargetGroupArn: &old.Groups[0].ARN, Targets: []types.TargetDescription{{Id: new(address("app"))}},
		})
		return err
	}
	listener := func(l *lab, old awssim.Inventory) error {
		_, err := l.api.DeleteListener(l.ctx, &elbv2.DeleteListenerInput{ListenerArn: &old.Balancers[0].Listeners[0].ARN})
		return err
	}
	rule := func(l *lab, old awssim.Inventory) error {
		_, err := l.api.DeleteRule(l.ctx, &elbv2.DeleteRuleInput{RuleArn: &old.Balancers[0].Listeners[0].Rules[0].ARN})
		return err
	}
	heldBalancer := edit(storefront(), public, holdBalancer(elb.HoldBeforeRetire))
	for name, c := range map[string]struct {
		held elb.Spec
		lose func(*lab, awssim.Inventory) error
	}{
		"a group's targets":     {edit(storefront(), otherPort, holdGroup(elb.HoldBeforeRetire)), targets},
		"a balancer's targets":  {heldBalancer, targets},
		"a balancer's listener": {heldBalancer, listener},
		"a balancer's rule":     {heldBalancer, rule},
	} {
		t.Run(name, func(t *testing.T) {
			inZone(t, nil, func(l *lab) {
				l.rollBack(storefront(), storefrontURLs, func() {
					old := l.cloud.Inventory()
					l.apply(c.held)
					l.must(c.lose(l, old))
					l.world.Settle()
				})
			})
		})
	}
}
