package elb

import (
	"context"
	"maps"
	"testing"
	"testing/synctest"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

// It runs before the parallel tests go on, since it hides a key from the table of defaults.
func TestAnAttributeOfALaterDayGetsBackTheValueThatItHad(t *testing.T) {
	const key = "routing.http.desync_mitigation_mode"
	known := maps.Clone(usualAttributes)
	delete(usualAttributes, key)
	defer func() { usualAttributes = known }()
	synctest.Test(t, func(t *testing.T) {
		cloud := awssim.New(sim.NewWorld(), nil)
		apply := func(ctx context.Context, attributes map[string]string) string {
			stack, err := interlock.New(interlock.Config{Name: "shop", Providers: []provider.Provider{NewProvider(cloud.Config(), nil)}})
			if err != nil {
				t.Fatal(err)
			}
			plan, err := stack.Plan(ctx, Spec{LoadBalancers: []LoadBalancer{{Name: "web", Subnets: awssim.Subnets(), Attributes: attributes}}})
			if err == nil {
				_, err = stack.Apply(ctx, plan, nil)
			}
			if err != nil {
				t.Fatal(err)
			}
			return cloud.Inventory().Balancers[0].Attributes[key]
		}
		for _, value := range []string{"strictest", "monitor"} {
			if got := apply(t.Context(), map[string]string{key: value}); got != value {
				t.Errorf("it is %q, want %q", got, value)
			}
		}
		if got := apply(t.Context(), nil); got != known[key] {
			t.Errorf("once taken out it is %q, want %q", got, known[key])
		}
	})
}
