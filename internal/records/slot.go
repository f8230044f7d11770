package records

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// kind is what a name's records are for.
type kind string

const (
	addressKind kind = "record"
	proofKind   kind = "proof"
)

var kinds = []kind{addressKind, proofKind}

// IsProof reports whether a key is that of a validation record.
func IsProof(key graph.Key) bool { return kind(key.Kind) == proofKind }

func (k kind) types() []dns.Type {
	if k == addressKind {
		return []dns.Type{dns.A, dns.AAAA, dns.CNAME}
	}
	return []dns.Type{dns.TXT}
}

type slotKey struct {
	zone, name string
	kind       kind
}

// slot is the records of one name and kind, which are owned and changed together. Only the
// steps of its one object write it, and each leaves it as the zone then is.
type slot struct {
	slotKey
	in    *zone
	stack string
	content
	timers timers
	// adopting says that the other records in it are the stack's to change too.
	adopting bool
	// receipt is that of the last write that had a record in it.
	receipt dns.Receipt
}

// content has a slot's records, whoever owns them, and then its companion if it has one.
type content []dns.Record

func (zs *Zones) slot(z *zone, name string, k kind) *slot {
	key := slotKey{z.name, name, k}
	if zs.slots[key] == nil {
		s := &slot{slotKey: key, in: z, stack: zs.stack}
		if s.content = s.read(z.listing); s.marked() {
			s.timers = s.marker().at(zs.now)
		}
		zs.slots[key] = s
	}
	return zs.slots[key]
}

func (s *slot) key() graph.Key { return graph.Key{Kind: graph.Kind(s.kind), Name: s.name} }
func (s *slot) liveID() string { return s.zone + "/" + string(s.kind) + "/" + s.name }

func (s *slot) read(l listing) content {
	found := l.find(s.name, s.kind.types()...)
	if s.in.traits.Markers {
		return found
	}
	return append(found, l.find(companionName(s.zone, s.name, s.kind), dns.TXT)...)
}

func (s *slot) records() []dns.Record {
	return slices.DeleteFunc(slices.Clone(s.content), func(r dns.Record) bool { return r.Name != s.name })
}

// marker prefers the stack's own, since records that each have one may differ.
func (s *slot) marker() (found marker) {
	for _, r := range s.content {
		m := markerOn(r)
		if r.Name != s.name {
			m = parseMarker(strings.Join(r.Values, " "))
		}
		if m.stack != "" && found.stack != s.stack {
			found = m
		}
	}
	return found
}

func markerOn(r dns.Record) marker {
	if m := parseMarker(r.Marker); m.of == digest(r.Name) {
		return m
	}
	return marker{}
}

func (s *slot) marked() bool { return s.marker().stack == s.stack }

// ownerOf names the stack whose marker a record has.
func (s *slot) ownerOf(r dns.Record) string {
	if s.in.traits.Markers {
		return markerOn(r).stack
	}
	if m := s.marker(); m.stack != s.stack || slices.Contains(m.types, r.Type) && r.Variant == "" {
		return m.stack
	}
	return ""
}

func (s *slot) theirs() []dns.Record {
	return slices.DeleteFunc(s.records(), func(r dns.Record) bool { return s.ownerOf(r) == s.stack })
}

// mine is the records that the stack may change, without their markers.
func (s *slot) mine() (records []dns.Record) {
	for _, r := range s.records() {
		if s.adopting || s.ownerOf(r) == s.stack {
			r.Marker = ""
			records = append(records, r)
		}
	}
	return records
}

// claim makes the whole slot the stack's to write, or says why it cannot be.
func (s *slot) claim(path string, adopt bool) (problems provider.Problems) {
	if other := s.marker().stack; other != "" && other != s.stack {
		problems.Add(path, fmt.Sprintf("the DNS record of %s belongs to stack %s", s.name, strconv.Quote(other)), "have that stack release it first, or set Records.External")
		return problems
	}
	for _, r := range s.theirs() {
		switch {
		case r.Variant != "":
			problems.Add(path, fmt.Sprintf("the DNS records of %s share requests by a routing policy", s.name), "set Records.External, and point them yourself")
			return problems
		case s.ownerOf(r) != "":
			problems.Add(path, fmt.Sprintf("the DNS record %s belongs to stack %s", r, strconv.Quote(s.ownerOf(r))), "have that stack release it first")
		case !adopt:
			problems.Add(path, fmt.Sprintf("the DNS record %s exists, and belongs to no stack", r), "set Records.Adopt to take it over, or Records.External to point the host yourself")
		}
	}
	s.adopting = len(problems) == 0 && len(s.theirs()) > 0
	return problems
}

