package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/internal/audit"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

const zoneName = "example.com"

var everyService = []DNSService{Route53, AzureDNS, OwnDNS}

func zoned(service DNSService, s Scenario) Scenario {
	s.Zones = []Zone{{zoneName, service}}
	return s
}

func put(ctx context.Context, env *Env, was, is *dns.Record) error {
	_, err := env.Zone(zoneName).Apply(ctx, []dns.Change{{Old: was, New: is}})
	return err
}

// holding has both worlds start with a record.
func holding(r *dns.Record, s Scenario) Scenario {
	s.Setup = func(env *Env) error { return put(context.Background(), env, nil, r) }
	return s
}

// during makes a change of its own after the first step that a provider runs in the change.
func during(s Scenario, change func(context.Context, *Env) error) Scenario {
	var env *Env
	var once sync.Once
	s.NoStops, s.Drift = true, func(e *Env) error { env = e; return nil }
	s.Wrap = inSteps(func(_ *provider.Object, step *provider.Step) {
		if run := step.Run; run != nil && env != nil {
			step.Run = func(ctx context.Context, stack provider.Env) error {
				err := run(ctx, stack)
				once.Do(func() { err = errors.Join(err, change(ctx, env)) })
				return err
			}
		}
	})
	return s
}

// filtered is a zone that does something else with each write.
type filtered struct {
	dns.Zone
	filter func([]dns.Change) []dns.Change
}

func (f filtered) Apply(ctx context.Context, changes []dns.Change) (dns.Receipt, error) {
	return f.Zone.Apply(ctx, f.filter(slices.Clone(changes)))
}

// filtering puts the scenario in an own zone, whose writes after Before go through a filter.
func filtering(s Scenario, filter func(*Env, []dns.Change) []dns.Change) Scenario {
	s.Drift = func(env *Env) error {
		own := env.zones[0].open(new(audit.Log))
		env.zones[0].open = func(*audit.Log) dns.Zone {
			return filtered{own, func(changes []dns.Change) []dns.Change { return filter(env, changes) }}
		}
		return nil
	}
	return zoned(OwnDNS, s)
}

func dropping(drop func(dns.Change) bool) func(*Env, []dns.Change) []dns.Change {
	return func(_ *Env, changes []dns.Change) []dns.Change { return slices.DeleteFunc(changes, drop) }
}

func noEndpoint(p *frontdoor.Profile) { p.Endpoints, p.Domains, p.SecurityPolicies = nil, nil, nil }

