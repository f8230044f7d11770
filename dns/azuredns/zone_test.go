package azuredns_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/dns/armdns"
	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/azuredns"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

type fixture struct {
	*testing.T
	cloud *azuresim.Cloud
	id    string
	zone  *azuredns.Zone
	// other is somebody else's client.
	other *armdns.RecordSetsClient
}

func simulate(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t, cloud: azuresim.New(sim.NewWorld(), nil)}
		f.id = f.cloud.AddDNSZone("example.com")
		f.zone = f.open(f.id)
		var err error
		if f.other, err = armdns.NewRecordSetsClient(azuresim.Subscription, f.cloud.Credential(), f.cloud.ClientOptions()); err != nil {
			t.Fatal(err)
		}
		test(f)
	})
}

func (f *fixture) open(id string) *azuredns.Zone {
	return azuredns.NewZone(id, f.cloud.Credential(), &azuredns.Options{Client: f.cloud.ClientOptions()})
}

func (f *fixture) put(name string, kind armdns.RecordType, p armdns.RecordSetProperties) {
	f.Helper()
	p.TTL = new(int64(60))
	if _, err := f.other.CreateOrUpdate(f.Context(), azuresim.ResourceGroup, "example.com", name, kind, armdns.RecordSet{Properties: &p}, nil); err != nil {
		f.Error(err)
	}
}

func (f *fixture) get(name string, kind armdns.RecordType) *armdns.RecordSetProperties {
	f.Helper()
	set, err := f.other.Get(f.Context(), azuresim.ResourceGroup, "example.com", name, kind, nil)
	if err != nil {
		f.Fatal(err)
	}
	return set.Properties
}

func (f *fixture) try(old, r *dns.Record) error {
	_, err := f.zone.Apply(f.Context(), []dns.Change{{Old: old, New: r}})
	return err
}

func record(name string, kind dns.Type, values ...string) *dns.Record {
	return &dns.Record{Name: name, Type: kind, TTL: time.Minute, Values: values}
}

func TestForeignSpellingsAreReadAndDeleted(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.put("WWW", "CNAME", armdns.RecordSetProperties{CnameRecord: &armdns.CnameRecord{Cname: new("Shop.Example.NET.")}})
		f.put("*", "AAAA", armdns.RecordSetProperties{AaaaRecords: []*armdns.AaaaRecord{{IPv6Address: new("2001:0DB8:0:0:0:0:0:1")}}})
		f.put("@", "TXT", armdns.RecordSetProperties{TxtRecords: []*armdns.TxtRecord{{Value: []*string{new("v=spf1 "), new("-all")}}}})
		for _, want := range []*dns.Record{
			record("www.example.com", dns.CNAME, "shop.example.net"), record("*.example.com", dns.AAAA, "2001:db8::1"), record("example.com", dns.TXT, "v=spf1 -all"),
		} {
			if got, err := f.zone.List(f.Context()); !slices.ContainsFunc(got, want.Equal) {
				f.Errorf("%s is not in %v, %v", want, got, err)
			}
			if err := f.try(want, nil); err != nil {
				f.Error(err)
			}
		}
		if got, err := f.zone.List(f.Context()); len(got) != 2 {
			f.Errorf("got %v, %v", got, err)
		}
	})
}

func TestWhatOthersAddedSurvivesEvenBetweenOurReadAndWrite(t *testing.T) {
	simulate(t, func(f *fixture) {
		texts := []*armdns.TxtRecord{{Value: []*string{new("a"), new("b")}}}
		f.put("www", "TXT", armdns.RecordSetProperties{TxtRecords: texts, Metadata: map[string]*string{"Interlock": new("old")}})
		f.cloud.Intercept(func(c azuresim.Call) azuresim.Fault {
			if c.Write {
				f.cloud.Intercept(nil)
				f.put("www", "TXT", armdns.RecordSetProperties{TxtRecords: texts, Metadata: map[string]*string{"Interlock": new("old"), "team": new("Mail")}})
			}
			return azuresim.Fault{}
		})
		old, next := record("www.example.com", dns.TXT, "ab"), record("www.example.com", dns.TXT, "ab")
		old.Marker, next.Marker = "old", "new"
		if err := f.try(old, next); err != nil {
			f.Fatal(err)
		}
		got := f.get("www", "TXT")
		if diff := cmp.Diff(map[string]*string{"interlock": new("new"), "team": new("Mail")}, got.Metadata) + cmp.Diff(texts, got.TxtRecords); diff != "" {
			f.Error(diff)
		}
	})
}

