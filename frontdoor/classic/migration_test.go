package classic_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

const (
	profileID = groupID + "/providers/Microsoft.Cdn/profiles/" + doorName
	copyID    = groupID + "/providers/Microsoft.Network/FrontDoorWebApplicationFirewallPolicies/guardForShopfront"
)

// legacy has all that a migration converts.
func legacy(more ...edit) classic.Spec {
	return crowded(append([]edit{
		last(func(r *classic.RoutingRule) {
			r.Forward.Path, r.Forward.Cache = "/static/", &classic.Cache{Compress: true, Duration: frontdoor.Duration(time.Hour)}
		}),
		func(f *classic.FrontDoor) {
			f.Tags, f.Protect, f.DefaultFrontend.FirewallID = map[string]string{"team": "web"}, true, guardID
			f.Frontends[0].Records.TTL = frontdoor.Duration(5 * time.Minute)
			f.Frontends = append(f.Frontends, classic.Frontend{Host: "shop.example.org", Records: frontdoor.RecordOptions{External: true}})
			f.RoutingRules[0].DefaultFrontend = frontdoor.Always
			f.RoutingRules = append(f.RoutingRules, classic.RoutingRule{Name: "moved", Frontends: []string{"shop.example.org"}, Redirect: &frontdoor.Redirect{Host: host("shop")}})
		},
	}, more...)...)
}

// migrating brings up a front door in today's era, and returns its migration.
func (l *lab) migrating(spec classic.Spec) classic.Migration {
	l.world.SetCNAME("shop.example.org", ownHost, time.Minute)
	l.apply(spec)
	l.cloud.SetClassicOpen(false)
	return classic.Migration{Stack: l.name, FrontDoor: spec.FrontDoors[0]}
}

func (l *lab) migrate(m classic.Migration) {
	l.Helper()
	_, err := l.provider().PrepareMigration(l.ctx, m)
	l.must(err)
	l.standard, err = l.provider().CommitMigration(l.ctx, m)
	l.must(err)
}

// watch returns a check that every request has gone on as it does now.
func (l *lab) watch(hosts ...string) func() {
	var probes []sim.Request
	for _, host := range hosts {
		for _, path := range []string{"/", "/admin", "/beta", "/api/orders", "/img/a.png"} {
			probes = append(probes, sim.Get("http://"+host+path), sim.Get("https://"+host+path))
		}
	}
	if !l.serves("https://" + hosts[0]) {
		l.Fatalf("%s is not served", hosts[0])
	}
	oracle := l.world.Watch(l.world, probes)
	return func() {
		l.Helper()
		l.world.Settle()
		if report := oracle.Stop(); len(report.Violations) > 0 {
			l.Errorf("traffic: %s", report.Violations[0])
		}
	}
}

var customHosts = []string{host("www"), host("shop"), "shop.example.org"}

func TestAMigrationEndsWithAProfileWhoseFirstPlanIsEmpty(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		m := l.migrating(legacy())
		unharmed, before := l.watch(append(customHosts, ownHost)...), len(l.writes())
		checked, err := l.provider().CheckMigration(l.ctx, m)
		l.must(err)
		l.want(string(checked.Tier)+outline(l.writes()[before:]), "Standard")
		_, err = l.provider().CommitMigration(l.ctx, m)
		wantText(t, err, "call PrepareMigration first")

		preview, err := l.provider().PrepareMigration(l.ctx, m)
		l.must(err)
		l.want(outline(l.writes()[before:]), "PUT guardForShopfront, POST migrate, PATCH "+doorName)
		if preview.PrincipalID == "" {
			t.Error("the profile has no identity for its certificate in Key Vault")
		}
		_, err = l.stack().PlanRelease(l.ctx)
		wantText(t, err, "cannot release it")
		l.settled(legacy()) // so a pipeline that runs meanwhile touches neither side
		l.refuses(legacy(timeout(40)), "is being migrated", "CommitMigration or AbortMigration")
		l.standard = preview.Spec
		l.refuses(classic.Spec{}, "has not been finished")

		l.standard, err = l.provider().CommitMigration(l.ctx, m)
		if l.must(err); !reflect.DeepEqual(l.standard, preview.Spec) {
			t.Errorf("the commit returns %+v\nand the prepare %+v", l.standard, preview)
		}
		l.settled(classic.Spec{})
		l.refuses(legacy(), "has been migrated")
		unharmed()
		l.wantNoRefusal()
		for id, tag := range map[string]string{profileID: `"interlock-protect":"true"`, copyID: `"team":"security"`, profileID + "/afdEndpoints/" + doorName: ""} {
			if got := documentOf(l.cloud, id); !strings.Contains(got, `"interlock-stack":"shop"`) || !strings.Contains(got, tag) || strings.Contains(got, "interlock-migration") {
				t.Errorf("%s is %s", id, got)
			}
		}

		before = len(l.writes())
		l.migrate(m)
		l.want(outline(l.writes()[before:]), "")
		wantText(t, l.provider().AbortMigration(l.ctx, m), "cannot be undone")
	})
}

