package classic_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

func TestTheCNAMEComesFirstAndGoesFirst(t *testing.T) {
	t.Parallel()
	for _, in := range []scenario.DNSService{scenario.AzureDNS, scenario.Route53, scenario.OwnDNS} {
		for name, tc := range map[string]struct {
			before, after classic.Spec
			writes        string
		}{
			"a frontend comes":      {door(plain("www")), door(plain("www"), managed("shop")), "DNS, " + put + ", POST enableHttps"},
			"a frontend goes":       {door(plain("www"), managed("shop")), door(plain("www")), "DNS, " + put},
			"one replaces another":  {door(managed("www")), door(managed("shop")), "DNS, " + put + ", POST enableHttps, DNS, " + put},
			"everything is deleted": {door(managed("www", "shop"), engine("tune", override("beta", "/beta", "app"))), classic.Spec{}, "DNS, DELETE " + doorName},
		} {
			t.Run(fmt.Sprint(name, " in ", in), func(t *testing.T) {
				s := scenario.Scenario{Before: tc.before, After: tc.after, Zones: []scenario.Zone{{Name: "example.com", In: in}}, NoStops: in == scenario.OwnDNS}
				if len(tc.after.FrontDoors) == 0 {
					s.Hazards = interlock.Allow(interlock.MassDelete)
				}
				if in == scenario.AzureDNS {
					s.Check, s.StopInWaits = writes(tc.writes), true
				}
				run(t, s)
			})
		}
	}
}

// The control: deleting in the reverse of the order of creation.
func TestAFrontDoorWithACNAMECannotBeDeleted(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.apply(door(plain("www")))
		wantText(t, l.cloud.Delete(doorID), "Conflict", "Please remove the DNS CNAME records")
	})
}

const verifyID = groupID + "/providers/Microsoft.Network/dnsZones/example.com/CNAME/afdverify"

// verify makes the caller's record that proves a host, or with no label the apex.
func (l *lab) verify(label string) {
	l.must(l.cloud.Put(verifyID+label, `{"properties": {"TTL": 60, "CNAMERecord": {"cname": "afdverify.`+ownHost+`"}}}`))
}

func TestAnApexIsAnAliasAndIsProvedByTheCaller(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		apex := door(func(f *classic.FrontDoor) {
			f.Frontends = []classic.Frontend{{Host: "example.com", HTTPS: classic.HTTPS{Off: true}}}
		})
		l.ends(interlock.Pending, apex, "create the DNS record afdverify.example.com CNAME afdverify."+ownHost)
		l.verify("")
		if l.apply(apex); !l.serves("http://example.com") {
			t.Error("the apex is not served")
		}
		start := time.Now()
		if l.ends(interlock.Pending, door(), "remove the DNS record", "afdverify.example.com"); time.Since(start) > 5*time.Minute {
			t.Errorf("it waited for %s", time.Since(start))
		}
		l.must(l.cloud.Delete(verifyID))
		l.apply(door())
		l.wantNoRefusal()
	})
}

func TestAHostWithClientsElsewhereMovesOnlyOnceItHasItsCertificate(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		const recordID = groupID + "/providers/Microsoft.Network/dnsZones/example.com/CNAME/www"
		l.must(l.cloud.Put(recordID, `{"properties": {"TTL": 60, "CNAMERecord": {"cname": "elsewhere.example.net"}}}`))
		l.verify(".www")
		records := func(options frontdoor.RecordOptions) classic.Spec {
			return door(vaulted("www"), func(f *classic.FrontDoor) { f.Frontends[0].Records = options })
		}
		l.cloud.StallHTTPS(host("www"), "DeployingCertificate")
		l.ends(interlock.Pending, records(frontdoor.RecordOptions{External: true}), "DeployingCertificate")
		result, _ := l.try(records(frontdoor.RecordOptions{Adopt: true}), interlock.Takeover)
		if result.Status != interlock.Pending || !strings.Contains(fmt.Sprint(l.cloud.DNSRecords()), "elsewhere") {
			t.Fatalf("status = %s, records = %v", result.Status, l.cloud.DNSRecords())
		}
		l.cloud.ResumeHTTPS(host("www"))
		if l.apply(records(frontdoor.RecordOptions{Adopt: true}), interlock.Takeover); !l.serves("https://" + host("www")) {
			t.Error("the host is not served")
		}
	})
}

