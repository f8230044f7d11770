package graph_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/interlock/interlock/graph"
)

func TestNeedComesAfterAGiver(t *testing.T) {
	p := build(t, input(create("rule", needs("group exists")), create("group", gives("group exists"))))
	wantText(t, p.Steps[p.index("create rule")].After, "[{0 rule needs: group exists}]")
}

func TestNeedThatALastingGiverMeetsAddsNoEdge(t *testing.T) {
	p := build(t, input(create("route", needs("origin")), keep("a", gives("origin")), remove("b", gives("origin"))))
	wantText(t, p.edges(), "0")
}

func TestLastGiverGoesAfterTheNeedHasLingered(t *testing.T) {
	p := build(t, input(remove("balancer", gives("serving")), remove("record", lingers("serving", time.Minute))))
	p.wantOrder("delete record", "wait record", "delete balancer")
	wantText(t, p.Steps[p.index("wait record")].Linger.For, "1m0s")
}

func TestNothingWaitsWhenTheGiverStays(t *testing.T) {
	p := build(t, input(keep("balancer", gives("serving")), remove("record", lingers("serving", time.Minute))))
	wantText(t, p.named, "map[delete record:0]")
}

func TestNewOriginComesBeforeTheOldOneGoes(t *testing.T) {
	p := build(t, input(keep("route", needs("origin")), remove("old", gives("origin")), create("new", gives("origin"))))
	p.wantOrder("create new", "delete old")
}

func TestStopgapGiverBridgesABreak(t *testing.T) {
	p := build(t, input(
		keep("route", needs("origin")),
		object("main", facts(gives("origin")), state("disable"), state("enable", gives("origin"))),
		object("spare", facts(), state("create", gives("origin")), state("delete")),
	))
	p.wantOrder("create spare", "disable main", "enable main", "delete spare")
}

func TestTakingASlotFollowsItsRelease(t *testing.T) {
	p := build(t, input(create("new", holds("port 443", "new")), remove("old", holds("port 443", "old"))))
	p.wantOrder("delete old", "create new")
	wantText(t, p.hazards(), "[]")
}

func TestHoldersOfOneOwnerShareASlot(t *testing.T) {
	wantText(t, build(t, input(create("a", holds("group", "web")), keep("b", holds("group", "web")))).edges(), "0")
}

func TestServingSlotIsReleasedOnlyWhenItsTakerIsReady(t *testing.T) {
	p := build(t, input(
		remove("old", serves("a.example", "/api", "old"), serves("b.example", "/v2", "old")),
		create("new", serves("a.example", "/api", "new"), serves("b.example", "/v2", "new"), needs("healthy")),
		object("origin", facts(), state("create"), state("warm", gives("healthy"))),
	))
	p.wantOrder("warm origin", "delete old", "create new")
	wantText(t, p.Steps[p.index("create new")].Releases, fmt.Sprint([]int{p.index("delete old")}))
	wantText(t, p.hazards(), "[TrafficGap on old, new: nothing serves a.example/api between its release and its taking; hosts a.example, b.example; paths /api, /v2]")
}

func TestOldHolderStaysUntilItsSlotIsTaken(t *testing.T) {
	p := build(t, input(
		object("old", facts(serves("a.example", "/*", "old"), needs("origin")), state("release"), state("delete")),
		remove("origin", gives("origin")),
		create("new", serves("a.example", "/*", "new")),
	))
	p.wantOrder("release old", "create new", "delete old")
	p.wantOrder("create new", "delete origin")
}

func TestFullQuotaIsFreedThroughTheFallbackOfAUser(t *testing.T) {
	user := object("rule", facts(needs("old")), state("repoint", needs("new")))
	p := build(t, limited("groups", 1,
		remove("old", gives("old"), uses("groups")),
		create("new", gives("new"), uses("groups")),
		orElse(user, state("pause"), state("repoint", needs("new"))),
	))
	p.wantOrder("pause rule", "delete old", "create new", "repoint rule")
}

func TestWaitOfAnInnerGapStaysOutOfTheOuterOne(t *testing.T) {
	p := build(t, input(
		object("a", facts(serves("h", "/a", "a")), state("release"), state("take", serves("h", "/a", "a2"), needs("b is gone"))),
		object("b", facts(serves("h", "/b", "b")), after("a", "release", "it is wider", state("release", gives("b is gone")))),
		create("c", serves("h", "/b", "c"), needs("issued")),
		create("certificate", gives("issued")),
	))
	p.wantOrder("create certificate", "release a", "release b", "take a")
}

