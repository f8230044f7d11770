package main

import (
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
)

func TestFiveCertificatesComeAndTheMigrationDropsNoProbe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		start := time.Now()
		if err := demonstrate(t.Context(), &out); err != nil {
			t.Fatal(err)
		}
		want := `(?s)(done +await-https.*){5}Plan again.*nothing to do.*go to Standard.*6 domains.*: [1-9]\d* sent, 0 dropped, 0 misrouted.*nothing to do\.\n$`
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Fatalf("no match for %s in:\n%s", want, &out)
		}
		if took := time.Since(start); took > 20*time.Second {
			t.Errorf("the example waits for %v", took)
		}
	})
}

func TestProbesAreDroppedIfTheFrontDoorIsDeletedInstead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		where, err := simulated(&out)
		if err != nil {
			t.Fatal(err)
		}
		if err := where.converge(t.Context(), classic.Spec{FrontDoors: []classic.FrontDoor{shop()}}, frontdoor.Spec{}); err != nil {
			t.Fatal(err)
		}
		oracle, err := where.watch()
		if err != nil {
			t.Fatal(err)
		}
		plan, err := where.stack.PlanDestroy(t.Context())
		if err == nil {
			_, err = where.stack.Apply(t.Context(), plan, nil)
		}
		if err != nil {
			t.Fatal(err)
		}
		if err := where.count(oracle); err == nil || strings.Contains(out.String(), " 0 dropped") {
			t.Errorf("error %v, output:\n%s", err, &out)
		}
	})
}
