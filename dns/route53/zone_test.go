package route53_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	sdk "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/route53"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

type fixture struct {
	*testing.T
	cloud *awssim.Cloud
	id    string
	zone  *route53.Zone
}

func simulate(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		cloud := awssim.New(sim.NewWorld(), nil)
		id := cloud.AddHostedZone("example.com")
		test(&fixture{t, cloud, id, route53.NewZone(cloud.Config(), "example.com", id, nil)})
	})
}

func set(name string, kind types.RRType, value string) types.ResourceRecordSet {
	return types.ResourceRecordSet{Name: &name, Type: kind, TTL: aws.Int64(60), ResourceRecords: []types.ResourceRecord{{Value: &value}}}
}

func record(name string, kind dns.Type, value string) dns.Record {
	return dns.Record{Name: name, Type: kind, TTL: time.Minute, Values: []string{value}}
}

// foreign changes a set as somebody else would. A deletion works only in the stored spelling.
func (f *fixture) foreign(action types.ChangeAction, s types.ResourceRecordSet) {
	f.Helper()
	_, err := sdk.NewFromConfig(f.cloud.Config()).ChangeResourceRecordSets(f.Context(), &sdk.ChangeResourceRecordSetsInput{
		HostedZoneId: aws.String(f.id), ChangeBatch: &types.ChangeBatch{Changes: []types.Change{{Action: action, ResourceRecordSet: &s}}},
	})
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) apply(changes ...dns.Change) dns.Receipt {
	f.Helper()
	receipt, err := f.zone.Apply(f.Context(), changes)
	if err != nil {
		f.Fatal(err)
	}
	return receipt
}

// list leaves out the records that a zone is made with.
func (f *fixture) list() []dns.Record {
	f.Helper()
	records, err := f.zone.List(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	return slices.DeleteFunc(records, func(r dns.Record) bool { return r.Type == dns.NS || r.Type == "SOA" })
}

func TestForeignSpellingsAreReadKeptAndDeleted(t *testing.T) {
	for name, c := range map[string]struct {
		set  types.ResourceRecordSet
		want dns.Record
	}{
		"case":     {set("WWW.Example.com", "CNAME", "Shop.Example.NET."), record("www.example.com", dns.CNAME, "shop.example.net")},
		"no dot":   {set("www.example.com.", "CNAME", "shop.example.net"), record("www.example.com", dns.CNAME, "shop.example.net")},
		"wildcard": {set(`\052.example.com`, "A", "192.0.2.1"), record("*.example.com", dns.A, "192.0.2.1")},
		"split":    {set("example.com", "TXT", `"v=spf1 " "\055all"`), record("example.com", dns.TXT, "v=spf1 -all")},
		"IPv6":     {set("example.com", "AAAA", "2001:0DB8:0:0:0:0:0:1"), record("example.com", dns.AAAA, "2001:db8::1")},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(f *fixture) { f.respects(c.set, c.want) })
		})
	}
	t.Run("dualstack", func(t *testing.T) {
		simulate(t, func(f *fixture) {
			out, err := elbv2.NewFromConfig(f.cloud.Config()).CreateLoadBalancer(f.Context(), &elbv2.CreateLoadBalancerInput{Name: aws.String("shop"), Subnets: awssim.Subnets()})
			if err != nil {
				f.Fatal(err)
			}
			name, zone := *out.LoadBalancers[0].DNSName, *out.LoadBalancers[0].CanonicalHostedZoneId
			f.respects(
				types.ResourceRecordSet{Name: aws.String("example.com"), Type: "A", AliasTarget: &types.AliasTarget{DNSName: aws.String("dualstack." + name), HostedZoneId: &zone}},
				dns.Record{Name: "example.com", Type: dns.A, Alias: dns.Alias{DNSName: name, HostedZoneID: zone}},
			)
		})
	})
}

// respects checks that a set is listed as a record, keeps its spelling when rewritten, and can be deleted.
func (f *fixture) respects(s types.ResourceRecordSet, want dns.Record) {
	f.foreign(types.ChangeActionCreate, s)
	f.apply(dns.Change{Old: &want, New: &want})
	if got := f.list(); len(got) != 1 || !got[0].Equal(want) {
		f.Errorf("got %+v", got)
	}
	f.foreign(types.ChangeActionDelete, s)
	f.foreign(types.ChangeActionCreate, s)
	if f.apply(dns.Change{Old: &want}); len(f.list()) != 0 {
		f.Errorf("%v is left", f.list())
	}
}

