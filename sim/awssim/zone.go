package awssim

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

type hostedZone struct {
	id       string
	name     dnsName
	sets     []*recordSet // in the order of listings
	changed  time.Time    // when the last change was accepted
	lastSync time.Time    // when it is INSYNC
}

var nameServers = []string{"ns-0.awsdns-00.com", "ns-1024.awsdns-00.org", "ns-1536.awsdns-00.co.uk", "ns-512.awsdns-00.net"}

// AddHostedZone adds a public zone with its SOA and NS records, and returns its
// ID without "/hostedzone/". The ID is the same in every Cloud of the account,
// but each Cloud has its own records. It panics if the name is not a domain name.
//
// The zone is delegated at once. Of zones with one name, only the first is.
func (c *Cloud) AddHostedZone(name string) (id string) {
	apex, f := parseName(name)
	if f != nil {
		panic(fmt.Sprintf("awssim: %q is not a domain name", name))
	}
	servers := mapped(nameServers, func(s string) string { return s + "." })
	c.engine.Do(func() {
		id = c.newGlobalID("Z0", "zone "+string(apex))
		c.zones = append(c.zones, &hostedZone{id: id, name: apex, sets: []*recordSet{
			{setKey: setKey{name: apex, kind: "NS"}, ttl: 172800, values: servers},
			{setKey: setKey{name: apex, kind: "SOA"}, ttl: 900, values: []string{servers[0] + " awsdns-hostmaster.amazon.com. 1 7200 900 1209600 86400"}},
		}})
	})
	return id
}

func (c *Cloud) findZone(id string) (*hostedZone, *failure) {
	if i := slices.IndexFunc(c.zones, func(z *hostedZone) bool { return z.id == id }); i >= 0 {
		return c.zones[i], nil
	}
	return nil, notFound("NoSuchHostedZone", "No hosted zone found with ID: %s", id) // reported
}

// search returns the position of the first set at or after key.
func (z *hostedZone) search(key setKey) (at int, found bool) {
	return slices.BinarySearchFunc(z.sets, key, func(s *recordSet, key setKey) int { return s.compare(key) })
}

func (z *hostedZone) named(name dnsName) []*recordSet {
	start, _ := z.search(setKey{name: name})
	end := start
	for end < len(z.sets) && z.sets[end].name == name {
		end++
	}
	return z.sets[start:end]
}

// requires reports whether a set is one of the two that a zone always has.
func (z *hostedZone) requires(s *recordSet) bool {
	return s.name == z.name && (s.kind == "SOA" || s.kind == "NS")
}

type zoneDescription struct {
	HostedZone struct {
		Id, Name, CallerReference string
		Config                    struct{ PrivateZone bool }
		ResourceRecordSetCount    int
	}
	DelegationSet struct {
		NameServers []string `item:"NameServer"`
	}
}

func (c *Cloud) getHostedZone(in struct{ Id string }) (*zoneDescription, *failure) {
	z, f := c.findZone(in.Id)
	if f != nil {
		return nil, f
	}
	var out zoneDescription
	w := &out.HostedZone
	w.Id, w.Name, w.CallerReference, w.ResourceRecordSetCount = "/hostedzone/"+z.id, z.name.wire(), "awssim-"+z.id, len(z.sets)
	out.DelegationSet.NameServers = shuffled(c, nameServers)
	return &out, nil
}

type listRecordSetsInput struct {
	HostedZoneId, StartRecordName, StartRecordType, StartRecordIdentifier string
	MaxItems                                                              *int
}

type recordSetList struct {
	ResourceRecordSets                                   []wireRecordSet `item:"ResourceRecordSet"`
	IsTruncated                                          bool
	NextRecordName, NextRecordType, NextRecordIdentifier string
	MaxItems                                             int
}

func (c *Cloud) listRecordSets(in listRecordSetsInput) (*recordSetList, *failure) {
	z, f := c.findZone(in.HostedZoneId)
	size := valueOr(in.MaxItems, 300)
	if f := cmp.Or(f, checkRange("MaxItems", size, 1, math.MaxInt32), checkOneOf("Type", cmp.Or(in.StartRecordType, "A"), recordTypes...)); f != nil {
		return nil, f
	}
	if in.StartRecordType != "" && in.StartRecordName == "" || in.StartRecordIdentifier != "" && in.StartRecordType == "" {
		return nil, invalid("A type needs a name, and an identifier needs both")
	}
	rest := z.sets
	if in.StartRecordName != "" {
		name, f := parseName(in.StartRecordName)
		if f != nil {
			return nil, invalid("%s", f.message)
		}
		start, _ := z.search(setKey{name, in.StartRecordType, in.StartRecordIdentifier})
		rest = rest[start:]
	}
	out := &recordSetList{MaxItems: min(size, 300)}
	if size = min(out.MaxItems, c.opts.PageSize); len(rest) > size {
		next := rest[size]
		out.IsTruncated, out.NextRecordName, out.NextRecordType, out.NextRecordIdentifier = true, next.name.wire(), next.kind, next.identifier
		rest = rest[:size]
	}
	out.ResourceRecordSets = mapped(rest, c.wireRecordSet)
	return out, nil
}

// A DNSRecord is a record set in a hosted zone. Its Zone, Name and Alias are
// full names in lower case, unescaped and without the final dot.
type DNSRecord struct {
	Zone, Name, Type string
	TTL              time.Duration // zero for an alias
	Values           []string      // sorted; as sent, but text is unquoted and its strings joined
	Alias            string        // with "dualstack." if that was sent
	SetIdentifier    string
}

// DNSRecords returns all that the hosted zones have been told, INSYNC or not,
// except their own SOA and NS. It is sorted by zone, name, type and identifier.
func (c *Cloud) DNSRecords() (records []DNSRecord) {
	c.engine.Do(func() {
		for _, z := range c.zones {
			for _, s := range z.sets {
				if !z.requires(s) {
					records = append(records, DNSRecord{
						Zone: string(z.name), Name: string(s.name), Type: s.kind, TTL: time.Duration(s.ttl) * time.Second,
						Values: s.plainValues(), Alias: string(s.alias.target), SetIdentifier: s.identifier,
					})
				}
			}
		}
	})
	// The sets of one name are in order already.
	slices.SortStableFunc(records, func(a, b DNSRecord) int { return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Name, b.Name)) })
	return records
}
