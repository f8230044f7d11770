package azuresim

import (
	"fmt"
	"maps"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

const (
	maxTXTString = 255
	maxTXTSet    = 4096
)

// recordTypes has the property that holds the records of each type. Its fields
// are in the order of a zone file.
var recordTypes = map[string]field{
	"A":     nested("ARecords", text("ipv4Address").needed()).list(),
	"AAAA":  nested("AAAARecords", text("ipv6Address").needed()).list(),
	"CAA":   nested("caaRecords", number("flags", 0, 255).needed(), text("tag").needed(), text("value").needed()).list(),
	"CNAME": nested("CNAMERecord", text("cname").needed()).optional(),
	"MX":    nested("MXRecords", short("preference"), text("exchange").needed()).list(),
	"NS":    nested("NSRecords", text("nsdname").needed()).list(),
	"PTR":   nested("PTRRecords", text("ptrdname").needed()).list(),
	"SOA":   nested("SOARecord", text("host").needed(), text("email").needed()).needed(),
	"SRV":   nested("SRVRecords", short("priority"), short("weight"), short("port"), text("target").needed()).list(),
	"TXT":   nested("TXTRecords", text("value").list().needed()).list(),
}

func short(name string) field { return number(name, 0, math.MaxUint16).needed() }

var (
	setName    = regexp.MustCompile(`^(@|(\*|[\w-]{1,63})(\.[\w-]{1,63})*)$`)
	targetName = regexp.MustCompile(`^[\w-]{1,63}(\.[\w-]{1,63})*\.?$`)
)

func checkSetName(z *zone, key setKey) *failure {
	if !setName.MatchString(key.name) || len(z.fullName(key.name)) > 253 || key.typ == "NS" && key.name[0] == '*' {
		return invented("The name '%s' is not valid for a record set of type %s.", key.name, key.typ)
	}
	return nil
}

// prepareRecords checks the properties of a set, and leaves those that the service keeps.
func prepareRecords(s *recordSet) *failure {
	own := recordTypes[s.typ]
	for _, typ := range slices.Sorted(maps.Keys(recordTypes)) {
		if name := recordTypes[typ].name; typ != s.typ && (len(s.props.list(name)) > 0 || len(s.props.at(name)) > 0) {
			return invented("A record set of type %s cannot have %s.", s.typ, name)
		}
	}
	known := shape{
		number("TTL", 1, math.MaxInt32).needed(), own,
		nested("metadata").optional(), nested("targetResource", text("id").optional()).orEmpty(),
	}
	if f := known.apply(s.props, "RecordSet"); f != nil {
		return f
	}
	maps.DeleteFunc(s.props, func(name string, _ any) bool {
		return !slices.ContainsFunc(known, func(f field) bool { return f.name == name })
	})
	if f := prepareMetadata(s.props); f != nil {
		return f
	}
	return checkValues(s)
}

func prepareMetadata(props document) *failure {
	metadata := props.at("metadata")
	for key, value := range metadata {
		if _, ok := value.(string); !ok {
			return wrongType("RecordSet.Metadata")
		}
		if strings.Contains(key, " ") {
			delete(metadata, key) // the service reports success all the same
		}
	}
	if len(metadata) == 0 {
		delete(props, "metadata")
	}
	return nil
}

func checkValues(s *recordSet) *failure {
	values := s.values()
	for i, record := range s.records() {
		value := values[i]
		addr, _ := netip.ParseAddr(value)
		switch {
		case slices.Contains(values[:i], value):
			return invented("The record '%s' is listed twice.", value)
		case s.typ == "A" && !addr.Is4(), s.typ == "AAAA" && !addr.Is6():
			return invented("The address '%s' is invalid.", value)
		case (s.typ == "CNAME" || s.typ == "NS" || s.typ == "PTR") && (!targetName.MatchString(value) || len(dnsName(value)) > 253):
			return badRequest("The domain name '%s' is invalid.", value)
		case s.typ == "TXT" && slices.ContainsFunc(record.texts("value"), func(part string) bool { return len(part) > maxTXTString }):
			return invented("A string in a TXT record takes up to %d characters.", maxTXTString)
		}
	}
	if s.typ == "TXT" && len(strings.Join(values, "")) > maxTXTSet {
		return invented("A TXT record set takes up to %d characters.", maxTXTSet)
	}
	return nil
}

func (s *recordSet) records() []document {
	name := recordTypes[s.typ].name
	if only := s.props.at(name); only != nil {
		return []document{only}
	}
	return s.props.each(name)
}

// values returns each record as a resolver's client sees it, so the strings of
// a TXT record are joined.
func (s *recordSet) values() []string {
	var values []string
	for _, record := range s.records() {
		var parts []string
		for _, f := range recordTypes[s.typ].inner {
			if f.isList {
				parts = append(parts, strings.Join(record.texts(f.name), ""))
			} else {
				parts = append(parts, fmt.Sprint(record[f.name]))
			}
		}
		values = append(values, strings.Join(parts, " "))
	}
	return values
}

// keepsNameServers reports whether a write to a built-in set leaves what the service owns.
func keepsNameServers(old, next *recordSet) bool {
	if next.typ == "SOA" {
		return old.props.text("SOARecord", "host") == next.props.text("SOARecord", "host")
	}
	values := next.values()
	return !slices.ContainsFunc(nameServers, func(server string) bool { return !slices.Contains(values, server) })
}
