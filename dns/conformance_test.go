package dns_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/dns"
)

func TestANewZoneHasItsNameAndItsOwnRecords(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		records, err := f.zone.List(f.Context())
		if err != nil || f.zone.Name() != apex || f.traits.ID == "" {
			f.Fatalf("name %q, ID %q, error %v", f.zone.Name(), f.traits.ID, err)
		}
		var got []string
		for _, r := range records {
			got = append(got, r.Name+" "+string(r.Type))
			if r.Type == dns.NS && (len(r.Values) == 0 || strings.HasSuffix(r.Values[0], ".")) {
				f.Errorf("name servers: %q", r.Values)
			}
		}
		if slices.Sort(got); !slices.Equal(got, []string{apex + " NS", apex + " SOA"}) {
			f.Errorf("got %q", got)
		}
	})
}

func TestRecordsAreCreatedReplacedAndDeleted(t *testing.T) {
	for name, pair := range map[string][2]dns.Record{
		"addresses":       {record("www", dns.A, "192.0.2.2", "192.0.2.1"), record("www", dns.A, "192.0.2.1")},
		"IPv6":            {record("www", dns.AAAA, "2001:db8::1"), record("www", dns.AAAA, "2001:db8::2")},
		"CNAME":           {record("a.b", dns.CNAME, "one.example.net"), record("a.b", dns.CNAME, "two.example.net")},
		"proof":           {record("_1f", dns.CNAME, "_2e.acm-validations.aws"), record("_1f", dns.CNAME, "_3d.acm-validations.aws")},
		"delegation":      {record("sub", dns.NS, "ns1.example.net"), record("sub", dns.NS, "ns1.example.net", "ns2.example.net")},
		"apex":            {record("", dns.TXT, "one"), record("", dns.TXT, "one", "two")},
		"wildcard":        {record("*", dns.CNAME, "one.example.net"), record("*", dns.CNAME, "two.example.net")},
		"deeper wildcard": {record("*.shop", dns.A, "192.0.2.1"), record("*.shop", dns.A, "192.0.2.2")},
		"international":   {record("xn--bcher-kva", dns.A, "192.0.2.1"), record("xn--bcher-kva", dns.A, "192.0.2.2")},
		"the apex twice":  {record(apex, dns.A, "192.0.2.1"), record(apex, dns.A, "192.0.2.2")},
	} {
		t.Run(name, func(t *testing.T) {
			conform(t, 1, func(f *fixture) {
				first, second, bystander := pair[0], pair[1], record("other", dns.TXT, "stays")
				second.TTL = time.Hour
				f.apply(create(first), create(bystander))
				f.holds(first, bystander)
				f.apply(replace(first, second))
				f.holds(second, bystander)
				f.apply(replace(second, second))
				f.holds(second, bystander)
				f.apply(remove(second))
				f.holds(bystander)
			})
		})
	}
}

func TestTextsSurvive(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		for _, text := range []string{
			"", " two  Spaces ", `"quoted" "twice"`, `back\slash \052 \\ \`, "<a>&amp;;\ttab", "bücher ☃",
			strings.Repeat("x", 255), strings.Repeat("x", 256), strings.Repeat("é", 300), strings.Repeat(`"\`, 200),
		} {
			r := record("_text", dns.TXT, text, "another")
			f.apply(create(r))
			f.holds(r)
			f.apply(remove(r))
		}
	})
}

func TestAliasesMoveAtTheApexAndUnderAWildcard(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		for _, name := range []string{apex, "*." + apex} {
			blue, green := f.alias(name, "blue"), f.alias(name, "green")
			plain := dns.Record{Name: name, Type: dns.A, TTL: time.Minute, Values: []string{"192.0.2.1"}}
			f.apply(create(blue))
			f.holds(blue)
			f.conflicts(remove(green))
			for _, step := range [][2]dns.Record{{blue, green}, {green, plain}, {plain, blue}} {
				f.apply(replace(step[0], step[1]))
				f.holds(step[1])
			}
			f.apply(remove(blue))
			f.holds()
		}
	})
}

func TestACNAMEAndAnAliasChangePlaces(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		cname, alias := record("www", dns.CNAME, "old.example.net"), f.alias("www."+apex, "blue")
		f.apply(create(cname))
		f.conflicts(create(alias))
		f.apply(remove(cname), create(alias))
		f.holds(alias)
		f.conflicts(create(cname))
		f.apply(remove(alias), create(cname))
		f.holds(cname)
	})
}

