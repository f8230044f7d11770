package retry

import (
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	slowestShare  = 1.0 / 16 // of the full rate: the floor under repeated throttles
	recoveryShare = 1.0 / 20 // of the full rate: what each success gives back
	// Calls in flight together are throttled together, and count as one signal.
	throttleWindow = time.Second
)

// Pacer is a token bucket that adapts to a service. A throttle empties it and
// halves its rate, down to a sixteenth; each success gives back a twentieth of
// the full rate. Share one among all calls that draw on the same limit.
//
// It is safe for concurrent use. A nil or zero Pacer never waits.
type Pacer struct {
	full   rate.Limit
	bucket *rate.Limiter

	mu       sync.Mutex // orders the bucket's timestamps and rate changes
	slowedAt time.Time
}

// NewPacer returns a Pacer that starts full, with at least one token. A rate
// that is not positive and finite means no limit.
func NewPacer(perSecond float64, burst int) *Pacer {
	if perSecond <= 0 || math.IsNaN(perSecond) || math.IsInf(perSecond, 0) {
		return &Pacer{}
	}
	full := rate.Limit(perSecond)
	return &Pacer{full: full, bucket: rate.NewLimiter(full, max(burst, 1))}
}

// Wait takes a token, and fails only when ctx has ended. Unlike
// [rate.Limiter.Wait], it does not give up early because a deadline is near.
func (p *Pacer) Wait(ctx context.Context) error {
	if err := ended(ctx); err != nil || p.unlimited() {
		return err
	}
	p.mu.Lock()
	token := p.bucket.Reserve()
	p.mu.Unlock()
	err := Sleep(ctx, token.Delay())
	if err != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		token.Cancel()
	}
	return err
}

func (p *Pacer) unlimited() bool { return p == nil || p.bucket == nil }

func (p *Pacer) throttled() {
	if p.unlimited() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	// The service's bucket is empty, whatever ours says.
	if spare := int(p.bucket.TokensAt(now)); spare > 0 {
		p.bucket.ReserveN(now, spare)
	}
	if now.Sub(p.slowedAt) >= throttleWindow {
		p.slowedAt = now
		p.bucket.SetLimitAt(now, max(p.bucket.Limit()/2, p.full*slowestShare))
	}
}

func (p *Pacer) succeeded() {
	if p.unlimited() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if current := p.bucket.Limit(); current < p.full {
		p.bucket.SetLimit(min(current+p.full*recoveryShare, p.full))
	}
}
