package sim_test

import (
	"fmt"
	"time"

	"github.com/interlock/interlock/sim"
)

func Example() {
	world := sim.NewWorld()

	// A cloud simulator normally provides the endpoints.
	engine := world.Engine()
	engine.Do(func() {
		engine.Serve("blue.cloud.test", func(req sim.Request) []sim.Outcome {
			return []sim.Outcome{{Kind: sim.Served, Group: "app", Backend: "10.0.1.7:80", Path: req.Path}}
		})
	})

	world.SetCNAME("shop.example.com", "blue.cloud.test", time.Minute)
	world.SetCNAME("shop.example.com", "green.cloud.test", time.Minute)
	for _, outcome := range world.Route(sim.Get("https://shop.example.com/cart")) {
		fmt.Println(outcome)
	}

	// Output:
	// dropped: NXDOMAIN for green.cloud.test
	// served /cart by app (10.0.1.7:80)
}