func TestRetryAfterIsHonoured(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.cloud.Intercept(func(azuresim.Call) azuresim.Fault {
			f.cloud.Intercept(nil)
			return azuresim.Fail(http.StatusTooManyRequests, "TooManyRequests").RetryAfter(90 * time.Second)
		})
		err := f.try(nil, record("example.com", dns.A, "192.0.2.1"))
		if calls := f.cloud.Calls(); err != nil || len(calls) != 2 || calls[1].At.Sub(calls[0].At) < 90*time.Second {
			f.Errorf("got %v after %v", err, calls)
		}
	})
}

func TestWhatAzureCannotTakeIsNeverSent(t *testing.T) {
	simulate(t, func(f *fixture) {
		bad := []*dns.Record{record("www.example.com", dns.TXT, "\xff"), record("www.example.com", dns.CNAME, "a.example.net", "b.example.net")}
		for _, name := range []string{"a/b", "..", "a?b", "a#b", "%2a", "a b", "@", "", "a.*"} {
			bad = append(bad, record(name+".example.com", dns.A, "192.0.2.1"))
		}
		for _, r := range bad {
			if err := f.try(nil, r); err == nil || len(f.cloud.Calls()) > 0 {
				f.Fatalf("%s: got %v after %v", r, err, f.cloud.Calls())
			}
		}
	})
}

func TestBadArgumentsAreReportedAndAreNoConflict(t *testing.T) {
	simulate(t, func(f *fixture) {
		inGroup := func(group string) string {
			return "/subscriptions/" + azuresim.Subscription + "/resourceGroups/" + group + "/providers/Microsoft.Network/dnsZones/example.com"
		}
		f.cloud.AddResourceGroup("empty")
		for _, c := range []struct {
			zone *azuredns.Zone
			want string
		}{
			{f.open(""), "is not of the form"},
			{f.open("example.com"), "is not of the form"},
			{f.open(f.id + "/A/www"), "is not of the form"},
			{f.open(strings.Replace(inGroup("g"), "dnsZones", "privateDnsZones", 1)), "is not of the form"},
			{f.open(inGroup("g?x")), "not a valid name"},
			{f.open(inGroup("missing")), "status 404"},
			{f.open(inGroup("empty")), "status 404"},
			{azuredns.NewZone(f.id, nil, &azuredns.Options{Client: f.cloud.ClientOptions()}), "credential is required"},
		} {
			_, listing := c.zone.List(f.Context())
			_, applying := c.zone.Apply(f.Context(), []dns.Change{{Old: record("example.com", dns.A, "192.0.2.1")}})
			for _, err := range []error{listing, applying} {
				if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, dns.ErrConflict) {
					f.Errorf("got %v, want %q", err, c.want)
				}
			}
		}
	})
}

func TestNameAndIDHaveOneForm(t *testing.T) {
	zone := azuredns.NewZone("/subscriptions/S/resourcegroups/G/providers/microsoft.network/DNSZones/Example.COM.", nil, nil)
	want := dns.Traits{ID: "/subscriptions/s/resourcegroups/g/providers/microsoft.network/dnszones/example.com", Markers: true, AzureAliases: true}
	if zone.Name() != "example.com" || zone.Traits() != want {
		t.Errorf("got %q, %+v", zone.Name(), zone.Traits())
	}
}
