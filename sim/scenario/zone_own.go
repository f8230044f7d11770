package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/retry"
	"github.com/interlock/interlock/sim"
)

const (
	ownLatency = 100 * time.Millisecond
	// ownLag is just within the time that a stack allows a zone with no traits.
	ownLag = 55 * time.Second
)

var errConnection = errors.New("the connection broke")

// ownZone is a caller's own zone. Each change is a call of its own.
type ownZone struct {
	name   string
	engine sim.Engine

	mu      sync.Mutex
	records []dns.Record
	log     []write
	decide  func(fmt.Stringer, bool) fault
}

func newOwnZone(world *sim.World, name string) *ownZone {
	return &ownZone{name: name, engine: world.Engine(), records: []dns.Record{
		{Name: name, Type: dns.NS, TTL: time.Hour, Values: []string{"ns.dns.example"}},
		{Name: name, Type: "SOA", TTL: time.Hour},
	}}
}

type ownCall struct {
	at   time.Time
	what string
	err  error
}

func (c ownCall) String() string {
	text := c.at.UTC().Format("15:04:05.000 ") + c.what
	if c.err != nil {
		text += ": " + c.err.Error()
	}
	return text
}

func (z *ownZone) Name() string { return z.name }

func (z *ownZone) List(ctx context.Context) ([]dns.Record, error) {
	if f, err := z.reach(ctx, "list "+z.name, false); err != nil || f != noFault {
		return nil, cmp.Or(err, hang(ctx))
	}
	return z.snapshot(), nil
}

func (z *ownZone) Apply(ctx context.Context, changes []dns.Change) (dns.Receipt, error) {
	for _, change := range changes {
		what := fmt.Sprintf("change %v to %v", change.Old, change.New)
		f, err := z.reach(ctx, what, true)
		if err != nil {
			return "", err
		}
		if f != cutConnection {
			err = z.swap(change, what, f == loseReply)
		}
		if f != noFault {
			return "", hang(ctx)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", what, err)
		}
	}
	return "", nil
}

// reach spends a call's latency, and finds what befalls it.
func (z *ownZone) reach(ctx context.Context, what string, isWrite bool) (fault, error) {
	if err := retry.Sleep(ctx, ownLatency); err != nil {
		return noFault, err
	}
	z.mu.Lock()
	decide := z.decide
	z.mu.Unlock()
	if decide == nil {
		return noFault, nil
	}
	return decide(ownCall{at: time.Now(), what: what}, isWrite), nil
}

// hang is a call that gets no reply.
func hang(ctx context.Context) error { return cmp.Or(retry.Sleep(ctx, time.Minute), errConnection) }

func (z *ownZone) swap(change dns.Change, what string, lost bool) error {
	z.mu.Lock()
	defer z.mu.Unlock()
	err := z.check(change)
	z.log = append(z.log, write{
		Stringer: ownCall{time.Now(), what, err}, at: time.Now(), applied: err == nil, rejected: err != nil, lost: lost,
		swap: what, conflict: errors.Is(err, dns.ErrConflict),
	})
	if err != nil {
		return err
	}
	set := cmp.Or(change.New, change.Old)
	z.records = slices.DeleteFunc(z.records, func(r dns.Record) bool { return r.Name == set.Name && r.Type == set.Type })
	if change.New != nil {
		z.records = append(z.records, cloneRecord(*change.New))
	}
	z.publish(set.Name)
	return nil
}

func (z *ownZone) check(change dns.Change) error {
	was, is := change.Old, change.New
	set := cmp.Or(is, was)
	if set == nil || was != nil && (was.Name != set.Name || was.Type != set.Type) {
		return errors.New("a change is about one name and type")
	}
	at := slices.IndexFunc(z.records, func(r dns.Record) bool { return r.Name == set.Name && r.Type == set.Type })
	switch {
	case (at >= 0) != (was != nil) || was != nil && !was.Equal(z.records[at]):
		return dns.ErrConflict
	case is == nil:
		return nil
	case !hostname.Within(is.Name, z.name) || is.Name != hostname.Normal(is.Name):
		return errors.New("the name is outside the zone, or not in its normal form")
	case is.Alias != dns.Alias{} || is.Marker != "" || is.Variant != "":
		return errors.New("the zone stores no alias, marker or variant")
	case is.TTL <= 0 || is.TTL%time.Second != 0:
		return errors.New("a TTL is one or more whole seconds")
	case len(is.Values) == 0 || is.Type == dns.CNAME && len(is.Values) > 1:
		return errors.New("a record has values, and a CNAME has one")
	case slices.ContainsFunc(z.records, func(r dns.Record) bool { return r.Name == is.Name && (r.Type == dns.CNAME) != (is.Type == dns.CNAME) }):
		return errors.New("a CNAME cannot share its name with another type")
	}
	return nil
}

// publish has the name servers answer, after the lag, with what the name holds now.
func (z *ownZone) publish(name string) {
	var held []sim.Record
	for _, r := range z.records {
		if r.Name == name {
			held = append(held, sim.Record{Type: sim.RecordType(r.Type), Values: r.Values, TTL: r.TTL})
		}
	}
	z.engine.Do(func() { z.engine.At(z.engine.Now().Add(ownLag), func() { z.engine.SetRecords(name, held...) }) })
}

func (z *ownZone) snapshot() (records []dns.Record) {
	z.mu.Lock()
	defer z.mu.Unlock()
	for _, r := range z.records {
		records = append(records, cloneRecord(r))
	}
	return records
}

func cloneRecord(r dns.Record) dns.Record {
	r.Values = slices.Clone(r.Values)
	return r
}

func (z *ownZone) writes() []write {
	z.mu.Lock()
	defer z.mu.Unlock()
	return slices.Clone(z.log)
}

func (z *ownZone) intercept(decide func(fmt.Stringer, bool) fault) func() {
	z.mu.Lock()
	defer z.mu.Unlock()
	z.decide = decide
	return func() { z.intercept(nil) }
}

func (*ownZone) readLag() time.Duration { return 0 }
