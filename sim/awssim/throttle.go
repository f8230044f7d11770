package awssim

import "time"

// A callClass is a set of actions that share a token bucket.
type callClass int

const (
	everyCall callClass = iota
	reads
	heavyWrites
	registrations
	otherWrites
)

func classOf(call Call) callClass {
	switch call.Action {
	case "CreateLoadBalancer", "SetSubnets":
		return heavyWrites
	case "RegisterTargets", "DeregisterTargets":
		return registrations
	}
	if call.Write {
		return otherWrites
	}
	return reads
}

type bucket struct {
	burst, perSecond float64
	spent            float64
	at               time.Time
}

// newBuckets follows the service's throttling guide. It gives two sizes for
// reads, and these are the smaller.
func newBuckets(speed float64) map[callClass]*bucket {
	return map[callClass]*bucket{
		everyCall:     {burst: 40, perSecond: 10 * speed},
		reads:         {burst: 40, perSecond: 10 * speed},
		heavyWrites:   {burst: 10, perSecond: 0.2 * speed},
		registrations: {burst: 20, perSecond: 4 * speed},
		otherWrites:   {burst: 20, perSecond: 3 * speed},
	}
}

func (b *bucket) hasToken(now time.Time) bool {
	b.spent = max(0, b.spent-now.Sub(b.at).Seconds()*b.perSecond)
	b.at = now
	return b.spent+1 <= b.burst
}

// takeToken charges a call to its class and to the account, or to neither.
func (c *Cloud) takeToken(call Call) bool {
	if c.opts.NoThrottle {
		return true
	}
	class, account, now := c.buckets[classOf(call)], c.buckets[everyCall], c.engine.Now()
	if !class.hasToken(now) || !account.hasToken(now) {
		return false
	}
	class.spent++
	account.spent++
	return true
}
