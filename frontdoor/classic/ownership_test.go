package classic_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

// disowned leaves a front door and its records as if somebody had made them by hand.
func disowned(l *lab, spec classic.Spec) {
	l.apply(spec)
	plan, err := l.stack().PlanRelease(l.ctx)
	l.must(err)
	_, err = l.stack().Apply(l.ctx, plan, nil)
	l.must(err)
	if got := documentOf(l.cloud, doorID); strings.Contains(got, "interlock-") {
		l.Fatalf("the release left tags: %s", got)
	}
}

func TestAReleaseAndAnAdoptionChangeOnlyTags(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.apply(everything())
		before := l.cloud.Inventory()
		disowned(l, everything())
		l.cloud.SetClassicOpen(false)
		l.settled(classic.Spec{})
		l.refuses(everything(), "FrontDoors[0].Name", "belongs to no stack", "set Adopt")
		if got := l.apply(everything(adopted)); strings.Count(got, "PUT") != 1 || strings.Contains(got, "POST") {
			t.Errorf("writes = %s", got)
		}
		l.want(fmt.Sprint(l.cloud.Inventory()), fmt.Sprint(before))
	})
}

func TestAnAdoptionThatChangesOrDeletesIsATakeover(t *testing.T) {
	after := door(managed("www"), rule("all", "/shop/*", "app"), httpsOnly, adopted)
	t.Parallel()
	scenario.Run(t, scenario.Scenario{
		After: after, Zones: zones, Azure: azuresim.Options{ClassicOpen: true},
		Setup: func(env *scenario.Env) error {
			stack, err := env.Stack("others")
			if err != nil {
				return err
			}
			if _, err := env.Apply(context.Background(), "others", door(pool("spare"), plain("www"))); err != nil {
				return err
			}
			plan, err := stack.PlanRelease(context.Background())
			if err == nil {
				_, err = stack.Apply(context.Background(), plan, nil)
			}
			return err
		},
		Hazards: []interlock.Allowance{
			{Kind: interlock.Takeover, Object: "classic/backend-pool/shopfront/spare"}, {Kind: interlock.Takeover, Object: "classic/routing-rule/shopfront/all"},
			{Kind: interlock.Takeover, Object: "classic/frontend/shopfront/www.example.com"}, {Kind: interlock.TrafficGap},
		},
	})
}

func TestWhatIsNotTheStacksIsRefusedOrLeftAlone(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.refuses(door(adopted), "there is no front door shopfront")
		l.apply(door(func(f *classic.FrontDoor) { f.Protect = true }))
		l.refuses(classic.Spec{}, "protected")
		elsewhere := door(func(f *classic.FrontDoor) { f.ResourceGroup = "other" })
		l.refuses(elsewhere, "FrontDoors[0].ResourceGroup", "Options.ResourceGroups")
		l.cloud.AddResourceGroup("other")
		l.options.ResourceGroups = []string{"other"}
		l.refuses(elsewhere, "never moves a front door")

		l.name = "rival"
		l.refuses(door(adopted), `belongs to stack "shop"`)
		l.settled(classic.Spec{})
	})
}

func TestAReadThatFailsStopsThePlan(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.apply(everything())
		for _, end := range []string{"/frontDoors", "/rulesEngines", "/www-example-com"} {
			l.cloud.Intercept(func(call azuresim.Call) azuresim.Fault {
				if strings.HasSuffix(call.Path, end) {
					return azuresim.Fail(http.StatusForbidden, "AuthorizationFailed")
				}
				return azuresim.Fault{}
			})
			l.refuses(everything(), "AuthorizationFailed")
		}
	})
}

func TestMostOfADocumentGoingIsAMassDelete(t *testing.T) {
	run(t, scenario.Scenario{Before: crowded(), After: door(managed("www"), guarded), Hazards: interlock.Allow(interlock.MassDelete), NoStops: true})
}

func TestFrontendsWhoseHostsGiveOneNameGetTwo(t *testing.T) {
	long := strings.Repeat("a", 60) + "." + strings.Repeat("b", 60)
	run(t, scenario.Scenario{Before: door(plain("a-b.c")), After: door(plain("a-b.c", "a.b-c", long))})
}

func TestNoPartOfAnAdoptionIsWithoutItsTakeover(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		disowned(l, door(pool("spare")))
		plan := l.only(door(engine("tune", header("x", "y")), adopted), "classic/rules-engine/shopfront/tune")
		_, err := l.stack().Apply(l.ctx, plan, nil)
		wantText(t, err, "Takeover on classic/backend-pool/shopfront/spare")
	})
}

func TestAReleaseWaitsForACertificateInFlight(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.cloud.StallHTTPS(host("www"), "IssuingCertificate")
		l.ends(interlock.Pending, door(managed("www")), "IssuingCertificate")
		plan, err := l.stack().PlanRelease(l.ctx)
		l.must(err)
		_, err = l.stack().Apply(l.ctx, plan, nil)
		wantText(t, err, "pending", "HTTPS of www.example.com is Enabling")
		l.cloud.ResumeHTTPS(host("www"))
		_, err = l.stack().Apply(l.ctx, plan, nil)
		l.must(err)
		l.wantNoRefusal()
	})
}
