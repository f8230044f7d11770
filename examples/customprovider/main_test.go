package main

import (
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
)

func TestTheEntryFollowsTheBalancer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		if err := demonstrate(t.Context(), &out); err != nil {
			t.Fatal(err)
		}
		want := "(?s)" + strings.Join([]string{
			`known after apply`, `await-ready elb/balancer/web`, `publish registry/entry/checkout`, `points checkout at internal-shop-web-`,
			`publish registry/entry/checkout`, `linger`, `delete elb/balancer/web@`, `points checkout at shop-web-`,
			`: [1-9]\d* sent, 0 dropped`,
			`remove registry/entry/checkout`, `delete elb/balancer/web@`, `drops checkout`,
		}, ".*")
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("output:\n%s", &out)
		}
	})
}
