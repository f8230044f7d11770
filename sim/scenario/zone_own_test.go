package scenario

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/sim"
)

func cname(name, target string) *dns.Record {
	return &dns.Record{Name: name, Type: dns.CNAME, TTL: time.Minute, Values: []string{target}}
}

func text(name string, values ...string) *dns.Record {
	return &dns.Record{Name: name, Type: dns.TXT, TTL: time.Minute, Values: values}
}

func TestTheOwnZoneRefuses(t *testing.T) {
	www := cname("www.example.com", "a.example.net")
	with := func(edit func(*dns.Record)) dns.Change {
		r := cname("new.example.com", "a.example.net")
		edit(r)
		return dns.Change{New: r}
	}
	for name, c := range map[string]struct {
		dns.Change
		conflict bool
	}{
		"a record that exists":        {dns.Change{New: www}, true},
		"a stale record":              {dns.Change{Old: cname(www.Name, "b.example.net"), New: www}, true},
		"a record that is gone":       {dns.Change{Old: text("gone.example.com", "x")}, true},
		"a text beside a CNAME":       {dns.Change{New: text(www.Name, "x")}, false},
		"a CNAME at the apex":         {dns.Change{New: cname("example.com", "a.example.net")}, false},
		"a change of type":            {dns.Change{Old: www, New: text(www.Name, "x")}, false},
		"no record":                   {dns.Change{}, false},
		"a name outside the zone":     {with(func(r *dns.Record) { r.Name = "example.org" }), false},
		"a name in upper case":        {with(func(r *dns.Record) { r.Name = "New.example.com" }), false},
		"a marker":                    {with(func(r *dns.Record) { r.Marker = "stack=shop" }), false},
		"an alias":                    {with(func(r *dns.Record) { r.Alias.DNSName = "a.example.net" }), false},
		"no TTL":                      {with(func(r *dns.Record) { r.TTL = 0 }), false},
		"a CNAME with several values": {with(func(r *dns.Record) { r.Values = []string{"a.example.net", "b.example.net"} }), false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				z := newOwnZone(sim.NewWorld(), "example.com")
				_, err := z.Apply(t.Context(), []dns.Change{{New: www}, c.Change, {New: text("later.example.com", "x")}})
				if err == nil || errors.Is(err, dns.ErrConflict) != c.conflict {
					t.Errorf("error = %v, want a refusal with conflict %v", err, c.conflict)
				}
				if writes := z.writes(); len(writes) != 2 || !writes[0].applied || !writes[1].rejected {
					t.Errorf("writes = %v, want the first applied and the last never sent", writes)
				}
			})
		})
	}
}

func TestTheOwnZoneHasNoTraitsAndPublishesLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		env, err := newEnv(&Scenario{Zones: []Zone{{"Example.com.", OwnDNS}}})
		if err != nil {
			t.Fatal(err)
		}
		z := env.Zone("example.com")
		_, described := z.(dns.Described)
		if _, tracker := z.(dns.Tracker); described || tracker {
			t.Error("the zone can do more than the least")
		}
		if _, err := z.Apply(t.Context(), []dns.Change{{New: text("a.example.com", "x")}}); err != nil {
			t.Fatal(err)
		}
		if early := env.World.Records("a.example.com"); len(early) > 0 {
			t.Errorf("published at once: %v", early)
		}
		time.Sleep(time.Minute)
		if got := env.World.Records("a.example.com"); len(got) != 1 || !slices.Equal(got[0].Values, []string{"x"}) {
			t.Errorf("after a minute: %v", got)
		}
	})
}
