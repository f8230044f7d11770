package retry

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// ParseRetryAfter returns the pause that a response asks for, or zero if it
// asks for none that makes sense. It tries retry-after-ms, x-ms-retry-after-ms
// and Retry-After in that order; the last holds seconds or an HTTP date, which
// is measured from now.
func ParseRetryAfter(h http.Header, now time.Time) time.Duration {
	for _, name := range []string{"Retry-After-Ms", "X-Ms-Retry-After-Ms"} {
		if d := parseAmount(h.Get(name), time.Millisecond); d > 0 {
			return d
		}
	}
	value := h.Get("Retry-After")
	if date, err := http.ParseTime(strings.TrimSpace(value)); err == nil {
		return max(date.Sub(now), 0)
	}
	return parseAmount(value, time.Second)
}

// parseAmount reads a decimal count of units, and saturates on overflow.
func parseAmount(text string, unit time.Duration) time.Duration {
	text = strings.TrimSpace(text)
	if strings.Trim(text, "0123456789.") != "" {
		return 0
	}
	// A syntax error gives 0 and a range error gives +Inf: both are the answer.
	count, _ := strconv.ParseFloat(text, 64)
	if d := math.Round(count * float64(unit)); d < math.MaxInt64 {
		return time.Duration(d)
	}
	return math.MaxInt64
}
