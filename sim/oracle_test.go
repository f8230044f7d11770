package sim_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock/sim"
)

var (
	probes  = []sim.Request{sim.Get("http://lb/")}
	dropped = sim.Outcome{Kind: sim.Dropped, Reason: "broken"}
)

func worldWith(outcomes ...sim.Outcome) *sim.World {
	w := sim.NewWorld()
	serve(w, "lb", outcomes...)
	return w
}

func TestOracleAllowsOnlyOldAndNew(t *testing.T) {
	old, next := served("old", "1"), served("new", "2")
	answer := func(status int) sim.Outcome { return sim.Outcome{Kind: sim.Answered, Status: status} }
	redirect := func(to string) sim.Outcome { return sim.Outcome{Kind: sim.Redirected, Status: 301, Location: to} }
	behind := func(guard string, o sim.Outcome) sim.Outcome { o.Guard = guard; return o }
	as := func(host string, o sim.Outcome) sim.Outcome { o.Host = host; return o }
	for name, tc := range map[string]struct {
		old, new, got      sim.Outcome
		dropped, misrouted int
	}{
		"new":                        {old, next, next, 0, 0},
		"same group, other backend":  {old, next, served("old", "9"), 0, 0},
		"same backend, other group":  {old, next, served("renamed", "2"), 0, 0},
		"elsewhere":                  {old, next, served("third", "3"), 0, 1},
		"unlabelled groups":          {served("", "1"), next, served("", "3"), 0, 1},
		"other path":                 {old, next, sim.Outcome{Kind: sim.Served, Group: "old", Backend: "1", Path: "/x"}, 0, 1},
		"other redirect":             {redirect("a"), redirect("b"), redirect("c"), 0, 1},
		"same guard, other backend":  {behind("a", old), next, behind("a", served("old", "9")), 0, 0},
		"past the guard":             {behind("a", old), behind("a", next), old, 0, 1},
		"old guard, new group":       {behind("a", old), behind("b", next), behind("a", next), 0, 1},
		"answered past the guard":    {behind("a", answer(200)), next, answer(200), 0, 1},
		"drop past the guard":        {behind("a", dropped), next, dropped, 0, 0},
		"third host":                 {as("a", old), as("b", old), as("c", old), 0, 1},
		"drop":                       {old, next, dropped, 1, 0},
		"drop after another drop":    {dropped, next, sim.Outcome{Kind: sim.Dropped, Status: 503}, 0, 0},
		"drop before a wanted drop":  {old, dropped, sim.Outcome{Kind: sim.Dropped, Status: 503}, 0, 0},
		"fixed 503 after a drop":     {dropped, next, answer(503), 0, 0},
		"fixed 404 after a drop":     {dropped, next, answer(404), 0, 1},
		"fixed 503 before a drop":    {old, dropped, answer(503), 0, 1},
		"drop after a fixed failure": {answer(503), next, dropped, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := worldWith(tc.old)
			oracle := w.Watch(worldWith(tc.new), probes)
			serve(w, "lb", tc.got)
			r := oracle.Stop()
			if r.Sent != 2 || r.Dropped != tc.dropped || r.Misrouted != tc.misrouted || len(r.Violations) != tc.dropped+tc.misrouted {
				t.Errorf("got %+v, want %d dropped and %d misrouted of 2", r, tc.dropped, tc.misrouted)
			}
		})
	}
}

func TestOracleSeesWhatNobodyWasAwakeFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ok := served("app", "1")
		w, start := worldWith(ok), time.Now()
		oracle := w.Watch(worldWith(ok), probes)
		e := w.Engine()
		e.Do(func() {
			e.At(start.Add(time.Second), func() { e.Serve("lb", always(dropped)) })
			e.At(start.Add(time.Second), e.Changed)
			e.At(start.Add(time.Second), func() { e.Serve("lb", always(ok)) })
		})
		time.Sleep(time.Hour)
		r := oracle.Stop()
		if r.Sent != 4 || r.Dropped != 2 || len(r.Violations) != 1 {
			t.Fatalf("got %+v, want one violation, counted twice", r)
		}
		if got, want := r.Violations[0].String(), "00:00:01.000 GET http://lb/ was dropped: broken;"; !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want it to begin %q", got, want)
		}

		serve(w, "lb", dropped)
		if again := oracle.Stop(); again.Sent != r.Sent {
			t.Errorf("a stopped oracle sent %d more probes", again.Sent-r.Sent)
		}
	})
}

func TestOracleCatchesRetirementWithinTheTTL(t *testing.T) {
	for wait, want := range map[time.Duration]int{time.Minute - 1: 1, time.Minute: 0} {
		synctest.Test(t, func(t *testing.T) {
			ok := served("app", "1")
			w := sim.NewWorld()
			serve(w, "blue", ok)
			serve(w, "green", ok)
			w.SetCNAME("lb", "blue", time.Minute)
			oracle := w.Watch(worldWith(ok), probes)
			w.SetCNAME("lb", "green", time.Minute)
			time.Sleep(wait)
			w.Engine().Do(func() { w.Engine().Withdraw("blue") })
			w.Settle()
			if r := oracle.Stop(); r.Dropped != want {
				t.Errorf("after %v: got %+v, want %d dropped", wait, r, want)
			}
		})
	}
}

func TestCompare(t *testing.T) {
	w := worldWith(served("a", "1"), served("a", "2"), dropped)
	if v := w.Compare(worldWith(served("x", "2"), served("y", "1"), sim.Outcome{Kind: sim.Dropped}), probes); v != nil {
		t.Errorf("labels and reasons made a difference: %v", v)
	}
	guarded, renamed := served("a", "1"), served("a", "2")
	guarded.Guard, renamed.Host = "sign-in", "inner"
	if v := w.Compare(worldWith(guarded, renamed, dropped), probes); len(v) != 4 {
		t.Errorf("got %v, want the guard and the host to make a difference each way", v)
	}
	v := w.Compare(worldWith(served("a", "1"), served("a", "3"), dropped), probes)
	if len(v) != 2 || v[0].Got.Backend != "2" || v[0].Missing || v[1].Got.Backend != "3" || !v[1].Missing {
		t.Errorf("got %v, want backend 2 as extra and 3 as missing", v)
	}
}
