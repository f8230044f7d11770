package lock_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/interlock/interlock/lock"
)

func ExampleAcquire() {
	ctx := context.Background()
	var store lock.Memory
	held, err := lock.Acquire(ctx, &store, "stack shop", &lock.Options{Name: "the nightly deploy"})
	if err != nil {
		log.Fatal(err)
	}
	// The work goes here, under held.Context(). Meanwhile a second run chooses not to wait.
	impatient, giveUp := context.WithCancel(ctx)
	defer giveUp()
	_, err = lock.Acquire(impatient, &store, "stack shop", &lock.Options{OnWait: func(*lock.HeldError) { giveUp() }})
	if busy, ok := errors.AsType[*lock.HeldError](err); ok {
		fmt.Println(busy.Key, "is held by", busy.Holder.Name)
	}
	if err := held.Release(ctx); err != nil {
		log.Fatal(err)
	}
	// Output: stack shop is held by the nightly deploy
}
