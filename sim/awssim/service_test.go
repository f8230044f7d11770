package awssim_test

import (
	"strings"
	"testing"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/interlock/interlock/sim/awssim"
)

func TestServiceRegistersItsTargets(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		service, group := f.cloud.AddService("web", "10.0.0.7:8080"), f.group("tasks")
		if err := service.Attach(*group); err == nil || !strings.Contains(err.Error(), "does not have an associated load balancer") {
			f.Fatalf("attaching a group on no balancer gave %v", err)
		}
		f.ok(f.setDefault(forward(group)))
		if err := f.cloud.AddService("typo", "10.0.0").Attach(*group); err == nil {
			f.Error("a service with a malformed target was attached")
		}
		f.ok(service.Attach(*group))
		time.Sleep(timing.ServiceStartUp / 2)
		equal(f, "while starting", f.health(group), "")
		f.world.Settle()
		f.routes("/", "served / by tasks (10.0.0.7:8080)")

		service.Detach(*group)
		equal(f, "detached", f.health(group), "draining Target.DeregistrationInProgress")
		f.ok(service.Attach(*group))
		service.Detach(*group)
		f.ok(f.setDefault(forward(f.app)))
		f.world.Settle()
		equal(f, "detached while starting", f.health(group), "")
		f.ok(f.deleteGroup(group))
		equal(f, "broken", service.Broken(), false)
	})
}

func TestDeletingAHeldGroupBreaksAService(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		scaledToZero := f.cloud.AddService("workers")
		f.ok(scaledToZero.Attach(*f.other))
		f.ok(f.deleteRule(f.api))
		f.world.Settle()
		equal(f, "before", scaledToZero.Broken(), false)
		f.ok(f.deleteGroup(f.other))
		equal(f, "after", scaledToZero.Broken(), true)
		scaledToZero.Detach(*f.other)
		equal(f, "for good", scaledToZero.Broken(), true)
	})
}

func TestForeignGroupsAreListedOnce(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		f.cloud.AddForeignGroups(2000)
		f.cloud.AddForeignGroups(3000)
		listed, names := 0, map[string]bool{}
		for pages := elbv2.NewDescribeTargetGroupsPaginator(f.Client, nil); pages.HasMorePages(); time.Sleep(time.Second) {
			for _, g := range must(pages.NextPage(f.ctx)).TargetGroups {
				listed, names[*g.TargetGroupName] = listed+1, true
			}
		}
		equal(f, "listed", []int{listed, len(names)}, []int{5002, 5002})
		f.refused(errOf(f.CreateTargetGroup(f.ctx, groupInput("g"))), "TooManyTargetGroups", awssim.Rejected)
	})
}
