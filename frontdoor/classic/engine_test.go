package classic_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

func TestEnginesChangeWithoutMovingARequestAstray(t *testing.T) {
	t.Parallel()
	tuned := func(to string, more ...edit) classic.Spec {
		return door(append([]edit{pool(to), engine("tune", override("beta", "/beta", to)), rule("all", "/*", "app"), running("tune")}, more...)...)
	}
	headers := func(value, to string) classic.Spec {
		return door(pool("api"), engine("tune", header("frame", value)), rule("all", "/*", to), running("tune"))
	}
	for name, tc := range map[string]struct {
		before, after classic.Spec
		writes        string
	}{
		"one comes with its pool":      {door(), tuned("api"), put + ", PUT tune, " + put},
		"one goes with its pool":       {tuned("api"), door(), put + ", DELETE tune, " + put},
		"one moves to another pool":    {tuned("api"), tuned("next"), put + ", PUT tune, " + put},
		"headers change with the rule": {headers("a", "app"), headers("b", "api"), "PUT tune, " + put},
		"two rules trade places": {
			door(pool("api"), engine("tune", override("a", "/x", "api"), override("b", "/x/y", "app")), rule("all", "/*", "app"), running("tune")),
			door(pool("api"), engine("tune", override("b", "/x/y", "app"), override("a", "/x", "api")), rule("all", "/*", "app"), running("tune")),
			"PUT tune",
		},
		"one that is idle changes as a rule takes it up": {
			door(pool("api"), engine("tune", override("beta", "/alpha", "api"))), tuned("api"), "PUT tune, " + put,
		},
		"one is copied, since the rule changes too": {
			tuned("api", pool("next")),
			door(pool("api"), pool("next"), engine("tune", override("beta", "/gamma", "api")), rule("all", "/*", "next"), running("tune")),
			"PUT tuneil1, " + put + ", DELETE tune",
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, scenario.Scenario{Before: tc.before, After: tc.after, Check: func(t *testing.T, o *scenario.Outcome) {
				if got := regexp.MustCompile(`il1[0-9a-f]{8}`).ReplaceAllString(outline(o.AzureWrites), "il1"); got != tc.writes {
					t.Errorf("writes = %s, want %s", got, tc.writes)
				}
			}})
		})
	}
}

func TestAnEngineThatAStoppedRunMadeIsNotOrphaned(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.apply(door())
		before := l.cloud.Inventory()
		made := false
		l.cloud.Intercept(func(call azuresim.Call) azuresim.Fault {
			if call.Write && made {
				return azuresim.Fail(http.StatusForbidden, "AuthorizationFailed")
			}
			made = made || call.Write && strings.HasSuffix(call.Path, "/tune")
			return azuresim.Fault{}
		})
		l.ends(interlock.Failed, door(engine("tune", header("frame", "a")), rule("all", "/*", "app"), running("tune")), "AuthorizationFailed")
		l.cloud.Intercept(nil)
		l.want(l.apply(door()), "DELETE tune, "+put)
		l.want(fmt.Sprint(l.cloud.Inventory()), fmt.Sprint(before))
	})
}

func TestAPoolThatAnotherOwnersEngineUsesIsNotRemoved(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.apply(door(pool("api")))
		l.must(l.cloud.Put(doorID+"/rulesEngines/theirs", `{"properties": {"rules": [{"name": "beta", "priority": 1, "action": {"routeConfigurationOverride": {
			"@odata.type": "#Microsoft.Azure.FrontDoor.Models.FrontdoorForwardingConfiguration", "backendPool": {"id": "`+doorID+`/backendPools/api"}}}}]}}`))
		l.refuses(door(), "rules-engine/shopfront/theirs", "backend-pool/shopfront/api")
	})
}

func TestAnEngineIsAdoptedByDeclaringItAndDeletedByDroppingIt(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.apply(door())
		l.must(linkOthersEngine(l.cloud))
		declared := func(value string) classic.Spec {
			frame := classic.EngineRule{Name: "Frame", ResponseHeaders: []frontdoor.HeaderChange{frontdoor.SetHeader("X-Frame-Options", value)}}
			return door(engine("Theirs", frame), rule("all", "/*", "app"), running("theirs"))
		}
		if hazards := l.plan(declared("SAMEORIGIN")).Hazards; len(hazards) != 1 || hazards[0].Kind != interlock.Takeover {
			t.Errorf("hazards = %v, want a takeover", hazards)
		}
		l.want(l.apply(declared("DENY")), put)
		l.want(l.apply(door()), put+", DELETE theirs, "+put)
	})
}