// put makes the records the stack's only ones in the slot, and stores its timers.
func (s *slot) put(ctx context.Context, records []dns.Record) error {
	m := marker{format: markerFormat, stack: s.stack, kind: s.kind, timers: s.timers}
	s.timers = parseMarker(m.String()).timers // rounded as a later run reads them
	next := slices.Clone(records)
	if s.in.traits.Markers {
		m.of = digest(s.name)
		for i := range next {
			next[i].Marker = m.String()
		}
		return s.swap(ctx, next)
	}
	if m.name = s.name; !s.in.traits.Atomic {
		records = slices.Concat(records, s.mine()) // the marker is written first, and must cover both
	}
	for _, r := range records {
		m.types = append(m.types, r.Type)
	}
	m.types = slices.Compact(slices.Sorted(slices.Values(m.types)))
	return s.swap(ctx, append(next, dns.Record{Name: companionName(s.zone, s.name, s.kind), Type: dns.TXT, TTL: markerTTL, Values: []string{m.String()}}))
}

func (s *slot) stamp(ctx context.Context) error { return s.put(ctx, s.mine()) }

func (s *slot) saveMemo(ctx context.Context, memo string) error {
	s.timers.memo = memo
	return s.stamp(ctx)
}

func (s *slot) remove(ctx context.Context, _ provider.Env) error  { return s.swap(ctx, nil) }
func (s *slot) release(ctx context.Context, _ provider.Env) error { return s.swap(ctx, s.mine()) }

// touch writes the records again as they are, for a receipt that covers them.
func (s *slot) touch(ctx context.Context) (err error) {
	var changes []dns.Change
	for _, r := range s.content {
		changes = append(changes, dns.Change{Old: &r, New: &r})
	}
	s.receipt, err = s.in.Apply(ctx, changes)
	return err
}

const swapAttempts = 3

// swap takes the slot to the stack's next content. A conflict may be our own write whose reply
// was lost, so it goes on for as long as all that it finds is from before or after.
func (s *slot) swap(ctx context.Context, next content) error {
	before := s.content
	if !s.adopting {
		next = slices.Concat(s.theirs(), next)
	}
	for attempt := 1; ; attempt++ {
		changes := s.changesTo(next)
		if len(changes) == 0 {
			return nil
		}
		receipt, err := s.in.Apply(ctx, changes)
		if slices.ContainsFunc(changes, func(c dns.Change) bool {
			return c.Old != nil && c.Old.Name == s.name || c.New != nil && c.New.Name == s.name
		}) {
			s.receipt = receipt
		}
		if err == nil {
			s.content = next
			return nil
		}
		if !errors.Is(err, dns.ErrConflict) || attempt == swapAttempts {
			return err
		}
		now, listErr := s.in.list(ctx)
		if listErr != nil {
			return errors.Join(err, listErr)
		}
		s.content = s.read(now)
		if at := slices.IndexFunc(s.content, func(r dns.Record) bool { return !before.has(r) && !next.has(r) }); at >= 0 {
			return errors.Join(fmt.Errorf("somebody has written %s since the plan; plan again: %w", s.content[at], err), s.takeBackMarker(ctx, before, next))
		}
	}
}

// takeBackMarker undoes a companion that a zone without batches took before it refused the
// record. It would claim what the other writer made.
func (s *slot) takeBackMarker(ctx context.Context, before, next content) error {
	isRecord := func(r dns.Record) bool { return r.Name == s.name }
	written := slices.DeleteFunc(slices.Clone(s.content), isRecord)
	if len(written) == 0 || before.has(written[0]) || !next.has(written[0]) {
		return nil
	}
	_, err := s.in.Apply(ctx, s.changesTo(slices.Concat(s.records(), slices.DeleteFunc(slices.Clone(before), isRecord))))
	return err
}

func (c content) has(r dns.Record) bool { return slices.ContainsFunc(c, r.Equal) }

func (c content) like(r dns.Record) *dns.Record {
	if at := slices.IndexFunc(c, func(o dns.Record) bool { return o.Name == r.Name && o.Type == r.Type && o.Variant == r.Variant }); at >= 0 {
		return &c[at]
	}
	return nil
}

// changesTo orders the changes so that a zone may stop after any: a record of ours never lacks
// its marker, and a CNAME never meets another type.
func (s *slot) changesTo(next content) []dns.Change {
	var marking, deletes, writes, unmarking []dns.Change
	for _, old := range s.content {
		switch {
		case next.like(old) != nil:
		case old.Name == s.name:
			deletes = append(deletes, dns.Change{Old: &old})
		default:
			unmarking = append(unmarking, dns.Change{Old: &old})
		}
	}
	for _, r := range next {
		switch change := (dns.Change{Old: s.like(r), New: &r}); {
		case s.has(r):
		case r.Name == s.name:
			writes = append(writes, change)
		default:
			marking = append(marking, change)
		}
	}
	return slices.Concat(marking, deletes, writes, unmarking)
}
