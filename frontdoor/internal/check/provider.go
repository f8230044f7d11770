package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/interlock/interlock/internal/arm"
)

import azarm "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"

// Client checks the arguments of a NewProvider, whose names go into URLs, and returns its client or nil.
func (v *Checker) Client(subscription, resourceGroup string, more []string, credential azcore.TokenCredential, options *azarm.ClientOptions) *arm.Client {
	if subscription == "" || resourceGroup == "" || credential == nil {
		v.Add("NewProvider", "the subscription, the resource group or the credential is missing", "pass all three")
		return nil
	}
	if !HostLabelForm.MatchString(subscription) {
		v.Add("NewProvider", fmt.Sprintf("%q is not a subscription's ID", subscription), "pass the ID alone")
	}
	v.ResourceGroup("NewProvider", resourceGroup)
	Each("Options.ResourceGroups", more, v.ResourceGroup)
	client, err := arm.NewClient(credential, options)
	if err != nil {
		v.Add("Options.Client", err.Error(), "correct the client's options")
	}
	return client
}

// Durations checks those of a provider's options.
func (v *Checker) Durations(path string, durations ...time.Duration) {
	if slices.Min(durations) < 0 {
		v.Add(path, "a duration is negative", "use a positive one, or 0 for the default")
	}
}
