package sim_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock/sim"
)

func TestWildcardsAnswerOnlyForNamesThatDoNotExist(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := sim.NewWorld()
		a, b := served("a", "1"), served("b", "2")
		serve(w, "a.cloud", a)
		serve(w, "b.cloud", b)
		expect := func(host string, want ...sim.Outcome) {
			t.Helper()
			if len(want) == 0 {
				want = []sim.Outcome{{Kind: sim.Dropped, Reason: "NXDOMAIN for " + host}}
			}
			if got := w.Route(sim.Request{Host: host}); !slices.Equal(got, want) {
				t.Errorf("%s: got %v, want %v", host, got, want)
			}
		}
		w.SetCNAME("*.shop.test", "a.cloud", time.Minute)
		expect("www.shop.test", a)
		expect("deep.www.shop.test", a)
		expect("shop.test")

		w.SetRecords("www.shop.test", sim.Record{Type: sim.A, Values: []string{"b.cloud"}})
		expect("www.shop.test", a, b)
		w.SetRecords("_proof.api.shop.test", sim.Record{Type: sim.TXT, Values: []string{"token"}})
		w.Settle()
		expect("www.shop.test", b)
		expect("deep.www.shop.test")
		expect("api.shop.test")

		w.RemoveRecord("_proof.api.shop.test")
		expect("api.shop.test", a)

		// A cache holds the answers that a name got, and not those of a wildcard that it did not use.
		w.SetCNAME("*.shop.test", "b.cloud", time.Minute)
		time.Sleep(time.Second)
		w.RemoveRecord("www.shop.test")
		expect("www.shop.test", b)
		w.SetCNAME("api.shop.test", "b.cloud", 0)
		w.SetRecords("_proof.api.shop.test", sim.Record{Type: sim.TXT, Values: []string{"token"}})
		expect("api.shop.test", a, b)
	})
}

func TestLookupGivesCachedAnswersAndTellsWatchers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := sim.NewWorld()
		e := w.Engine()
		w.SetCNAME("_proof.shop.test", "delegate.test", 0)
		var seen []string
		e.Do(func() {
			e.OnDNSChange(func() { seen = append(seen, fmt.Sprint(e.Lookup("_proof.shop.test", sim.TXT))) })
		})
		w.SetRecords("delegate.test", sim.Record{Type: sim.TXT, Values: []string{"Old"}, TTL: time.Hour})
		w.SetRecords("delegate.test", sim.Record{Type: sim.TXT, Values: []string{"New"}, TTL: time.Hour})
		w.Settle()
		if want := []string{"[[Old]]", "[[Old] [New]]", "[[New]]"}; !slices.Equal(seen, want) {
			t.Errorf("the watcher saw %q, want %q", seen, want)
		}
	})
}

func TestForwardingEndsEvenInALoop(t *testing.T) {
	w := sim.NewWorld()
	e := w.Engine()
	e.Do(func() { e.Serve("proxy", func(req sim.Request) []sim.Outcome { return e.Forward("proxy", req) }) })
	if got := fmt.Sprint(w.Route(sim.Request{Host: "proxy"})); got != "[dropped: the request goes round in circles]" {
		t.Errorf("got %s", got)
	}
}
