package awssim

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"
)

// A setKey identifies a record set in its zone.
type setKey struct {
	name       dnsName
	kind       string
	identifier string
}

func (k setKey) compare(o setKey) int {
	return cmp.Or(cmp.Compare(k.name.reversed(), o.name.reversed()), cmp.Compare(k.kind, o.kind), cmp.Compare(k.identifier, o.identifier))
}

// String is how errors name a set.
func (k setKey) String() string {
	if k.identifier != "" {
		return fmt.Sprintf("[name='%s', type='%s', set-identifier='%s']", k.name.wire(), k.kind, k.identifier)
	}
	return fmt.Sprintf("[name='%s', type='%s']", k.name.wire(), k.kind)
}

// A recordSet never changes once it is parsed.
type recordSet struct {
	setKey
	routing routing
	alias   alias // zero unless it is one
	ttl     int
	values  []string // as sent, but sorted
}

// routing is how a set shares its name and type with others.
type routing struct {
	policy string // the field that selects it; empty for a set that stands alone
	weight int
	choice string // a region, or a role in a failover
}

func (s *recordSet) isAlias() bool { return s.alias != alias{} }

func (s *recordSet) equal(o *recordSet) bool {
	return s.setKey == o.setKey && s.routing == o.routing && s.alias == o.alias && s.ttl == o.ttl && slices.Equal(s.values, o.values)
}

// plainValues returns the values, sorted, with text unquoted.
func (s *recordSet) plainValues() []string {
	values := slices.Clone(s.values)
	for i, value := range values {
		if s.isText() {
			values[i], _ = parseText(value) // checked when the set was parsed
		}
	}
	slices.Sort(values)
	return values
}

func (s *recordSet) isText() bool { return s.kind == "TXT" || s.kind == "SPF" }

var recordTypes = strings.Fields("A AAAA CAA CNAME DS HTTPS MX NAPTR NS PTR SOA SPF SRV SSHFP SVCB TLSA TXT")

type wireRecordSet struct {
	Name, Type       string
	SetIdentifier    *string
	Weight           *int
	Region, Failover string
	TTL              *int
	ResourceRecords  []wireValue `item:"ResourceRecord"`
	AliasTarget      *wireAlias
}

type wireValue struct{ Value string }

func parseRecordSet(in wireRecordSet) (*recordSet, *failure) {
	s := &recordSet{setKey: setKey{kind: in.Type, identifier: valueOr(in.SetIdentifier, "")}, ttl: valueOr(in.TTL, 0)}
	var badName, badRouting, badContent *failure
	s.name, badName = parseName(in.Name)
	s.routing, badRouting = parseRouting(in)
	switch {
	case in.AliasTarget != nil && in.TTL == nil && in.ResourceRecords == nil:
		s.alias, badContent = parseAlias(*in.AliasTarget)
	case in.AliasTarget == nil && in.TTL != nil && len(in.ResourceRecords) > 0:
		s.values = mapped(in.ResourceRecords, func(v wireValue) string { return v.Value })
		slices.Sort(s.values)
		badContent = s.checkValues()
	default:
		badContent = invalid("Invalid request: Expected exactly one of [AliasTarget, all of [TTL, and ResourceRecords], " +
			"or TrafficPolicyInstanceId]") // reported
	}
	return s, cmp.Or(checkOneOf("Type", in.Type, recordTypes...), checkRange("TTL", s.ttl, 0, math.MaxInt32), badRouting, badContent, badName)
}

func parseRouting(in wireRecordSet) (routing, *failure) {
	var given []routing
	var f *failure
	if in.Weight != nil {
		given, f = append(given, routing{policy: "Weight", weight: *in.Weight}), checkRange("Weight", *in.Weight, 0, 255)
	}
	if in.Region != "" {
		given = append(given, routing{policy: "Region", choice: in.Region})
	}
	if in.Failover != "" {
		given, f = append(given, routing{policy: "Failover", choice: in.Failover}), checkOneOf("Failover", in.Failover, "PRIMARY", "SECONDARY")
	}
	switch {
	case in.SetIdentifier == nil && len(given) == 0:
		return routing{}, nil
	case in.SetIdentifier == nil || len(given) != 1:
		return routing{}, invalid("Invalid request: Expected SetIdentifier together with exactly one of [Weight, Region, Failover]")
	case in.Type == "NS" || in.Type == "SOA":
		return routing{}, invalid("Invalid request: A record set of type %s cannot have a routing policy", in.Type)
	}
	return given[0], cmp.Or(f, checkRange("The length of SetIdentifier", len(*in.SetIdentifier), 1, 128))
}

func (s *recordSet) checkValues() *failure {
	switch {
	case len(s.values) > 400:
		return badBatch("RRSet with DNS name %s has more than 400 resource records", s.name.wire())
	case len(s.values) > 1 && (s.kind == "CNAME" || s.kind == "SOA"):
		return badBatch("RRSet of type %s with DNS name %s does not contain exactly one resource record.", s.kind, s.name.wire())
	}
	for i, value := range s.values {
		if i > 0 && value == s.values[i-1] {
			return badBatch("Duplicate Resource Record: '%s'", value) // reported
		}
		if f := cmp.Or(checkRange("The length of Value", len(value), 1, 4000), s.checkValue(value)); f != nil {
			return f
		}
	}
	return nil
}

// checkValue takes any value for the types that it does not name.
func (s *recordSet) checkValue(value string) (f *failure) {
	addr, _ := netip.ParseAddr(value)
	switch {
	case s.kind == "A" && !addr.Is4():
		f = badData("ARRDATAIllegalIPv4Address (Value is not a valid IPv4 address)", value)
	case s.kind == "AAAA" && !addr.Is6():
		f = badData("AAAARRDATAIllegalIPv6Address (Value is not a valid IPv6 address)", value)
	case s.kind == "CNAME" || s.kind == "NS" || s.kind == "PTR":
		_, f = parseName(value)
	case s.isText():
		_, f = parseText(value)
	}
	return f
}

func (c *Cloud) wireRecordSet(s *recordSet) wireRecordSet {
	w := wireRecordSet{Name: s.name.wire(), Type: s.kind}
	if s.identifier != "" {
		w.SetIdentifier = new(s.identifier)
	}
	switch s.routing.policy {
	case "Weight":
		w.Weight = new(s.routing.weight)
	case "Region":
		w.Region = s.routing.choice
	case "Failover":
		w.Failover = s.routing.choice
	}
	if s.isAlias() {
		w.AliasTarget = &wireAlias{s.alias.zone, s.alias.target.wire(), new(s.alias.evaluateHealth)}
	} else {
		w.TTL = new(s.ttl)
		w.ResourceRecords = shuffled(c, mapped(s.values, func(v string) wireValue { return wireValue{v} }))
	}
	return w
}
