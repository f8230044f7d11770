package promise

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/scenario"
)

// hardKinds are the changes that the generators must reach. A move is of a kind if its name has the word.
var hardKinds = []string{"rename", "swap", "replace", goingBack, "overlap", "quota"}

func (l link) isOf(f family, kind string) bool {
	return kind == "quota" && f.full != nil && f.full(l.spec) || slices.ContainsFunc(l.moves, func(move string) bool { return strings.Contains(move, kind) })
}

func TestTheGeneratorsReachEachHardKindOfChange(t *testing.T) {
	for _, f := range families {
		drawn := map[string]int{}
		chains := rapid.Custom(func(t *rapid.T) []link { return f.chain(t, 5) })
		for seed := range 100 {
			for _, l := range chains.Example(seed)[1:] {
				for _, kind := range hardKinds {
					if l.isOf(f, kind) {
						drawn[kind]++
					}
				}
			}
		}
		t.Logf("%s, in 400 changes: %v", f.name, drawn)
		for _, kind := range mustReach[f.name] {
			if drawn[kind] < 4 {
				t.Errorf("%s: only %d of 400 changes are of the kind %q", f.name, drawn[kind], kind)
			}
		}
	}
}

var mustReach = map[string][]string{
	"elb-application": hardKinds[:5], "elb-network": hardKinds[:4], "elb-quotas": {"swap", "replace", "quota"},
	"frontdoor": hardKinds, "classic": hardKinds[:5], "clouds": {"rename", "replace", goingBack, "overlap"},
}

// all is what the properties of this run have tried.
var all = report{rows: map[string]*row{}}

type report struct {
	mu   sync.Mutex
	rows map[string]*row
}

type row struct {
	scenario.Tally
	distinct map[[sha256.Size]byte]bool
	kinds    map[string]int
}

const total = "all"

func (r *report) add(f family, l link, s scenario.Scenario, tally scenario.Tally) {
	change, _ := json.Marshal([]provider.Spec{s.Before, s.After}) // a Spec survives JSON
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range []string{f.name, total} {
		if r.rows[name] == nil {
			r.rows[name] = &row{distinct: map[[sha256.Size]byte]bool{}, kinds: map[string]int{}}
		}
		row := r.rows[name]
		if row.Add(tally); tally.Transitions == 0 {
			continue
		}
		row.distinct[sha256.Sum256(change)] = true
		for _, kind := range hardKinds {
			if l.isOf(f, kind) {
				row.kinds[kind]++
			}
		}
	}
}

// judge keeps hazards from buying the pass, and the whole long form from falling short.
func (r *report) judge(whole bool) error {
	var sum scenario.Tally
	if row := r.rows[total]; row != nil {
		sum = row.Tally
	}
	switch {
	case whole && (sum.Transitions < 10_000 || sum.Stops < 100_000):
		return fmt.Errorf("the long form had only %d transitions and %d crash points", sum.Transitions, sum.Stops)
	case len(r.rows) <= len(families) || sum.Transitions < 100:
		return nil // too few to tell
	case sum.Hazardous > sum.Transitions/4:
		return fmt.Errorf("%s of the changes have a hazard", share(sum.Hazardous, sum.Transitions))
	case sum.Harmed < sum.Hazardous/4:
		return fmt.Errorf("only %s of the changes that have a hazard harm any request", share(sum.Harmed, sum.Hazardous))
	case sum.Excused > sum.Watched*2/3:
		return fmt.Errorf("hazards excuse %s of the requests of their changes", share(sum.Excused, sum.Watched))
	}
	return nil
}

func TestHazardsDoNotBuyThePass(t *testing.T) {
	for want, tally := range map[string]scenario.Tally{
		"<nil>":                      {Transitions: 20, Hazardous: 2, Harmed: 1, Watched: 10, Excused: 3},
		"100.0% of the changes have": {Transitions: 20, Hazardous: 20, Harmed: 20},
		"only 0.0% of the changes":   {Transitions: 20, Hazardous: 2},
		"hazards excuse 100.0%":      {Transitions: 20, Hazardous: 2, Harmed: 1, Watched: 10, Excused: 10},
	} {
		r := report{rows: map[string]*row{}}
		for _, f := range families {
			r.add(f, link{spec: f.neighbour}, scenario.Scenario{}, tally)
		}
		if got := fmt.Sprint(r.judge(false)); !strings.Contains(got, want) {
			t.Errorf("%+v is judged %q, want %q", tally, got, want)
		}
	}
}

// String gives two Markdown tables.
func (r *report) String() string {
	tried := "\n| Family | Transitions | Distinct | Crash points | Faults | Probes | Refused | With a hazard | Of those, harmful | Their requests excused |\n" + strings.Repeat("|---", 10) + "|\n"
	drawn := "\n| Family | " + strings.Join(hardKinds, " | ") + " |\n" + strings.Repeat("|---", len(hardKinds)+1) + "|\n"
	for _, f := range append(slices.Clone(families), family{name: total}) {
		row := r.rows[f.name]
		if row == nil {
			continue
		}
		tried += fmt.Sprintf("| %s | %d | %d | %d | %d | %d | %d | %s | %s | %s |\n", f.name, row.Transitions, len(row.distinct), row.Stops, row.Faults, row.Probes, row.Refused,
			share(row.Hazardous, row.Transitions), share(row.Harmed, row.Hazardous), share(row.Excused, row.Watched))
		drawn += "| " + f.name
		for _, kind := range hardKinds {
			drawn += " | " + share(row.kinds[kind], row.Transitions)
		}
		drawn += " |\n"
	}
	return tried + drawn
}

func share(part, whole int) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}
