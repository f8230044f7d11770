package main

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

func TestTheSchemeChangesAndNoProbeIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		if err := demonstrate(t.Context(), &out, simulated(simulatorSpeed)); err != nil {
			t.Fatal(err)
		}
		want := `(?s)5 to create.*done +create elb/balancer/web.*because Scheme changed.*done +cutover.*: [1-9]\d* sent, 0 dropped, 0 misrouted.*nothing to do\.\n$`
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("output:\n%s", &out)
		}
	})
}

func TestProbesAreDroppedIfTheClientsAreNotMoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		where := simulated(simulatorSpeed)
		point := where.pointClients
		where.pointClients = func(dnsName string) error {
			if strings.HasPrefix(dnsName, "internal-") {
				return point(dnsName)
			}
			return nil
		}
		var out strings.Builder
		if err := demonstrate(t.Context(), &out, where); err == nil || strings.Contains(out.String(), " 0 dropped") {
			t.Errorf("error %v, output:\n%s", err, &out)
		}
	})
}

func TestAnAccountIsChangedAndThenEmptied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		cloud := awssim.New(sim.NewWorld(), nil)
		where := ownAccount(io.Discard, cloud.Config(), awssim.VPC, awssim.Subnets(), nil)
		if err := demonstrate(t.Context(), &out, where); err != nil {
			t.Fatal(err)
		}
		if got := cloud.Inventory().Balancers; len(got) != 1 || got[0].Scheme != "internet-facing" {
			t.Errorf("balancers = %+v", got)
		}
		if err := tearDown(t.Context(), &out, where); err != nil {
			t.Fatal(err)
		}
		if got := cloud.Inventory(); len(got.Balancers)+len(got.Groups) != 0 {
			t.Errorf("left over: %+v", got)
		}
	})
}
