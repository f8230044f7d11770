package interlock_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/route53"
	"github.com/interlock/interlock/sim/awssim"
)

func TestAnInventoryShowsWhatAChangeOfZonesWouldLose(t *testing.T) {
	inAWS(t, func(l *lab, cloud *awssim.Cloud) {
		inventory := func(zones ...dns.Zone) (*interlock.Inventory, error) {
			config := l.config
			config.Zones = zones
			stack, err := interlock.New(config)
			if err != nil {
				l.Fatal(err)
			}
			return stack.Inventory(l.ctx)
		}
		zone := route53.NewZone(cloud.Config(), "example.com", cloud.AddHostedZone("example.com"), nil)
		l.config.Zones = []dns.Zone{zone}
		spec := shop()
		spec.LoadBalancers[0].Hosts, spec.LoadBalancers[0].Protect = []string{"www.example.com"}, true
		plan := l.plan(spec)
		l.apply(plan)
		written := len(writes(cloud))

		with, err := inventory(zone)
		if err != nil {
			l.Fatal(err)
		}
		equal(l, "scope", with.Scopes["elb"], plan.Sources[0].Scope)
		equal(l, "zones", fmt.Sprint(with.Zones), fmt.Sprint(plan.Zones))
		equal(l, "all", fmt.Sprint(with.Without(new(interlock.Inventory))), "[dns/record/www.example.com elb/balancer/web elb/listener/web:80 elb/rule/web:80/admin elb/target-group/app]")

		cloud.Intercept(func(call awssim.Call) (fault awssim.Fault) {
			if call.Action == "ListResourceRecordSets" {
				fault = awssim.Fail(http.StatusNotFound, "NoSuchHostedZone")
			}
			return fault
		})
		part, err := inventory(zone)
		if err == nil || !strings.Contains(err.Error(), "NoSuchHostedZone") {
			l.Errorf("an unreadable zone gave %v", err)
		}
		equal(l, "lost", fmt.Sprint(with.Without(part)), "[dns/record/www.example.com]")
		equal(l, "gained", len(part.Without(with)), 0)
		equal(l, "writes", len(writes(cloud)), written)
	})
}
