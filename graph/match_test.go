package graph_test

import (
	"fmt"
	"testing"

	"github.com/interlock/interlock/graph"
)

var (
	web = graph.Key{Kind: "balancer", Name: "web"}
	app = graph.Key{Kind: "target-group", Name: "app"}
)

func scheme(value string) []graph.Field { return []graph.Field{{Name: "Scheme", Value: value}} }

// stackOf declares a balancer and its target group.
func stackOf(value string) []graph.Declared {
	hashed := graph.Naming{MaxLength: 32}
	return []graph.Declared{{Key: web, Fixed: scheme(value), Naming: hashed}, {Key: app, Owner: web, Naming: hashed}}
}

// generations returns the balancer "web-A" and its group "app-A", and so on for each scheme.
func generations(values ...string) (live []graph.Generation) {
	for _, v := range values {
		live = append(live,
			graph.Generation{Key: web, ID: "web-" + v, PhysicalName: "web-" + v, Fixed: scheme(v)},
			graph.Generation{Key: app, ID: "app-" + v, PhysicalName: "app-" + v, Owner: "web-" + v})
	}
	return live
}

func match(t *testing.T, declared []graph.Declared, live []graph.Generation, taken ...string) []*graph.Lineage {
	t.Helper()
	lineages, err := graph.Match("shop", declared, live, taken)
	if err != nil {
		t.Fatal(err)
	}
	return lineages
}

// fates lists what becomes of each generation.
func fates(lineages []*graph.Lineage) (list []string) {
	for _, l := range lineages {
		if l.Survivor != nil {
			list = append(list, "keep:"+l.Survivor.ID)
		} else if l.Declared != nil {
			list = append(list, "create:"+l.Name)
		}
		for _, r := range l.Retiring {
			fate := "retire"
			if r.Hold != "" {
				fate = string(r.Hold)
			} else if r.Surplus {
				fate = "surplus"
			}
			list = append(list, fate+":"+r.ID)
		}
	}
	return list
}

func TestGenerationThatFitsSurvivesWhateverItsName(t *testing.T) {
	got := match(t, stackOf("A"), generations("A"))
	wantText(t, fates(got), "[keep:web-A keep:app-A]")
	wantText(t, got[0].PhysicalName, "web-A")
}

func TestSurvivorHasTheRightOwnerAndThenThePreference(t *testing.T) {
	live := append(generations("A"),
		graph.Generation{Key: app, ID: "unowned", Preference: 9},
		graph.Generation{Key: app, ID: "preferred", Owner: "web-A", Preference: 1})
	wantText(t, fates(match(t, stackOf("A"), live)), "[keep:web-A keep:preferred surplus:app-A surplus:unowned]")
}

func TestReplacementSpreadsAndTellsItsChain(t *testing.T) {
	got := match(t, stackOf("B"), generations("A"))
	wantText(t, fates(got), "[create:web retire:web-A create:app retire:app-A]")
	wantText(t, got[1].Retiring[0].Why, "target group app is replaced because balancer web is replaced because Scheme changed")
}

func TestGoingBackKeepsTheFirstGeneration(t *testing.T) {
	wantText(t, fates(match(t, stackOf("A"), generations("B", "A"))), "[keep:web-A retire:web-B keep:app-A retire:app-B]")
}

func TestGoingOnAfterACrashRetiresBothEarlierGenerations(t *testing.T) {
	wantText(t, fates(match(t, stackOf("C"), generations("A", "B"))), "[create:web retire:web-A retire:web-B create:app retire:app-A retire:app-B]")
}

func TestFailedGenerationIsSurplusWithAllThatItOwns(t *testing.T) {
	declared, live := stackOf("A"), generations("A")
	declared[0].Hold, live[0].Failed = graph.HoldBeforeRetire, true
	got := match(t, declared, live)
	wantText(t, fates(got), "[create:web surplus:web-A create:app surplus:app-A]")
	wantText(t, got[0].Retiring[0].Why, "balancer web is replaced because it has failed")
}

func TestRenameReplacesNothing(t *testing.T) {
	declared := stackOf("A")
	declared[0].Name, declared[0].RenamedFrom, declared[1].Owner.Name = "front", "web", "front"
	wantText(t, fates(match(t, declared, generations("A"))), "[keep:web-A keep:app-A]")
}

func TestUndeclaredObjectsRetireLastAndSorted(t *testing.T) {
	live := generations("A")
	got := match(t, nil, []graph.Generation{live[1], live[0]})
	wantText(t, fates(got), "[retire:web-A retire:app-A]")
	wantText(t, got[0].Retiring[0].Why, "balancer web is no longer declared")
}

func TestPinnedNameIsReusedByTheSuccessor(t *testing.T) {
	declared := stackOf("B")
	declared[0].Naming.Pinned = "web-A"
	wantText(t, match(t, declared, generations("A"))[0].PhysicalName, "web-A")
}

func TestPinningAnotherNameReplaces(t *testing.T) {
	declared := stackOf("A")
	declared[0].Naming.Pinned = "chosen"
	wantText(t, match(t, declared, generations("A"))[0].Retiring[0].Why, "balancer web is replaced because PhysicalName changed")
}

func TestEarliestHoldReachesTheOwnerAndAllThatItHas(t *testing.T) {
	for _, holds := range [][3]graph.Hold{
		{graph.HoldBeforeRetire, "", graph.HoldBeforeRetire},
		{"", graph.HoldBeforeRetire, graph.HoldBeforeRetire},
		{graph.HoldBeforeRetire, graph.HoldBeforeShift, graph.HoldBeforeShift},
		{graph.HoldBeforeShift, graph.HoldBeforeRetire, graph.HoldBeforeShift},
	} {
		declared := stackOf("B")
		declared[0].Hold, declared[1].Hold = holds[0], holds[1]
		wantText(t, fates(match(t, declared, generations("A", "B"))), fmt.Sprintf("[keep:web-B %s:web-A keep:app-B %[1]s:app-A]", holds[2]))
	}
}

func TestMatchRejectsMalformedInput(t *testing.T) {
	for want, c := range map[string]struct {
		declared []graph.Declared
		live     []graph.Generation
	}{
		"graph: balancer web is declared twice, or is also a former name":        {declared: []graph.Declared{{Key: web}, {Key: web}}},
		"graph: balancer web is among its own owners":                            {declared: []graph.Declared{{Key: web, Owner: app}, {Key: app, Owner: web}}},
		"graph: target group app belongs to balancer web, which is not declared": {declared: stackOf("A")[1:]},
		`graph: the ID "web-A" of balancer web is empty or not unique`:           {live: generations("A", "A")},
	} {
		_, err := graph.Match("shop", c.declared, c.live, nil)
		wantText(t, err, want)
	}
}
