package interlock

import (
	"fmt"
	"slices"
	"sync"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/internal/records"
	"github.com/interlock/interlock/provider"
)

const dnsName = records.Name

// NeededRecord is a DNS record that the stack does not write, because it lacks the zone or
// the host is external.
type NeededRecord struct {
	dns.Record
	// For is the object that calls for it.
	For ObjectID
	// Proof marks a record that a certificate or a classic frontend is waiting for. Any other sends clients to
	// the object, and is listed on every run, since the stack cannot see whether it exists.
	Proof bool
}

func checkZones(zones []dns.Zone) (problems provider.Problems) {
	seen := map[string]bool{}
	for i, zone := range zones {
		path := fmt.Sprintf("Config.Zones[%d]", i)
		if isNil(zone) {
			problems.Add(path, "the zone is nil", "pass the result of a NewZone call, or take the entry out")
			continue
		}
		switch name, err := hostname.Parse(zone.Name()); {
		case err != nil:
			problems.Add(path, err.Error(), `name the zone by its apex, such as "example.com"`)
		case hostname.Base(name) != name:
			problems.Add(path, fmt.Sprintf("%q is a wildcard", name), `name the zone by its apex, such as "example.com"`)
		case seen[name]:
			problems.Add(path, fmt.Sprintf("two zones are named %q", name), "keep the one that the hosts' clients use")
		default:
			seen[name] = true
		}
	}
	return problems
}

// deriveRecords adds the DNS objects that the providers' objects call for, as if of one more provider.
func (d *draft) deriveRecords() error {
	d.demand.Targets, d.demand.Given, d.demand.Request = map[string][]records.Target{}, map[graph.Condition]bool{}, d.caller.request
	d.demand.Waiters = map[graph.Condition][]graph.ID{}
	for text, ids := range d.sources {
		for _, id := range ids {
			d.demand.Targets[text] = append(d.demand.Targets[text], records.Target{ID: id, Leaving: id != address(id), Held: d.byID[id] != nil && d.byID[id].Role == provider.Held})
		}
	}
	for _, o := range d.objects {
		for _, condition := range o.Live.Gives {
			d.demand.Given[condition] = true
		}
		for _, step := range slices.Concat(o.Paths[:min(len(o.Paths), 1)]...) {
			for _, need := range step.Needs {
				d.demand.Waiters[need.Condition] = append(d.demand.Waiters[need.Condition], o.ID)
			}
		}
	}
	b := &binding{name: dnsName, declared: map[graph.Key]*provider.Declaration{}}
	var err error
	if d.records, b.declarations, b.snapshot, err = d.zones.Plan(d.demand); err != nil {
		return err
	}
	d.bound = append(d.bound, b)
	if err := d.matchOne(b); err != nil {
		return err
	}
	return d.describeOne(b)
}

func (b *binding) isProof(key graph.Key) bool { return b.name == dnsName && records.IsProof(key) }

// noteDemand keeps what a provider asks of DNS. Problems with it are found later, so its paths name the provider.
func (d *draft) noteDemand(b *binding, description *provider.Description) {
	for _, a := range description.Addresses {
		a.Path = b.name + ": " + a.Path
		d.demand.Addresses = append(d.demand.Addresses, a)
	}
	for _, proof := range description.Proofs {
		proof.Path = b.name + ": " + proof.Path
		d.demand.Proofs = append(d.demand.Proofs, proof)
	}
}

// recordCaller is the caller's part in a run that needs records from them.
type recordCaller struct {
	mu       sync.Mutex
	awaited  bool
	onRecord func(NeededRecord)
	told     []dns.Record
}

func (c *recordCaller) request(needed records.Needed) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.onRecord != nil && !slices.ContainsFunc(c.told, needed.Equal) {
		c.told = append(c.told, needed.Record)
		c.onRecord(NeededRecord(needed))
	}
	if c.awaited {
		return nil
	}
	return fmt.Errorf("%w: create the DNS record %s", ErrPending, needed.Record)
}

func (d *draft) neededRecords(outputs *outputStore) (needed []NeededRecord) {
	for _, n := range d.records.Needed(func(value provider.Value) string {
		text, _ := (&env{draft: d, outputs: outputs}).Value(value) // a target that was not made needs no record yet
		return text
	}) {
		needed = append(needed, NeededRecord(n))
	}
	return needed
}
