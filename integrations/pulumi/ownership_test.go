package pulumi_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/specfile"
)

func TestAnUpdateNeverWidensOntoAnotherResourcesObjects(t *testing.T) {
	l := parallelLab(t)
	l.setEnv(l.route(l.aws, awssim.New(l.sim.World(), &awssim.Options{Region: "us-west-2", Speed: speed})))
	east, spec := shopFile()
	east.Zones = []specfile.Zone{l.zone()}
	spec.LoadBalancers[0].Hosts, spec.LoadBalancers[0].Records.TTL = []string{host}, elb.Duration(time.Second)
	west, _ := groupOnly()
	west.ELB[0].Region, west.Zones = "us-west-2", east.Zones
	both := func(d *deployment) error {
		return errors.Join(d.run(declaring(edge, argsOf(west))), d.run(declaring("east", argsOf(east))))
	}
	l.refused(l.deploy(true, both), "the resource edge has the stack name shop in example.net")

	west.Zones = nil
	l.ok(l.deploy(false, both))
	l.sim.World().Settle()
	west.Zones = east.Zones
	l.blocked(argsOf(west), "dns/record/"+host, "would be deleted")
	west.Zones, west.ELB = nil, append(west.ELB, specfile.ELB{Region: "us-east-1", Spec: elb.Spec{Provider: "east"}})
	l.blocked(argsOf(west), "east/balancer/web", "would be deleted")
	equal(t, "records", len(l.sim.World().Records(host)), 1)
}

func TestAnOldResourceThatIsDeletedLaterSparesItsHeir(t *testing.T) {
	for name, heir := range map[string]string{"renamed": "front", "replaced": edge} {
		t.Run(name, func(t *testing.T) {
			l := parallelLab(t)
			file, _ := groupOnly()
			args := argsOf(file)
			l.ok(l.up(args))
			l.sim.World().Settle()
			old := l.state[edge]
			deleteOld := func(d *deployment) error { return d.deleteStored(edge, old) }

			l.unwritten(func() {
				// The create is skipped, since something that it needs has failed.
				l.refused(l.deploy(false, func(d *deployment) error {
					_, err := d.check(heir, nil, old.inputs)
					return errors.Join(err, deleteOld(d))
				}), "stack shop is not deleted")

				// The deployment that creates the heir ends before its deletes.
				delete(l.state, edge)
				args.Inherit = true
				l.ok(l.runs(false, declaring(heir, args)))
				l.ok(l.deploy(false, func(d *deployment) error { return errors.Join(d.run(declaring(heir, args)), deleteOld(d)) }))
			})

			// A destroy that runs the program declares the resource before it deletes it.
			l.ok(l.deploy(false, func(d *deployment) error { return errors.Join(d.run(declaring(heir, args)), d.delete(heir)) }))
			l.wantEmptyCloud()
		})
	}
}

func TestAZoneThatIsGoneCanBeAbandoned(t *testing.T) {
	l := parallelLab(t)
	file, _ := groupOnly()
	file.Zones = []specfile.Zone{{Name: "example.org", Route53: l.aws.AddHostedZone("example.org")}}
	args := argsOf(file)
	l.ok(l.up(args))
	l.sim.World().Settle()
	l.aws.Intercept(func(call awssim.Call) (fault awssim.Fault) {
		if call.Service == awssim.Route53 {
			fault = awssim.Fail(http.StatusNotFound, "NoSuchHostedZone")
		}
		return fault
	})
	file.Zones = nil
	l.blocked(args, "NoSuchHostedZone", "set abandon")
	args.Abandon = true
	l.unwritten(func() { l.ok(l.up(args)) })
	l.settled()
	l.ok(l.destroy())
	l.wantEmptyCloud()
}

func TestAStoppedDestroySaysHowToGetTheStackBack(t *testing.T) {
	l := parallelLab(t)
	file, _ := shopFile()
	l.ok(l.up(argsOf(file)))
	l.aws.Intercept(failing("DeleteTargetGroup"))
	l.refused(l.destroy(), "AccessDenied", "pulumi up --refresh")
	l.aws.Intercept(nil)
	l.sim.World().Settle()
	l.ok(l.refresh())
	l.ok(l.up(argsOf(file)))
	equal(t, "balancers", len(l.aws.Inventory().Balancers), 1)
}
