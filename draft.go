package interlock

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/records"
	"github.com/interlock/interlock/internal/telemetry"
	"github.com/interlock/interlock/provider"
)

// draft is a plan together with the code that carries it out.
type draft struct {
	config  *Config
	goal    request
	bound   bindings
	secrets secrets
	// sources maps an output's text, in lower case, to the objects that have it.
	sources    map[string][]ObjectID
	referenced map[provider.Ref]bool

	zones   *records.Zones
	demand  records.Demand
	records *records.Planner
	caller  recordCaller

	objects []*object
	byID    map[ObjectID]*object
	input   graph.Input
	order   *graph.Plan
	plan    *Plan
}

// request is a goal, asked for the first time or again.
type request struct {
	Goal
	// resuming is set when an approved plan is checked, which may be partly done by now.
	resuming bool
}

// object is a provider's object, with what the stack knows of it.
type object struct {
	provider.Object
	binding *binding
	path    []provider.Step // the one that was chosen
	taken   int             // how many of its steps are in the plan
}

// draw runs the stages of planning. Only resolving secrets and observing do I/O.
func (s *Stack) draw(ctx context.Context, goal request, specs []provider.Spec) (_ *draft, err error) {
	ctx, end := s.trace(ctx, "interlock.plan")
	d := &draft{config: &s.config, goal: goal, byID: map[ObjectID]*object{}, input: graph.Input{Limits: map[graph.Quota]int{}}}
	defer func() {
		err = d.secrets.redactError(err)
		end(err)
	}()
	if d.bound, err = s.bind(specs); err != nil {
		return nil, err
	}
	if d.secrets, err = s.resolveSecrets(ctx, d.bound); err != nil {
		return nil, err
	}
	if err := d.observe(ctx); err != nil {
		return nil, err
	}
	for _, stage := range []func() error{d.match, d.describe, d.deriveRecords, d.keepLingers, d.arrange, d.checkRefusals, d.summarise} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	telemetry.Logger(ctx).InfoContext(ctx, "planned", "stack", s.config.Name, "steps", len(d.plan.Steps), "hazards", len(d.plan.Hazards))
	return d, nil
}

func (d *draft) match() error {
	var problems provider.Problems
	for _, b := range d.bound {
		if err := d.matchOne(b); err != nil {
			return err
		}
		problems = append(problems, b.attribute(b.checkAdoptions())...)
	}
	d.indexOutputs()
	d.indexReferences()
	return problems.Err()
}

func (d *draft) matchOne(b *binding) (err error) {
	declared := make([]graph.Declared, len(b.declarations))
	for i := range b.declarations {
		declared[i] = b.declarations[i].Declared
	}
	generations := make([]graph.Generation, len(b.snapshot.Live))
	b.live = make(map[string]*provider.Live, len(generations))
	for i := range b.snapshot.Live {
		live := &b.snapshot.Live[i]
		generations[i], b.live[live.ID] = live.Generation, live
	}
	if b.lineages, err = graph.Match(d.config.Name, declared, generations, b.snapshot.Taken); err != nil {
		return b.explain("matching", err)
	}
	b.lineage = make(map[graph.Key]*graph.Lineage, len(b.lineages))
	for _, l := range b.lineages {
		b.lineage[l.Key] = l
	}
	return nil
}

// checkAdoptions refuses to adopt an object only to replace it: it is not ours to delete yet.
func (b *binding) checkAdoptions() (problems provider.Problems) {
	for _, l := range b.lineages {
		for _, r := range l.Retiring {
			if b.live[r.ID].Adopted {
				problems.Add(b.pathOf(l.Key), fmt.Sprintf("%s cannot be adopted as it is declared: %s", r.PhysicalName, r.Why),
					"declare it as it is now, and change it in a later apply")
			}
		}
	}
	return problems
}

// pathOf is the field path of a declared object, and else its ID.
func (b *binding) pathOf(key graph.Key) string {
	if d := b.declared[key]; d != nil && d.Path != "" {
		return d.Path
	}
	return string(b.id(key, ""))
}

func (d *draft) describe() error {
	for _, b := range d.bound {
		if err := d.describeOne(b); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) describeOne(b *binding) error {
	describe := b.snapshot.Objects
	if d.goal.Mode == ModeRelease {
		describe = b.describeRelease
	}
	description, err := describeSafely(describe, planning{draft: d, binding: b})
	if err != nil {
		return b.explain("planning", err)
	}
	maps.Copy(d.input.Limits, description.Limits)
	d.noteDemand(b, description)
	for _, described := range description.Objects {
		d.add(b, described)
	}
	return nil
}

func (d *draft) add(b *binding, described provider.Object) {
	o := &object{Object: described, binding: b}
	d.objects, d.byID[o.ID] = append(d.objects, o), o
}

func (o *object) facts() graph.Object {
	facts := graph.Object{ID: o.ID, Live: o.Live, Paths: make([]graph.Path, len(o.Paths))}
	for p, steps := range o.Paths {
		facts.Paths[p] = make(graph.Path, len(steps))
		for s := range steps {
			facts.Paths[p][s] = steps[s].State
		}
	}
	return facts
}

func (d *draft) arrange() (err error) {
	for _, o := range d.objects {
		d.input.Objects = append(d.input.Objects, o.facts())
	}
	if d.order, err = graph.Build(d.input); err != nil {
		return err
	}
	if err := d.narrow(); err != nil {
		return err
	}
	if err := graph.Verify(d.input, d.order); err != nil {
		return fmt.Errorf("interlock has a fault, and stops here: %w", err)
	}
	for _, step := range d.order.Steps {
		for _, m := range step.Moves {
			o := d.byID[m.Object]
			o.path, o.taken = o.Paths[d.order.Fallbacks[o.ID]], m.State+1
		}
	}
	return nil
}

// retiree is nil unless the object is a generation that is not wanted.
func (o *object) retiree() *graph.Retiree {
	if l := o.binding.lineage[o.Key]; l != nil {
		if at := slices.IndexFunc(l.Retiring, func(r *graph.Retiree) bool { return r.ID == o.LiveID }); at >= 0 {
			return l.Retiring[at]
		}
	}
	return nil
}