func TestEachCheckOfRecordsCanFail(t *testing.T) {
	reweigh := Scenario{Before: door(), After: door(lessWeight)}
	shrink := Scenario{Before: door(), After: door(oneDomain)}
	theirs, validation := cname("theirs.example.com", "a.example.net"), cname("_0123abcd.example.com", "_4567.acm-validations.aws")
	cases := map[string]failing{
		"an orphaned marker": {
			filtering(shrink, dropping(func(c dns.Change) bool { return c.New == nil && strings.Contains(c.Old.Name, markerLabel) })),
			"end state: unwanted marker",
		},
		"a record whose marker went without it": {
			filtering(shrink, dropping(func(c dns.Change) bool { return c.New == nil && c.Old.Name == "b.example.com" })),
			"left without the stack's marker: b.example.com CNAME",
		},
		"an orphaned proof": {filtering(shrink, dropping(func(dns.Change) bool { return true })), "end state: unwanted record _dnsauth.b.example.com TXT"},
		"a record that is never made": {
			filtering(Scenario{Before: door(oneDomain), After: door()}, dropping(func(c dns.Change) bool { return c.New != nil && c.New.Type == dns.CNAME })),
			"end state: missing record b.example.com CNAME",
		},
		"a record that dangles in the end": {
			filtering(Scenario{Before: door(), After: door(noEndpoint), Hazards: interlock.Allow(interlock.MassDelete)}, dropping(func(dns.Change) bool { return true })),
			"a record dangles: a.example.com",
		},
		"a record that dangles for a while": {
			filtering(Scenario{Before: door(), After: door(noEndpoint), Hazards: interlock.Allow(interlock.MassDelete)}, func(env *Env, changes []dns.Change) []dns.Change {
				_ = env.Azure.Delete(doorID) // only the first write finds it
				return changes
			}),
			"a record dangled until it was next written",
		},
		"a validation record that is away for a while": {
			during(holding(validation, zoned(OwnDNS, reweigh)), func(ctx context.Context, env *Env) error {
				return errors.Join(put(ctx, env, validation, nil), put(ctx, env, nil, validation))
			}),
			"a validation record was changed or removed",
		},
		"a validation record that only the second world has": {func() Scenario {
			s := holding(validation, zoned(OwnDNS, reweigh))
			s.Drift = func(env *Env) error { return put(context.Background(), env, validation, nil) }
			return s
		}(), "end state: missing record _0123abcd"},
	}
	for _, service := range everyService {
		in := " in " + string(service)
		cases["a wrong TTL"+in] = failing{during(zoned(service, reweigh), func(ctx context.Context, env *Env) error {
			listed, err := env.Zone(zoneName).List(ctx)
			if err != nil {
				return err
			}
			was := listed[slices.IndexFunc(listed, func(r dns.Record) bool { return r.Name == "a.example.com" })]
			is := was
			is.TTL = time.Hour
			return put(ctx, env, &was, &is)
		}), "end state: unwanted record a.example.com"}
		cases["another owner's record changed"+in] = failing{during(holding(theirs, zoned(service, reweigh)), func(ctx context.Context, env *Env) error {
			return put(ctx, env, theirs, cname(theirs.Name, "b.example.net"))
		}), "another owner's record changed"}
		cases["a record with no marker"+in] = failing{
			during(zoned(service, reweigh), func(ctx context.Context, env *Env) error { return put(ctx, env, nil, theirs) }),
			"left without the stack's marker: theirs",
		}
		cases["a conflict"+in] = failing{during(holding(theirs, zoned(service, reweigh)), func(ctx context.Context, env *Env) error {
			if err := put(ctx, env, nil, cname(theirs.Name, "b.example.net")); !errors.Is(err, dns.ErrConflict) {
				return errors.Join(errors.New("no conflict"), err)
			}
			return nil
		}), "refused write:"}
	}
	expectFailures(t, cases)
}

func TestWritesToAZoneAreStopsToo(t *testing.T) {
	for _, service := range everyService {
		t.Run(string(service), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				r, err := newRunner(t.Context(), zoned(service, Scenario{Before: door(), After: door(oneDomain)}))
				if err != nil {
					t.Fatal(err)
				}
				outcome, err := r.run(t.Context())
				if err != nil {
					t.Fatal(err)
				}
				if pointed := outcome.caller.pointed(); len(pointed) > 0 {
					t.Errorf("the runner pointed %v", pointed)
				}
				ofDoor := len(slices.DeleteFunc(slices.Clone(outcome.AzureWrites), func(c azuresim.Call) bool { return !strings.Contains(c.Path, "Microsoft.Cdn") }))
				listed := len(outcome.AWSWrites) + len(outcome.AzureWrites)
				if stops, err := r.runStopped(t.Context()); err != nil || stops < listed || stops <= ofDoor || (listed > ofDoor) != (service != OwnDNS) {
					t.Errorf("%d stops for %d writes, %d of them to Front Door, error %v", stops, listed, ofDoor, err)
				}
			})
		})
	}
}

func TestRecordsMayChangeHandsAsThePlanSays(t *testing.T) {
	records := func(options frontdoor.RecordOptions) func(*frontdoor.Profile) {
		return func(p *frontdoor.Profile) { p.Domains[1].Records = options }
	}
	external, adopt := records(frontdoor.RecordOptions{External: true}), records(frontdoor.RecordOptions{Adopt: true})
	for name, s := range map[string]Scenario{
		"given up":            {Before: door(), After: door(external)},
		"always the caller's": {Before: door(oneDomain), After: door(external)},
		"adopted":             holding(cname("b.example.com", "old.example.net"), Scenario{Before: door(oneDomain), After: door(adopt), Hazards: interlock.Allow(interlock.Takeover)}),
	} {
		for _, service := range []DNSService{AzureDNS, OwnDNS} {
			t.Run(name+" in "+string(service), func(t *testing.T) {
				t.Parallel()
				s := zoned(service, s)
				s.NoStops, s.Check = true, wantServed("https://b.example.com/", true)
				Run(t, s)
			})
		}
	}
}

