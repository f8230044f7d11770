package classic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/fields"
	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/frontdoor/internal/operation"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

// enginesTag holds a digest of the name of each engine that the stack manages, since an engine has
// no tags. It is written before the engine is, and taken off after. This is a stored format.
const enginesTag = tagging.Prefix + "engines"

// engine is a rules engine, whoever owns it. Rules link to it by its name in Azure.
type engine struct {
	*object
	door        *door
	name, label string
	// live is nil if it is to be made, and now unless it is wanted.
	live *liveEngine
	now  *RulesEngine
	// original is the engine that it is a copy of, and takes its unknown settings from.
	original *liveEngine
}

func (d *liveDoor) lists(engine string) bool {
	return d != nil && slices.Contains(tagging.Digests(d.Tags[enginesTag]), tagging.Digest(engine))
}

// prefer picks among an engine and its copies: one that is as declared, or else one that is linked.
func (d *liveDoor) prefer(e *liveEngine, declared *RulesEngine) int {
	switch {
	case declared != nil && len(fields.Diff(e.RulesEngine, declared.normal())) == 0:
		return 2
	case d.links(e.name):
		return 1
	}
	return 0
}

func (c *content) links(engine string) bool {
	for _, e := range c.items {
		if slices.Contains(e.uses(), itemKey{engineKind, strings.ToLower(engine)}) {
			return true
		}
	}
	return false
}

func (d *door) readEngines() {
	for _, declared := range val.OrZero(d.spec).RulesEngines {
		e := &engine{door: d, object: d.planner.object(itemKey{engineKind, declared.Name}.in(d.name)), name: declared.Name, label: strings.ToLower(declared.Name), now: declared.normal()}
		d.engines = append(d.engines, e)
	}
	for _, live := range val.OrZero(d.live).engines {
		e := &engine{door: d, name: live.name, label: live.label, live: live}
		l := d.lineages[itemKey{engineKind, live.label}.in(d.name)]
		switch {
		case live.label == "":
			e.object = &object{Object: provider.Object{ID: d.planner.ID(itemKey{engineKind, live.name}.in(d.name), "foreign")}}
		case l.Survivor != nil && l.Survivor.PhysicalName == live.name:
			wanted := d.wantedEngine(live.label)
			if wanted.live, wanted.name = live, live.name; live.unreadable != nil {
				d.problems.Add(string(wanted.ID), fmt.Sprintf("it cannot be read: %v", live.unreadable), "put it right in Azure, or use a release that knows its settings")
			}
			continue
		default:
			e.object = &object{Object: d.Retiring(l, l.Retiring[slices.IndexFunc(l.Retiring, func(r *graph.Retiree) bool { return r.PhysicalName == live.name })])}
		}
		d.engines = append(d.engines, e)
	}
	if d.now != nil {
		d.relink(func(was, declared string) string {
			if declared != "" {
				return d.wantedEngine(declared).name
			}
			if slices.ContainsFunc(d.engines, func(e *engine) bool { return e.Role == provider.Foreign && strings.EqualFold(e.name, was) }) {
				return was
			}
			return ""
		})
	}
}

func (d *door) wantedEngine(label string) *engine {
	return d.engines[slices.IndexFunc(d.engines, func(e *engine) bool { return e.now != nil && e.label == label })]
}

// relink sets the engine of each wanted rule, from the one that it has and the one that it is to have so far.
func (d *door) relink(choose func(was, now string) string) {
	for key, e := range d.now.items {
		if rule := as[RoutingRule](e.settings); rule != nil {
			was := val.OrZero(as[RoutingRule](val.OrZero(d.was).items[key].settings))
			rule.RulesEngine = strings.ToLower(choose(was.RulesEngine, rule.RulesEngine))
			d.now.items[key] = entry{e.name, *rule}
		}
	}
}

// copyEngines has an engine made anew if it sends requests elsewhere while the document does too. No
// order of the two writes is then safe, so the update switches the rules to the copy.
func (d *door) copyEngines() {
	if d.was == nil || d.now == nil {
		return
	}
	reroutes := d.was.doorSettings != d.now.doorSettings || slices.ContainsFunc(d.items, func(i *item) bool {
		steers := i.key.kind == poolKind || i.key.kind == frontendKind
		return i.changes() && (i.key.kind == ruleKind || steers && !i.comes() && !i.goes())
	})
	for _, e := range slices.Clone(d.engines) {
		if !reroutes || e.now == nil || e.live == nil || !d.was.links(e.name) || len(fields.Diff(e.live.steering(), e.now.steering())) == 0 {
			continue
		}
		if e.live.adopted {
			d.problems.Add(d.path+".RulesEngines", fmt.Sprintf("%q would have to be replaced, and is not the stack's yet", e.name), "declare it as it is now, and change it in a later apply")
		}
		l, why := d.lineages[e.Key], e.Key.String()+" is copied, because requests would meet both its change and one of the front door"
		old := &engine{object: &object{Object: d.Retiring(l, &graph.Retiree{Generation: l.Survivor, Why: why})}, door: d, name: e.name, label: e.label, live: e.live}
		e.original, e.live, e.LiveID, e.Why, d.engines = e.live, nil, "", why, append(d.engines, old)
		declared := d.spec.engine(e.label).Name
		taken := func(other *liveEngine) bool { return strings.EqualFold(other.name, e.name) }
		for counter := 1; slices.ContainsFunc(d.live.engines, taken); counter++ {
			if e.name = declared; counter > 1 {
				e.name += naming.Successor(d.stack, e.Key.Name, strconv.Itoa(counter))
			}
		}
		d.relink(func(_, now string) string { return *val.EnumIf(strings.EqualFold(now, old.name), e.name, now) })
		d.items = nil
		d.readItems()
	}
}

