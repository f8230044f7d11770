package scenario

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

var regions = map[string]string{"west": "eu-west-1"}

func west(s elb.Spec) elb.Spec {
	s.Provider = "west"
	return s
}

func public(s elb.Spec) elb.Spec {
	s.LoadBalancers[0].Scheme = elb.InternetFacing
	return s
}

func hosted(s elb.Spec, hosts ...string) elb.Spec {
	s.LoadBalancers[0].Hosts = hosts
	return s
}

// beforeWest sends a Front Door's requests for /app to the balancer in the west.
func beforeWest(p *frontdoor.Profile) {
	p.OriginGroups = append(p.OriginGroups, frontdoor.OriginGroup{Name: "aws", Origins: []frontdoor.Origin{{Name: "web", Host: elb.DNSName("web").In("west")}}})
	p.Endpoints[0].Routes = append(p.Endpoints[0].Routes, frontdoor.Route{
		Name: "aws", Domains: []string{"a.example.com"}, Paths: []string{"/app/*"}, OriginGroup: "aws", Forwarding: frontdoor.HTTPOnly,
	})
}

func TestEachRegionIsACloudOfItsOwn(t *testing.T) {
	t.Parallel()
	Run(t, Scenario{Before: shop(1), After: Together(new(west(shop(2)))), Regions: regions, NoStops: true, Check: func(t *testing.T, o *Outcome) {
		if o.Azure != nil || o.AWS != o.Region("us-east-1") || o.Region("west") != o.Region("eu-west-1") || o.Region("eu-north-1") != nil {
			t.Error("the clouds are not those of the scenario")
		}
		if left, made := o.AWS.Inventory().Balancers, o.Region("eu-west-1").Inventory().Balancers; len(left) != 0 || len(made) != 1 {
			t.Errorf("%d balancers in the east and %d in the west", len(left), len(made))
		}
		for _, action := range []string{"CreateLoadBalancer", "DeleteLoadBalancer"} {
			if !slices.ContainsFunc(o.AWSWrites, func(c awssim.Call) bool { return c.Action == action }) {
				t.Errorf("no %s among %v", action, o.AWSWrites)
			}
		}
	}})
}

func TestABalancerIsReplacedBehindAFrontDoor(t *testing.T) {
	t.Parallel()
	Run(t, Scenario{
		Before: Together(door(beforeWest), west(shop(1))), After: Together(door(beforeWest), west(public(shop(1)))),
		Regions: regions, NoStops: true, Check: func(t *testing.T, o *Outcome) {
			if got := o.World.Route(sim.Get("https://a.example.com/app/x")); len(got) != 1 || got[0].Backend != "10.0.1.7:1" {
				t.Errorf("the request goes to %v", got)
			}
			if slices.ContainsFunc(o.Plan.Steps, func(s interlock.Step) bool { return strings.HasPrefix(string(s.ID), "cutover") }) {
				t.Errorf("there is a cutover:\n%s", o.Plan)
			}
		},
	})
}

func TestChecksCanFailInAnyCloud(t *testing.T) {
	expectFailures(t, map[string]failing{
		"a drop behind a Front Door": {Scenario{
			Before: Together(door(beforeWest), west(shop(1))), After: Together(door(beforeWest), west(shop(2))),
			Regions: regions, Wrap: skipping("await-health", provider.Wanted),
		}, "https://a.example.com/app/x was dropped"},
		"an orphan in another region": {Scenario{
			Before: Together(shop(1), west(shop(1))), After: Together(shop(1), west(shop(2))),
			Regions: regions, Wrap: skipping("delete", provider.Retiring),
		}, "in west"},
	})
}

