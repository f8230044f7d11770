package records

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/provider"
)

// defaultTTL is also that of an alias to a balancer, which has none of its own.
const defaultTTL = time.Minute

func ttlOf(a *provider.Address) time.Duration { return cmp.Or(time.Duration(a.TTL), defaultTTL) }

func longestTTL(records []dns.Record) (ttl time.Duration) {
	for _, r := range records {
		if ttl = max(ttl, r.TTL); r.Alias.DNSName != "" {
			ttl = max(ttl, defaultTTL)
		}
	}
	return ttl
}

// targetValue is the one of an address's values that its record holds.
func (s *slot) targetValue(a *provider.Address) provider.Value {
	if s.name == s.zone && s.in.traits.AzureAliases && !a.ResourceID.IsZero() {
		return a.ResourceID
	}
	return a.Target
}

// recordsFor prefers an alias in Route 53, where it saves a lookup, and uses one in Azure DNS
// only at the apex: Front Door renews a certificate by itself only behind a CNAME.
func (s *slot) recordsFor(a *provider.Address, value func(provider.Value) string) []dns.Record {
	target := plain(value(s.targetValue(a)))
	switch {
	case s.in.traits.AWSAliases && !a.HostedZoneID.IsZero():
		evaluates := slices.ContainsFunc(s.mine(), func(r dns.Record) bool { return r.Alias.EvaluateHealth })
		alias := dns.Alias{DNSName: target, HostedZoneID: value(a.HostedZoneID), EvaluateHealth: evaluates}
		if a.IPv6 {
			return []dns.Record{{Name: s.name, Type: dns.A, Alias: alias}, {Name: s.name, Type: dns.AAAA, Alias: alias}}
		}
		return []dns.Record{{Name: s.name, Type: dns.A, Alias: alias}}
	case s.targetValue(a) != a.Target:
		return []dns.Record{{Name: s.name, Type: dns.A, TTL: ttlOf(a), Alias: dns.Alias{ResourceID: target}}}
	}
	return []dns.Record{{Name: s.name, Type: dns.CNAME, TTL: ttlOf(a), Values: []string{target}}}
}

// checkType refuses a CNAME where DNS has no room for one.
func (s *slot) checkType(a *provider.Address) (problems provider.Problems) {
	if s.recordsFor(a, provider.Value.String)[0].Type != dns.CNAME {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(s.in.listing[s.name]), func(r dns.Record) bool { return slices.Contains(addressKind.types(), r.Type) })
	switch {
	case s.name == s.zone && !s.in.traits.ApexCNAME:
		problems.Add(a.Path, fmt.Sprintf("%s is the apex of its zone, which takes no CNAME and has no alias for %s", s.name, a.For),
			"use a host under it, keep the zone in the target's own cloud, or set Records.External")
	case s.name != s.zone && len(others) > 0:
		problems.Add(a.Path, fmt.Sprintf("%s needs a CNAME, which cannot stand beside its %s record", s.name, others[0].Type), "remove that record, or set Records.External")
	}
	return problems
}

// diffsBetween compares what a plan shows of a slot. Unknown describes a target that is still to be made.
func diffsBetween(was, now []dns.Record, unknown string) (diffs []provider.Diff) {
	show := func(records []dns.Record) [3]string {
		var types, targets, ttls []string
		for _, r := range records {
			kind := string(r.Type)
			if r.Alias != (dns.Alias{}) {
				kind += " alias"
			}
			types, targets = append(types, kind), append(targets, cmp.Or(targetOf(r), strings.Join(r.Values, " ")))
			if r.Alias.DNSName == "" {
				ttls = append(ttls, r.TTL.String())
			}
		}
		return [3]string{strings.Join(types, ", "), strings.Join(asSet(targets), ", "), strings.Join(asSet(ttls), ", ")}
	}
	from, to := show(was), show(now)
	for i, field := range []string{"Type", "Target", "TTL"} {
		if diff := (provider.Diff{Field: field, From: from[i], To: to[i]}); field == "Target" && unknown != "" {
			diff.To, diff.Kind = unknown, provider.Unknown
			diffs = append(diffs, diff)
		} else if from[i] != to[i] {
			diffs = append(diffs, diff)
		}
	}
	return diffs
}