func TestWeightedRecordsAreListedAcrossPagesAndLeftAlone(t *testing.T) {
	simulate(t, func(f *fixture) {
		var want, got []string
		for i := range 12 {
			s := set("www.example.com", "A", "192.0.2.1")
			s.SetIdentifier, s.Weight = aws.String(fmt.Sprintf("v%02d", i)), aws.Int64(1)
			f.foreign(types.ChangeActionCreate, s)
			want = append(want, *s.SetIdentifier)
		}
		plain := record("www.example.com", dns.A, "192.0.2.1")
		for _, c := range []dns.Change{{Old: &plain}, {New: &plain}} {
			if _, err := f.zone.Apply(f.Context(), []dns.Change{c}); !errors.Is(err, dns.ErrConflict) {
				f.Errorf("got %v", err)
			}
		}
		for _, r := range f.list() {
			got = append(got, r.Variant)
		}
		if !slices.Equal(got, want) {
			f.Errorf("got %q", got)
		}
	})
}

func TestABatchSwapsTypesInAnyOrder(t *testing.T) {
	simulate(t, func(f *fixture) {
		cname, address := record("www.example.com", dns.CNAME, "example.net"), record("www.example.com", dns.A, "192.0.2.1")
		f.apply(dns.Change{New: &cname})
		f.apply(dns.Change{New: &address}, dns.Change{Old: &cname})
		if got := f.list(); len(got) != 1 || !got[0].Equal(address) {
			f.Errorf("got %v", got)
		}
	})
}

func TestAReceiptIsPendingAndThenInSync(t *testing.T) {
	simulate(t, func(f *fixture) {
		expect := func(receipt dns.Receipt, want bool) {
			f.Helper()
			if got, err := f.zone.InSync(f.Context(), receipt); got != want || err != nil || strings.Contains(string(receipt), "/") {
				f.Errorf("%s: got %t, %v", receipt, got, err)
			}
		}
		r := record("www.example.com", dns.A, "192.0.2.1")
		first := f.apply(dns.Change{New: &r})
		expect(first, false)
		time.Sleep(5 * time.Minute)
		expect(first, true)
		expect(f.apply(dns.Change{Old: &r, New: &r}), false)
		expect("C0FORGOTTEN", true)
		f.cloud.Intercept(func(awssim.Call) awssim.Fault { return awssim.Fail(403, "AccessDenied") })
		for _, receipt := range []dns.Receipt{first, "", "not/an id"} {
			if done, err := f.zone.InSync(f.Context(), receipt); done || err == nil {
				f.Errorf("%q: got %t, %v", receipt, done, err)
			}
		}
	})
}

func TestABurstOfWritesIsNeverRefused(t *testing.T) {
	simulate(t, func(f *fixture) {
		var callers sync.WaitGroup
		for i := range 100 {
			callers.Go(func() {
				r := record(fmt.Sprintf("h%d.example.com", i), dns.A, "192.0.2.1")
				for _, c := range []dns.Change{{New: &r}, {Old: &r}} {
					if _, err := f.zone.Apply(f.Context(), []dns.Change{c}); err != nil {
						f.Error(err)
					}
				}
			})
		}
		callers.Wait()
		for _, call := range f.cloud.Calls() {
			if call.Code != "" {
				f.Fatalf("refused: %s", call)
			}
		}
	})
}

func TestBadArgumentsAreReportedByList(t *testing.T) {
	simulate(t, func(f *fixture) {
		config, noRegion, noCredentials := f.cloud.Config(), f.cloud.Config(), f.cloud.Config()
		noRegion.Region, noCredentials.Credentials = "", nil
		for want, zone := range map[string]*route53.Zone{
			"name is required":       route53.NewZone(config, ".", f.id, nil),
			"not a hosted zone ID":   route53.NewZone(config, "example.com", "/hostedzone/", nil),
			"no region":              route53.NewZone(noRegion, "example.com", f.id, nil),
			"CallsPerSecond":         route53.NewZone(config, "example.com", f.id, &route53.Options{CallsPerSecond: -1}),
			"no credentials":         route53.NewZone(noCredentials, "example.com", f.id, nil),
			"NoSuchHostedZone":       route53.NewZone(config, "example.com", "Z0MISSING", nil),
			"is that of example.com": route53.NewZone(config, "shop.example.com", f.id, nil),
		} {
			if records, err := zone.List(f.Context()); records != nil || err == nil || !strings.Contains(err.Error(), want) {
				f.Errorf("got %v, want %q", err, want)
			}
		}
		invalid, r := route53.NewZone(noRegion, "example.com", f.id, nil), record("example.com", dns.A, "192.0.2.1")
		_, applying := invalid.Apply(f.Context(), []dns.Change{{New: &r}})
		if _, following := invalid.InSync(f.Context(), "C1"); applying == nil || following == nil {
			f.Errorf("got %v and %v", applying, following)
		}
	})
}

func TestNameAndIDHaveOneForm(t *testing.T) {
	for _, id := range []string{"Z123", "/hostedzone/Z123"} {
		zone := route53.NewZone(aws.Config{}, "Bücher.Example.", id, nil)
		if zone.Name() != "xn--bcher-kva.example" || zone.Traits() != (dns.Traits{ID: "Z123", Atomic: true, AWSAliases: true}) {
			t.Errorf("got %q, %+v", zone.Name(), zone.Traits())
		}
	}
}
