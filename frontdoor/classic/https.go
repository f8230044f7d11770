package classic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/internal/fields"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/provider"
)

const usualCertificate = 15 * time.Minute

// https is a custom frontend's way to its certificate, or away from it.
type https struct {
	*item
	host   string
	live   certificate
	wanted HTTPS
	// due says that Azure has to be asked, and early that this comes before the document's update.
	due, early bool
	// gap is set if, for a while, the host has HTTPS under other rules than before and after, and exposed if it is without a firewall that it has then.
	gap, exposed bool
}

func (h *https) idle() graph.Condition {
	return graph.Condition(h.ID + " has no change of HTTPS left from an earlier run")
}
func (h *https) done() graph.Condition { return graph.Condition(h.ID + " has HTTPS as declared") }

// gains reports whether the host is still to get its first certificate.
func (h *https) gains() bool { return h.due && !h.wanted.Off && (h.live.Off || h.live.failed()) }

func (f *FrontDoor) frontend(host string) (Frontend, int) {
	at := slices.IndexFunc(f.Frontends, func(e Frontend) bool { return hostname.Normal(e.Host) == host })
	if at < 0 {
		return Frontend{}, at
	}
	return f.Frontends[at], at
}

// planCertificates decides on which side of the update each change of HTTPS goes.
func (d *door) planCertificates() {
	custom := slices.DeleteFunc(slices.Clone(d.items), func(i *item) bool { return i.key.kind != frontendKind || i.key == defaultFrontend })
	// Azure may refuse a new host or its certificate, so no host is let go before those are there.
	replacing := slices.ContainsFunc(custom, (*item).goes)
	for _, i := range custom {
		h := &https{item: i, host: i.key.label, live: cmp.Or(val.OrZero(d.live).certificates[i.key.label], noCertificate)}
		if i.https = h; h.live.inFlight() {
			d.idle = append(d.idle, h.idle())
		}
		if i.goes() {
			continue
		}
		declared, _ := d.spec.frontend(h.host)
		h.wanted = declared.HTTPS.normal()
		h.due = !h.live.becomes(h.wanted)
		if loses := h.due && h.wanted.Off; i.comes() {
			h.early = replacing
		} else if (h.gains() || loses) && !h.misroutes() {
			// The host is without HTTPS during the update, unless that may send HTTP clients to HTTPS, or stop doing so.
			h.early = d.reroutes(h.host, frontdoor.HTTP) != loses || replacing && !loses
			meanwhile, otherwise := *val.EnumIf(loses, d.now, d.was), *val.EnumIf(loses, d.was, d.now)
			routed, reguarded := len(d.routing(meanwhile, h.host, frontdoor.HTTPS)) > 0, !maps.Equal(d.was.firewalls(h.host), d.now.firewalls(h.host))
			// A firewall answers even for the paths that no rule has.
			h.gap = h.early != loses && (routed && d.reroutes(h.host, frontdoor.HTTPS) || reguarded)
			h.exposed = h.gap && routed && reguarded && len(otherwise.firewalls(h.host)) > 0
		}
		if h.early && h.due {
			d.earlyDone = append(d.earlyDone, h.done())
		}
	}
}

func (d *door) reroutes(host string, protocol frontdoor.Protocol) bool {
	return !reflect.DeepEqual(d.routing(d.was, host, protocol), d.routing(d.now, host, protocol))
}

// firewalls has those of a host's frontend, under "", and of its rules, by path.
func (c *content) firewalls(host string) map[string]string {
	found := map[string]string{"": val.OrZero(as[frontend](c.items[itemKey{frontendKind, host}].settings)).FirewallID}
	for _, e := range c.items {
		if rule := as[RoutingRule](e.settings); rule != nil && slices.Contains(rule.Frontends, host) {
			for _, path := range rule.Paths {
				found[strings.ToLower(path)] += rule.FirewallID
			}
		}
	}
	maps.DeleteFunc(found, func(_, id string) bool { return id == "" })
	return found
}

