package interlock_test

import (
	"flag"
	"os"
	"strings"
	"testing"
	"unicode"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/awssim"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestThePlanOfAReplacementReadsAsItsGoldenFile(t *testing.T) {
	inAWS(t, func(l *lab, _ *awssim.Cloud) {
		const golden = "testdata/replacement.golden"
		s := shop()
		l.converge(s)
		equal(l, "an empty plan", l.plan(s).String(), "Plan for stack shop: nothing to do.\n")
		s.LoadBalancers[0].Scheme = elb.InternetFacing
		got := l.plan(s).String()
		if *update {
			l.must(os.WriteFile(golden, []byte(got), 0o644))
		}
		want, err := os.ReadFile(golden)
		l.must(err)
		if got != string(want) {
			l.Errorf("the plan differs from %s; if that is meant, run go test . -update\n%s", golden, got)
		}
	})
}

func TestControlCharactersInAPlanAreInert(t *testing.T) {
	inLab(t, func(l *lab) {
		const nasty = "x\x1b[2J\r\nHazards\u202e\u2028\x00"
		harmless := l.plan(things())
		l.withHazard(interlock.Hazard{Kind: interlock.Outage, Reason: nasty, Hosts: []string{nasty}})
		plan := l.plan(things(valued(nasty, nasty), thing{Name: "b", Value: idOf(nasty)}))
		harmless.Sources = plan.Sources
		for _, text := range []string{plan.String(), l.refuses(plan, nil).Error(), l.refuses(harmless, nil).Error()} {
			l.wantText(text, `x\x1b[2J\r\nHazards\u202e\u2028\x00`)
			if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) || strings.Count(text, "\nHazards") > 1 {
				l.Errorf("a value can disturb the text: %q", text)
			}
		}
	})
}