func (e *engine) diffs() []provider.Diff { return fields.Diff(val.OrZero(e.live).RulesEngine, e.now) }

func (e *engine) changes() bool {
	return e.Role == provider.Retiring || e.now != nil && (e.live == nil || len(e.diffs()) > 0)
}

func (e *engine) written() graph.Condition { return graph.Condition(e.ID + " has been written") }

// tagsAfter lists the engines that are on their way out until the last stage.
func (d *door) tagsAfter(s stage) tagging.Set {
	var digests []string
	for _, e := range d.engines {
		if e.now != nil || e.Role == provider.Retiring && s < trimming {
			digests = append(digests, tagging.Digest(e.label))
		}
	}
	// A profile never has the name's tag, so one that a migration gives it is known to be inherited.
	tags := tagging.Wanted(d.stack, d.name, d.spec.Protect, d.spec.Tags)
	if len(digests) > 0 {
		tags[enginesTag] = strings.Join(val.Set(digests), "")
	}
	return tags
}

func (d *door) listed(label string) graph.Condition {
	return graph.Condition(fmt.Sprintf("%s lists the engine %s as the stack's", d.object.ID, label))
}

// listing is what a front door with those tags gives its engines.
func (d *door) listing(tags tagging.Set) (facts graph.Facts) {
	for _, e := range d.engines {
		if (&liveDoor{Tags: tags}).lists(e.label) {
			facts.Gives = append(facts.Gives, d.listed(e.label))
		}
	}
	return facts
}

func (e *engine) facts(rules *RulesEngine) graph.Facts {
	return gives(e.door.has(itemKey{engineKind, e.name})).With(e.door.uses(rules.pools()))
}

func (e *engine) describe() {
	d := e.door
	if d.now == nil {
		// Azure deletes them with the front door, whoever made them.
		if e.startAt(e.facts(nil)); e.Role == provider.Foreign {
			e.Live = graph.Facts{Gives: e.Live.Gives}
		} else {
			e.standing = graph.Facts{}
			e.add("delete", provider.Step{State: graph.State{Batch: d.deletion()}})
		}
		return
	}
	if e.live != nil {
		e.startAt(e.facts(e.live.RulesEngine))
	}
	if e.PhysicalName = e.name; e.Role == provider.Retiring {
		e.Live = e.Live.With(needs(d.listed(e.label)))
	}
	id := d.content().id.Child(segments[engineKind], e.name)
	step := provider.Step{State: graph.State{Facts: d.before(updating)}, Locks: d.lock(), Estimate: operation.Usual, Refusal: d.refusal()}
	switch e.reach(e.written()); {
	case e.Role == provider.Retiring:
		step.Run = func(ctx context.Context, env provider.Env) error {
			return d.explain(ctx, d.client.Delete(ctx, id, d.hooks(env)))
		}
		e.standing = graph.Facts{}
		e.add("delete", step)
	case e.changes():
		step.Diffs, step.Run, e.standing = e.diffs(), e.put(id), e.facts(e.now).With(needs(d.listed(e.label)))
		e.add(*val.EnumIf(e.live == nil, "create", "update"), step)
	}
}

func (e *engine) put(id arm.ID) provider.Run {
	d := e.door
	build := func(ctx context.Context, sent bool) ([]byte, error) {
		base, err := d.client.Get(ctx, id)
		switch absent := errors.Is(err, arm.ErrNotFound); {
		case absent && e.original != nil:
			base, err = d.client.Get(ctx, id.Parent().Child(segments[engineKind], e.original.name))
		case absent && e.live == nil:
			base, err = []byte("{}"), nil
		case err == nil && e.live == nil && !sent:
			err = fmt.Errorf("%s has appeared since the plan, and would be overwritten; plan again", id)
		}
		if err != nil {
			return nil, err
		}
		return e.now.rewrite(base, d.now, d.spec.engine(e.label).Rules)
	}
	return func(ctx context.Context, env provider.Env) error {
		_, err := d.client.Rewrite(ctx, id, build, d.hooks(env))
		return d.explain(ctx, err)
	}
}

// rewrite returns the body that gives a live engine these rules, and keeps all that is not modelled.
func (e *RulesEngine) rewrite(live []byte, c *content, spelled []EngineRule) ([]byte, error) {
	was, err := readEngine(live)
	if err != nil {
		return nil, err
	}
	known, err := was.encode(c, was.Rules)
	if err != nil {
		return nil, err
	}
	body, err := e.encode(c, spelled)
	if err != nil {
		return nil, err
	}
	return arm.Overlay(live, known, body)
}