func TestTheOldHostGoesOnlyWhenItIsAsked(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.migrate(l.migrating(legacy()))
		l.world.Settle()
		unharmed, profile := l.watch(customHosts...), &l.standard.Profiles[0]
		gone := classic.Spec{DeleteMigrated: []string{doorName}}
		l.refuses(gone, "KeepRecordsAt")
		at := slices.IndexFunc(profile.Domains, func(d frontdoor.Domain) bool { return d.Host == ownHost })
		placeholder := profile.Domains[at]
		drop := func(names []string) []string {
			return slices.DeleteFunc(names, func(name string) bool { return name == placeholder.Name })
		}
		profile.Domains = slices.Delete(profile.Domains, at, at+1)
		for i, r := range profile.Endpoints[0].Routes {
			profile.Endpoints[0].Routes[i].Domains = drop(r.Domains)
		}
		profile.SecurityPolicies[0].Domains = drop(profile.SecurityPolicies[0].Domains)
		l.refuses(classic.Spec{}, ownHost, "never deleted unasked")

		placeholder.Adoption = frontdoor.AdoptAndDelete
		profile.Domains = append(profile.Domains, placeholder)
		l.refuses(classic.Spec{}, "KeepRecordsAt")
		profile.KeepRecordsAt = ""
		_, err := l.try(gone)
		wantText(t, err, "AddressLoss on frontdoor/domain/shopfront/shopfront-azurefd-net", "AddressLoss on classic/front-door/shopfront", "hosts shop.example.org, "+ownHost)

		// The one record that the stack does not keep.
		result, err := l.stack().Apply(l.ctx, l.only(gone, "frontdoor/firewall/guardforshopfront"), nil)
		l.must(err)
		l.world.SetCNAME(result.Records[0].Name, result.Records[0].Values[0], time.Minute)
		l.world.Settle()
		l.apply(gone, interlock.AddressLoss)
		unharmed()
		l.wantNoRefusal()
		l.want(documentOf(l.cloud, doorID)+documentOf(l.cloud, profileID+"/customDomains/"+placeholder.Name), "")
	})
}

func (l *lab) only(spec classic.Spec, object interlock.ObjectID) *interlock.Plan {
	plan, err := l.stack().PlanPart(l.ctx, interlock.Part{Only: []interlock.ObjectID{object}}, spec, l.standard)
	l.must(err)
	return plan
}

func TestAMigratedProfileTakesChangesAndCanBeDestroyed(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		apex := func(f *classic.FrontDoor) {
			f.Frontends = append(f.Frontends, classic.Frontend{Host: "example.com", HTTPS: classic.HTTPS{KeyVaultSecretID: l.cloud.AddKeyVaultSecret("apex", "example.com")}})
		}
		l.verify("")
		m := l.migrating(door(managed("www", "shop"), guarded, apex))
		l.must(l.cloud.Delete(verifyID))
		l.migrate(m)
		l.settled(classic.Spec{})
		l.world.Settle()
		unharmed, profile := l.watch(host("www"), "example.com"), &l.standard.Profiles[0]
		profile.Domains = slices.DeleteFunc(profile.Domains, func(d frontdoor.Domain) bool { return d.Host == host("shop") })
		profile.Domains = append(profile.Domains, frontdoor.Domain{Host: host("new")})
		profile.Endpoints[0].Routes[0].Domains, profile.SecurityPolicies = []string{host("www"), host("new"), "example.com"}, nil
		l.apply(classic.Spec{}, interlock.Exposure)
		profile.KeepRecordsAt = ""
		l.apply(classic.Spec{})
		if unharmed(); !l.serves("https://"+host("new")) || strings.Contains(fmt.Sprint(l.cloud.DNSRecords()), "frontdoors/") {
			t.Errorf("records = %v", l.cloud.DNSRecords())
		}
		l.standard = frontdoor.Spec{}
		l.apply(classic.Spec{DeleteMigrated: []string{doorName}}, interlock.AddressLoss)
		if l.wantNoRefusal(); len(l.cloud.Inventory()) != 1 || len(l.cloud.DNSRecords()) != 0 {
			t.Errorf("more than the classic policy is left: %v %v", l.cloud.Inventory(), l.cloud.DNSRecords())
		}
	})
}

