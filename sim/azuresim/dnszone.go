package azuresim

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	zoneType = "Microsoft.Network/dnszones"
	apex     = "@"
)

// A zone is a public DNS zone. It is no object, since none of Front Door's
// operations, states or references apply to it.
type zone struct {
	id, name, group string
	sets            map[setKey]*recordSet
	written         map[setKey]time.Time // last, also of sets that are gone
	buckets         map[string]*bucket
}

// AddDNSZone adds a public zone with its SOA and NS records to the default
// resource group, unless it exists, and returns its ID. That is the same in every
// Cloud. The zone counts as delegated. AddDNSZone panics if the name is invalid.
func (c *Cloud) AddDNSZone(name string) (id string) {
	name = dnsName(name)
	if !hostName.MatchString(name) {
		panic(fmt.Sprintf("azuresim: %q cannot name a DNS zone", name))
	}
	c.engine.Do(func() { id = c.addZone(ResourceGroup, name).id })
	return id
}

func dnsName(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

func zoneID(group, name string) string {
	return subscriptionID + "/resourceGroups/" + group + "/providers/" + zoneType + "/" + name
}

func (c *Cloud) findZone(group, name string) *zone {
	return c.zones[strings.ToLower(zoneID(group, name))]
}

var nameServers = []string{"ns1-01.azure-dns.com.", "ns2-01.azure-dns.net.", "ns3-01.azure-dns.org.", "ns4-01.azure-dns.info."}

func (c *Cloud) addZone(group, name string) *zone {
	if z := c.findZone(group, name); z != nil {
		return z
	}
	z := &zone{
		id: zoneID(group, name), name: name, group: group,
		sets: map[setKey]*recordSet{}, written: map[setKey]time.Time{}, buckets: c.newZoneBuckets(),
	}
	c.zones[strings.ToLower(z.id)] = z
	var servers []any
	for _, server := range nameServers {
		servers = append(servers, document{"nsdname": server})
	}
	for typ, props := range map[string]document{
		"NS": {"TTL": 172800.0, "NSRecords": servers},
		"SOA": {"TTL": 3600.0, "SOARecord": document{
			"host": nameServers[0], "email": "azuredns-hostmaster.microsoft.com", "serialNumber": 1.0,
			"refreshTime": 3600.0, "retryTime": 300.0, "expireTime": 2419200.0, "minimumTTL": 300.0,
		}},
	} {
		key := setKey{apex, typ}
		z.sets[key] = &recordSet{setKey: key, spelling: apex, etag: guid(z.id, typ), props: props}
	}
	return z
}

func (z *zone) fullName(relative string) string {
	return strings.TrimPrefix(relative+"."+z.name, apex+".")
}

func (z *zone) sortedSets() []*recordSet {
	return slices.SortedFunc(maps.Values(z.sets), func(a, b *recordSet) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.typ, b.typ))
	})
}

func (c *Cloud) sortedZones() []*zone {
	return slices.SortedFunc(maps.Values(c.zones), func(a, b *zone) int { return cmp.Compare(a.id, b.id) })
}

// A dnsPath names a zone, one of its listings or one of its record sets.
type dnsPath struct {
	group, zone string
	below       []string
}

func parseDNSPath(path string) (dnsPath, bool) {
	parts := strings.Split(path, "/")
	if len(parts) < 9 || len(parts) > 11 || slices.Contains(parts[1:], "") ||
		!strings.EqualFold(strings.Join(parts[:9], "/"), zoneID(parts[4], parts[8])) {
		return dnsPath{}, false
	}
	return dnsPath{parts[4], parts[8], parts[9:]}, true
}

func (c *Cloud) dispatchDNS(p dnsPath, r *request) (*reply, *failure) {
	z, group := c.findZone(p.group, p.zone), c.child(c.root, resourceGroups, p.group)
	switch {
	case z == nil && len(p.below) > 0:
		return nil, refuse(http.StatusNotFound, "ParentResourceNotFound",
			"Can not perform requested operation on nested resource. Parent resource '%s' not found.", p.zone)
	case z == nil && group.doc == nil:
		return nil, c.notFound(group, r.call.Path)
	case len(p.below) < 2 && r.call.Method != http.MethodGet:
		return nil, notSimulated("writes to DNS zones")
	case z == nil:
		return nil, resourceNotFound(zoneID(p.group, p.zone))
	case len(p.below) == 0:
		return c.showZone(z), nil
	}
	f := c.throttleZone(z, r, len(p.below) == 1)
	if f == nil {
		var answer *reply
		if answer, f = c.serveSets(z, p.below, r); f == nil {
			return answer, nil
		}
	}
	f.bare = true
	return nil, f
}

func (c *Cloud) serveSets(z *zone, below []string, r *request) (*reply, *failure) {
	typ := strings.ToUpper(below[0])
	_, known := recordTypes[typ]
	switch {
	case len(below) == 1 && (typ == "ALL" || typ == "RECORDSETS"):
		return c.listSets(z, "", r)
	case !known:
		return nil, invented("The record type '%s' is not valid.", below[0])
	case len(below) == 1:
		return c.listSets(z, typ, r)
	}
	return c.serveSet(z, setKey{strings.ToLower(below[1]), typ}, r)
}

func (c *Cloud) showZone(z *zone) *reply {
	etag := guid(z.id)
	return &reply{status: http.StatusOK, etag: etag, body: document{
		"id": z.id, "name": z.name, "type": zoneType, "etag": etag, "location": "global", "tags": document{},
		"properties": document{
			"maxNumberOfRecordSets": c.limit(LimitRecordSetsPerZone, nil), "maxNumberOfRecordsPerRecordSet": nil,
			"nameServers": slices.Clone(nameServers), "numberOfRecordSets": len(z.sets), "zoneType": "Public",
		},
	}}
}

// listSets lists one type, or all if that is empty. $top only makes pages smaller.
func (c *Cloud) listSets(z *zone, typ string, r *request) (*reply, *failure) {
	size := c.opts.PageSize
	if r.query.Has("$top") {
		top, err := strconv.Atoi(r.query.Get("$top"))
		if err != nil || top < 1 || top > 1000 {
			return nil, invented("The value of $top must be between 1 and 1000.")
		}
		size = min(size, top)
	}
	suffix := strings.ToLower(r.query.Get("$recordsetnamesuffix"))
	sets := slices.DeleteFunc(z.sortedSets(), func(s *recordSet) bool {
		return typ != "" && s.typ != typ || suffix != "" && !strings.HasSuffix(s.name, "."+suffix)
	})
	return page(c, r, size, sets,
		func(s *recordSet) string { return s.name + "/" + s.typ },
		func(s *recordSet) document { return c.viewSet(z, s) })
}