func TestAHostThatLeavesAWildcardFrontendIsAnOutage(t *testing.T) {
	run(t, scenario.Scenario{
		Before: door(vaulted("*")), After: door(vaulted("*", "shop")),
		Hazards: []interlock.Allowance{{Kind: interlock.Outage, Object: "classic/frontend/shopfront/shop.example.com"}},
	})
}

func TestAHostIsNotLeftToAWildcardThatWouldKeepItsFrontend(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.apply(door(vaulted("*", "shop")))
		l.refuses(door(vaulted("*")), "shop.example.com: the record of *.example.com would answer for it")
		l.apply(classic.Spec{})
		l.wantNoRefusal()
	})
}

func TestACallerWhoKeepsTheRecordsIsAskedInTime(t *testing.T) {
	external := func(f *classic.FrontDoor) { f.Frontends[0].Records.External = true }
	t.Run("with no zone", func(t *testing.T) {
		run(t, scenario.Scenario{Before: door(plain("www")), After: door(managed("shop")), Zones: []scenario.Zone{}})
	})
	t.Run("for an external host", func(t *testing.T) { run(t, scenario.Scenario{After: door(managed("www"), external)}) })
}

func TestARunIsPendingAtOnceForARecordThatIsTheCallers(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.zones = nil
		l.apply(door())
		start := time.Now()
		result := l.ends(interlock.Pending, door(plain("www")), "create the DNS record www.example.com CNAME "+ownHost)
		if len(result.Records) != 1 || !result.Records[0].Proof {
			t.Errorf("records = %+v", result.Records)
		}
		l.world.SetCNAME(host("www"), ownHost, time.Minute)
		l.want(l.apply(door(plain("www"))), put)

		l.ends(interlock.Pending, door(), "remove the DNS record that points www.example.com")
		l.world.RemoveRecord(host("www"))
		l.world.Settle()
		l.want(l.apply(door()), put)
		if l.wantNoRefusal(); time.Since(start) > 20*time.Minute {
			t.Errorf("it took %s", time.Since(start))
		}
	})
}

func TestAHostThatMovesBetweenFrontDoorsIsAnOutage(t *testing.T) {
	both := func(first, second classic.Spec) classic.Spec {
		second.FrontDoors[0].Name = "otherfront"
		return classic.Spec{FrontDoors: append(first.FrontDoors, second.FrontDoors...)}
	}
	run(t, scenario.Scenario{
		Before: both(door(managed("www"), rule("all", "/*", "app")), door(plain("shop"))), After: both(door(), door(plain("shop"), managed("www"))),
		Hazards: []interlock.Allowance{{Kind: interlock.Outage, Object: "dns/record/www.example.com"}},
	})
}

func TestAHostMovesToAStandardProfileWithoutAGap(t *testing.T) {
	standard := func(domains ...frontdoor.Domain) frontdoor.Spec {
		return frontdoor.Spec{Profiles: []frontdoor.Profile{{
			Name: "shop", Domains: domains,
			OriginGroups: []frontdoor.OriginGroup{{Name: "new", Origins: []frontdoor.Origin{{Name: "main", Host: frontdoor.Host("new.example.net")}}}},
			Endpoints:    []frontdoor.Endpoint{{Name: "web", Routes: []frontdoor.Route{{Name: "all", AllDomains: true, OriginGroup: "new"}}}},
		}}}
	}
	run(t, scenario.Scenario{
		Before: door(managed("www"), plain("shop")), After: scenario.Together(door(plain("shop")), standard(frontdoor.Domain{Host: host("www")})),
	})
}

func TestARecordThatWouldDangleIsAnAddressLoss(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.apply(door())
		l.must(l.cloud.Put(groupID+"/providers/Microsoft.Network/dnsZones/example.com/CNAME/theirs", `{"properties": {"TTL": 60, "CNAMERecord": {"cname": "`+ownHost+`"}}}`))
		if hazards := l.plan(classic.Spec{}).Hazards; len(hazards) != 1 || hazards[0].Kind != interlock.AddressLoss || hazards[0].Hosts[0] != host("theirs") {
			t.Errorf("hazards = %v", hazards)
		}
	})
}