func TestGapIsNamedWhenTheLastHolderToLeaveDoesNotServe(t *testing.T) {
	p := build(t, input(remove("a", serves("h", "/", "old")), remove("b", holds("h/", "old")), create("c", serves("h", "/", "new"))))
	wantText(t, p.hazards(), "[TrafficGap on a, b, c: nothing serves h/ between its release and its taking; hosts h; paths /]")
}

func TestGapOverAllPathsIsNotNarrowedByAnother(t *testing.T) {
	p := build(t, input(
		remove("old", serves("a", "", "old"), serves("b", "/x", "old")),
		create("new", serves("a", "", "new"), serves("b", "/x", "new")),
	))
	wantText(t, p.hazards(), "[TrafficGap on old, new: nothing serves a between its release and its taking; hosts a, b]")
}

func TestQuotaAddsEdgesOnlyWithoutHeadroom(t *testing.T) {
	for limit, edges := range map[int]string{2: "2", 3: "1", 4: "0"} {
		p := build(t, limited("rules", limit, create("a", uses("rules")), create("b", uses("rules")), remove("c", uses("rules")), remove("d", uses("rules"))))
		wantText(t, p.edges(), edges)
	}
}

func TestExceededQuotaIsRepaidBeforeItIsUsed(t *testing.T) {
	p := build(t, limited("rules", 1, create("a", uses("rules")), remove("b", uses("rules")), remove("c", uses("rules"))))
	p.wantOrder("delete b", "create a")
	p.wantOrder("delete c", "create a")
}

func TestEndStateOverAQuotaIsRefused(t *testing.T) {
	refusal := refuse(t, graph.NoHeadroom, limited("rules", 1, keep("a", uses("rules")), create("b", uses("rules"))))
	wantText(t, refusal.Detail, "rules would be 2, and the limit is 1; declare fewer, or raise the limit")
}

func TestExplicitOrderAlwaysHasAReason(t *testing.T) {
	for reason, want := range map[string]string{"it is narrower": "it is narrower", "": "wide asks to come after narrow"} {
		p := build(t, input(object("wide", facts(), after("narrow", "create", reason, state("create"))), create("narrow")))
		wantText(t, p.Steps[p.index("create wide")].After, "[{0 "+want+"}]")
	}
}

func TestWhatIsAlreadyWrongIsNotHeldAgainstAPlan(t *testing.T) {
	both := []fact{holds("port", "b"), holds("port", "c")}
	p := build(t, limited("rules", 0,
		remove("a", needs("lost"), uses("rules")),
		object("b", facts(both...), state("update", both...)),
		keep("d", holds("port", "d"), needs("lost"), uses("rules")),
	))
	wantText(t, p.edges(), "0")
}

func TestRefusalShowsTheShortestCycle(t *testing.T) {
	refusal := refuse(t, graph.Cycle, input(
		create("a", gives("a"), needs("c")),
		create("b", gives("b"), needs("a"), needs("c")),
		create("c", gives("c"), needs("b")),
	))
	wantText(t, refusal, `no safe order (cycle): these steps wait for each other; make the change in two applies
  "create" of b must come before "create" of c: c needs: b
  "create" of c must come before "create" of b: b needs: c`)
}

func TestClashNamesTheForeignHolder(t *testing.T) {
	refusal := refuse(t, graph.Clash, input(create("ours", holds("priority 10", "ours")), keep("theirs", holds("priority 10", "theirs"))))
	wantText(t, refusal.Objects, "[ours theirs]")
	wantText(t, refusal.Detail, "ours wants priority 10, which theirs holds; choose another, or have the holder release it")
}

func TestLastGiverIsNotTakenFromALastingNeed(t *testing.T) {
	wantText(t, refuse(t, graph.Unmet, input(keep("rule", needs("group")), remove("group", gives("group")))).Objects, "[rule group]")
}

func TestMalformedInputIsAnErrorButNoRefusal(t *testing.T) {
	for want, in := range map[string]graph.Input{
		`graph: two objects have the ID "a"`:                                        input(create("a"), create("a")),
		`graph: a: a path has two states named "x"`:                                 input(object("a", facts(), state("x"), state("x"))),
		`graph: a: a path joins the batch "b" twice`:                                input(object("a", facts(), inBatch("b", state("x")), inBatch("b", state("y")))),
		`graph: a: state "x" comes after state "y" of "b", which does not exist`:    input(object("a", facts(), after("b", "y", "", state("x"))), create("b")),
		`graph: a: state "x" comes after state "y" of "none", which does not exist`: input(object("a", facts(), after("none", "y", "", state("x")))),
	} {
		_, err := graph.Build(in)
		if wantText(t, err, want); errors.As(err, new(*graph.RefusalError)) {
			t.Errorf("%v is a refusal", err)
		}
	}
}
