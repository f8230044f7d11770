package retry

import (
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v4"
)

// Class says whether an error is worth another attempt, and why.
type Class int

const (
	// Permanent errors are never retried.
	Permanent Class = iota
	// Transient errors come from the service or the network, such as a 503.
	Transient
	// Throttled errors mean that calls come too fast. They slow the Pacer.
	Throttled
	// Lagging errors come from eventual consistency, such as "not found" for an
	// object just created. They may be true, so they have a shorter limit.
	Lagging
)

// String returns the class's name in lower case.
func (c Class) String() string {
	switch c {
	case Permanent:
		return "permanent"
	case Transient:
		return "transient"
	case Throttled:
		return "throttled"
	case Lagging:
		return "lagging"
	}
	return "Class(" + strconv.Itoa(int(c)) + ")"
}

// Verdict is what a classifier makes of an error.
type Verdict struct {
	Class Class
	// After is the least pause before the next attempt, as from Retry-After. It
	// is never shortened, even to Policy.Max: if it reaches past the time limit,
	// the retry is exhausted at once.
	After time.Duration
}

// Policy says how to retry one operation. The zero value retries every error
// for ten minutes. Durations that are not positive take their defaults.
type Policy struct {
	// Name labels spans and metrics, as in "CreateRule". It must come from a
	// small set, so never put an object's name in it.
	Name string
	// Classify sorts a non-nil error. If nil, every error is Transient.
	Classify func(error) Verdict
	// Initial and Max shape the pause, which doubles from Initial (250ms), is
	// jittered by half either way, and never exceeds Max (20s).
	Initial, Max time.Duration
	// Limit bounds the time spent on Transient and Throttled errors (10m), and
	// LagLimit the time spent on Lagging ones (2m). The time from one failure to
	// the next is charged to the class of the earlier, so a slow first attempt
	// still gets a second, and a spell of throttling does not use up LagLimit.
	// An attempt in progress is never cut short: that is the context's job.
	Limit, LagLimit time.Duration
	// Pacer, if set, is waited on before each attempt and told of throttles and
	// successes.
	Pacer *Pacer
}

const (
	defaultInitial  = 250 * time.Millisecond
	defaultMax      = 20 * time.Second
	defaultPollMax  = 15 * time.Second
	defaultLimit    = 10 * time.Minute
	defaultLagLimit = 2 * time.Minute
)

func (p Policy) classify(err error) Verdict {
	if p.Classify == nil {
		return Verdict{Class: Transient}
	}
	return p.Classify(err)
}

// pauses returns an endless series that grows from initial and stays within
// ceiling. The base stops short of the ceiling, so that jitter survives there.
func pauses(initial, ceiling time.Duration, growth, jitter float64) backoff.BackOff {
	top := ceiling - time.Duration(float64(ceiling)*jitter/(1+jitter))
	return backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(min(initial, top)),
		backoff.WithMaxInterval(top),
		backoff.WithMultiplier(growth),
		backoff.WithRandomizationFactor(jitter),
		backoff.WithMaxElapsedTime(0), // the library would otherwise stop at 15 minutes
	)
}

func orDefault(d, fallback time.Duration) time.Duration {
	if d > 0 {
		return d
	}
	return fallback
}

// budget decides the pause after each failure, and when to give up.
type budget struct {
	pauses      backoff.BackOff
	ceiling     time.Duration
	faults, lag time.Duration  // time left under Limit and LagLimit
	charged     *time.Duration // which of the two pays for the time since failedAt
	failedAt    time.Time
}

func newBudget(p Policy) *budget {
	ceiling := orDefault(p.Max, max(defaultMax, p.Initial))
	return &budget{
		pauses:  pauses(orDefault(p.Initial, defaultInitial), ceiling, 2, 0.5),
		ceiling: ceiling,
		faults:  orDefault(p.Limit, defaultLimit),
		lag:     orDefault(p.LagLimit, defaultLagLimit),
	}
}

// next shortens the last pause so that a final attempt falls on the limit.
func (b *budget) next(v Verdict) (pause time.Duration, ok bool) {
	now := time.Now()
	if b.charged != nil {
		*b.charged -= now.Sub(b.failedAt)
	}
	b.failedAt, b.charged = now, &b.faults
	if v.Class == Lagging {
		b.charged = &b.lag
	}
	left := *b.charged
	if left <= 0 || v.After > left {
		return 0, false
	}
	return max(v.After, min(b.pauses.NextBackOff(), b.ceiling, left)), true
}
