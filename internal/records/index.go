package records

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/provider"
)

// index finds the stack's records in a zone, and where all hosts lead.
func (zs *Zones) index(z *zone) error {
	for _, name := range slices.Sorted(maps.Keys(z.listing)) {
		for _, r := range z.listing[name] {
			if err := zs.noteMarker(z, r); err != nil {
				return fmt.Errorf("the record %s: %w", name, err)
			}
			if target := targetOf(r); target != "" && zs.holding(name) == z {
				zs.notePointer(digest(target), name)
			}
		}
	}
	return nil
}

func (zs *Zones) noteMarker(z *zone, r dns.Record) error {
	m := parseMarker(r.Marker)
	m.name = r.Name
	if !z.traits.Markers {
		if r.Type != dns.TXT || hostname.Parent(r.Name) != markerLabel+"."+z.name {
			return nil
		}
		m = parseMarker(strings.Join(r.Values, " "))
	}
	if m.stack != zs.stack {
		return nil
	}
	if err := m.check(); err != nil {
		return err
	}
	// A marker that was copied to another name claims nothing.
	if s := zs.slot(z, m.name, m.kind); s.marked() {
		for _, former := range s.timers.from {
			zs.notePointer(former, m.name)
		}
	}
	return nil
}

func (zs *Zones) notePointer(target, host string) {
	if !slices.Contains(zs.pointers[target], host) {
		zs.pointers[target] = append(zs.pointers[target], host)
	}
}

// targetOf is the host name or the ID that a record leads to, if it has one.
func targetOf(r dns.Record) string {
	switch {
	case r.Alias.ResourceID != "":
		return strings.ToLower(r.Alias.ResourceID)
	case r.Type == dns.CNAME && len(r.Values) == 1:
		return strings.TrimPrefix(r.Values[0], "dualstack.")
	}
	return r.Alias.DNSName
}

// Name stands where a provider's name does in the IDs of DNS objects.
const Name = "dns"

func resolves(host string) graph.Condition {
	return provider.Usable(graph.ID(Name + "/" + string(addressKind) + "/" + host))
}

func settled(host string) graph.Condition {
	return graph.Condition("the clients of " + host + " have followed its DNS record")
}

// Pointers implements the method of [provider.Planning].
func (zs *Zones) Pointers(target string) (pointers []provider.Pointer) {
	zs.asked[digest(target)] = target != ""
	for _, host := range zs.pointers[digest(target)] {
		pointer := provider.Pointer{Host: host, Ours: true, Settled: zs.Followed(host)}
		if z := zs.holding(host); z != nil {
			s, leadsThere := zs.slot(z, host, addressKind), func(r dns.Record) bool { return strings.EqualFold(targetOf(r), target) }
			pointer.Ours = !slices.ContainsFunc(s.theirs(), leadsThere)
			pointer.Cached = slices.Contains(s.timers.from, digest(target)) && !slices.ContainsFunc(s.records(), leadsThere)
		}
		pointers = append(pointers, pointer)
	}
	return pointers
}

// HasAddress implements the method of [provider.Planning].
func (zs *Zones) HasAddress(host string) bool {
	host = hostname.Normal(host)
	z := zs.holding(host)
	return z != nil && len(z.find(host, addressKind.types()...))+len(z.wildcardOver(host)) > 0
}

// Followed implements the method of [provider.Planning].
func (zs *Zones) Followed(host string) []graph.Need {
	host = hostname.Normal(host)
	zs.promised[host] = true
	return []graph.Need{{Condition: settled(host)}}
}

// Resolves implements the method of [provider.Planning].
func (zs *Zones) Resolves(host string) []graph.Need {
	if host = hostname.Normal(host); zs.holding(host) == nil {
		return nil
	}
	zs.promised[host] = true
	return []graph.Need{{Condition: resolves(host)}}
}
