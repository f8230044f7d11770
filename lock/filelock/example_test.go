package filelock_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/filelock"
)

func Example() {
	dir, err := os.MkdirTemp("", "locks")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	ctx := context.Background()
	for _, run := range []string{"first", "second"} {
		held, err := lock.Acquire(ctx, filelock.New(dir), "stack shop", &lock.Options{ID: run})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s follows %q\n", run, held.Previous())
		if err := held.Release(ctx); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// first follows ""
	// second follows "first"
}
