package sim

import (
	"slices"
	"strings"
	"time"
)

// RecordType is a DNS type. Types that are not named here only make their name exist.
type RecordType string

// The types that resolvers in a World follow.
const (
	// A holds the names of endpoints, which stand for their addresses. So an alias is
	// an A record with its target's name.
	A     RecordType = "A"
	CNAME RecordType = "CNAME"
	TXT   RecordType = "TXT"
)

// A Record is all that a name has of one type.
type Record struct {
	Type   RecordType
	Values []string
	TTL    time.Duration
}

// names is the world's DNS. Absence is not cached.
type names struct {
	records map[string][]Record
	// cached has what names answered before, for as long as clients may still get it.
	cached map[string][]*answer
	// changed has when each name was last set.
	changed map[string]time.Time
	// below counts the names with records under each name.
	below    map[string]int
	watchers []func()
}

// answer is what a name gave until it was replaced.
type answer struct {
	records  []Record
	replaced time.Time
}

// SetCNAME gives host a CNAME and nothing else. If host had a record, clients may
// get either answer until that record's TTL has passed. Case and a trailing dot
// are ignored.
func (w *World) SetCNAME(host, target string, ttl time.Duration) {
	w.SetRecords(host, Record{CNAME, []string{target}, ttl})
}

// SetRecords replaces all records of a name, as the owner of a zone outside the
// simulated clouds would. The name may be a wildcard.
func (w *World) SetRecords(name string, records ...Record) {
	w.do(func() { w.Engine().SetRecords(name, records...) })
}

// RemoveRecord deletes the records of host, if it has any. Until their TTL has
// passed, clients may get the old answer or none.
func (w *World) RemoveRecord(host string) { w.SetRecords(host) }

// Records returns what a name holds now, whatever is cached.
func (w *World) Records(name string) (records []Record) {
	w.do(func() { records = cloneRecords(w.dns.records[canonical(name)]) })
	return records
}

// SetRecords is [World.SetRecords] for a simulator.
func (e Engine) SetRecords(name string, records ...Record) {
	name, records = canonical(name), cloneRecords(records)
	dns := &e.w.dns
	old := dns.records[name]
	if slices.EqualFunc(old, records, sameRecord) {
		return
	}
	for _, given := range dns.given(name, e.Now()) {
		e.keepCached(name, given)
	}
	for above := parent(name); above != ""; above = parent(above) {
		dns.below[above] += min(len(records), 1) - min(len(old), 1)
	}
	dns.records[name], dns.changed[name] = records, e.Now()
	e.answersChanged()
}

// OnDNSChange has f called after each change to what resolvers can answer, the end of a
// TTL included. It must not set records.
func (e Engine) OnDNSChange(f func()) { e.w.dns.watchers = append(e.w.dns.watchers, f) }

func (e Engine) answersChanged() {
	e.Changed()
	for _, f := range e.w.dns.watchers {
		f()
	}
}

func (e Engine) keepCached(name string, given answer) {
	var ttl time.Duration
	for _, r := range given.records {
		ttl = max(ttl, r.TTL)
	}
	if ttl <= 0 {
		return
	}
	cached := e.w.dns.cached
	cached[name] = append(cached[name], &given)
	e.At(given.replaced.Add(ttl), func() {
		cached[name] = slices.DeleteFunc(cached[name], func(a *answer) bool { return a == &given })
		e.answersChanged()
	})
}

// cloneRecords also gives the normal form.
func cloneRecords(records []Record) []Record {
	records = slices.Clone(records)
	for i := range records {
		r := &records[i]
		r.Values = slices.Clone(r.Values)
		for j := range r.Values {
			if r.Type == A || r.Type == CNAME {
				r.Values[j] = canonical(r.Values[j])
			}
		}
		slices.Sort(r.Values)
	}
	slices.SortFunc(records, func(a, b Record) int { return strings.Compare(string(a.Type), string(b.Type)) })
	return records
}

func sameRecord(a, b Record) bool {
	return a.Type == b.Type && a.TTL == b.TTL && slices.Equal(a.Values, b.Values)
}

func canonical(host string) string {
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

func parent(name string) string {
	_, above, _ := strings.Cut(name, ".")
	return above
}
