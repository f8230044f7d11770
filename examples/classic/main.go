// Classic brings up a classic Front Door with five HTTPS hosts in one apply, although Azure
// issues their certificates one at a time. It then migrates the front door to Standard, while
// probes watch its traffic.
//
// It runs on a simulator, and needs no account or network.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
)

func main() {
	if len(os.Args) > 1 {
		fmt.Fprintln(os.Stderr, "This example takes no arguments.")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := demonstrate(ctx, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

var hosts = []string{"www.example.com", "shop.example.com", "news.example.com", "help.example.com", "jobs.example.com"}

// shop is the whole declaration. Each frontend gets a managed certificate.
func shop() classic.FrontDoor {
	door := classic.FrontDoor{
		Name: "shopfront",
		BackendPools: []classic.BackendPool{
			{Name: "app", Backends: []classic.Backend{{Host: frontdoor.Host("app.example.net")}}},
			{Name: "api", Backends: []classic.Backend{{Host: frontdoor.Host("api.example.net")}}},
		},
		RoutingRules: []classic.RoutingRule{
			{Name: "site", AllFrontends: true, Protocol: frontdoor.HTTPS, Forward: &classic.Forward{BackendPool: "app"}},
			{Name: "api", AllFrontends: true, Protocol: frontdoor.HTTPS, Paths: []string{"/api/*"}, Forward: &classic.Forward{BackendPool: "api"}},
			{Name: "secure", AllFrontends: true, Protocol: frontdoor.HTTP, Redirect: &frontdoor.Redirect{Status: 301, Protocol: frontdoor.HTTPS}},
		},
	}
	for _, host := range hosts {
		door.Frontends = append(door.Frontends, classic.Frontend{Host: host, FirewallID: firewallID})
	}
	return door
}

func demonstrate(ctx context.Context, out io.Writer) error {
	where, err := simulated(out)
	if err != nil {
		return err
	}
	spec := classic.Spec{FrontDoors: []classic.FrontDoor{shop()}}
	where.say("== Bring up five HTTPS frontends\n")
	if err := where.converge(ctx, spec, frontdoor.Spec{}); err != nil {
		return err
	}
	where.say("\n== Plan again\n")
	if err := where.wantNothingToDo(ctx, spec, frontdoor.Spec{}); err != nil {
		return err
	}

	where.say("\n== Migrate\n")
	oracle, err := where.watch()
	if err != nil {
		return err
	}
	profile, err := migrate(ctx, where)
	if err != nil {
		return err
	}
	if err := where.count(oracle); err != nil {
		return err
	}
	where.say("\n== Plan with the Spec that the migration handed back\n")
	return where.wantNothingToDo(ctx, classic.Spec{}, profile)
}

func migrate(ctx context.Context, where *place) (frontdoor.Spec, error) {
	migration := classic.Migration{Stack: stackName, FrontDoor: shop(), Report: func(status string) { where.say("  " + status) }}
	checked, err := where.classic.CheckMigration(ctx, migration)
	if err != nil {
		return frontdoor.Spec{}, err
	}
	where.say(fmt.Sprintf("It can go to %s.", checked.Tier))
	prepared, err := where.classic.PrepareMigration(ctx, migration)
	if err != nil {
		return frontdoor.Spec{}, err
	}
	profile := prepared.Spec.Profiles[0]
	where.say(fmt.Sprintf("The profile %s is prepared, with %d domains and %d routes.", profile.Name, len(profile.Domains), len(profile.Endpoints[0].Routes)))
	// Here a person would look the Spec over. Until the commit, AbortMigration takes it all back.
	return where.classic.CommitMigration(ctx, migration)
}
