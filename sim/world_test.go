package sim_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock/sim"
)

func served(group, backend string) sim.Outcome {
	return sim.Outcome{Kind: sim.Served, Group: group, Backend: backend, Path: "/"}
}

func always(outcomes ...sim.Outcome) sim.Endpoint {
	return func(sim.Request) []sim.Outcome { return outcomes }
}

func serve(w *sim.World, host string, outcomes ...sim.Outcome) {
	e := w.Engine()
	e.Do(func() { e.Serve(host, always(outcomes...)) })
}

func TestDNSCaches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := sim.NewWorld()
		a, b := served("a", "1"), served("b", "2")
		gone := sim.Outcome{Kind: sim.Dropped, Reason: "NXDOMAIN for shop.test"}
		serve(w, "A.cloud", a)
		serve(w, "b.cloud", b)
		expect := func(when string, want ...sim.Outcome) {
			t.Helper()
			if got := w.Route(sim.Request{Host: "SHOP.test."}); !slices.Equal(got, want) {
				t.Errorf("%s: got %v, want %v", when, got, want)
			}
		}

		expect("with no record", gone)
		w.SetCNAME("Shop.Test.", "a.CLOUD.", time.Minute)
		expect("with a first record", a)
		w.SetCNAME("shop.test", "a.cloud", time.Second)
		w.SetCNAME("shop.test", "b.cloud", 10*time.Second)
		time.Sleep(time.Minute - 1)
		expect("within a TTL that was lowered too late", a, b)
		time.Sleep(time.Nanosecond)
		expect("after it", b)
		w.RemoveRecord("shop.test")
		expect("just after removal", gone, b)

		start := time.Now()
		w.Settle()
		expect("settled", gone)
		if took := time.Since(start); took != 10*time.Second {
			t.Errorf("Settle took %v, want the TTL", took)
		}
	})
}

func TestAliasChains(t *testing.T) {
	w := sim.NewWorld()
	serve(w, "lb", served("a", "1"))
	w.SetCNAME("www", "apex", 0)
	w.SetCNAME("apex", "lb", 0)
	if got := w.Route(sim.Request{Host: "www"}); !slices.Equal(got, []sim.Outcome{served("a", "1")}) {
		t.Errorf("a chain gave %v", got)
	}
	w.SetCNAME("apex", "www", 0)
	if got := fmt.Sprint(w.Route(sim.Request{Host: "www"})); got != "[dropped: too many CNAMEs]" {
		t.Errorf("a loop gave %v", got)
	}
}

func TestTimedChangesRunInOrderAtTheirOwnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, start := sim.NewWorld(), time.Now()
		e := w.Engine()
		var log []string
		note := func(name string) func() {
			return func() { log = append(log, fmt.Sprint(name, " ", e.Now().Sub(start))) }
		}
		e.Do(func() {
			e.At(start.Add(2*time.Second), note("second"))
			e.At(start.Add(2*time.Second), note("third"))
			e.At(start.Add(time.Hour), note("stopped")).Stop()
			e.At(start.Add(time.Second), func() {
				note("first")()
				e.At(e.Now().Add(4*time.Second), note("chained"))
			})
		})
		w.Settle()
		if want := []string{"first 1s", "second 2s", "third 2s", "chained 5s"}; !slices.Equal(log, want) {
			t.Errorf("got %q, want %q", log, want)
		}
		if took := time.Since(start); took != 5*time.Second {
			t.Errorf("Settle took %v, want 5s", took)
		}
	})
}

func TestGet(t *testing.T) {
	for url, want := range map[string]string{
		"http://Shop.test":              "GET http://shop.test/",
		"https://shop.test:443/a":       "GET https://shop.test/a",
		"https://shop.test:8443/a?b=c":  "GET https://shop.test:8443/a?b=c",
		"shop.test/a":                   "panic",
		"ftp://shop.test":               "panic",
		"http://shop.test:99999/toobig": "panic",
	} {
		got := "panic"
		func() {
			defer func() { _ = recover() }()
			got = sim.Get(url).String()
		}()
		if got != want {
			t.Errorf("Get(%q) = %s, want %s", url, got, want)
		}
	}
}