// routing describes, by path, what becomes of a host's requests on one side of the change, firewalls aside.
func (d *door) routing(c *content, host string, protocol frontdoor.Protocol) map[string][]provider.Diff {
	paths := map[string][]provider.Diff{}
	for _, e := range c.items {
		rule := as[RoutingRule](e.settings)
		if c.Disabled || rule == nil || rule.Disabled || !slices.Contains(rule.Frontends, host) || !slices.Contains(rule.protocols(), protocol) {
			continue
		}
		way := RoutingRule{Forward: rule.Forward, Redirect: rule.Redirect}.diff(nil)
		used := append(rule.uses()[len(rule.hosts()):], itemKey{frontendKind, host})
		for _, engine := range d.engines {
			if strings.EqualFold(engine.name, rule.RulesEngine) {
				rules := val.OrZero(engine.live).RulesEngine
				if c == d.now && engine.now != nil {
					rules = engine.now
				}
				way, used = append(way, fields.Diff(nil, rules.steering())...), append(used, rules.pools()...)
			}
		}
		for _, i := range d.items {
			if c == d.now && i.changes() && slices.Contains(used, i.key) {
				way = append(way, i.diffs...)
			}
		}
		way = slices.DeleteFunc(way, func(diff provider.Diff) bool { return diff.Field == "FirewallID" })
		for _, path := range rule.Paths {
			paths[strings.ToLower(path)] = way
		}
	}
	return paths
}

// serving is the need that a frontend which exists has its rules and its certificate.
func (h *https) serving() (facts graph.Facts) {
	if h.door.writes[updating].needed {
		facts = needs(h.door.wrote(updating))
	}
	if h.due {
		return facts.With(needs(h.done()))
	}
	if h.live.inFlight() {
		return facts.With(needs(h.idle()))
	}
	return facts
}

// beforeWrite picks up what is in flight, and makes an early change to a frontend that exists.
func (h *https) beforeWrite() {
	if h.live.inFlight() {
		h.reach(h.idle())
		if h.due || h.goes() {
			h.add("await-earlier-https", h.wait(nil, nil))
		} else {
			h.add("await-https", h.wait(&h.wanted, nil))
		}
	}
	if h.early && !h.comes() {
		h.change(h.door.afterPreparing())
	}
}

func (h *https) afterWrite() {
	switch d := h.door; {
	case !h.early && len(d.written) > 0:
		h.change(needs(d.written...))
	case !h.early:
		h.change(d.afterPreparing())
	case h.comes():
		h.change(graph.Facts{})
	}
}

// afterPreparing waits for the document, and for no other certificate.
func (d *door) afterPreparing() graph.Facts {
	if d.writes[preparing].needed {
		return needs(d.wrote(preparing))
	}
	return d.afterOperations(d.running)
}

// change asks Azure in one step, and waits in another that holds no lock.
func (h *https) change(after graph.Facts) {
	if !h.due {
		return
	}
	d, from := h.door, h.live.text()
	if h.live.failed() {
		from = h.live.status()
	}
	var started *arm.Operation
	step := provider.Step{
		State: graph.State{Facts: after}, Diffs: []provider.Diff{{Field: "HTTPS", From: from, To: h.wanted.text()}},
		Locks: d.lock(), Refusal: d.refusal(),
		Run: func(ctx context.Context, env provider.Env) (err error) {
			started, err = h.start(ctx, env)
			return err
		},
	}
	if h.wanted.managed() {
		step.Needs = slices.Concat(step.Needs, d.Followed(h.host)) // Azure validates the host by its CNAME
	}
	if h.gap {
		step.Hazards = h.hazard(graph.TrafficGap, "its HTTPS and its rules change one after the other, and between the two its HTTPS requests go by the other rules", h.host)
	}
	if h.exposed {
		step.Hazards = append(step.Hazards, h.hazard(graph.Exposure, "its HTTPS and its firewall change one after the other, and between the two its HTTPS requests pass the other firewall, or none", h.host)...)
	}
	h.add(*val.EnumIf(h.wanted.Off, "disable-https", "enable-https"), step)
	h.reach(h.done())
	h.add("await-https", h.wait(&h.wanted, func() *arm.Operation { return started }))
}

func (h *https) id() arm.ID {
	return h.door.content().id.Child(segments[frontendKind], cmp.Or(h.was.name, h.now.name))
}

func (h *https) start(ctx context.Context, env provider.Env) (*arm.Operation, error) {
	action, body, err := h.wanted.action()
	if err != nil {
		return nil, err
	}
	hooks := h.door.hooks(env)
	hooks.Done = func(document json.RawMessage) bool {
		c, err := readCertificate(document)
		return err == nil && c.becomes(h.wanted)
	}
	started, err := h.door.client.Start(ctx, h.id(), action, body, hooks)
	if e, ok := errors.AsType[*arm.Error](err); ok && e.Overlaps() {
		return nil, fmt.Errorf("%w: Azure is busy with another operation: %w", provider.ErrPending, err)
	}
	return started, withWayOut(h.door.explain(ctx, err), h.wanted.managed())
}
