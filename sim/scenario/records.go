package scenario

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/internal/hostname"
)

// Like stackMark, these are stored formats, and so are spelled out here.
const (
	markerKey   = "interlock"
	markerLabel = "_interlock."
	proofLabel  = "_dnsauth."
)

var validationName = regexp.MustCompile(`^_[0-9a-f]+\.`)

// record is one of a zone's.
type record struct {
	dns.Record
	zone string
	// owner is from the record's marker, or from its own text if it is one.
	owner marker
}

// marker is the part of a marker's text that is not a timer.
type marker struct{ stack, name, kind string }

func parseMarker(text string) marker {
	fields := map[string]string{}
	for field := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(field, "=")
		fields[key] = value
	}
	return marker{fields["stack"], fields["name"], fields["kind"]}
}

func (r record) isMarker() bool {
	return r.Type == dns.TXT && hostname.Parent(r.Name) == markerLabel+r.zone
}

func (r record) isAddress() bool { return r.Type == dns.A || r.Type == dns.AAAA || r.Type == dns.CNAME }
func (r record) isProof() bool   { return r.Type == dns.TXT && strings.HasPrefix(r.Name, proofLabel) }
func (r record) ours() bool      { return r.owner.stack == StackName }

// isValidation reports whether a record is one of ACM's, which no stack owns.
func isValidation(r dns.Record) bool {
	return r.Type == dns.CNAME && validationName.MatchString(r.Name)
}

// id is unique within a world.
func (r record) id() string { return fmt.Sprint(r.zone, " ", r.Name, " ", r.Type, " ", r.Variant) }

// outline leaves out the values, which have tokens and generated names.
func (r record) outline() string {
	if r.isMarker() {
		return fmt.Sprintf("marker %s, %+v", r.Name, r.owner)
	}
	return fmt.Sprintf("record %s %s in %s, TTL %s, %+v", r.Name, r.Type, r.zone, r.TTL, r.owner)
}

// targetOf is the host or the resource that a record sends clients to, if there is one.
func targetOf(r dns.Record) string {
	if r.Type == dns.CNAME && len(r.Values) > 0 {
		return hostname.Normal(r.Values[0])
	}
	return cmp.Or(r.Alias.ResourceID, r.Alias.DNSName)
}

// records lists those of all zones, each with its owner.
func (e *Env) records() (all []record) {
	for _, z := range e.zones {
		var records []record
		markers := map[string]marker{}
		for _, listed := range z.records() {
			r := record{listed, z.Name, parseMarker(listed.Marker)}
			if r.isMarker() {
				r.owner = parseMarker(strings.Join(r.Values, " "))
				markers[r.owner.name] = r.owner
			}
			records = append(records, r)
		}
		for i, r := range records {
			if m, marked := markers[r.Name]; marked && (r.isAddress() || r.isProof()) {
				records[i].owner = m
			}
		}
		all = append(all, records...)
	}
	slices.SortFunc(all, func(a, b record) int { return cmp.Compare(a.id(), b.id()) })
	return all
}
