package s3lock_test

import (
	"context"
	"log"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/s3lock"
)

func Example() {
	var awsConfig aws.Config // as from config.LoadDefaultConfig
	store := s3lock.New(awsConfig, "deploy-state", &s3lock.Options{Prefix: "locks/"})

	ctx := context.Background()
	held, err := lock.Acquire(ctx, store, "stack shop", &lock.Options{OnWait: func(e *lock.HeldError) { log.Print(e) }})
	if err != nil {
		log.Fatal(err)
	}
	// The work goes here, under held.Context().
	if err := held.Release(ctx); err != nil {
		log.Print(err)
	}
}
