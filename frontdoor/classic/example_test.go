package classic_test

import (
	"context"
	"fmt"
	"log"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

func Example() {
	cloud := azuresim.New(sim.NewWorld(), &azuresim.Options{Timing: &azuresim.Timing{}})
	p := classic.NewProvider(azuresim.Subscription, azuresim.ResourceGroup, cloud.Credential(), &classic.Options{Client: cloud.ClientOptions()})
	stack, err := interlock.New(interlock.Config{Name: "shop", Providers: []provider.Provider{p}})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := stack.Plan(context.Background(), classic.Spec{FrontDoors: []classic.FrontDoor{{
		Name:         "shopfront",
		Frontends:    []classic.Frontend{{Host: "www.example.com"}},
		BackendPools: []classic.BackendPool{{Name: "app", Backends: []classic.Backend{{Host: frontdoor.Host("app.example.net")}}}},
		RoutingRules: []classic.RoutingRule{{Name: "all", AllFrontends: true, Forward: &classic.Forward{BackendPool: "app"}}},
	}}})
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range plan.Steps {
		fmt.Println(step.ID)
	}
	// Output:
	// create classic/front-door/shopfront
	// check-cname classic/frontend/shopfront/www.example.com
	// request-record dns/validation/www.example.com@classic/frontend/shopfront/www.example.com
	// await-cname classic/frontend/shopfront/www.example.com
	// update classic/front-door/shopfront
	// enable-https classic/frontend/shopfront/www.example.com
	// await-https classic/frontend/shopfront/www.example.com
}
