package dns_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/azuredns"
	"github.com/interlock/interlock/dns/route53"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/azuresim"
)

const apex = "example.com"

// mishap is what happens to one call, in terms that both clouds have.
type mishap string

const (
	none      mishap = ""
	lostReply mishap = "lost reply"
	cut       mishap = "cut connection"
	throttled mishap = "throttled"
	busy      mishap = "overlapping write"
	broken    mishap = "server error"
	denied    mishap = "denied"
)

// service is a simulated cloud with one zone.
type service struct {
	// open returns a client of its own, as another process would have.
	open func() dns.Zone
	// intercept has decide choose the mishap of each call.
	intercept func(decide func(write bool) mishap)
	// writes counts those that reached the cloud, refused or not.
	writes func() int
	// alias makes a resource with the name target, and returns a record that points at it.
	alias func(name, target string) dns.Record
}

func newRoute53(t *testing.T, seed uint64) service {
	cloud := awssim.New(sim.NewWorld(), &awssim.Options{Seed: seed})
	id := cloud.AddHostedZone(apex)
	faults := map[mishap]awssim.Fault{
		lostReply: awssim.LoseReply(), cut: awssim.CutConnection(),
		throttled: awssim.Fail(http.StatusBadRequest, "Throttling"),
		busy:      awssim.Fail(http.StatusBadRequest, "PriorRequestNotComplete"),
		broken:    awssim.Fail(http.StatusServiceUnavailable, "ServiceUnavailable"),
		denied:    awssim.Fail(http.StatusForbidden, "AccessDenied"),
	}
	return service{
		open: func() dns.Zone { return route53.NewZone(cloud.Config(), "Example.COM.", id, nil) },
		intercept: func(decide func(bool) mishap) {
			cloud.Intercept(func(c awssim.Call) awssim.Fault { return faults[decide(c.Write)] })
		},
		writes: func() int { return len(slices.DeleteFunc(cloud.Calls(), func(c awssim.Call) bool { return !c.Write })) },
		alias: func(name, target string) dns.Record {
			out, err := elbv2.NewFromConfig(cloud.Config()).CreateLoadBalancer(t.Context(), &elbv2.CreateLoadBalancerInput{Name: &target, Subnets: awssim.Subnets()})
			if err != nil {
				t.Fatal(err)
			}
			balancer := out.LoadBalancers[0]
			return dns.Record{Name: name, Type: dns.A, Alias: dns.Alias{DNSName: *balancer.DNSName, HostedZoneID: *balancer.CanonicalHostedZoneId, EvaluateHealth: true}}
		},
	}
}

func newAzureDNS(t *testing.T, seed uint64) service {
	cloud := azuresim.New(sim.NewWorld(), &azuresim.Options{Seed: seed})
	id := cloud.AddDNSZone(apex)
	faults := map[mishap]azuresim.Fault{
		lostReply: azuresim.LoseReply(), cut: azuresim.CutConnection(),
		throttled: azuresim.Fail(http.StatusTooManyRequests, "TooManyRequests").RetryAfter(7 * time.Second),
		busy:      azuresim.Fail(http.StatusConflict, "AnotherOperationInProgress"),
		broken:    azuresim.Fail(http.StatusServiceUnavailable, "ServiceUnavailable"),
		denied:    azuresim.Fail(http.StatusForbidden, "AuthorizationFailed"),
	}
	return service{
		open: func() dns.Zone {
			return azuredns.NewZone(id, cloud.Credential(), &azuredns.Options{Client: cloud.ClientOptions()})
		},
		intercept: func(decide func(bool) mishap) {
			cloud.Intercept(func(c azuresim.Call) azuresim.Fault { return faults[decide(c.Write)] })
		},
		writes: func() int {
			return len(slices.DeleteFunc(cloud.Calls(), func(c azuresim.Call) bool { return !c.Write }))
		},
		alias: func(name, target string) dns.Record {
			profile := "/subscriptions/" + azuresim.Subscription + "/resourceGroups/" + azuresim.ResourceGroup + "/providers/Microsoft.Cdn/profiles/" + target
			endpoint := profile + "/afdEndpoints/" + target
			if err := errors.Join(
				cloud.Put(profile, `{"location":"global","sku":{"name":"Standard_AzureFrontDoor"}}`),
				cloud.Put(endpoint, `{"location":"global"}`),
			); err != nil {
				t.Fatal(err)
			}
			return dns.Record{Name: name, Type: dns.A, TTL: time.Minute, Alias: dns.Alias{ResourceID: strings.ToLower(endpoint)}}
		},
	}
}

// fixture is one test's zone.
type fixture struct {
	*testing.T
	service
	zone   dns.Zone
	traits dns.Traits
}

// conform runs a test on each kind of zone, in virtual time.
func conform(t *testing.T, seed uint64, test func(*fixture)) {
	for name, start := range map[string]func(*testing.T, uint64) service{"route53": newRoute53, "azuredns": newAzureDNS} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := &fixture{T: t, service: start(t, seed)}
				f.zone = f.open()
				f.traits = f.zone.(dns.Described).Traits()
				test(f)
			})
		})
	}
}

func record(name string, kind dns.Type, values ...string) dns.Record {
	return dns.Record{Name: strings.TrimPrefix(name+"."+apex, "."), Type: kind, TTL: time.Minute, Values: values}
}

func create(r dns.Record) dns.Change       { return dns.Change{New: &r} }
func remove(r dns.Record) dns.Change       { return dns.Change{Old: &r} }
func replace(old, r dns.Record) dns.Change { return dns.Change{Old: &old, New: &r} }

func (f *fixture) try(changes ...dns.Change) error {
	_, err := f.zone.Apply(f.Context(), changes)
	return err
}

func (f *fixture) apply(changes ...dns.Change) {
	f.Helper()
	if err := f.try(changes...); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) conflicts(changes ...dns.Change) {
	f.Helper()
	if err := f.try(changes...); !errors.Is(err, dns.ErrConflict) {
		f.Errorf("got %v, want a conflict", err)
	}
}

// holds checks all that a new client lists, besides the records that a zone is made with.
func (f *fixture) holds(want ...dns.Record) {
	f.Helper()
	got, err := f.open().List(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	got = slices.DeleteFunc(got, func(r dns.Record) bool { return r.Name == apex && (r.Type == dns.NS || r.Type == "SOA") })
	order := func(a, b dns.Record) int { return strings.Compare(a.String(), b.String()) }
	if diff := cmp.Diff(slices.SortedFunc(slices.Values(want), order), slices.SortedFunc(slices.Values(got), order)); diff != "" {
		f.Errorf("the zone differs (-want +got):\n%s", diff)
	}
}

// suffer gives the next writes, or the next reads, these mishaps in turn.
func (f *fixture) suffer(writes bool, mishaps ...mishap) {
	var mu sync.Mutex
	f.intercept(func(write bool) (next mishap) {
		mu.Lock()
		defer mu.Unlock()
		if write == writes && len(mishaps) > 0 {
			next, mishaps = mishaps[0], mishaps[1:]
		}
		return next
	})
}
