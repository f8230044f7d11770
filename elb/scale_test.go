package elb_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/retry"
	"github.com/interlock/interlock/sim/awssim"
)

const (
	fullSize   = 100
	scaleSlack = 1.05
)

func fullBalancer() elb.Spec {
	var rules []elb.Rule
	for i := range fullSize {
		rules = append(rules, host(fmt.Sprint("h", i), elb.Forward(fmt.Sprint("g", i))))
	}
	return web(notFound, rules...)
}

// bucketBound is the least time in which one of AWS's token buckets lets so many calls through.
func bucketBound(calls, burst int, perSecond float64) time.Duration {
	return time.Duration(float64(max(calls-burst, 0)) / perSecond * float64(time.Second))
}

// pace is what some work took, once the buckets were full.
type pace struct {
	took                     time.Duration
	calls, writes, throttled int
}

func (l *lab) paceOf(work func()) (p pace) {
	time.Sleep(time.Minute)
	start, earlier := time.Now(), len(l.cloud.Calls())
	work()
	p.took = time.Since(start)
	for _, call := range l.cloud.Calls()[earlier:] {
		if p.calls++; call.Code == "Throttling" {
			p.throttled++
		} else if call.Write && call.Code == "" {
			p.writes++
		}
	}
	return p
}

func (l *lab) wantPace(what string, p pace, bound time.Duration) {
	l.Helper()
	ratio := p.took.Seconds() / bound.Seconds()
	l.Logf("%s took %.1f s, bound %.1f s, ratio %.3f; %d calls, %d writes, %d throttled", what, p.took.Seconds(), bound.Seconds(), ratio, p.calls, p.writes, p.throttled)
	if ratio < 1 || ratio > scaleSlack || p.throttled*100 >= p.calls {
		l.Errorf("%s: want a ratio from 1 to %v, and under 1%% of the calls throttled", what, scaleSlack)
	}
}

// provisioning gives how long the cloud's first balancer is seen to be provisioning.
func (l *lab) provisioning() <-chan time.Duration {
	const tick = 250 * time.Millisecond
	seen := make(chan time.Duration, 1)
	go func() {
		var sum time.Duration
		for retry.Sleep(l.ctx, tick) == nil {
			if all := l.cloud.Inventory().Balancers; len(all) > 0 && all[0].State != awssim.Provisioning {
				break
			} else if len(all) > 0 {
				sum += tick
			}
		}
		seen <- sum - tick
	}()
	return seen
}

func (l *lab) paceOfEmptyPlan(spec elb.Spec) pace {
	return l.paceOf(func() {
		if next := l.plan(spec); !next.Empty() {
			l.Errorf("the plan is not empty:\n%s", next)
		}
	})
}

func TestScaleAFullBalancerIsBuiltAndReadNearTheLowerBound(t *testing.T) {
	inLab(t, &awssim.Options{PageSize: 400}, func(l *lab) {
		stack, plan, provisioning := l.stack(), l.plan(fullBalancer()), l.provisioning()
		creating := l.paceOf(func() {
			_, err := stack.Apply(l.ctx, plan, nil)
			l.must(err)
		})
		if creating.writes != 3*fullSize+3 {
			l.Errorf("%d writes", creating.writes)
		}
		// The groups, the rules and the listener draw on one bucket.
		l.wantPace("creating", creating, max(bucketBound(2*fullSize+1, 20, 3), <-provisioning))

		l.world.Settle()
		reading := l.paceOfEmptyPlan(fullBalancer())
		if reading.calls-reading.throttled != 2*fullSize+21 {
			l.Errorf("an empty plan makes %d calls", reading.calls)
		}
		const ofOtherServices = 2
		l.wantPace("an empty plan", reading, bucketBound(reading.calls-reading.throttled-ofOtherServices, 40, 10))
	})
}

func TestScaleBothBucketsOfWritesAreUsedAtOnce(t *testing.T) {
	inLab(t, &awssim.Options{PageSize: 400, Timing: &awssim.Timing{Latency: 5 * time.Millisecond}}, func(l *lab) {
		stack, plan := l.stack(), l.plan(fullBalancer())
		l.wantPace("creating with no lag or provisioning", l.paceOf(func() {
			_, err := stack.Apply(l.ctx, plan, nil)
			l.must(err)
		}), bucketBound(2*fullSize+1, 20, 3))
	})
}

func TestScaleAPlanIsAsFastAsTheAccountAllows(t *testing.T) {
	inLab(t, &awssim.Options{PageSize: 400}, func(l *lab) {
		l.apply(fullBalancer())
		l.options.CallsPerSecond = 50
		if hasty := l.paceOfEmptyPlan(fullBalancer()); hasty.throttled == 0 {
			l.Errorf("at five times the limit: %+v", hasty)
		}
		l.cloud.SetThrottling(false)
		if allowed := l.paceOfEmptyPlan(fullBalancer()); allowed.throttled > 0 || allowed.took > 4*time.Second {
			l.Errorf("with no limit: %+v", allowed)
		}
	})
}
