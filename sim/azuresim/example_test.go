package azuresim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

func Example() {
	world := sim.NewWorld()
	cloud := azuresim.New(world, &azuresim.Options{Timing: &azuresim.Timing{}}) // no delays

	shop := "/subscriptions/" + azuresim.Subscription + "/resourceGroups/" + azuresim.ResourceGroup +
		"/providers/Microsoft.Cdn/profiles/shop"
	for _, r := range [][2]string{
		{"", `{"location": "global", "sku": {"name": "Standard_AzureFrontDoor"}}`},
		{"/afdEndpoints/web", `{"location": "global"}`},
		{"/originGroups/app", `{"properties": {"loadBalancingSettings": {"sampleSize": 4, "successfulSamplesRequired": 3}}}`},
		{"/originGroups/app/origins/one", `{"properties": {"hostName": "one.example.net"}}`},
		{"/afdEndpoints/web/routes/all", `{"properties": {"linkToDefaultDomain": "Enabled", "originGroup": {"id": "` + shop + `/originGroups/app"}}}`},
	} {
		if err := cloud.Put(shop+r[0], r[1]); err != nil {
			log.Fatal(err)
		}
	}

	ctx := context.Background()
	clients, err := armcdn.NewClientFactory(azuresim.Subscription, cloud.Credential(), cloud.ClientOptions())
	if err != nil {
		log.Fatal(err)
	}
	endpoint, err := clients.NewAFDEndpointsClient().Get(ctx, azuresim.ResourceGroup, "shop", "web", nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(world.Route(sim.Get("https://" + *endpoint.Properties.HostName + "/cart")))

	_, err = clients.NewAFDOriginsClient().BeginDelete(ctx, azuresim.ResourceGroup, "shop", "app", "one", nil)
	fmt.Println(err != nil, cloud.Calls()[1].Refusal)
	// Output:
	// [served /cart by app (one.example.net:443)]
	// true rejected
}
