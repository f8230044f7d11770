package classic

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/provider"
)

// item is one part of a front door's document. A side on which it does not exist has no settings.
type item struct {
	*object
	door     *door
	key      itemKey
	was, now entry
	diffs    []provider.Diff
	// stage is the write that carries its change, if it has one.
	stage stage
	// https is set for a custom frontend.
	https *https
	// onRecord, if set, is called once Azure sees its CNAME.
	onRecord func()
}

func (i *item) comes() bool   { return i.was.settings == nil }
func (i *item) goes() bool    { return i.now.settings == nil }
func (i *item) changes() bool { return i.comes() || i.goes() || len(i.diffs) > 0 }

func (d *door) readItems() {
	was, now := val.OrZero(d.was).items, val.OrZero(d.now).items
	names := map[string]bool{} // of frontends
	for key, e := range was {
		names[strings.ToLower(e.name)] = names[strings.ToLower(e.name)] || key.kind == frontendKind
	}
	for _, key := range val.SetBy(slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now)), itemKey.compare) {
		i := &item{door: d, key: key, was: was[key], now: now[key]}
		if key == standIn || key == defaultFrontend && i.comes() && d.was != nil && !d.wantsDefaultFrontend() {
			continue
		}
		i.object = d.planner.object(key.in(d.name))
		switch {
		case !i.comes():
			i.now.name = i.was.name
		case key.kind == frontendKind:
			i.now.name = freeName(i.now.name, key.label, names)
		}
		if !i.goes() {
			i.PhysicalName, i.diffs, now[key] = i.now.name, i.compare(), i.now
		}
		d.items = append(d.items, i)
	}
}

// wantsDefaultFrontend is for a front door that was made without one.
func (d *door) wantsDefaultFrontend() bool {
	for _, e := range d.now.items {
		if slices.Contains(e.uses(), defaultFrontend) {
			return true
		}
	}
	return d.spec.DefaultFrontend != DefaultFrontend{}
}

// freeName picks a new frontend's name. The one that follows from its host may be too long, or another's.
func freeName(usual, host string, taken map[string]bool) string {
	name := usual
	for counter := 0; taken[name] || len(name) > itemNames.Longest; counter++ {
		name = usual[:min(len(usual), itemNames.Longest-naming.SuffixLength)] + naming.Successor(host, strconv.Itoa(counter))
	}
	taken[name] = true
	return name
}

func (i *item) compare() []provider.Diff {
	if pool := as[BackendPool](i.now.settings); pool != nil {
		return i.door.comparePools(as[BackendPool](i.was.settings), *pool)
	}
	return i.now.diff(i.was.settings)
}

// facts is what holds while the item has the settings.
func (i *item) facts(s settings) graph.Facts {
	facts := gives(i.door.has(i.key)).With(i.door.uses(s.uses()))
	if most := map[graph.Kind]int{poolKind: maxPools, frontendKind: maxFrontends}[i.key.kind]; most > 0 {
		quota := graph.Quota(fmt.Sprintf("%ss of %s", i.key.kind, i.door.object.ID))
		facts.Uses, i.door.Limits[quota] = []graph.Use{{Quota: quota, Amount: 1}}, most
	}
	if i.https != nil {
		// A host belongs to one classic front door.
		facts.Claims = []graph.Claim{{Slot: graph.Slot("the classic frontend of " + i.key.label), Owner: string(i.ID)}}
	}
	return facts
}

func (i *item) describe() {
	d := i.door
	if !i.comes() {
		i.startAt(i.facts(i.was.settings).With(d.backendsInUse(i.was.settings)))
	}
	if i.https != nil {
		i.https.beforeWrite()
		i.describeRecord()
	}
	if i.changes() {
		i.describeWrite()
	}
	if i.https != nil {
		i.https.afterWrite()
	}
}

func (i *item) describeWrite() {
	d, verb := i.door, "update"
	switch {
	case i.goes():
		verb, i.standing = "delete", graph.Facts{}
	case i.comes():
		verb = "create"
		fallthrough
	default:
		i.standing = i.facts(i.now.settings).With(d.backendsWanted(i.now.settings))
	}
	if d.now == nil {
		i.add(verb, provider.Step{State: graph.State{Batch: d.deletion()}})
		return
	}
	d.writes[i.stage].items = append(d.writes[i.stage].items, i)
	d.join(i.object, i.stage, verb, i.diffs).Hazards = append(i.exposure(), i.leavingWildcard()...)
}

// takeovers go with the write that makes the front door the stack's, so that no part of a plan has that without them.
func (d *door) takeovers() (hazards []graph.Hazard) {
	for _, i := range d.items {
		if i.goes() && d.live.adopted {
			hazards = append(hazards, i.hazard(graph.Takeover, "it is in the front door that is being adopted, and the Spec does not declare it")...)
		}
	}
	return hazards
}

// leavingWildcard is for a new frontend whose clients a wildcard one has served so far.
func (i *item) leavingWildcard() []graph.Hazard {
	if i.https == nil || !i.comes() || i.https.wanted.Off && !i.https.early || val.OrZero(i.door.was).wildcardOver(i.key.label) == "" {
		return nil
	}
	return i.hazard(graph.Outage, "it leaves the wildcard frontend at once, and has no certificate of its own until later", i.key.label)
}

// wildcardOver returns the host of the frontend that would serve a host without one, if there is any.
func (c content) wildcardOver(host string) string {
	if wildcard := "*." + hostname.Parent(host); wildcard != host && c.items[itemKey{frontendKind, wildcard}].settings != nil {
		return wildcard
	}
	return ""
}

// exposure names the hosts without a firewall that a rule gains, if its requests come from behind
// one: its own, or those of a rule that it replaces. Taking a firewall off a host is the caller's word.
func (i *item) exposure() []graph.Hazard {
	d, now := i.door, as[RoutingRule](i.now.settings)
	if now == nil || now.FirewallID != "" {
		return nil
	}
	var had []string
	guarded := false
	for _, other := range d.items {
		if was := as[RoutingRule](other.was.settings); was != nil && (other == i || i.comes() && other.goes()) {
			had = append(had, was.hosts()...)
			guarded = guarded || was.FirewallID != "" || slices.ContainsFunc(was.hosts(), d.was.guards)
		}
	}
	bare := slices.DeleteFunc(slices.Clone(now.hosts()), func(host string) bool { return d.now.guards(host) || slices.Contains(had, host) })
	if !guarded || len(bare) == 0 {
		return nil
	}
	hazards := i.hazard(graph.Exposure, "it takes requests from behind a firewall, on hosts that have none", val.Map(bare, d.content().hostOf)...)
	hazards[0].Paths = now.Paths
	return hazards
}

func (c *content) guards(host string) bool {
	return val.OrZero(as[frontend](c.items[itemKey{frontendKind, host}].settings)).FirewallID != ""
}