func TestAChangeNeedsExactlyItsOldRecord(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		live, next := record("www", dns.A, "192.0.2.1", "192.0.2.2"), record("www", dns.A, "192.0.2.9")
		f.conflicts(remove(live))
		f.conflicts(replace(live, next))
		f.apply(create(live))
		f.conflicts(create(live))
		f.conflicts(create(next))
		longer, marked := live, live
		longer.TTL, marked.Marker = time.Hour, "theirs"
		for _, stale := range []dns.Record{record("www", dns.A, "192.0.2.1"), longer, marked} {
			f.conflicts(remove(stale))
			f.conflicts(replace(stale, next))
		}
		f.conflicts(remove(record("ww", dns.A, live.Values...)))
		f.holds(live)
		f.apply(remove(record("www", dns.A, "192.0.2.2", "192.0.2.1")))
		f.holds()
	})
}

func TestAConflictStopsTheChangesThatFollow(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		before, taken, after := record("a", dns.TXT, "1"), record("b", dns.TXT, "2"), record("c", dns.TXT, "3")
		f.apply(create(taken))
		f.conflicts(create(before), create(taken), create(after))
		if f.traits.Atomic {
			f.holds(taken)
		} else {
			f.holds(before, taken)
		}
	})
}

func TestARefusalForAnotherReasonIsNoConflict(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		for _, r := range []dns.Record{record("", dns.CNAME, "example.net"), record("www", dns.A, "not an address")} {
			if err := f.try(create(r)); err == nil || errors.Is(err, dns.ErrConflict) {
				f.Errorf("%s: got %v", r, err)
			}
		}
		f.holds()
	})
}

func TestAMalformedChangeIsRefusedBeforeAnyWrite(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		good, alias := record("www", dns.A, "192.0.2.1"), f.alias(apex, "blue").Alias
		before := f.writes()
		with := func(edit func(*dns.Record)) dns.Change {
			r := good
			edit(&r)
			return create(r)
		}
		for name, bad := range map[string]dns.Change{
			"no side":        {},
			"two names":      replace(good, record("other", dns.A, "192.0.2.1")),
			"two types":      replace(good, record("www", dns.TXT, "text")),
			"other type":     remove(record("www", "MX")),
			"no values":      create(record("www", dns.A)),
			"no name":        with(func(r *dns.Record) { r.Name = "" }),
			"outside":        with(func(r *dns.Record) { r.Name = "notexample.com" }),
			"upper case":     with(func(r *dns.Record) { r.Name = "WWW." + apex }),
			"variant":        with(func(r *dns.Record) { r.Variant = "blue" }),
			"part of second": with(func(r *dns.Record) { r.TTL = 1500 * time.Millisecond }),
			"negative TTL":   with(func(r *dns.Record) { r.TTL = -time.Second }),
			"alias as well":  with(func(r *dns.Record) { r.Alias = alias }),
			"mixed alias": with(func(r *dns.Record) {
				r.Values, r.TTL, r.Alias = nil, 0, dns.Alias{DNSName: "example.net", HostedZoneID: "Z1", ResourceID: "/subscriptions/s"}
			}),
		} {
			if err := f.try(create(record("first", dns.TXT, "fine")), bad); err == nil || errors.Is(err, dns.ErrConflict) {
				f.Errorf("%s: got %v", name, err)
			}
		}
		if f.apply(); f.writes() != before {
			f.Errorf("%d writes were sent", f.writes()-before)
		}
	})
}

func TestMarkersAreStoredOrRefused(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		plain := record("www", dns.A, "192.0.2.1")
		marked := plain
		marked.Marker = `Stack=shop; "blue"`
		if !f.traits.Markers {
			if err := f.try(create(marked)); err == nil {
				f.Error("the marker was dropped in silence")
			}
			return
		}
		f.apply(create(marked))
		f.holds(marked)
		f.conflicts(remove(plain))
		f.apply(replace(marked, plain))
		f.holds(plain)
	})
}

// many returns records that fill several pages.
func many(n int) (records []dns.Record, creations []dns.Change) {
	for i := range n {
		r := record(fmt.Sprintf("%s.h%d", []string{"*", "a", "_b"}[i%3], i/3), dns.TXT, fmt.Sprint(i))
		records, creations = append(records, r), append(creations, create(r))
	}
	return records, creations
}

func TestAZoneOfManyPagesIsListedAndChanged(t *testing.T) {
	conform(t, 1, func(f *fixture) {
		records, changes := many(320)
		f.apply(changes...)
		f.holds(records...)
		for i, r := range records {
			changes[i] = remove(r)
		}
		f.apply(changes[1:]...)
		f.holds(records[0])
	})
}
