package dns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Type is a record's type, in upper case. A zone lists other types than these too.
type Type string

// The types that a stack writes or looks at.
const (
	A     Type = "A"
	AAAA  Type = "AAAA"
	CNAME Type = "CNAME"
	TXT   Type = "TXT"
	NS    Type = "NS"
)

// Record is all that a name has of one type: a record set.
type Record struct {
	// Name is the full name in lower-case ASCII, with no final dot. A wildcard begins with "*.".
	Name string
	Type Type
	// TTL is whole seconds. An alias in Route 53 has none.
	TTL time.Duration
	// Values has host names in the form of Name, and each text whole and without quotes. It
	// is empty for an alias, and may be for a type that is not named in this package.
	Values []string
	Alias  Alias
	// Marker says which stack owns the record, in a zone with [Traits.Markers].
	Marker string
	// Variant tells apart the records of one name and type that share requests by weight,
	// place or health. A stack never writes such a record.
	Variant string
}

// Alias makes an A or AAAA record answer with the addresses of a cloud's resource.
type Alias struct {
	// DNSName and HostedZoneID are the target in Route 53. DNSName has the form of [Record.Name].
	DNSName      string
	HostedZoneID string
	// EvaluateHealth leaves the record out of answers while the target is unhealthy.
	EvaluateHealth bool
	// ResourceID is the target in Azure DNS, in lower case.
	ResourceID string
}

// Equal compares all fields, and Values in any order.
func (r Record) Equal(other Record) bool {
	return r.Name == other.Name && r.Type == other.Type && r.TTL == other.TTL && r.Alias == other.Alias && r.Marker == other.Marker &&
		r.Variant == other.Variant && slices.Equal(slices.Sorted(slices.Values(r.Values)), slices.Sorted(slices.Values(other.Values)))
}

// String reads like a line of a zone file: "www.example.com CNAME shop.example.net".
func (r Record) String() string {
	if r.Alias != (Alias{}) {
		return fmt.Sprintf("%s %s alias of %s", r.Name, r.Type, cmp.Or(r.Alias.DNSName, r.Alias.ResourceID))
	}
	if r.Type == TXT {
		return fmt.Sprintf("%s %s %s", r.Name, r.Type, strings.Trim(fmt.Sprintf("%q", r.Values), "[]"))
	}
	return fmt.Sprintf("%s %s %s", r.Name, r.Type, strings.Join(r.Values, " "))
}
