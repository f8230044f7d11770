package retry_test

import (
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/retry"
)

func TestParseRetryAfter(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for headers, want := range map[string]time.Duration{
		"":                   0,
		"retry-after= 120 ":  2 * time.Minute,
		"retry-after=1.5":    1500 * time.Millisecond,
		"retry-after=-3":     0,
		"retry-after=NaN":    0,
		"retry-after=1.2.3":  0,
		"retry-after-ms=250": sec / 4,

		"retry-after=Sun, 01 Mar 2026 12:01:30 GMT": 90 * sec,
		"retry-after=Sun, 01 Mar 2026 11:00:00 GMT": 0,
		"retry-after=9|x-ms-retry-after-ms=500":     sec / 2,
		"retry-after=9|retry-after-ms=soon":         9 * sec,
		"retry-after=" + strings.Repeat("9", 400):   math.MaxInt64,
	} {
		h := http.Header{}
		for line := range strings.SplitSeq(headers, "|") {
			name, value, _ := strings.Cut(line, "=")
			h.Set(name, value)
		}
		if got := retry.ParseRetryAfter(h, now); got != want {
			t.Errorf("%q: got %s, want %s", headers, got, want)
		}
	}
}
