package azuresim_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/dns/armdns"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

const (
	rg       = azuresim.ResourceGroup
	zoneName = "example.org"
	zone     = group + "/providers/Microsoft.Network/dnszones/" + zoneName
	ttl      = `"TTL": 300`
	toWeb    = `"targetResource": {"id": "~/afdEndpoints/web"}`
	toOther  = `"CNAMERecord": {"cname": "other.example.net"}`
	oneA     = `"ARecords": [{"ipv4Address": "192.0.2.1"}]`
)

// dnsClients adds the zone, and returns clients that do not retry.
func (f fixture) dnsClients() *armdns.ClientFactory {
	f.Helper()
	f.equal(f.cloud.AddDNSZone("Example.ORG."), zone)
	opts := f.cloud.ClientOptions()
	opts.Retry.MaxRetries = -1
	clients, err := armdns.NewClientFactory(azuresim.Subscription, f.cloud.Credential(), opts)
	f.ok(err)
	return clients
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func statusOf(err error) string {
	var refusal *azcore.ResponseError
	if errors.As(err, &refusal) {
		return fmt.Sprint(refusal.StatusCode, " ", refusal.ErrorCode)
	}
	return fmt.Sprint(err)
}

func txt(values ...string) armdns.RecordSet {
	set := armdns.RecordSet{Properties: &armdns.RecordSetProperties{TTL: to.Ptr[int64](300)}}
	for _, value := range values {
		set.Properties.TxtRecords = append(set.Properties.TxtRecords, &armdns.TxtRecord{Value: to.SliceOfPtrs(strings.Split(value, "|")...)})
	}
	return set
}

func TestRecordSetsAreComparedAndSwapped(t *testing.T) {
	run(t, nil, func(f fixture) {
		sets, ctx, inventory := f.dnsClients().NewRecordSetsClient(), f.Context(), len(f.cloud.Inventory())
		put := func(opts armdns.RecordSetsClientCreateOrUpdateOptions) (*string, string) {
			r, err := sets.CreateOrUpdate(ctx, rg, zoneName, "Note", armdns.RecordTypeTXT, txt("b|c", "a"), &opts)
			return r.Etag, statusOf(err)
		}
		remove := func(etag *string) string {
			_, err := sets.Delete(ctx, rg, zoneName, "note", armdns.RecordTypeTXT, &armdns.RecordSetsClientDeleteOptions{IfMatch: etag})
			return statusOf(err)
		}
		const stale, fine = "412 PreconditionFailed", "<nil>"
		first, status := put(armdns.RecordSetsClientCreateOrUpdateOptions{IfNoneMatch: to.Ptr("*")})
		f.equal(status, fine)
		_, status = put(armdns.RecordSetsClientCreateOrUpdateOptions{IfNoneMatch: to.Ptr("*")})
		f.equal(status, stale)
		second, status := put(armdns.RecordSetsClientCreateOrUpdateOptions{IfMatch: first})
		f.equal(status, fine)
		_, status = put(armdns.RecordSetsClientCreateOrUpdateOptions{IfMatch: first})
		f.equal(status, stale)

		marked := armdns.RecordSet{Properties: &armdns.RecordSetProperties{Metadata: map[string]*string{"owner": to.Ptr("me"), "a b": to.Ptr("lost")}}}
		third, err := sets.Update(ctx, rg, zoneName, "NOTE", armdns.RecordTypeTXT, marked, &armdns.RecordSetsClientUpdateOptions{IfMatch: second})
		f.ok(err)
		f.equal(*third.Properties.Fqdn, "Note.example.org.")
		want := []azuresim.DNSRecord{{
			Zone: zoneName, Name: "note.example.org", Type: "TXT", TTL: 5 * time.Minute,
			Values: []string{"a", "bc"}, Metadata: map[string]string{"owner": "me"},
		}}
		if got := f.cloud.DNSRecords(); !reflect.DeepEqual(got, want) {
			f.Errorf("got %v, want %v", got, want)
		}
		f.equal(len(f.cloud.Inventory()), inventory)

		f.equal(remove(second), stale)
		f.equal(remove(third.Etag), fine)
		f.equal(remove(third.Etag), stale)
		f.equal(remove(nil), fine)
		f.equal(f.lastCall().Status, 204)
		_, err = sets.Update(ctx, rg, zoneName, "note", armdns.RecordTypeTXT, marked, nil)
		f.equal(statusOf(err), "404 NotFound")
	})
}

func TestBadRecordSetsAreRefused(t *testing.T) {
	texts := func(n, length int) string {
		var records []string
		for i := range n {
			records = append(records, fmt.Sprintf(`{"value": ["%0*d"]}`, length, i))
		}
		return props(ttl, `"TXTRecords": [`+strings.Join(records, ",")+`]`)
	}
	limits := map[azuresim.Limit]int{azuresim.LimitAliasesPerEndpoint: 1, azuresim.LimitRecordSetsPerZone: 5}
	run(t, &azuresim.Options{Limits: limits}, func(f fixture) {
		f.cloud.AddDNSZone(zoneName)
		f.put(zone+"/CNAME/c", props(ttl, toOther))
		f.put(zone+"/TXT/t", texts(1, 255))
		f.put(zone+"/A/@", props(ttl, toWeb))
		f.put(zone+"/A/@", props(ttl, toWeb))
		before := fmt.Sprint(f.cloud.DNSRecords())
		for _, c := range []struct {
			status                      int
			method, path, body, message string
		}{
			{400, "PUT", "CNAME/@", props(ttl, toOther), "apex"},
			{409, "PUT", "CNAME/T", props(ttl, toOther), "cannot share"},
			{409, "PUT", "A/c", props(ttl, oneA), "cannot share"},
			{400, "PUT", "TXT/t", texts(1, 256), "up to 255"},
			{400, "PUT", "TXT/t", texts(17, 255), "up to 4096"},
			{400, "PUT", "TXT/t", texts(21, 2), "records-per-set"},
			{400, "PUT", "TXT/t", props(ttl, `"TXTRecords": [{"value": ["a"]}, {"value": ["a"]}]`), "twice"},
			{400, "PUT", "TXT/t", props(ttl, oneA), "cannot have ARecords"},
			{400, "PUT", "TXT/t", props(ttl, toWeb), "cannot be an alias"},
			{400, "PUT", "TXT/t", props(ttl, `"metadata": {"a": 1}`), "wrong type"},
			{400, "PUT", "A/a", props(oneA), "TTL' is required"},
			{400, "PUT", "A/a", props(ttl, `"ARecords": [{"ipv4Address": "a.example.net"}]`), "address"},
			{400, "PUT", "CNAME/c", props(ttl, `"CNAMERecord": {"cname": "a b"}`), "is invalid"},
			{400, "PUT", "A/a.*", props(ttl, oneA), "not valid"},
			{400, "PUT", "A/a.", props(ttl, oneA), "not valid"},
			{400, "PUT", "A/bücher", props(ttl, oneA), "not valid"},
			{400, "PUT", "SPF/a", props(ttl), "not valid"},
			{400, "PATCH", "A/@", props(oneA), "both"},
			{400, "PUT", "A/a", props(ttl, `"targetResource": {"id": "~/afdEndpoints/none"}`), "not an existing"},
			{400, "PUT", "A/a", props(ttl, `"targetResource": {"id": "~"}`), "not an existing"},
			{400, "PUT", "A/a", props(ttl, toWeb), "aliases-per-endpoint"},
			{400, "PUT", "A/a", props(ttl, oneA), "record-sets-per-zone"},
			{400, "PUT", "NS/@", props(ttl), "name servers"},
			{400, "DELETE", "NS/@", "", "cannot be deleted"},
			{400, "DELETE", "SOA/@", "", "cannot be deleted"},
		} {
			f.contains(f.want(c.status, c.method, zone+"/"+c.path, c.body).at("message"), c.message)
			f.equal(f.lastCall().Refusal, azuresim.Rejected)
		}
		f.equal(fmt.Sprint(f.cloud.DNSRecords()), before)
	})
}

func TestRecordSetsAreListedInPages(t *testing.T) {
	run(t, &azuresim.Options{PageSize: 2}, func(f fixture) {
		clients := f.dnsClients()
		sets := clients.NewRecordSetsClient()
		for _, name := range []string{"@", "*", "*.sub", "a.sub", "b.sub", "sub"} {
			_, err := sets.CreateOrUpdate(f.Context(), rg, zoneName, name, armdns.RecordTypeTXT, txt("x"), nil)
			f.ok(err)
		}
		var names []string
		add := func(page armdns.RecordSetListResult, err error) {
			f.ok(err)
			f.equal(len(page.Value) <= 2, true)
			for _, set := range page.Value {
				names = append(names, *set.Name)
			}
		}
		listed := func(want string) {
			f.Helper()
			slices.Sort(names)
			f.equal(strings.Join(names, " "), want)
			names = nil
		}
		for pager := sets.NewListAllByDNSZonePager(rg, zoneName, nil); pager.More(); {
			page, err := pager.NextPage(f.Context())
			add(page.RecordSetListResult, err)
		}
		listed("* *.sub @ @ @ a.sub b.sub sub")
		for pager := sets.NewListByTypePager(rg, zoneName, armdns.RecordTypeTXT, nil); pager.More(); {
			page, err := pager.NextPage(f.Context())
			add(page.RecordSetListResult, err)
		}
		listed("* *.sub @ a.sub b.sub sub")
		below := &armdns.RecordSetsClientListByDNSZoneOptions{Recordsetnamesuffix: to.Ptr("sub"), Top: to.Ptr[int32](1)}
		for pager := sets.NewListByDNSZonePager(rg, zoneName, below); pager.More(); {
			page, err := pager.NextPage(f.Context())
			add(page.RecordSetListResult, err)
			f.equal(len(page.Value), 1)
		}
		listed("*.sub a.sub b.sub")

		got, err := clients.NewZonesClient().Get(f.Context(), rg, zoneName, nil)
		f.ok(err)
		f.equal(*got.Properties.NumberOfRecordSets, int64(8))
	})
}

func TestOverlappingWritesToOneRecordSetConflict(t *testing.T) {
	run(t, nil, func(f fixture) {
		sets := f.dnsClients().NewRecordSetsClient()
		var wg sync.WaitGroup
		statuses := make([]string, 3)
		for i, name := range []string{"a", "a", "b"} {
			wg.Go(func() {
				_, err := sets.CreateOrUpdate(f.Context(), rg, zoneName, name, armdns.RecordTypeTXT, txt("x"), nil)
				statuses[i] = statusOf(err)
			})
		}
		wg.Wait()
		slices.Sort(statuses)
		f.equal(fmt.Sprint(statuses), "[409 Conflict <nil> <nil>]")
		f.equal(slices.ContainsFunc(f.cloud.Calls(), func(c azuresim.Call) bool { return c.Refusal == azuresim.Transient }), true)
	})
}

func TestAZoneThrottlesListingsAndMeetsFaults(t *testing.T) {
	run(t, &azuresim.Options{Timing: &azuresim.Timing{}}, func(f fixture) {
		f.cloud.AddDNSZone(zoneName)
		for range 60 {
			f.get(zone + "/all")
		}
		f.equal(f.want(429, "GET", zone+"/all", "").header.Get("Retry-After"), "2")
		f.get(zone + "/SOA/@")
		f.cloud.SetThrottling(false)
		f.get(zone + "/all")
		f.cloud.SetThrottling(true)
		f.want(429, "GET", zone+"/all", "")

		f.cloud.Intercept(func(azuresim.Call) azuresim.Fault { return azuresim.LoseReply() })
		_, err := f.try("PUT", zone+"/A/a", props(ttl, oneA))
		f.contains(fmt.Sprint(err), "connection reset")
		f.equal(len(f.cloud.DNSRecords()), 1)
	})
}

func TestWritesReachTheWorldLateAndInOrder(t *testing.T) {
	run(t, nil, func(f fixture) {
		sets := f.dnsClients().NewRecordSetsClient()
		for i := range 20 {
			_, err := sets.CreateOrUpdate(f.Context(), rg, zoneName, "a", armdns.RecordTypeTXT, txt(fmt.Sprint("v|", i)), nil)
			f.ok(err)
		}
		f.want(201, "PUT", zone+"/A/a", props(ttl, oneA))
		time.Sleep(40 * time.Second)
		f.equal(len(f.world.Records("a.example.org")), 0)
		time.Sleep(20 * time.Second)
		f.equal(fmt.Sprint(f.world.Records("a.example.org")), "[{A [192.0.2.1] 5m0s} {TXT [v19] 5m0s}]")
		f.ok(f.cloud.Delete(zone + "/TXT/a"))
		f.equal(fmt.Sprint(f.world.Records("a.example.org")), "[{A [192.0.2.1] 5m0s}]")

		f.cloud.AddDNSZone("sub." + zoneName)
		f.put(zone+"/A/a.sub", props(ttl, oneA))
		f.equal(len(f.world.Records("a.sub.example.org")), 0)
	})
}

func TestAnAliasIsEmptiedWithItsTarget(t *testing.T) {
	for _, deleted := range []string{"afdEndpoints/web", profile} {
		run(t, nil, func(f fixture) {
			f.cloud.AddDNSZone(zoneName)
			f.put(zone+"/A/@", props(ttl, toWeb, `"metadata": {"owner": "me"}`))
			f.equal(fmt.Sprint(f.world.Records(zoneName)), fmt.Sprint([]sim.Record{{Type: sim.A, Values: []string{f.endpointHost()}, TTL: 5 * time.Minute}}))
			f.equal(f.cloud.DNSRecords()[0].TargetResource, strings.ToLower(id("afdEndpoints/web")))
			etag := f.get(zone + "/A/@").at("etag")

			f.ok(f.cloud.Delete(id(deleted)))
			emptied := f.get(zone + "/A/@")
			f.equal(emptied.at("properties.targetResource"), "{}")
			f.equal(emptied.at("properties.metadata.owner"), "me")
			f.equal(emptied.at("etag") == etag, false)
			f.equal(len(f.world.Records(zoneName)), 0)
		})
	}
}
