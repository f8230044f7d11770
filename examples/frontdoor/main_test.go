package main

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestADomainAndARuleGoAndNoProbeIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		start := time.Now()
		if err := demonstrate(t.Context(), &out); err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{
			`22 to create.*done +create frontdoor/profile/shop`,
			`End the sale.*done +update frontdoor/route/shop/web/site.*done +delete frontdoor/domain/shop/sale`,
			`End the sale.*done +delete frontdoor/rule/shop/redirects/offers`,
			`: [1-9]\d* sent, 0 dropped, 0 misrouted.*nothing to do\.\n$`,
		} {
			if !regexp.MustCompile("(?s)" + want).MatchString(out.String()) {
				t.Fatalf("no match for %s in:\n%s", want, &out)
			}
		}
		if took := time.Since(start); took > 15*time.Second {
			t.Errorf("the example waits for %v", took)
		}
	})
}

func TestProbesAreDroppedIfTheWrongDomainGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		where, err := simulated()
		if err != nil {
			t.Fatal(err)
		}
		if err := converge(t.Context(), io.Discard, where.stack, shop(true)); err != nil {
			t.Fatal(err)
		}
		oracle, err := where.watch(t.Context(), shop(false))
		if err != nil {
			t.Fatal(err)
		}
		wrong := shop(false)
		wrong.Profiles[0].Domains = wrong.Profiles[0].Domains[:1]
		if err := converge(t.Context(), io.Discard, where.stack, wrong); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if err := where.count(&out, oracle); err == nil || strings.Contains(out.String(), " 0 dropped") {
			t.Errorf("error %v, output:\n%s", err, &out)
		}
	})
}
