package pulumi_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/specfile"
)

// route returns the variable that sends the requests signed for us-west-2 to one cloud, and the rest to another.
func (l *lab) route(east, west *awssim.Cloud) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if strings.Contains(req.Header.Get("Authorization"), "/us-west-2/") {
			west.ServeHTTP(w, req)
		} else {
			east.ServeHTTP(w, req)
		}
	}))
	l.Cleanup(server.Close)
	return "AWS_ENDPOINT_URL=" + server.URL
}

func TestAStackCannotLeaveItsNameRegionOrAccount(t *testing.T) {
	l := parallelLab(t)
	west := awssim.New(l.sim.World(), &awssim.Options{Region: "us-west-2", Speed: speed})
	stranger := awssim.New(l.sim.World(), &awssim.Options{Account: "210987654321", Speed: speed})
	regions := l.route(l.aws, west)
	l.setEnv(regions)
	file, spec := groupOnly()
	args := argsOf(file)
	l.ok(l.up(args))

	file.Stack = "store"
	l.blocked(args, "name cannot change from shop to store")
	file.Stack, file.ELB[0].Region = "shop", "us-west-2"
	l.blocked(args, "would lose track of elb/target-group/app")

	file.ELB[0].Region, spec.TargetGroups[0].Tags = "", map[string]string{"team": "shop"}
	l.setEnv(l.route(stranger, west))
	l.blocked(args, "was applied in AWS account 123456789012", "210987654321")
	l.refused(l.refresh(), "210987654321")
	l.refused(l.destroy(), "210987654321")

	l.setEnv(regions, "AWS_REGION=us-west-2")
	l.blocked(args, "would lose track of elb/target-group/app")
	equal(t, "groups elsewhere", len(west.Inventory().Groups)+len(stranger.Inventory().Groups), 0)
	l.settled()
	l.ok(l.destroy())
	l.wantEmptyCloud()
}

func TestASectionOrZoneGoesOnlyOnceItIsEmpty(t *testing.T) {
	l := parallelLab(t)
	file := l.twoBalancers(elb.Internal)
	doors := []specfile.FrontDoor{{
		Place: specfile.Place{ResourceGroup: azuresim.ResourceGroup}, Options: specfile.FrontDoorOptions{Propagation: brief},
		Spec: frontdoor.Spec{Profiles: []frontdoor.Profile{{Name: "shop"}}},
	}}
	file.FrontDoor = doors
	args := argsOf(file)
	l.ok(l.up(args))

	file.FrontDoor, file.Zones = nil, nil
	l.blocked(args, "would lose track of", "frontdoor/profile/shop", host)
	equal(t, "profiles", len(l.sim.Azure().Inventory()), 1)

	doors[0].Profiles = nil
	file.FrontDoor, file.Zones = doors, []specfile.Zone{l.zone()}
	l.ok(l.up(args))
	l.sim.World().Settle()
	file.FrontDoor = nil
	l.ok(l.up(args))
	equal(t, "profiles", len(l.sim.Azure().Inventory()), 0)
}

func TestASecondResourceNeverGetsTheFirstOnesObjectsDeleted(t *testing.T) {
	l := parallelLab(t)
	file, _ := groupOnly()
	args := argsOf(file)
	l.refused(l.deploy(true, func(d *deployment) error {
		return errors.Join(d.run(declaring(edge, args)), d.run(declaring("twin", args)))
	}), "the resource edge has the stack name shop")
	l.ok(l.up(args))
	l.sim.World().Settle()

	l.unwritten(func() {
		// A forced replacement.
		l.refused(l.deploy(false, func(d *deployment) error {
			_, err := d.create(edge, l.state[edge].inputs)
			return err
		}), "already owns elb/target-group/app")
		// A rename, in a deployment that goes on after errors.
		rename := func(d *deployment) error { return errors.Join(d.run(declaring("front", args)), d.delete(edge)) }
		l.refused(l.deploy(false, rename), "already owns elb/target-group/app", "stack shop is not deleted")
		l.aws.Intercept(failing("DescribeTargetGroups"))
		l.refused(l.deploy(false, rename), "AccessDenied", "stack shop is not deleted")
		l.aws.Intercept(nil)
		args.Inherit = true
		l.ok(l.deploy(false, rename))
	})
	l.ok(l.runs(true, declaring("front", args)))
	contains(t, l.console.take(), "nothing is deleted", "inherit has done its work")
	l.ok(l.deploy(false, func(d *deployment) error { return d.delete("front") }))
	l.wantEmptyCloud()
}

func TestADeleteThatWouldLeaveAnythingDeletesNothing(t *testing.T) {
	l := parallelLab(t)
	file, spec := groupOnly()
	spec.TargetGroups = append(spec.TargetGroups, elb.TargetGroup{Name: "tasks", VPC: awssim.VPC, Port: 80, ExternalTargets: true})
	args := argsOf(file)
	l.ok(l.up(args))
	l.unwritten(func() { l.refused(l.destroy(), "elb/target-group/tasks", "detachedOnDelete") })

	args.DetachedOnDelete, spec.TargetGroups[0].Protect = true, true
	l.ok(l.up(args))
	l.unwritten(func() { l.refused(l.destroy(), "elb/target-group/app", "Protect") })
	spec.TargetGroups[0].Protect = false
	l.ok(l.up(args))
	l.ok(l.destroy())
	l.wantEmptyCloud()
}

func TestARefreshSurvivesDriftThatNoPlanMends(t *testing.T) {
	l := parallelLab(t)
	file, spec := groupOnly()
	spec.TargetGroups[0].PhysicalName = "pinned"
	l.ok(l.up(argsOf(file)))
	client := elbv2.NewFromConfig(l.aws.Config())
	_, err := client.DeleteTargetGroup(t.Context(), &elbv2.DeleteTargetGroupInput{TargetGroupArn: &l.aws.Inventory().Groups[0].ARN})
	l.ok(err)
	_, err = client.CreateTargetGroup(t.Context(), &elbv2.CreateTargetGroupInput{Name: new("pinned"), VpcId: new(awssim.VPC), Port: new(int32(80)), Protocol: "HTTP"})
	l.ok(err)
	l.sim.World().Settle()
	l.ok(l.refresh())
	contains(t, fmt.Sprint(l.stored("drift")), "pinned")
	equal(t, "changed", l.lastDiff.ChangedKeys, []resource.PropertyKey{"drift"})

	l.aws.Intercept(failing("DescribeTargetGroups"))
	l.refused(l.refresh(), "AccessDenied")
}
