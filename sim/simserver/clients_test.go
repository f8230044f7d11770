package simserver_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/dns/armdns"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"golang.org/x/sync/errgroup"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/azuredns"
	"github.com/interlock/interlock/dns/route53"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/simserver"
)

func TestAStackConvergesThroughTheSockets(t *testing.T) {
	t.Parallel()
	f := start(t, &simserver.Options{Speed: 1000})
	wait := func(name string) time.Duration { return must(time.ParseDuration(f.env[name])) }
	stack := must(interlock.New(interlock.Config{
		Name: "shop",
		Providers: []provider.Provider{
			elb.NewProvider(f.awsConfig(), &elb.Options{Propagation: wait("SIM_AWS_PROPAGATION")}),
			frontdoor.NewProvider(f.env["AZURE_SUBSCRIPTION_ID"], f.env["AZURE_RESOURCE_GROUP"], f.credential(),
				&frontdoor.Options{Client: f.azureOptions(), Propagation: wait("SIM_AZURE_PROPAGATION")}),
		},
		Zones: []dns.Zone{
			route53.NewZone(f.awsConfig(), "example.com", f.env["SIM_ROUTE53_ZONE_ID"], nil),
			azuredns.NewZone(f.env["SIM_AZURE_DNS_ZONE_ID"], f.credential(), &azuredns.Options{Client: f.azureOptions(), Spread: wait("SIM_DNS_SPREAD")}),
		},
	}))
	balancer := elb.Spec{
		Certificates: []elb.Certificate{{Name: "api", Hosts: []string{"api.example.com"}}},
		TargetGroups: []elb.TargetGroup{{Name: "app", VPC: f.env["SIM_VPC"], Port: 8080, Targets: elb.IPs("10.0.1.7")}},
		LoadBalancers: []elb.LoadBalancer{{
			Name: "web", Scheme: elb.InternetFacing, Subnets: strings.Split(f.env["SIM_SUBNETS"], ","), Hosts: []string{"api.example.com"},
			Listeners: []elb.Listener{{Port: 443, Certificate: elb.ManagedCertificate("api"), Default: elb.Forward("app")}},
		}},
	}
	door := frontdoor.Spec{Profiles: []frontdoor.Profile{{
		Name:         "shop",
		Domains:      []frontdoor.Domain{{Host: "shop.example.net"}},
		OriginGroups: []frontdoor.OriginGroup{{Name: "aws", Origins: []frontdoor.Origin{{Name: "web", Host: elb.DNSName("web"), SkipCertificateNameCheck: true}}}},
		Endpoints:    []frontdoor.Endpoint{{Name: "web", Routes: []frontdoor.Route{{Name: "site", AllDomains: true, OriginGroup: "aws"}}}},
	}}}

	must(stack.Apply(t.Context(), must(stack.Plan(t.Context(), balancer, door)), nil))
	if plan := must(stack.Plan(t.Context(), balancer, door)); !plan.Empty() {
		t.Errorf("the next plan is\n%s", plan)
	}
	f.server.World().Settle()
	for _, url := range []string{"https://api.example.com/", "https://shop.example.net/"} {
		if got := f.server.World().Route(sim.Get(url)); len(got) != 1 || got[0].Kind != sim.Served {
			t.Errorf("%s is %v", url, got)
		}
	}
}

func TestTheAzureSDKWorksInAnotherSubscription(t *testing.T) {
	t.Parallel()
	const subscription = "12345678-aaaa-bbbb-cccc-123456789012"
	f, ctx := start(t, &simserver.Options{Speed: 1000}), t.Context()
	f.env["AZURE_TENANT_ID"], f.env["AZURE_CLIENT_ID"], f.env["AZURE_CLIENT_SECRET"] = "contoso.example", "anyone", "anything"
	profiles := must(armcdn.NewProfilesClient(subscription, f.credential(), f.azureOptions()))
	create := func(name string) error {
		body := armcdn.Profile{Location: new("global"), SKU: &armcdn.SKU{Name: new(armcdn.SKUNameStandardAzureFrontDoor)}}
		poller, err := profiles.BeginCreate(ctx, "mine", name, body, nil)
		if err == nil {
			_, err = poller.PollUntilDone(ctx, nil)
		}
		return err
	}
	if refusal, ok := errors.AsType[*azcore.ResponseError](create("early")); !ok || refusal.ErrorCode != "ResourceGroupNotFound" {
		t.Fatalf("got %v, want ResourceGroupNotFound", refusal)
	}

	group := f.azureURL() + "/subscriptions/" + subscription + "/resourcegroups/mine" + version
	f.want(404, "", "HEAD", group, "")
	f.want(201, "Succeeded", "PUT", group, `{"location": "westeurope"}`)
	f.want(204, "", "HEAD", group, "")
	const many = 12 // more than a page
	var clients errgroup.Group
	for i := range many {
		clients.Go(func() error { return create(fmt.Sprint("shop", i)) })
	}
	if err := clients.Wait(); err != nil {
		t.Fatal(err)
	}
	listed := 0
	for pager := profiles.NewListByResourceGroupPager("mine", nil); pager.More(); {
		listed += len(must(pager.NextPage(ctx)).Value)
	}
	if listed != many {
		t.Errorf("%d profiles are listed, want %d", listed, many)
	}

	zones := must(armdns.NewZonesClient(subscription, f.credential(), f.azureOptions()))
	zone, onlyNew := armdns.Zone{Location: new("global")}, &armdns.ZonesClientCreateOrUpdateOptions{IfNoneMatch: new("*")}
	must(zones.CreateOrUpdate(ctx, "mine", "example.org", zone, onlyNew))
	if _, err := zones.CreateOrUpdate(ctx, "mine", "example.org", zone, onlyNew); !strings.Contains(fmt.Sprint(err), "PreconditionFailed") {
		t.Errorf("got %v, want PreconditionFailed", err)
	}
	must(must(zones.BeginDelete(ctx, "mine", "example.org", nil)).PollUntilDone(ctx, nil))

	f.want(202, "", "DELETE", group, "")
	f.server.World().Settle()
	f.want(404, "ResourceGroupNotFound", "GET", group, "")
}

