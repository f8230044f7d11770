package azuresim

import (
	"net/http"
	"slices"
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

// newZoneBuckets follows the documented limits of Azure DNS for one zone.
func (c *Cloud) newZoneBuckets() map[string]*bucket {
	perMinute := func(n float64) *bucket { return &bucket{burst: n, perSecond: n / 60 * c.opts.Speed} }
	return map[string]*bucket{"reads": perMinute(2000), "lists": perMinute(60), "writes": perMinute(200), "deletes": perMinute(200)}
}

func classOf(method string) string {
	switch method {
	case http.MethodGet, http.MethodHead:
		return "reads"
	case http.MethodDelete:
		return "deletes"
	}
	return "writes"
}

// SetThrottling changes what Options.NoThrottle began with.
func (c *Cloud) SetThrottling(on bool) { c.engine.Do(func() { c.opts.NoThrottle = !on }) }

func (c *Cloud) throttle(method string) *failure { return c.charge(c.buckets[classOf(method)]) }

// throttleZone counts a listing once, since pages here are far smaller than the service's.
func (c *Cloud) throttleZone(z *zone, r *request, listing bool) *failure {
	switch {
	case r.stranger:
		return nil
	case listing && !r.call.NextPage:
		return c.charge(z.buckets["lists"])
	}
	return c.charge(z.buckets[classOf(r.call.Method)])
}

// charge takes a call from a bucket. Once that has run dry, it refuses every
// call until the time that it told the first to wait is up.
func (c *Cloud) charge(b *bucket) *failure {
	if c.opts.NoThrottle {
		return nil
	}
	now := c.engine.Now()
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
	return tooManyRequests(b.closedUntil.Sub(now))
}

const (
	classicWrites = 8
	classicWindow = 4 * time.Minute
)

// throttleClassic makes each write to a front door wait out the penalty once, if
// the window before it is full.
func (c *Cloud) throttleClassic(d *frontDoor, r *request) *failure {
	if c.opts.NoThrottle || r.stranger {
		return nil
	}
	now := c.engine.Now()
	d.writes = slices.DeleteFunc(d.writes, func(at time.Time) bool { return now.Sub(at) >= c.scaled(classicWindow) })
	if len(d.writes) >= classicWrites && d.closedUntil.IsZero() {
		d.closedUntil = now.Add(c.scaled(c.timing.ThrottlePenalty))
	}
	if now.Before(d.closedUntil) {
		return tooManyRequests(d.closedUntil.Sub(now))
	}
	d.writes, d.closedUntil = append(d.writes, now), time.Time{}
	return nil
}

func tooManyRequests(wait time.Duration) *failure {
	return &failure{
		status: http.StatusTooManyRequests, code: "TooManyRequests",
		message: "Too many requests. Please try again after sometime.",
		refusal: Transient, retryAfter: wait,
	}
}
