package azuresim_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/frontdoor/armfrontdoor/v2"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (f fixture) clients() *armcdn.ClientFactory {
	return must(armcdn.NewClientFactory(azuresim.Subscription, f.cloud.Credential(), f.cloud.ClientOptions()))
}

func TestTheSDKFollowsOperations(t *testing.T) {
	run(t, nil, func(f fixture) {
		ctx, rg := f.Context(), azuresim.ResourceGroup
		origins := f.clients().NewAFDOriginsClient()
		origin := armcdn.AFDOrigin{Properties: &armcdn.AFDOriginProperties{HostName: new("two.example.net")}}
		created := must(must(origins.BeginCreate(ctx, rg, "shop", "app", "two", origin, nil)).PollUntilDone(ctx, nil))
		f.equal(*created.Properties.ProvisioningState, armcdn.AfdProvisioningStateSucceeded)

		f.cloud.FailNextOperation(nil, "Boom", "It broke.", false)
		_, err := must(origins.BeginDelete(ctx, rg, "shop", "app", "two", nil)).PollUntilDone(ctx, nil)
		if failure, ok := errors.AsType[*azcore.ResponseError](err); !ok || failure.StatusCode != 200 || failure.ErrorCode != "Boom" {
			f.Errorf("got %v, want Boom inside a 200", err)
		}
		must(must(origins.BeginDelete(ctx, rg, "shop", "app", "two", nil)).PollUntilDone(ctx, nil))
		f.want(404, "GET", origin2, "")

		upgrade := armcdn.ProfileUpgradeParameters{WafMappingList: []*armcdn.ProfileChangeSKUWafMapping{}}
		upgraded := must(must(f.clients().NewAFDProfilesClient().BeginUpgrade(ctx, rg, "shop", upgrade, nil)).PollUntilDone(ctx, nil))
		f.equal(*upgraded.SKU.Name, armcdn.SKUNamePremiumAzureFrontDoor)
	})
}

func TestTheSDKManagesWAFPolicies(t *testing.T) {
	run(t, nil, func(f fixture) {
		ctx := f.Context()
		f.cloud.AddResourceGroup("shared")
		client := must(armfrontdoor.NewPoliciesClient(azuresim.Subscription, f.cloud.Credential(), f.cloud.ClientOptions()))
		policy := armfrontdoor.WebApplicationFirewallPolicy{Location: new("global")}
		must(must(client.BeginCreateOrUpdate(ctx, "shared", "waf", policy, nil)).PollUntilDone(ctx, nil))
		tags := armfrontdoor.TagsObject{Tags: map[string]*string{"a": new("b")}}
		must(must(client.BeginUpdate(ctx, "shared", "waf", tags, nil)).PollUntilDone(ctx, nil))
		f.equal(*must(client.NewListPager("shared", nil).NextPage(ctx)).Value[0].Tags["a"], "b")
		must(must(client.BeginDelete(ctx, "shared", "waf", nil)).PollUntilDone(ctx, nil))
		f.equal(len(must(client.NewListPager("shared", nil).NextPage(ctx)).Value), 0)
	})
}

func TestPagesAreShuffledAndSurviveDeletions(t *testing.T) {
	run(t, nil, func(f fixture) {
		for i := range 11 {
			f.put(fmt.Sprintf("ruleSets/s%02d", i), "")
		}
		var names []string
		pages := 0
		for pager := f.clients().NewRuleSetsClient().NewListByProfilePager(azuresim.ResourceGroup, "shop", nil); pager.More(); pages++ {
			for _, set := range must(pager.NextPage(f.Context())).Value {
				f.equal(f.lastCall().NextPage, pages > 0)
				if names = append(names, *set.Name); *set.Name != "set" {
					f.equal(f.cloud.Delete(*set.ID), nil)
				}
			}
		}
		f.equal(pages, 3)
		f.equal(slices.IsSorted(names), false)
		slices.Sort(names)
		f.equal(len(slices.Compact(names)), 12)
	})
}

func TestThrottling(t *testing.T) {
	timing := &azuresim.Timing{ThrottlePenalty: 75 * time.Second}
	run(t, &azuresim.Options{Timing: timing}, func(f fixture) {
		for range 249 { // the fixture has made one read
			f.get(profile)
		}
		f.equal(f.want(429, "GET", profile, "").header.Get("Retry-After"), "75")
		f.equal(f.lastCall().Refusal, azuresim.Transient)
		f.want(201, "PUT", "ruleSets/two", "")
		time.Sleep(time.Minute)
		f.equal(f.want(429, "GET", profile, "").header.Get("Retry-After"), "15")
		time.Sleep(15 * time.Second)
		f.get(profile)
	})
}

func TestFaults(t *testing.T) {
	run(t, nil, func(f fixture) {
		inject := func(fault azuresim.Fault) { f.cloud.Intercept(func(azuresim.Call) azuresim.Fault { return fault }) }
		inject(azuresim.Fail(503, "Busy").RetryAfter(2 * time.Minute))
		f.equal(f.want(503, "PUT", "ruleSets/two", "").header.Get("Retry-After"), "120")
		for _, c := range []struct {
			fault azuresim.Fault
			name  string
		}{{azuresim.CutConnection(), ""}, {azuresim.LoseReply(), "two"}} {
			inject(c.fault)
			if _, err := f.try("PUT", "ruleSets/two", ""); err == nil {
				f.Error("a reply arrived")
			}
			f.equal(f.resource("ruleSets/two").Name, c.name)
		}
	})
}

func TestACancelledCallIsNotServed(t *testing.T) {
	run(t, nil, func(f fixture) {
		ctx, cancel := context.WithTimeout(f.Context(), time.Millisecond)
		defer cancel()
		_, err := f.clients().NewRuleSetsClient().Create(ctx, azuresim.ResourceGroup, "shop", "two", nil)
		f.equal(errors.Is(err, context.DeadlineExceeded), true)
		f.equal(f.resource("ruleSets/two").Name, "")
	})
}

func TestOverASocket(t *testing.T) {
	c := azuresim.New(sim.NewWorld(), &azuresim.Options{Timing: &azuresim.Timing{}})
	server := httptest.NewTLSServer(c)
	defer server.Close()

	resp := must(server.Client().Get(server.URL + cdn + "?api-version=2024-02-01"))
	if err := resp.Body.Close(); err != nil || resp.StatusCode != 401 {
		t.Errorf("with no token: got %d, %v", resp.StatusCode, err)
	}

	opts := c.ClientOptions()
	opts.Transport = server.Client()
	opts.Cloud.Services[cloud.ResourceManager] = cloud.ServiceConfiguration{Endpoint: server.URL, Audience: server.URL}
	client := must(armcdn.NewProfilesClient(azuresim.Subscription, c.Credential(), opts))
	body := armcdn.Profile{Location: new("global"), SKU: &armcdn.SKU{Name: new(armcdn.SKUNameStandardAzureFrontDoor)}}
	got := must(must(client.BeginCreate(t.Context(), azuresim.ResourceGroup, "shop", body, nil)).PollUntilDone(t.Context(), nil))
	if *got.Properties.ResourceState != armcdn.ProfileResourceStateActive {
		t.Errorf("the profile is %s", *got.Properties.ResourceState)
	}
}
