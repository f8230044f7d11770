package azuredns

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/dns/armdns"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/internal/hostname"
)

const (
	// apex is the relative name of the zone itself.
	apex      = "@"
	markerKey = "interlock"
	// maxString is the most bytes in one string of a TXT record.
	maxString = 255
)

// recordSet is a record as the service holds it. The zero value is one that does not exist.
type recordSet struct {
	record     dns.Record
	etag       string
	properties armdns.RecordSetProperties
}

func (z *Zone) decode(document []byte) (recordSet, error) {
	var set armdns.RecordSet
	if err := json.Unmarshal(document, &set); err != nil {
		return recordSet{}, fmt.Errorf("reading a record set: %w", err)
	}
	if orZero(set.Name) == "" || orZero(set.Type) == "" {
		return recordSet{}, errors.New("a record set has no name or no type")
	}
	p := orZero(set.Properties)
	r := dns.Record{
		Name: z.name, Type: dns.Type(strings.ToUpper(arm.ID(*set.Type).Name())),
		TTL:   time.Duration(orZero(p.TTL)) * time.Second,
		Alias: dns.Alias{ResourceID: strings.ToLower(orZero(orZero(p.TargetResource).ID))},
	}
	if *set.Name != apex {
		r.Name = hostname.Normal(*set.Name + "." + z.name)
	}
	if full := orZero(p.Fqdn); full != "" && hostname.Normal(full) != r.Name {
		return recordSet{}, fmt.Errorf("the record set %q is %s, so the zone has another apex", *set.Name, full)
	}
	for _, key := range slices.Sorted(maps.Keys(p.Metadata)) {
		if isMarker(key) {
			r.Marker = orZero(p.Metadata[key])
		}
	}
	// An alias may show the values that its target has for now.
	if r.Alias == (dns.Alias{}) {
		r.Values = values(r.Type, p)
	}
	return recordSet{r, orZero(set.Etag), p}, nil
}

// isMarker ignores case, as the service does for metadata keys.
func isMarker(key string) bool { return strings.EqualFold(key, markerKey) }

func values(kind dns.Type, p armdns.RecordSetProperties) (all []string) {
	switch kind {
	case dns.A:
		for _, v := range p.ARecords {
			all = append(all, orZero(orZero(v).IPv4Address))
		}
	case dns.AAAA:
		for _, v := range p.AaaaRecords {
			text := orZero(orZero(v).IPv6Address)
			if address, err := netip.ParseAddr(text); err == nil {
				text = address.String()
			}
			all = append(all, text)
		}
	case dns.CNAME:
		if target := orZero(orZero(p.CnameRecord).Cname); target != "" {
			all = append(all, hostname.Normal(target))
		}
	case dns.NS:
		for _, v := range p.NsRecords {
			all = append(all, hostname.Normal(orZero(orZero(v).Nsdname)))
		}
	case dns.TXT:
		for _, v := range p.TxtRecords {
			all = append(all, joinText(v))
		}
	}
	return all
}

// encode makes the body of a PUT, which replaces a set whole. So it carries over the old
// set's other metadata, and the split of the texts that stay, which shows in answers.
func encode(r dns.Record, old armdns.RecordSetProperties) ([]byte, error) {
	p := armdns.RecordSetProperties{TTL: new(int64(r.TTL / time.Second)), Metadata: map[string]*string{}}
	for key, value := range old.Metadata {
		if !isMarker(key) {
			p.Metadata[key] = value
		}
	}
	if r.Marker != "" {
		p.Metadata[markerKey] = &r.Marker
	}
	if r.Alias.ResourceID != "" {
		p.TargetResource = &armdns.SubResource{ID: &r.Alias.ResourceID}
	}
	spare := slices.Clone(old.TxtRecords)
	for _, value := range r.Values {
		switch r.Type {
		case dns.A:
			p.ARecords = append(p.ARecords, &armdns.ARecord{IPv4Address: &value})
		case dns.AAAA:
			p.AaaaRecords = append(p.AaaaRecords, &armdns.AaaaRecord{IPv6Address: &value})
		case dns.CNAME:
			p.CnameRecord = &armdns.CnameRecord{Cname: new(hostname.Normal(value))}
		case dns.NS:
			p.NsRecords = append(p.NsRecords, &armdns.NsRecord{Nsdname: new(hostname.Normal(value))})
		case dns.TXT:
			text := splitText(value)
			if at := slices.IndexFunc(spare, func(v *armdns.TxtRecord) bool { return joinText(v) == value }); at >= 0 {
				text = spare[at]
				spare = slices.Delete(spare, at, at+1)
			}
			p.TxtRecords = append(p.TxtRecords, text)
		}
	}
	return json.Marshal(armdns.RecordSet{Properties: &p})
}

func joinText(record *armdns.TxtRecord) string {
	var text strings.Builder
	for _, part := range orZero(record).Value {
		text.WriteString(orZero(part))
	}
	return text.String()
}

// splitText cuts valid UTF-8 between characters, because JSON cannot carry a part of one.
func splitText(text string) *armdns.TxtRecord {
	var parts []*string
	for len(text) > maxString {
		end := maxString
		for !utf8.RuneStart(text[end]) {
			end--
		}
		parts, text = append(parts, new(text[:end])), text[end:]
	}
	return &armdns.TxtRecord{Value: append(parts, &text)}
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
