package frontdoor_test

import (
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim/azuresim"
)

func TestAProfilesOutputsAreWhatAzureHas(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		// The first run has them from its create, and the second from its listing.
		for run := range 2 {
			result, err := l.try(l.plan(door()))
			l.must(err)
			profiles, err := armcdn.NewProfilesClient(azuresim.Subscription, l.cloud.Credential(), l.cloud.ClientOptions())
			l.must(err)
			live, err := profiles.Get(l.ctx, azuresim.ResourceGroup, "door", nil)
			l.must(err)
			if got := result.Output(frontdoor.ProfileID("Door")); !strings.EqualFold(got, doorID) {
				l.Errorf("run %d: the ID is %q", run, got)
			}
			if got, want := result.Output(frontdoor.FrontDoorID("Door")), *live.Properties.FrontDoorID; got != want || got == "" {
				l.Errorf("run %d: the header's value is %q, want %q", run, got, want)
			}
		}
	})
}
