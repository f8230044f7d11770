package azuresim

import (
	"net/http"
	"time"
)

type bucket struct {
	burst, perSecond float64
	spent            float64
	at               time.Time
	closedUntil      time.Time
}

// newBuckets follows ARM's documented limits for one principal.
func (c *Cloud) newBuckets() map[string]*bucket {
	sized := func(l Limit, refillSeconds float64) *bucket {
		burst := float64(c.limit(l, nil))
		return &bucket{burst: burst, perSecond: burst / refillSeconds * c.opts.Speed}
	}
	return map[string]*bucket{
		"reads":   sized(LimitReadBurst, 10),
		"writes":  sized(LimitWriteBurst, 20),
		"deletes": sized(LimitWriteBurst, 20),
	}
}

// throttle charges a call to its bucket. Once that has run dry, it refuses
// every call until the time that it told the first to wait is up.
func (c *Cloud) throttle(method string) *failure {
	if c.opts.NoThrottle {
		return nil
	}
	class := "writes"
	switch method {
	case http.MethodGet:
		class = "reads"
	case http.MethodDelete:
		class = "deletes"
	}
	b, now := c.buckets[class], c.engine.Now()
	b.spent = max(0, b.spent-now.Sub(b.at).Seconds()*b.perSecond)
	b.at = now
	if !now.Before(b.closedUntil) {
		if b.spent+1 <= b.burst {
			b.spent++
			return nil
		}
		refill := time.Duration((b.spent+1-b.burst)/b.perSecond*float64(time.Second)) + time.Microsecond
		b.closedUntil = now.Add(max(refill, c.scaled(c.timing.ThrottlePenalty)))
	}
	return &failure{
		status: http.StatusTooManyRequests, code: "TooManyRequests",
		message: "Too many requests. Please try again after sometime.",
		refusal: Transient, retryAfter: b.closedUntil.Sub(now),
	}
}
