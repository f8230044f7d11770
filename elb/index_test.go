package elb_test

import (
	"slices"
	"testing"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

func adopting(name string) func(*elb.Spec) {
	return func(s *elb.Spec) {
		s.TargetGroups = append(s.TargetGroups, elb.TargetGroup{Name: "spare", VPC: awssim.VPC, Port: 80, Adopt: name})
	}
}

func TestReadsScaleWithTheStackAndNotWithTheAccount(t *testing.T) {
	const strangers, page = 5000, 400
	reads := func(o *scenario.Outcome, t *testing.T) (tags, lists int) {
		stack, err := o.Stack(scenario.StackName)
		before := len(o.AWS.Calls())
		if err == nil {
			_, err = stack.Plan(t.Context(), shop())
		}
		if err != nil {
			t.Fatal(err)
		}
		calls := o.AWS.Calls()[before:]
		return count(calls, "DescribeTags"), count(calls, "DescribeTargetGroups")
	}
	run(t, scenario.Scenario{
		Before: shop(), After: shop(), NoStops: true, AWS: awssim.Options{PageSize: page, Limits: map[awssim.Limit]int{awssim.LimitGroups: 2 * strangers}},
		Check: func(t *testing.T, o *scenario.Outcome) {
			alone, _ := reads(o, t)
			o.AWS.AddForeignGroups(strangers)
			if tags, lists := reads(o, t); tags != alone || lists != strangers/page+1 {
				t.Errorf("%d reads of tags and %d of lists, and %d of tags in an empty account", tags, lists, alone)
			}
		},
	})
}

func TestAnAdoptedGroupIsFoundOnceItIsNeitherDeclaredNorLinked(t *testing.T) {
	t.Parallel()
	for name, base := range map[string]func() elb.Spec{
		"by a balancer's index": shop,
		"by a group's":          func() elb.Spec { return elb.Spec{TargetGroups: []elb.TargetGroup{group("app")}} },
		"by reading every tag":  func() elb.Spec { return elb.Spec{} },
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, &awssim.Options{PageSize: 400}, func(l *lab) {
				l.cloud.AddForeignGroups(50)
				l.apply(base())
				exists := func() bool {
					return slices.ContainsFunc(l.cloud.Inventory().Groups, func(g awssim.Group) bool { return g.Name == "foreign-7" })
				}
				if l.apply(edit(base(), adopting("foreign-7"))); !exists() {
					t.Fatal("the group is gone")
				}
				if l.apply(base()); exists() {
					t.Error("the group was lost")
				}
			})
		})
	}
}

func TestANameIsIndexedBeforeItsGroupIsTheStacks(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(shop())
		l.stopAt(l.plan(edit(shop(), func(s *elb.Spec) {
			s.TargetGroups = append(s.TargetGroups, elb.TargetGroup{Name: "spare", VPC: awssim.VPC, Port: 80, PhysicalName: "pinned"})
		})), "CreateTargetGroup")
		l.wantObjects(1, 3)
		l.apply(shop())
		l.wantObjects(1, 2)
	})
}
