package records_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/route53"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/scenario"
)

var (
	adopt    = elb.RecordOptions{Adopt: true}
	external = elb.RecordOptions{External: true}
)

func refuses(t *testing.T, env *scenario.Env, name string, spec elb.Spec, parts ...string) {
	t.Helper()
	_, err := stack(t, env, name).Plan(t.Context(), spec)
	wantText(t, err, parts...)
}

func TestAnotherOwnersRecordIsAPlanError(t *testing.T) {
	inEveryZone(t, func(service scenario.DNSService) scenario.Scenario {
		return after(aws(balancer("web", www)), func(t *testing.T, env *scenario.Env) {
			must(t, create(env, cname(api, "legacy.example.net", time.Hour), dns.Record{Name: "mail.example.com", Type: dns.TXT, TTL: time.Hour, Values: []string{"v=spf1 -all"}}))
			refuses(t, env, "other", aws(balancer("web", api)), "LoadBalancers[0].Hosts[0]", "belongs to no stack", "Records.Adopt")
			refuses(t, env, "other", aws(with(adopt, balancer("web", www))), `belongs to stack "shop"`)
			refuses(t, env, "sho", aws(balancer("web", www)), `belongs to stack "shop"`)
			if service != scenario.Route53 {
				refuses(t, env, "other", aws(balancer("web", apex)), "is the apex of its zone")
				refuses(t, env, "other", aws(balancer("web", "mail.example.com")), "cannot stand beside its TXT record")
			}
		})
	})
}

func TestOneHostCannotLeadToBothClouds(t *testing.T) {
	runAll(t, map[string]scenario.Scenario{"": {
		After: scenario.Together(aws(with(external, balancer("web", www))), door(elsewhere, www)), Zones: in(scenario.AzureDNS), NoStops: true,
		Check: func(t *testing.T, o *scenario.Outcome) {
			_, err := stack(t, o.Env, scenario.StackName).Plan(t.Context(), aws(balancer("web", www)), door(elsewhere, www))
			wantText(t, err, "is also a host of", "Records.External")
		},
	}})
}

func TestARecordIsAdopted(t *testing.T) {
	inEveryZone(t, func(service scenario.DNSService) scenario.Scenario {
		s := scenario.Scenario{
			Before: aws(balancer("web")), After: aws(with(adopt, balancer("web", www))), Hazards: interlock.Allow(interlock.Takeover),
			Drift: func(env *scenario.Env) error {
				return create(env, dns.Record{Name: www, Type: dns.A, TTL: time.Minute, Values: []string{"192.0.2.1"}},
					dns.Record{Name: www, Type: dns.AAAA, TTL: time.Minute, Values: []string{"2001:db8::1"}})
			},
		}
		if service != scenario.Route53 {
			s.Hazards = interlock.Allow(interlock.Takeover, interlock.TrafficGap)
		}
		return s
	})
}

func TestAnEditedOrDeletedRecordIsPutBack(t *testing.T) {
	for name, edit := range map[string]func(dns.Record) *dns.Record{
		"edited":  func(r dns.Record) *dns.Record { r.Values = []string{"elsewhere.example.net"}; return &r },
		"deleted": func(dns.Record) *dns.Record { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			inEveryZone(t, func(scenario.DNSService) scenario.Scenario {
				return scenario.Scenario{Before: door(elsewhere, www), After: door(elsewhere, www), NoStops: true, Drift: func(env *scenario.Env) error {
					return change(env, func(r dns.Record) bool { return r.Name == www }, edit)
				}}
			})
		})
	}
}

func TestAHostThatLeavesTheSpecLeavesNoRecord(t *testing.T) {
	inEveryZone(t, func(scenario.DNSService) scenario.Scenario {
		return scenario.Scenario{Before: door(elsewhere, www, api), After: door(elsewhere, www), Check: func(t *testing.T, o *scenario.Outcome) {
			if got := listed(t, o.Env); !slices.Equal(got, []string{"_dnsauth." + www + " TXT", www + " CNAME"}) {
				t.Errorf("the zone has %q", got)
			}
		}}
	})
}

