package scenario

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
)

// zoneWatch holds what a trial has seen as the zones were written.
type zoneWatch struct {
	mu sync.Mutex
	// addresses has every one that the stack has had in this trial, and whether it still does.
	addresses map[string]bool
	errs      []error
}

func (t *trial) noteAddresses() {
	for address := range t.watch.addresses {
		t.watch.addresses[address] = false
	}
	for _, c := range t.env.clouds {
		for _, address := range c.addresses() {
			t.watch.addresses[address] = true
		}
	}
}

// checkZoneWrite runs as a write returns, which is the first moment at which the stack may
// delete what the old record pointed at. A record dangles until it is written or the run
// ends, so this and checkRecords see every one that ever does.
func (t *trial) checkZoneWrite(changes []dns.Change) {
	t.watch.mu.Lock()
	defer t.watch.mu.Unlock()
	t.noteAddresses()
	for _, change := range changes {
		switch was := change.Old; {
		case was == nil:
		case isValidation(*was):
			t.watch.errs = append(t.watch.errs, fmt.Errorf("a validation record was changed or removed: %s", was))
		case t.dangles(*was):
			t.watch.errs = append(t.watch.errs, fmt.Errorf("a record dangled until it was next written: %s", was))
		}
	}
}

// disowningDeletions runs somebody else's change. The run is not to blame for a record whose target that deletes.
func (t *trial) disowningDeletions(change func()) {
	existing := func() map[string]bool {
		t.watch.mu.Lock()
		defer t.watch.mu.Unlock()
		t.noteAddresses()
		return maps.Clone(t.watch.addresses)
	}
	before := existing()
	change()
	for address, exists := range existing() {
		if before[address] && !exists {
			t.watch.mu.Lock()
			delete(t.watch.addresses, address)
			t.watch.mu.Unlock()
		}
	}
}

func (t *trial) dangles(r dns.Record) bool {
	exists, known := t.watch.addresses[targetOf(r)]
	return known && !exists
}

// warnsOfLoss reports whether the plan says that a record's target goes, although the stack cannot move the record.
func (t *trial) warnsOfLoss(r dns.Record) bool {
	names := []string{r.Name, targetOf(r), t.targets[sample(r.Name)]}
	return slices.ContainsFunc(t.plan.Hazards, func(h interlock.Hazard) bool {
		return h.Kind == interlock.AddressLoss && slices.ContainsFunc(lowered(h.Hosts), func(host string) bool { return slices.Contains(names, host) })
	})
}

// checkRecords checks all about the zones that needs no second world.
func (t *trial) checkRecords() error {
	t.watch.mu.Lock()
	defer t.watch.mu.Unlock()
	t.noteAddresses()
	errs, before, after := slices.Clone(t.watch.errs), byID(t.records), t.env.records()
	for _, r := range after {
		if t.dangles(r.Record) && (r.ours() || !t.warnsOfLoss(r.Record)) {
			errs = append(errs, fmt.Errorf("a record dangles: %s", r))
		}
		was, existed := before[r.id()]
		if !r.ours() && !isValidation(r.Record) && (!existed || was.ours() && !t.givesUp(was, r)) {
			errs = append(errs, fmt.Errorf("a record was left without the stack's marker: %s", r))
		}
	}
	now := byID(after)
	for _, was := range t.records {
		if is := now[was.id()]; !was.ours() && !t.adopts(was) && (!is.Equal(was.Record) || is.owner != was.owner) {
			errs = append(errs, fmt.Errorf("another owner's record changed from %s to %q", was, is.Record))
		}
	}
	return errors.Join(errs...)
}

func byID(records []record) map[string]record {
	found := map[string]record{}
	for _, r := range records {
		found[r.id()] = r
	}
	return found
}

// givesUp reports whether a record only lost its marker, because its host is now external.
func (t *trial) givesUp(was, is record) bool {
	was.Marker = ""
	return is.isAddress() && is.Equal(was.Record) && slices.Contains(slices.Collect(maps.Values(t.env.caller.external)), is.Name)
}

func (t *trial) adopts(r record) bool {
	return (r.isAddress() || r.isProof()) && slices.ContainsFunc(t.plan.Changes, func(c interlock.Change) bool {
		name, ok := recordName(c.Object)
		return ok && c.Action == interlock.Adopt && name == r.Name
	})
}

// recordName is the name in an ID such as dns/record/<host>.
func recordName(id interlock.ObjectID) (string, bool) {
	short, _, _ := strings.Cut(string(id), "@")
	rest, ok := strings.CutPrefix(short, "dns/")
	_, name, _ := strings.Cut(rest, "/")
	return name, ok
}

// compareRecords holds the stack's records to the second world's. A validation record may
// be older than the stack, so only its absence counts. Somebody else's proof does for the stack's.
func (t *trial) compareRecords() error {
	here := t.env.records()
	have, proved := byID(here), map[string]bool{}
	var got, want []string
	for _, r := range here {
		if r.ours() {
			got = append(got, r.outline())
		} else if r.isProof() {
			proved[r.Name] = true
		}
	}
	for _, r := range t.want.records() {
		if _, found := have[r.id()]; r.ours() && !proved[r.Name] && !proved[r.owner.name] || isValidation(r.Record) && !found {
			want = append(want, r.outline())
		}
	}
	return compareLines("end state", got, want)
}

// strangeHosts lists the names that another owner points in this world only.
func (t *trial) strangeHosts() (hosts []string) {
	there := byID(t.want.records())
	for _, r := range t.env.records() {
		if _, twin := there[r.id()]; r.isAddress() && !r.ours() && !twin {
			hosts = append(hosts, r.Name)
		}
	}
	return hosts
}
