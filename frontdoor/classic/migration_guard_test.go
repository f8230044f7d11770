package classic_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/azuresim"
)

func TestAStackThatLacksTheProfileDoesNotDeleteItsRecords(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.migrate(l.migrating(door(managed("www"))))
		stack, err := interlock.New(interlock.Config{Name: l.name, Providers: []provider.Provider{l.provider()}, Zones: l.zones})
		l.must(err)
		_, err = stack.Plan(l.ctx, classic.Spec{})
		wantText(t, err, "www.example.com: its record would be deleted", "give the stack a frontdoor provider")
	})
}

func TestAProfileThatWasCommittedElsewhereIsNotTheStacksUntilItIsHandedOver(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		m := l.migrating(door())
		prepared, err := l.provider().PrepareMigration(l.ctx, m)
		l.must(err)
		l.must(l.cloud.Post(profileID+"/migrationCommit", ""))
		l.settled(classic.Spec{}) // although it has the front door's tags
		l.standard = prepared.Spec
		l.refuses(classic.Spec{}, "call classic.Provider.CommitMigration")
		l.migrate(m)
		l.settled(classic.Spec{})
	})
}

func TestACommitKeepsWhatTheStackHasApplied(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		m := l.migrating(legacy())
		m.FrontDoor = classic.FrontDoor{Name: doorName}
		l.migrate(m)
		profile := &l.standard.Profiles[0]
		if !profile.Protect || profile.Tags["team"] != "web" {
			t.Errorf("a migration by name alone gives %+v", profile)
		}
		profile.Tags["cost"], profile.Endpoints[0].Protect, l.standard.Firewalls[0].Protect = "7", true, true
		l.apply(classic.Spec{}, interlock.TrafficGap)
		before := len(l.writes())
		_, err := l.provider().CommitMigration(l.ctx, m)
		l.must(err)
		l.want(outline(l.writes()[before:]), "")
	})
}

// respelling has Azure's replies say some things in other words.
type respelling struct {
	policy.Transporter
	respell func(path, body string) string
}

func (r respelling) Do(request *http.Request) (*http.Response, error) {
	response, err := r.Transporter.Do(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	response.Body = io.NopCloser(strings.NewReader(r.respell(request.URL.Path, string(body))))
	return response, err
}

func (l *lab) respell(respell func(path, body string) string) {
	l.options.Client = l.cloud.ClientOptions()
	l.options.Client.Transport = respelling{l.options.Client.Transport, respell}
}

func TestAMigrationKnowsTheStatesThatAzuresPagesName(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		m := l.migrating(door(managed("www")))
		l.respell(func(path, body string) string {
			if !strings.HasSuffix(path, "/profiles/"+doorName) {
				return body
			}
			return strings.NewReplacer(`"Migrating"`, `"Creating"`, `"PendingMigrationCommit"`, `"Disabled"`, `"AbortingMigration"`, `"Deleting"`, `"Active"`, `"Migrated"`).Replace(body)
		})
		prepare := func(ctx context.Context) error {
			_, err := l.provider().PrepareMigration(ctx, m)
			return err
		}
		abort := func(ctx context.Context) error { return l.provider().AbortMigration(ctx, m) }
		l.stopAt(1, prepare)
		l.stopAt(1, abort)
		l.must(abort(l.ctx))
		l.want(documentOf(l.cloud, profileID), "")
		l.stopAt(1, prepare)
		l.migrate(m)
		l.settled(classic.Spec{})
		l.wantNoRefusal()
	})
}

func TestACommitIsRefusedIfAHostWouldLoseItsFirewall(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		m := l.migrating(door(managed("www"), guarded))
		l.respell(func(path, body string) string {
			if strings.HasSuffix(path, "/securityPolicies") {
				return `{"value": []}`
			}
			return body
		})
		_, err := l.provider().PrepareMigration(l.ctx, m)
		l.must(err)
		_, err = l.provider().CommitMigration(l.ctx, m)
		wantText(t, err, "www.example.com is behind a firewall")
		l.must(l.provider().AbortMigration(l.ctx, m))
	})
}

func TestTheCheckFindsWhatAzuresOwnMayNot(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		m := l.migrating(door(engine(strings.Repeat("e", 39), header("x", "y")), rule("all", "/*", "app"), last(func(r *classic.RoutingRule) { r.FirewallID = guardID })))
		l.respell(func(_, body string) string {
			return strings.ReplaceAll(body, `"canMigrate":false`, `"canMigrate":true`)
		})
		_, err := l.provider().CheckMigration(l.ctx, m)
		wantText(t, err, "2 problems", "a firewall of its own", "too long")
	})
}

func TestOddFrontDoorsAreMigratedToo(t *testing.T) {
	t.Parallel()
	specs := map[string]classic.Spec{
		"a frontend on no rule": door(managed("www", "idle"), rule("all", "/*", "app", "www")),
		"the longest name":      door(managed("www"), func(f *classic.FrontDoor) { f.Name = strings.Repeat("n", 63) }),
	}
	for seed := range uint64(8) {
		spec, _ := randomChange(seed)
		for i := range spec.FrontDoors[0].Frontends {
			spec.FrontDoors[0].Frontends[i].HTTPS.Off = false
		}
		specs[fmt.Sprint("seed ", seed)] = spec
	}
	for name, spec := range specs {
		t.Run(name, func(t *testing.T) {
			inLab(t, azuresim.Options{}, func(l *lab) {
				l.migrate(l.migrating(spec))
				l.settled(classic.Spec{})
			})
		})
	}
}

func TestARedirectThatAzureMigratesWithoutAGroupIsValid(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		m := l.migrating(door(managed("www"), rule("all", "/*", "app"), httpsOnly))
		prepared, err := l.provider().PrepareMigration(l.ctx, m)
		l.must(err)
		routes := prepared.Spec.Profiles[0].Endpoints[0].Routes
		routes[1].OriginGroup = ""
		l.must(prepared.Spec.Validate())
		routes[0].OriginGroup = ""
		wantText(t, prepared.Spec.Validate(), "Routes[0].OriginGroup")
	})
}
