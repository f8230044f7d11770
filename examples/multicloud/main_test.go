package main

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/interlock/interlock"
)

func TestBothCloudsServeHTTPSAndTheBalancerIsReplacedWithNoProbeDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		if err := demonstrate(t.Context(), &out); err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{
			`GET https://shop.example.com/ is served.*GET https://api.example.net/orders is served`,
			`Replace the balancer.*done +update frontdoor/origin/shop/aws/web.*done +delete elb/balancer/web@shop-blue`,
			`Replace the balancer.*done +update dns/record/api.example.net.*done +delete elb/balancer/web@shop-blue`,
			`nothing to do.*: [1-9]\d* sent, 0 dropped, 0 misrouted\n$`,
		} {
			if !regexp.MustCompile("(?s)" + want).MatchString(out.String()) {
				t.Fatalf("no match for %s in:\n%s", want, &out)
			}
		}
	})
}

func TestProbesAreDroppedIfTheWaitsForCachesAndTheEdgeAreSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		where, err := simulated()
		if err == nil {
			err = converge(t.Context(), io.Discard, where.stack, shop("shop-blue"))
		}
		if err != nil {
			t.Fatal(err)
		}
		oracle := where.watch()
		plan, err := where.stack.PlanPart(t.Context(), interlock.Part{SkipWaits: []interlock.StepID{"await-ttl dns/record/" + apiHost, "linger elb/balancer/web@shop-blue+users"}}, shop("shop-green")...)
		if err == nil {
			_, err = where.stack.Apply(t.Context(), plan, &interlock.ApplyOptions{Allow: interlock.Allow(interlock.SkippedWait)})
		}
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if err := where.count(&out, oracle); err == nil || strings.Contains(out.String(), " 0 dropped") {
			t.Errorf("error %v, output:\n%s", err, &out)
		}
	})
}