func TestWhichHostsReachABalancer(t *testing.T) {
	ruled := func() elb.Spec {
		return shop(1, elb.Rule{Name: "api", Hosts: []string{"API.example.org", "a.example.com"}, Action: elb.Forward("app")})
	}
	for name, c := range map[string]struct {
		Scenario
		hosts   [][]string
		cutover bool
	}{
		"made up":           {Scenario{After: ruled()}, [][]string{{"a.example.com", "api.example.org", "web.example.com"}}, true},
		"beside a door":     {Scenario{After: Together(ruled(), door())}, [][]string{{"api.example.org", "web.example.com"}}, true},
		"beside a zone":     {zoned(OwnDNS, Scenario{After: ruled()}), [][]string{{"api.example.org", "web.elb.test"}}, true},
		"in two regions":    {Scenario{After: Together(shop(1), west(shop(1))), Regions: regions}, [][]string{{"web.example.com"}, {"web.west.test"}}, true},
		"behind a door":     {Scenario{After: Together(west(ruled()), door(beforeWest))}, [][]string{nil}, false},
		"in a zone":         {zoned(OwnDNS, Scenario{After: hosted(ruled(), "Bücher.example.com.")}), [][]string{{"xn--bcher-kva.example.com"}}, false},
		"outside the zones": {Scenario{After: hosted(ruled(), "*.example.org")}, [][]string{{"api.example.org", "x.example.org"}}, true},
	} {
		env, err := newEnv(&c.Scenario)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(env.sites, c.hosts, func(s *site, want []string) bool { return slices.Equal(s.hosts, want) }) {
			t.Errorf("%s: the first has %v, want %v", name, env.sites[0].hosts, c.hosts)
		}
		if got := env.clouds[0].(*awsCloud).cutsOver(); got != c.cutover {
			t.Errorf("%s: cutover is %v", name, got)
		}
	}
}

func TestAHazardCoversOnlyTheRequestsThatPassItsObject(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		all := Together(shop(1), west(shop(1)), door(beforeWest))
		r, err := newRunner(t.Context(), Scenario{Before: all, After: all, Regions: regions})
		if err != nil {
			t.Fatal(err)
		}
		trial, err := r.begin(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		const east, behind, elsewhere = "http://web.example.com/", "https://a.example.com/app/x", "https://a.example.com/"
		westName := trial.env.sites[1].initial
		for _, c := range []struct {
			object  interlock.ObjectID
			hosts   []string
			covered []string
		}{
			{"elb/balancer/web", nil, []string{east}},
			{"elb/listener/web:80", nil, []string{east}},
			{"elb/listener/web:81", nil, nil},
			{"elb/target-group/app", nil, []string{east}},
			{"elb/target-group/other", nil, nil},
			{"west/balancer/web@old", []string{westName}, []string{behind}},
			{"west/balancer/web@old", []string{"other.example.net"}, nil},
			{"west/target-group/app", nil, []string{behind}},
			{"frontdoor/route/door/web/all", nil, []string{behind, elsewhere}},
			{"dns/record/a.example.com", []string{"a.example.com"}, []string{behind, elsewhere}},
			{"dns/record/*.example.com", nil, []string{east, behind, elsewhere}},
			{"dns/proof/_dnsauth.web.example.com", []string{"web.example.com"}, []string{east}},
			{"dns/record/b.example.com", nil, nil},
		} {
			for _, kind := range []interlock.HazardKind{interlock.Outage, interlock.Takeover} {
				trial.plan.Hazards = []interlock.Hazard{{Kind: kind, Objects: []interlock.ObjectID{c.object}, Hosts: c.hosts}}
				for _, url := range []string{east, behind, elsewhere} {
					request := sim.Get(url)
					usual := trial.env.World.Route(request)
					v := sim.Violation{Request: request, Got: sim.Outcome{Kind: sim.Dropped}, Old: usual, New: usual}
					if got := trial.covered(v); got != (kind == interlock.Outage && slices.Contains(c.covered, url)) {
						t.Errorf("%s covers %s: %v", trial.plan.Hazards[0], url, got)
					}
				}
			}
		}
	})
}
