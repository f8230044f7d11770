package classic_test

import (
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/frontdoor/armfrontdoor/v2"

	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/sim/azuresim"
)

func TestAFrontDoorsOutputsAreWhatAzureHas(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		// The first run has them from its create, and the second from its listing.
		for range 2 {
			result, err := l.try(door())
			l.must(err)
			doors, err := armfrontdoor.NewFrontDoorsClient(azuresim.Subscription, l.cloud.Credential(), l.cloud.ClientOptions())
			l.must(err)
			live, err := doors.Get(l.ctx, azuresim.ResourceGroup, doorName, nil)
			l.must(err)
			l.want(result.Output(classic.DefaultHost(strings.ToUpper(doorName))), ownHost)
			l.want(result.Output(classic.FrontDoorID(doorName)), *live.Properties.FrontdoorID)
		}
	})
}
