package classic

import (
	"fmt"
	"slices"

	"github.com/interlock/interlock/frontdoor/internal/operation"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

// stage is one of the writes of a front door's document. Most changes are all in the update. The
// others make way for what is written apart from the document, and clear up after it.
type stage int

const (
	// preparing makes the front door before any record points at it, gives engines their pools,
	// and adds frontends before others are let go.
	preparing stage = iota
	updating
	// trimming takes away what only an engine that has now been deleted had need of.
	trimming
	stages
)

var stageNames = [stages]string{"prepare", "update", "trim"}

// write is what one stage changes.
type write struct {
	needed bool
	// own says that it sets the front door's own settings and tags.
	own      bool
	settings *doorSettings
	tags     tagging.Set
	items    []*item
	// led is set once a step has joined it.
	led bool
}

func (d *door) assignStages() {
	if d.now == nil {
		return
	}
	var first, last []itemKey
	for _, e := range d.engines {
		switch {
		case e.Role == provider.Retiring:
			last = append(last, d.was.closure(e.live.pools())...)
			d.writes[trimming].needed = d.writes[trimming].needed || d.spec.engine(e.label) == nil
		case e.changes():
			first = append(first, d.now.closure(e.now.pools())...)
			d.writes[preparing].needed = d.writes[preparing].needed || !d.live.lists(e.label)
		}
	}
	if d.was == nil && (len(d.engines) > 0 || len(d.spec.Frontends) > 0) {
		pools := slices.DeleteFunc(d.now.keys(), func(key itemKey) bool { return key.kind != poolKind })
		first = slices.Concat(first, d.now.closure(pools), []itemKey{defaultFrontend})
	}
	for _, i := range d.items {
		early := i.https != nil && i.https.early
		switch i.stage = updating; {
		case i.comes() && early, (i.comes() || i.switchesProbe(true)) && slices.Contains(first, i.key):
			i.stage = preparing
		case (i.goes() || i.switchesProbe(false)) && slices.Contains(last, i.key):
			i.stage = trimming
		}
		d.writes[i.stage].needed = d.writes[i.stage].needed || i.changes()
		// Nothing is changed in a front door before it is the stack's.
		d.writes[preparing].needed = d.writes[preparing].needed || early && d.live.adopted
	}
	// A write for tags alone counts too.
	own := d.was == nil || d.was.doorSettings != d.now.doorSettings || d.live.in("Failed")
	retagged := !d.writes[preparing].needed && d.was != nil && len(tagging.Compare(d.live.Tags, d.tagsAfter(updating)).Diffs) > 0
	d.writes[updating].needed = d.writes[updating].needed || own || retagged
	for s := range stages {
		if d.writes[s].needed {
			d.written = append(d.written, d.wrote(s))
		}
	}
	for _, e := range d.engines {
		if e.changes() {
			d.written = append(d.written, e.written())
		}
	}
}

// switchesProbe is for one that a pool which comes early, or goes late, may need to have on.
func (i *item) switchesProbe(on bool) bool {
	was, now := as[Probe](i.was.settings), as[Probe](i.now.settings)
	return was != nil && now != nil && was.Disabled == on && now.Disabled != on
}

// closure returns the keys with those of all that their items use.
func (c *content) closure(keys []itemKey) []itemKey {
	for _, key := range keys {
		if e, found := c.items[key]; found {
			keys = append(keys, e.uses()...)
		}
	}
	return keys
}

func (d *door) batch(s stage) string {
	if d.was == nil && (s == preparing || s == updating && !d.writes[preparing].needed) {
		return "create " + string(d.object.ID)
	}
	return stageNames[s] + " " + string(d.object.ID)
}

func (d *door) wrote(s stage) graph.Condition {
	return graph.Condition(fmt.Sprintf("%s has had its %s write", d.object.ID, stageNames[s]))
}

// before is what a write of that stage, or of an engine that goes with it, comes after.
func (d *door) before(s stage) graph.Facts {
	facts := needs(d.idle...)
	for earlier := range s {
		if d.writes[earlier].needed {
			facts = facts.With(needs(d.wrote(earlier)))
		}
	}
	if s > preparing {
		facts = facts.With(needs(d.earlyDone...))
	}
	return facts
}

// join makes an object's next step part of a write. The first to join does the work.
func (d *door) join(o *object, s stage, name string, diffs []provider.Diff) *provider.Step {
	step := provider.Step{State: graph.State{Batch: d.batch(s)}, Diffs: diffs}
	if w := &d.writes[s]; !w.led {
		w.led = true
		o.reach(d.wrote(s))
		step.Facts, step.Locks, step.Estimate, step.Refusal, step.Run = d.before(s), d.lock(), operation.Usual, d.refusal(), d.put(s)
		for _, e := range d.engines {
			if s == updating && e.now != nil && e.changes() {
				step.Facts = step.With(needs(e.written())) // a rule may begin to use it
			}
		}
	}
	return o.add(name, step)
}
