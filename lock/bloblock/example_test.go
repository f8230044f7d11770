package bloblock_test

import (
	"context"
	"log"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/bloblock"
)

func Example() {
	var credential azcore.TokenCredential // as from azidentity.NewDefaultAzureCredential
	store := bloblock.New("https://ACCOUNT.blob.core.windows.net/locks", credential, nil)

	held, err := lock.Acquire(context.Background(), store, "stack shop", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = held.Release(context.Background()) }()
	// The work goes here, under held.Context().
}
