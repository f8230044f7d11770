package awssim

import (
	"strings"
	"time"
)

// A callClass is a set of actions that share a token bucket. Each action of ACM
// is a class of its own.
type callClass string

const (
	everyCall     callClass = "ELB calls"
	reads         callClass = "ELB reads"
	heavyWrites   callClass = "heavy ELB writes"
	registrations callClass = "registrations"
	otherWrites   callClass = "other ELB writes"
	dnsCalls      callClass = "Route 53 calls"
	dnsChanges    callClass = "changes to records"
)

// costOf returns the tokens that a call takes from each bucket.
func costOf(call Call) map[callClass]float64 {
	switch call.Service {
	case ELB:
		return map[callClass]float64{everyCall: 1, classOf(call): 1}
	case ACM:
		return map[callClass]float64{callClass(call.Action): 1}
	case Route53:
		changes := 0
		for key := range call.Params {
			if strings.HasSuffix(key, ".Action") {
				changes += weightOf(call.Params.Get(key))
			}
		}
		// A batch too large for the bucket is refused for its size instead.
		return map[callClass]float64{dnsCalls: 1, dnsChanges: float64(min(changes, maxBatchValues))}
	}
	return nil
}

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

// newBuckets follows the services' throttling guides. That of ELB gives two
// sizes for reads, and these are the smaller.
func newBuckets(speed float64) map[callClass]*bucket {
	return map[callClass]*bucket{
		everyCall:     {burst: 40, perSecond: 10 * speed},
		reads:         {burst: 40, perSecond: 10 * speed},
		heavyWrites:   {burst: 10, perSecond: 0.2 * speed},
		registrations: {burst: 20, perSecond: 4 * speed},
		otherWrites:   {burst: 20, perSecond: 3 * speed},

		dnsCalls:   {burst: 50, perSecond: 10 * speed},
		dnsChanges: {burst: 1500, perSecond: 100 * speed},

		"RequestCertificate":        {burst: 5, perSecond: 5 * speed},
		"DescribeCertificate":       {burst: 10, perSecond: 10 * speed},
		"ListCertificates":          {burst: 1, perSecond: speed},
		"DeleteCertificate":         {burst: 10, perSecond: 10 * speed},
		"ListTagsForCertificate":    {burst: 10, perSecond: 10 * speed},
		"AddTagsToCertificate":      {burst: 5, perSecond: 5 * speed},
		"RemoveTagsFromCertificate": {burst: 5, perSecond: 5 * speed},
	}
}

func (b *bucket) has(tokens float64, now time.Time) bool {
	b.spent = max(0, b.spent-now.Sub(b.at).Seconds()*b.perSecond)
	b.at = now
	return b.spent+tokens <= b.burst
}

// takeTokens charges a call to all its buckets, or to none.
func (c *Cloud) takeTokens(call Call) bool {
	if c.opts.NoThrottle {
		return true
	}
	cost, enough := costOf(call), true
	for class, tokens := range cost {
		enough = c.buckets[class].has(tokens, c.engine.Now()) && enough
	}
	if enough {
		for class, tokens := range cost {
			c.buckets[class].spent += tokens
		}
	}
	return enough
}

// SetThrottling changes what Options.NoThrottle began with.
func (c *Cloud) SetThrottling(on bool) { c.engine.Do(func() { c.opts.NoThrottle = !on }) }
