package main

import (
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
)

func TestOneShiftEndsAndTheNextGoesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		err := demonstrate(t.Context(), &out, simulated())
		want := `(?s) 10%  served by 10.0.1.1:8081, or served by 10.0.1.2:8082
 +50%  served by 10.0.1.1:8081, or served by 10.0.1.2:8082
 +100%  served by 10.0.1.1:8081, or served by 10.0.1.2:8082

Probes: every request is served by 10.0.1.2:8082
.* 10%  served by 10.0.1.2:8082, or served by 10.0.1.3:8083
 +50%  dropped with 502, or served by 10.0.1.2:8082

The run failed: .*requests are failing with status 502.*every request is served by 10.0.1.2:8082
$`
		if err != nil || !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("error %v, output:\n%s", err, &out)
		}
	})
}
