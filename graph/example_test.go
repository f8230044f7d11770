package graph_test

import (
	"fmt"
	"log"

	"github.com/interlock/interlock/graph"
)

// A route must never be without an origin, so the new one comes before the old one goes.
func ExampleBuild() {
	const enabled = "an origin is enabled"
	origin := graph.Facts{Gives: []graph.Condition{enabled}}
	in := graph.Input{Objects: []graph.Object{
		{ID: "route", Live: graph.Facts{Needs: []graph.Need{{Condition: enabled}}}},
		{ID: "old origin", Live: origin, Paths: []graph.Path{{{Name: "delete"}}}},
		{ID: "new origin", Paths: []graph.Path{{{Name: "create", Facts: origin}}}},
	}}
	plan, err := graph.Build(in)
	if err != nil {
		log.Fatal(err)
	}
	for i, step := range plan.Steps {
		fmt.Println(i, step.Moves[0].Object)
		for _, edge := range step.After {
			fmt.Printf("  after %d: %s\n", edge.Step, edge.Reason)
		}
	}
	fmt.Println("safe:", graph.Verify(in, plan) == nil)
	// Output:
	// 0 new origin
	// 1 old origin
	//   after 0: route needs without a break: an origin is enabled
	// safe: true
}

// Changing an immutable field replaces the balancer, and the group that it owns.
func ExampleMatch() {
	web, app := graph.Key{Kind: "balancer", Name: "web"}, graph.Key{Kind: "target-group", Name: "app"}
	hashed := graph.Naming{MaxLength: 32}
	declared := []graph.Declared{
		{Key: web, Fixed: []graph.Field{{Name: "Scheme", Value: "internal"}}, Naming: hashed},
		{Key: app, Owner: web, Naming: hashed},
	}
	live := []graph.Generation{
		{Key: web, ID: "lb-1", Fixed: []graph.Field{{Name: "Scheme", Value: "internet-facing"}}},
		{Key: app, ID: "tg-1", Owner: "lb-1"},
	}
	lineages, err := graph.Match("shop", declared, live, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, l := range lineages {
		fmt.Printf("create %s: %s\n", l.PhysicalName, l.Retiring[0].Why)
	}
	// Output:
	// create shop-web-0n4bhloiu4o4: balancer web is replaced because Scheme changed
	// create shop-app-0n4bg67bocut: target group app is replaced because balancer web is replaced because Scheme changed
}