// stopAt lets the nth write from now take effect, and then neither its reply nor any other call through.
func (l *lab) stopAt(n int, call func(context.Context) error) (stopped bool) {
	ctx, kill := context.WithCancel(l.ctx)
	defer kill()
	l.cloud.Intercept(func(c azuresim.Call) azuresim.Fault {
		if c.Write {
			n--
		}
		if c.Write && n == 0 {
			kill()
			return azuresim.LoseReply()
		}
		return azuresim.Fault{}
	})
	defer l.cloud.Intercept(nil)
	if err := call(ctx); ctx.Err() == nil {
		l.must(err)
	}
	return ctx.Err() != nil
}

func TestAMigrationThatIsStoppedAtAnyWriteIsFinishedByCallingAgain(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"commit", "abort"} {
		for _, killed := range []bool{true, false} {
			for n, more := 1, true; more; n++ {
				synctest.Test(t, func(t *testing.T) {
					l := newLab(t, azuresim.Options{})
					m := l.migrating(legacy())
					unharmed, before := l.watch(append(customHosts, ownHost)...), fmt.Sprint(l.cloud.Inventory())
					prepared := false
					whole := func(ctx context.Context) (err error) {
						if !prepared {
							_, err = l.provider().PrepareMigration(ctx, m)
						}
						if prepared = err == nil; prepared && ending == "abort" {
							err = l.provider().AbortMigration(ctx, m)
						} else if prepared {
							l.standard, err = l.provider().CommitMigration(ctx, m)
						}
						return err
					}
					if killed {
						more = l.stopAt(n, whole)
					} else {
						more = l.loseReply(n, whole)
					}
					l.must(whole(l.ctx))
					if unharmed(); ending == "abort" {
						l.want(fmt.Sprint(l.cloud.Inventory()), before)
						l.want(l.apply(legacy(timeout(40))), put)
					} else {
						l.settled(classic.Spec{})
					}
					if l.wantNoRefusal(); !more && n < 5 {
						t.Errorf("there were only %d writes", n-1)
					}
					if t.Failed() {
						t.Fatalf("%s, killed: %t, at write %d", ending, killed, n)
					}
				})
			}
		}
	}
}

// loseReply loses that of the nth write from now, and lets the call go on.
func (l *lab) loseReply(n int, call func(context.Context) error) (lost bool) {
	l.cloud.Intercept(func(c azuresim.Call) azuresim.Fault {
		if c.Write {
			if n--; n == 0 {
				return azuresim.LoseReply()
			}
		}
		return azuresim.Fault{}
	})
	defer l.cloud.Intercept(nil)
	l.must(call(l.ctx))
	return n <= 0
}

func TestAMigrationThatCannotWorkWritesNothing(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		m := l.migrating(door(plain("www"), guarded))
		l.must(l.cloud.Put(groupID+"/providers/Microsoft.Cdn/profiles/taken", `{"location": "Global", "sku": {"name": "Standard_AzureFrontDoor"}}`))
		before := len(l.writes())
		for want, change := range map[string]func(*classic.Migration){
			"does not have HTTPS enabled":      func(*classic.Migration) {},
			`belongs to stack "shop"`:          func(m *classic.Migration) { m.Stack = "rival" },
			"Migration.Stack: \"\"":            func(m *classic.Migration) { m.Stack = "" },
			"is not from this front door":      func(m *classic.Migration) { m.Profile = "taken" },
			`"../x" is not a valid name`:       func(m *classic.Migration) { m.Profile = "../x" },
			`"Classic" is not known`:           func(m *classic.Migration) { m.Tier = "Classic" },
			"was not found":                    func(m *classic.Migration) { m.FrontDoor.Name = "nowhere" },
			"add it to Options.ResourceGroups": func(m *classic.Migration) { m.FrontDoor.ResourceGroup = "other" },
		} {
			wrong := m
			change(&wrong)
			_, err := l.provider().CheckMigration(l.ctx, wrong)
			wantText(t, err, want)
			_, err = l.provider().PrepareMigration(l.ctx, wrong)
			wantText(t, err, want)
		}
		m.Profile = "taken"
		_, err := l.provider().CommitMigration(l.ctx, m)
		wantText(t, errors.Join(err, l.provider().AbortMigration(l.ctx, m)), "is not from this front door")
		l.want(outline(l.writes()[before:]), "")
	})
}

