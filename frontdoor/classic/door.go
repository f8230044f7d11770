package classic

import (
	"cmp"
	"context"
	"slices"

	"github.com/interlock/interlock/frontdoor/internal/fields"
	"github.com/interlock/interlock/frontdoor/internal/operation"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

// door plans one front door with all that is in it.
type door struct {
	*planner
	*object
	name string
	// spec and now are nil if it is to go, and live and was if it is to be made.
	spec     *FrontDoor
	path     string
	live     *liveDoor
	was, now *content
	// running is set if an earlier run's operation goes on.
	running *liveDoor

	items   []*item
	engines []*engine
	writes  [stages]write
	// Azure takes no write to a front door while it works on a certificate. So every write needs
	// idle, all but the first need earlyDone, and the other changes of HTTPS need written.
	idle, earlyDone, written []graph.Condition
}

func (p *planner) newDoor(name string, live *liveDoor) *door {
	d := &door{planner: p, name: name, live: live}
	d.spec, d.path = p.spec.door(name)
	if live.busy() {
		d.running = live
	}
	if live.deleting() {
		d.live = nil
	}
	if d.live != nil {
		d.was = live.content
	}
	if d.spec != nil {
		d.now = d.spec.normal(p.doorID(d.spec))
	}
	return d
}

// content is the side that exists, for what both have in common.
func (d *door) content() *content { return cmp.Or(d.was, d.now) }

// has is the condition that the front door has an item or an engine.
func (d *door) has(key itemKey) graph.Condition {
	return graph.Condition(d.planner.ID(key.in(d.name), "") + " exists")
}

func (d *door) exists() graph.Condition { return provider.Usable(d.object.ID) }

// uses is what any state of an item or an engine needs.
func (d *door) uses(keys []itemKey) graph.Facts {
	return needs(append(val.Map(keys, d.has), d.exists())...)
}

func (d *door) describe() {
	if d.running != nil {
		d.awaitOperation()
	}
	if d.was == nil && d.now == nil {
		return
	}
	d.object = d.planner.object(doorKey(d.name))
	if d.was == nil {
		d.PhysicalName = d.spec.Name
	}
	d.readEngines()
	d.readItems()
	d.copyEngines()
	d.planCertificates()
	d.assignStages()

	d.describeItself()
	objects := []*object{d.object}
	for _, i := range d.items {
		i.describe()
		objects = append(objects, i.object)
	}
	for _, e := range d.engines {
		e.describe()
		objects = append(objects, e.object)
	}
	for _, o := range objects {
		o.SharedLock = d.lock()[0].Key
		d.Objects = append(d.Objects, o.Object)
	}
}

func (p *planner) quiet(d *liveDoor) graph.Condition {
	return graph.Condition(p.ID(doorKey(d.ID.Name()), "") + " has no operation left from an earlier run")
}

// afterOperations is the need that those of the front doors which are busy have finished.
func (p *planner) afterOperations(doors ...*liveDoor) (facts graph.Facts) {
	for _, d := range doors {
		if d.busy() {
			facts = facts.With(needs(p.quiet(d)))
		}
	}
	return facts
}

func (d *door) awaitOperation() {
	key, r := doorKey(d.name), d.running
	helper := provider.Object{ID: d.planner.ID(key, "operations"), Key: key, Role: provider.Helper}
	if r.deleting() {
		for _, item := range r.keys() {
			helper.Live = helper.Live.With(d.backendsInUse(r.items[item].settings))
		}
	}
	helper.Paths = [][]provider.Step{{operation.Await(d.client, d.quiet(r), operation.Running{ID: r.ID, Deleting: r.deleting()})}}
	d.Objects, d.idle = append(d.Objects, helper), append(d.idle, d.quiet(r))
}

// describeItself gives the front door a step in each write that changes its own settings or tags.
func (d *door) describeItself() {
	var was *doorSettings
	var tags tagging.Set
	if d.was != nil {
		was, tags = &d.was.doorSettings, d.live.Tags
		d.startAt(gives(d.exists()).With(d.listing(tags)))
	}
	if d.now == nil {
		d.describeDeletion()
		return
	}
	for s := range stages {
		w := &d.writes[s]
		if !w.needed && s != updating {
			continue
		}
		w.settings, w.tags = was, d.tagsAfter(s)
		if was == nil || s == updating {
			w.settings = &d.now.doorSettings
		}
		diffs := append(fields.Diff(was, w.settings), tagging.Compare(tags, w.tags).Diffs...)
		if s == updating && d.live.in("Failed") {
			// It may read as it was last sent, which it never became.
			diffs = append(diffs, provider.Diff{Field: "State", From: "Failed", To: "Succeeded", Kind: provider.Bookkeeping})
		}
		if w.own = len(diffs) > 0; w.own {
			d.standing = gives(d.exists()).With(d.listing(w.tags))
			if was == nil {
				diffs = append(fields.Diff(nil, w.settings), w.tags.CallerDiffs()...)
			}
			if step := d.join(d.object, s, stageNames[s], diffs); len(d.Paths[0]) == 1 {
				step.Hazards = d.takeovers()
			}
		}
		was, tags = w.settings, w.tags
	}
}

func (d *door) describeDeletion() {
	id := d.live.ID
	d.standing = graph.Facts{}
	step := d.add("delete", provider.Step{
		State: graph.State{Batch: d.deletion(), Facts: needs(d.idle...), Hazards: d.addressLoss()},
		Locks: d.lock(), Estimate: operation.Usual, Refusal: d.refusal(),
		Run: func(ctx context.Context, env provider.Env) error {
			return d.explain(ctx, d.client.Delete(ctx, id, d.hooks(env)))
		},
	})
	if d.live.migrated() {
		step.Hazards = append(step.Hazards, d.hazard(graph.AddressLoss, "the profile that it became may no longer be reached by this host name", d.was.host)...)
	}
}

// deletion names the batch in which Azure deletes a front door with all that is in it.
func (d *door) deletion() string { return "delete " + string(d.object.ID) }

// addressLoss warns of the records that would dangle. Those of frontends must go first in any case.
func (d *door) addressLoss() []graph.Hazard {
	var hosts []string
	for _, found := range d.pointers() {
		if _, isFrontend := d.was.items[itemKey{frontendKind, found.Host}]; !found.Ours && !isFrontend {
			hosts = append(hosts, found.Host)
		}
	}
	if len(hosts) == 0 {
		return nil
	}
	return d.hazard(graph.AddressLoss, "DNS records that are not the stack's point at it, and would dangle; remove them first", val.Set(hosts)...)
}

func (d *door) pointers() []provider.Pointer {
	return slices.Concat(d.Pointers(d.was.host), d.Pointers(d.was.id.Key()))
}

// refusal stops every write to a front door that is between its migration's prepare and commit.
func (d *door) refusal() *provider.Problem {
	if !d.live.migrating() {
		return nil
	}
	return &provider.Problem{Path: cmp.Or(d.path, string(d.object.ID)), Rule: "the front door is being migrated, and takes no change", Fix: "call CommitMigration or AbortMigration first"}
}
