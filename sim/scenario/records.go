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
	return marker{field(text, "stack"), field(text, "name"), field(text, "kind")}
}

func field(text, key string) string {
	for pair := range strings.FieldsSeq(text) {
		if value, found := strings.CutPrefix(pair, key+"="); found {
			return value
		}
	}
	return ""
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
		return plainName(r.Values[0])
	}
	return cmp.Or(r.Alias.ResourceID, plainName(r.Alias.DNSName))
}

// plainName drops the prefix that AWS allows before a balancer's name.
func plainName(name string) string { return strings.TrimPrefix(hostname.Normal(name), "dualstack.") }

// records lists those of all zones, each with its owner.
func (e *Env) records() (all []record) {
	for _, z := range e.zones {
		var records []record
		markers := map[[2]string]marker{} // by name and type
		for _, listed := range z.records() {
			r := record{listed, z.Name, parseMarker(listed.Marker)}
			if r.isMarker() {
				text := strings.Join(r.Values, " ")
				r.owner = parseMarker(text)
				for kind := range strings.SplitSeq(field(text, "types"), ",") {
					markers[[2]string{r.owner.name, kind}] = r.owner
				}
			}
			records = append(records, r)
		}
		for i, r := range records {
			if m, marked := markers[[2]string{r.Name, string(r.Type)}]; marked {
				records[i].owner = m
			}
		}
		all = append(all, records...)
	}
	slices.SortFunc(all, func(a, b record) int { return cmp.Compare(a.id(), b.id()) })
	return all
}