func TestARecordWrittenSinceThePlanIsNeitherOverwrittenNorClaimed(t *testing.T) {
	inEveryZone(t, func(scenario.DNSService) scenario.Scenario {
		return after(aws(), func(t *testing.T, env *scenario.Env) {
			s, theirs := stack(t, env, scenario.StackName), cname(www, "theirs.example.net", time.Minute)
			plan, err := s.Plan(t.Context(), aws(balancer("web", www)))
			must(t, err)
			written := make(chan error)
			go func() { time.Sleep(time.Minute); written <- create(env, theirs) }() // while the balancer is being made
			_, err = s.Apply(t.Context(), plan, nil)
			must(t, <-written)
			wantText(t, err, "somebody has written "+theirs.String())
			refuses(t, env, scenario.StackName, aws(balancer("web", www)), "belongs to no stack")
		})
	})
}

func TestRecordsAreGivenUpAndStay(t *testing.T) {
	two := aws(balancer("web", www), balancer("api", api))
	for name, giveUp := range map[string]func(*testing.T, *interlock.Stack) (*interlock.Plan, error){
		"with their balancer": func(t *testing.T, s *interlock.Stack) (*interlock.Plan, error) {
			return s.PlanRelease(t.Context(), "elb/balancer/web")
		},
		"as external": func(t *testing.T, s *interlock.Stack) (*interlock.Plan, error) {
			return s.Plan(t.Context(), aws(with(external, balancer("web", www)), balancer("api", api)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			inEveryZone(t, func(scenario.DNSService) scenario.Scenario {
				return after(two, func(t *testing.T, env *scenario.Env) {
					s := stack(t, env, scenario.StackName)
					plan, err := giveUp(t, s)
					must(t, err)
					_, err = s.Apply(t.Context(), plan, nil)
					must(t, err)
					plan, err = s.PlanDestroy(t.Context())
					must(t, err)
					_, err = s.Apply(t.Context(), plan, &interlock.ApplyOptions{Allow: interlock.Allow(interlock.AddressLoss)})
					must(t, err)
					if got := listed(t, env); len(got) != 1 || !strings.HasPrefix(got[0], www) {
						t.Errorf("the zone has %q, want only %s", got, www)
					}
				})
			})
		})
	}
}

func TestAPartTakesItsRecordsAlong(t *testing.T) {
	s := after(aws(), func(t *testing.T, env *scenario.Env) {
		plan, err := stack(t, env, scenario.StackName).PlanPart(t.Context(), interlock.Part{Only: []interlock.ObjectID{"elb/balancer/web"}}, aws(balancer("web", www), balancer("api", api)))
		must(t, err)
		if text := plan.String(); !strings.Contains(text, "dns/record/"+www) || strings.Contains(text, api) {
			t.Error(plan)
		}
	})
	s.Zones = in(scenario.Route53)
	runAll(t, map[string]scenario.Scenario{"": s})
}

func TestAPlanAppliesOnlyToItsZones(t *testing.T) {
	s := after(aws(), func(t *testing.T, env *scenario.Env) {
		plan, err := stack(t, env, scenario.StackName).Plan(t.Context(), aws(balancer("web", www)))
		must(t, err)
		plan.Zones = nil
		_, err = stack(t, env, scenario.StackName).Apply(t.Context(), plan, nil)
		if _, stale := errors.AsType[*interlock.StalePlanError](err); !stale {
			t.Errorf("got %v, want a stale plan", err)
		}
	})
	s.Zones = in(scenario.Route53)
	runAll(t, map[string]scenario.Scenario{"": s})
}

func TestAMarkerOfANewerFormatStopsThePlan(t *testing.T) {
	inEveryZone(t, func(scenario.DNSService) scenario.Scenario {
		return after(aws(balancer("web", www)), func(t *testing.T, env *scenario.Env) {
			must(t, change(env, func(r dns.Record) bool { return r.Marker != "" || r.Type == dns.TXT }, func(r dns.Record) *dns.Record {
				r.Marker, r.Values = strings.Replace(r.Marker, "format=1", "format=2", 1), []string{strings.Replace(r.Values[0], "format=1", "format=2", 1)}
				return &r
			}))
			refuses(t, env, scenario.StackName, aws(), `its marker has format "2"`)
		})
	})
}

func TestRecordsStayWithWhatIsReleasedOrLeftOut(t *testing.T) {
	wantNoDeletion := func(t *testing.T, plan *interlock.Plan, err error) {
		t.Helper()
		if must(t, err); strings.Contains(plan.String(), "delete dns/") {
			t.Error(plan)
		}
	}
	released := after(door(elsewhere, www), func(t *testing.T, env *scenario.Env) {
		s := stack(t, env, scenario.StackName)
		plan, err := s.PlanRelease(t.Context(), "frontdoor/domain/door/www-example-com")
		must(t, err)
		_, err = s.Apply(t.Context(), plan, nil)
		must(t, err)
		plan, err = s.PlanDestroy(t.Context())
		wantNoDeletion(t, plan, err)
	})
	leftOut := after(borrowed(), func(t *testing.T, env *scenario.Env) {
		plan, err := stack(t, env, scenario.StackName).PlanPart(t.Context(), interlock.Part{Exclude: []interlock.ObjectID{"frontdoor/route/door/web/site"}}, frontdoor.Spec{})
		wantNoDeletion(t, plan, err)
	})
	released.Zones, leftOut.Zones, leftOut.FrontDoor, leftOut.Setup = in(scenario.AzureDNS), in(scenario.AzureDNS), sharing, sharedDoor
	runAll(t, map[string]scenario.Scenario{"released with its profile": released, "left out of a part": leftOut})
}

func TestACopyOfARecordIsNotTheStacks(t *testing.T) {
	s := after(door(elsewhere, www), func(t *testing.T, env *scenario.Env) {
		records, err := env.Zone(apex).List(t.Context())
		must(t, err)
		clone := records[slices.IndexFunc(records, func(r dns.Record) bool { return r.Name == www })]
		clone.Name = api
		must(t, create(env, clone))
		plan, err := stack(t, env, scenario.StackName).Plan(t.Context(), door(elsewhere, www))
		if must(t, err); clone.Marker == "" || !plan.Empty() {
			t.Errorf("with the marker %q: %s", clone.Marker, plan)
		}
	})
	s.Zones = in(scenario.AzureDNS)
	runAll(t, map[string]scenario.Scenario{"": s})
}

func TestARecordStaysInTheOuterZoneUntilThatDelegatesIt(t *testing.T) {
	const inner, host = "shop.example.com", "www.shop.example.com"
	s := after(aws(balancer("web", host)), func(t *testing.T, env *scenario.Env) {
		both, err := interlock.New(interlock.Config{
			Name: scenario.StackName, Providers: []provider.Provider{elb.NewProvider(env.AWS.Config(), nil)},
			Zones: []dns.Zone{env.Zone(apex), route53.NewZone(env.AWS.Config(), inner, env.AWS.AddHostedZone(inner), nil)},
		})
		must(t, err)
		for _, want := range [][]string{{host + " A"}, nil} {
			plan, err := both.Plan(t.Context(), aws(balancer("web", host)))
			must(t, err)
			_, err = both.Apply(t.Context(), plan, nil)
			if must(t, err); !slices.Equal(listed(t, env), want) {
				t.Fatalf("the outer zone has %q, want %q", listed(t, env), want)
			}
			if want != nil {
				must(t, create(env, dns.Record{Name: inner, Type: dns.NS, TTL: time.Hour, Values: []string{"ns.example.net"}}))
			}
		}
	})
	s.Zones = in(scenario.Route53)
	runAll(t, map[string]scenario.Scenario{"": s})
}

func TestTheProofOfAnApprovedDomainIsPutBack(t *testing.T) {
	scenario.Run(t, scenario.Scenario{
		Zones: in(scenario.AzureDNS), Before: door(elsewhere, www), After: door(elsewhere, www), NoStops: true,
		Drift: func(env *scenario.Env) error {
			return change(env, func(r dns.Record) bool { return r.Name == "_dnsauth."+www }, func(dns.Record) *dns.Record { return nil })
		},
	})
}