func wantServed(url string, want bool) func(*testing.T, *Outcome) {
	return func(t *testing.T, o *Outcome) {
		t.Helper()
		if got := o.World.Route(sim.Get(url)); len(got) != 1 || (got[0].Kind == sim.Served) != want {
			t.Errorf("%s: %v, want it served: %v", url, got, want)
		}
	}
}

func TestTheRunnerCreatesTheCallersProofs(t *testing.T) {
	background := door(func(p *frontdoor.Profile) { p.Domains[1].Background = true })
	for name, s := range map[string]Scenario{
		"for a host and its wildcard": {After: door(func(p *frontdoor.Profile) { p.Domains[1].Host = "*.a.example.com" }), Check: wantServed("https://x.a.example.com/", true)},
		"in the background":           {Before: door(oneDomain), After: background, Check: wantServed("https://b.example.com/", true)},
		"but for the background ones": {After: background, NoProofs: true, Check: func(t *testing.T, o *Outcome) {
			wantServed("https://a.example.com/", true)(t, o)
			wantServed("https://b.example.com/", false)(t, o)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s.NoStops = true
			Run(t, s)
		})
	}
}

func TestARefreshedTokenReplacesOnlyItsOwnPredecessor(t *testing.T) {
	env, err := newEnv(&Scenario{})
	if err != nil {
		t.Fatal(err)
	}
	const name = "_dnsauth.example.com"
	env.caller.prove(waiter{object: "apex"}, *text(name, "first"))
	env.caller.prove(waiter{object: "wildcard"}, *text(name, "other"))
	env.caller.prove(waiter{object: "apex"}, *text(name, "second"))
	if got := env.World.Records(name); len(got) != 1 || !slices.Equal(got[0].Values, []string{"other", "second"}) {
		t.Errorf("records = %v", got)
	}
}

func TestAConflictIsExcusedOnlyByALostReplyToTheSameWrite(t *testing.T) {
	sent := func(swap string, lost bool) write {
		return write{Stringer: ownCall{}, swap: swap, applied: true, lost: lost}
	}
	conflict := write{Stringer: ownCall{}, swap: "a", rejected: true, conflict: true}
	for name, c := range map[string]struct {
		writes  []write
		excused bool
	}{
		"after a lost reply":    {[]write{sent("a", true), sent("b", false), conflict}, true},
		"after a reply":         {[]write{sent("a", false), conflict}, false},
		"after another's":       {[]write{sent("b", true), conflict}, false},
		"after a later reply":   {[]write{sent("a", true), sent("a", false), conflict}, false},
		"before the lost reply": {[]write{conflict, sent("a", true)}, false},
		"another refusal":       {[]write{sent("a", true), {Stringer: ownCall{}, swap: "a", rejected: true}}, false},
	} {
		if err := checkRefusals(c.writes); (err == nil) != c.excused {
			t.Errorf("%s: error %v", name, err)
		}
	}
}

func TestALostReplyFromAZoneIsNoRefusal(t *testing.T) {
	for _, service := range []DNSService{Route53, AzureDNS} {
		t.Run(string(service), func(t *testing.T) {
			t.Parallel()
			var once sync.Once
			Run(t, zoned(service, Scenario{Before: door(oneDomain), After: door(), NoStops: true, Drift: func(env *Env) error {
				env.services[0].intercept(func(call fmt.Stringer, isWrite bool) (f fault) {
					if isWrite && !strings.Contains(call.String(), "Microsoft.Cdn") {
						once.Do(func() { f = loseReply })
					}
					return f
				})
				return nil
			}, Check: func(t *testing.T, o *Outcome) {
				if !slices.ContainsFunc(o.services[0].writes(), func(w write) bool { return w.lost }) {
					t.Error("no reply was lost")
				}
			}}))
		})
	}
}

func TestABadZoneIsRefused(t *testing.T) {
	for want, z := range map[string]Zone{"use Route53, AzureDNS or OwnDNS": {Name: zoneName}, "a zone's name": {"no name", AzureDNS}} {
		if _, err := newEnv(&Scenario{Zones: []Zone{z}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: error %v, want %q", z, err, want)
		}
	}
}
