package executor_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/interlock/interlock/executor"
)

func Example() {
	succeed := func(context.Context, func(string)) error { return nil }
	results, err := executor.Run(context.Background(), []executor.Step{
		{ID: "group", Run: succeed},
		{ID: "request", Run: succeed},
		{
			ID: "issued", After: []executor.StepID{"request"}, Wait: true, Deadline: 30 * time.Minute,
			Run: func(context.Context, func(string)) error {
				return fmt.Errorf("no validation record yet: %w", executor.ErrPending)
			},
		},
		{ID: "listener", After: []executor.StepID{"group", "issued"}, Run: succeed},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results {
		fmt.Println(r.ID, r.Outcome)
	}
	fmt.Println("blocked by:", results[3].BlockedBy)
	// Output:
	// group done
	// request done
	// issued pending
	// listener skipped
	// blocked by: issued
}

// A port moves between two listeners. The second write fails, so the first is
// taken back.
func Example_undo() {
	balancer := []executor.Lock{{Key: "balancer/web"}}
	_, err := executor.Run(context.Background(), []executor.Step{
		{
			ID: "free port", Locks: balancer,
			Run:  func(context.Context, func(string)) error { return nil },
			Undo: func(context.Context) error { return nil },
		},
		{
			ID: "take port", Locks: balancer, Releases: []executor.StepID{"free port"},
			Run: func(context.Context, func(string)) error { return errors.New("refused") },
		},
	}, &executor.Options{OnEvent: func(e executor.Event) { fmt.Printf("%s: %s\n", e.Step, e.State) }})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// free port: ready
	// free port: running
	// free port: done
	// take port: ready
	// take port: running
	// take port: failed
	// free port: undoing
	// free port: undone
}