func TestClassicFrontDoorsCanBeCreated(t *testing.T) {
	f := start(t, &simserver.Options{Speed: 1000})
	id := groups + "/interlock/providers/Microsoft.Network/frontDoors/old-shop"
	f.want(201, "old-shop.azurefd.net", "PUT", f.azureURL()+id+version, strings.ReplaceAll(`{"location": "global", "properties": {
		"frontendEndpoints": [{"name": "main", "properties": {"hostName": "old-shop.azurefd.net"}}],
		"healthProbeSettings": [{"name": "probe", "properties": {"protocol": "Https", "intervalInSeconds": 60}}],
		"loadBalancingSettings": [{"name": "even", "properties": {"sampleSize": 4, "successfulSamplesRequired": 3}}],
		"backendPools": [{"name": "app", "properties": {"backends": [{"address": "app.example.org"}],
			"healthProbeSettings": {"id": "~/healthProbeSettings/probe"}, "loadBalancingSettings": {"id": "~/loadBalancingSettings/even"}}}],
		"routingRules": [{"name": "all", "properties": {"frontendEndpoints": [{"id": "~/frontendEndpoints/main"}],
			"acceptedProtocols": ["Https"], "patternsToMatch": ["/*"], "routeConfiguration": {
				"@odata.type": "#Microsoft.Azure.FrontDoor.Models.FrontdoorForwardingConfiguration", "backendPool": {"id": "~/backendPools/app"}}}}]}}`, "~", id))
}

// The credentials are given, so that no chain runs. All else is read as any client would.
func TestTheEnvironmentOverridesTheUsersAWSSettings(t *testing.T) {
	f, other := start(t, &simserver.Options{Speed: 1000}), start(t, nil)
	for name, value := range map[string]string{
		"AWS_PROFILE": "production", "AWS_SESSION_TOKEN": "mine", "AWS_ENDPOINT_URL_STS": other.awsURL(), "AWS_USE_FIPS_ENDPOINT": "true",
	} {
		t.Setenv(name, value)
	}
	for name, value := range f.env {
		t.Setenv(name, value)
	}
	if found := must(config.NewEnvConfig()).Credentials; !found.HasKeys() || found.SessionToken != "" {
		t.Error("the environment's credentials are not the dummy ones")
	}
	cfg := must(config.LoadDefaultConfig(t.Context(), config.WithCredentialsProvider(f.awsConfig().Credentials)))
	client := sts.NewFromConfig(cfg)
	if got := client.Options().BaseEndpoint; got == nil || *got != f.awsURL() {
		t.Fatal("the client does not point at the server")
	}
	must(client.GetCallerIdentity(t.Context(), nil))
}

func TestAServerForgetsOldCalls(t *testing.T) {
	t.Parallel()
	f := start(t, &simserver.Options{Speed: 1e9})
	// In-process calls are remembered alike, and cost less.
	aws, azure := f.server.AWS(), f.server.Azure()
	send := func(ctx context.Context, do func(*http.Request) (*http.Response, error)) error {
		return must(do(must(http.NewRequestWithContext(ctx, "GET", f.azureURL(), nil)))).Body.Close()
	}
	for range 10_001 {
		if err := errors.Join(send(t.Context(), aws.Config().HTTPClient.Do), send(t.Context(), azure.ClientOptions().Transport.Do)); err != nil {
			t.Fatal(err)
		}
	}
	if a, b := len(aws.Calls()), len(azure.Calls()); a != 10_000 || b != 10_000 {
		t.Errorf("%d and %d calls are remembered", a, b)
	}
}