func TestManagedFirewallRulesTakeAMigrationToPremium(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		m := l.migrating(door(managed("www"), guarded))
		l.cloud.FailNextOperation(func(c azuresim.Call) bool { return c.Write }, "InternalError", "It broke.", false)
		_, err := l.provider().PrepareMigration(l.ctx, m) // which leaves a Standard copy
		wantText(t, err, "It broke.")
		l.must(l.cloud.Put(guardID, strings.Replace(guardBody, `"customRules"`, `"managedRules": {"managedRuleSets": [{"ruleSetType": "DefaultRuleSet", "ruleSetVersion": "1.0"}]}, "customRules"`, 1)))
		m.Tier = frontdoor.Standard
		_, err = l.provider().CheckMigration(l.ctx, m)
		wantText(t, err, "Migration.Tier", "needs Premium")
		m.Tier = ""
		l.migrate(m)
		if l.settled(classic.Spec{}); l.standard.Profiles[0].Tier != frontdoor.Premium || len(l.standard.Firewalls[0].Managed) != 1 {
			t.Errorf("spec = %+v", l.standard)
		}
	})
}

func TestACommitDoesNotTakeBackAChangeToAFirewall(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		m := l.migrating(door(managed("www"), guarded))
		_, err := l.provider().PrepareMigration(l.ctx, m)
		l.must(err)
		l.must(l.cloud.Put(guardID, strings.Replace(guardBody, "/root", "/beta", 1)))
		_, err = l.provider().CommitMigration(l.ctx, m)
		wantText(t, err, "has changed since it was copied")
		l.world.Settle()
		unharmed := l.watch(host("www"))
		l.migrate(m)
		unharmed()
	})
}

func TestAFrontDoorThatNoStackOwnsIsMigratedOnlyWithAdopt(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		disowned(l, door(managed("www"), guarded))
		m := classic.Migration{Stack: l.name, FrontDoor: classic.FrontDoor{Name: doorName}, Profile: "next", Tier: frontdoor.Premium}
		_, err := l.provider().PrepareMigration(l.ctx, m)
		wantText(t, err, "belongs to no stack")
		m.FrontDoor.Adopt = true
		l.migrate(m)
		l.settled(classic.Spec{})
		l.refuses(classic.Spec{DeleteMigrated: []string{doorName}}, "DeleteMigrated[0]", "belongs to no stack")
		m.Profile = ""
		_, err = l.provider().CommitMigration(l.ctx, m)
		wantText(t, err, "is Migrated, and not to")
	})
}

func TestAMigratedOriginStillRefersToItsBalancer(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		backedBy := func(host provider.Value) classic.Spec {
			return door(func(f *classic.FrontDoor) {
				f.BackendPools[0].Backends[1], f.SkipCertificateNameCheck = classic.Backend{Host: host}, true
			})
		}
		l.apply(backedBy(frontdoor.Host("web-1.elb.example.net")))
		spec, err := l.provider().PrepareMigration(l.ctx, classic.Migration{Stack: l.name, FrontDoor: backedBy(elb.DNSName("web")).FrontDoors[0]})
		l.must(err)
		var hosts []string
		for _, o := range spec.Spec.Profiles[0].OriginGroups[0].Origins {
			hosts = append(hosts, o.Host.String())
		}
		l.want(strings.Join(slices.Sorted(slices.Values(hosts)), ", "), "app-east.example.net, "+elb.DNSName("web").String())
	})
}
