package interlock

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// summarise writes the draft down as a Plan.
func (d *draft) summarise() error {
	goal := d.goal.Goal
	goal.Part = Part{slices.Clone(goal.Part.Only), slices.Clone(goal.Part.Exclude), slices.Clone(goal.Part.SkipWaits)}
	d.plan = &Plan{Format: planFormat, Stack: d.config.Name, Goal: goal, Zones: d.zones.Scopes()}
	var names []lockName
	for _, step := range d.order.Steps {
		names = append(names, d.locksOf(step)...)
	}
	names = inLockOrder(names)
	for _, b := range d.bound[:len(d.config.Providers)] {
		source := Source{Provider: b.name, Scope: b.snapshot.Scope, Spec: b.encoded}
		for _, name := range names {
			if name.provider == b.name {
				source.Locks = append(source.Locks, name.key)
			}
		}
		d.plan.Sources = append(d.plan.Sources, source)
	}
	if goal.Mode != ModeRelease {
		d.plan.Held = d.held()
	}
	for _, o := range d.objects {
		if change, ok := d.changeOf(o); ok {
			d.plan.Changes = append(d.plan.Changes, change)
			d.noteTakeover(change)
		}
	}
	for _, step := range d.order.Steps {
		public, err := d.stepOf(step)
		if err != nil {
			return err
		}
		d.plan.Steps = append(d.plan.Steps, public)
		for _, hazard := range step.Hazards {
			// Allowances and approval go by object, so every hazard has one.
			if len(hazard.Objects) == 0 {
				hazard.Objects = public.Objects
			}
			d.plan.Hazards = append(d.plan.Hazards, hazard)
		}
	}
	d.noteMassDelete()
	err := d.skipWaits()
	d.markHazards()
	d.secrets.redactPlan(d.plan)
	return err
}

// changeOf is false for an object that stays as it is, or is only waited for.
func (d *draft) changeOf(o *object) (Change, bool) {
	steps := o.path[:o.taken]
	change := Change{Object: o.ID, Action: d.actionOf(o), PhysicalName: o.PhysicalName, LiveID: o.LiveID, Why: o.Why}
	for _, step := range steps {
		for _, diff := range step.Diffs {
			if change.Action == Replace && diff.From == "" {
				diff.From = o.formerValue(diff)
			}
			change.Diffs = append(change.Diffs, diff)
		}
	}
	onlyWaits := change.Action == Update && !slices.ContainsFunc(steps, func(s provider.Step) bool { return !s.Wait })
	return change, len(steps) > 0 && !onlyWaits
}

// formerValue is what the replaced generation has in an immutable field, if that differs.
func (o *object) formerValue(diff provider.Diff) string {
	for _, r := range o.binding.lineage[o.Key].Retiring {
		for _, field := range r.Fixed {
			if field.Name == diff.Field && field.Value != diff.To {
				return field.Value
			}
		}
	}
	return ""
}

func (d *draft) actionOf(o *object) Action {
	l, live := o.binding.lineage[o.Key], o.binding.live[o.LiveID]
	switch {
	case d.goal.Mode == ModeRelease:
		return Release
	case o.Role == provider.Helper:
		return Assist
	case o.Role == provider.Held:
		return Hold
	case o.Role == provider.Retiring && l != nil && l.Declared != nil:
		return Retire
	case o.Role == provider.Retiring:
		return Delete
	case live != nil && live.Adopted:
		return Adopt
	case live != nil:
		return Update
	case l != nil && (l.Survivor != nil || len(l.Retiring) > 0):
		return Replace
	}
	return Create
}

// stepOf describes the next step of the plan.
func (d *draft) stepOf(step graph.Step) (Step, error) {
	var public Step
	if step.Linger != nil {
		o := d.byID[step.Linger.Move.Object]
		public.ID = StepID(fmt.Sprintf("linger %s after %s %s", step.Linger.For, o.path[step.Linger.Move.State].Name, o.ID))
		public.Objects, public.Wait = []ObjectID{o.ID}, true
		public.Estimate = provider.Duration(step.Linger.For)
	} else {
		o, lead := d.lead(step)
		if lead.Run == nil {
			return public, fmt.Errorf("%s: step %q of %s has no Run", o.binding.name, lead.Name, o.ID)
		}
		public.ID, public.Wait = d.byID[step.Moves[0].Object].stepID(step.Moves[0].State), lead.Wait
		public.Estimate = provider.Duration(lead.Estimate)
		for _, m := range step.Moves {
			public.Objects = append(public.Objects, m.Object)
			for _, lock := range d.byID[m.Object].path[m.State].Locks {
				if !slices.Contains(public.Locks, lock) {
					public.Locks = append(public.Locks, lock)
				}
			}
		}
	}
	for _, e := range step.After {
		public.After = append(public.After, Order{Step: d.plan.Steps[e.Step].ID, Reason: d.attribute(step, e.Reason)})
	}
	return public, nil
}

// attribute gives the needs of a batch's lead to the batch: the lead carries those of the whole write.
func (d *draft) attribute(step graph.Step, reason string) string {
	o, lead := d.lead(step)
	if lead == nil || lead.Batch == "" {
		return reason
	}
	need, ok := strings.CutPrefix(reason, string(o.ID)+" needs: ")
	if !ok {
		return reason
	}
	if _, whole, _ := strings.Cut(lead.Batch, " "); d.byID[ObjectID(whole)] != nil {
		return whole + " needs: " + need
	}
	return "the batch needs: " + need
}

// markHazards notes each hazard on the steps that bring it about.
func (d *draft) markHazards() {
	named := map[Allowance]bool{}
	for _, hazard := range d.plan.Hazards {
		for _, id := range hazard.Objects {
			named[Allowance{hazard.Kind, id}] = true
		}
	}
	// These two kinds are found from the changes, and no step states them.
	derived := map[ObjectID]HazardKind{}
	for _, change := range d.plan.Changes {
		if change.Action == Adopt && named[Allowance{Takeover, change.Object}] {
			derived[change.Object] = Takeover
		} else if change.Action == Delete && named[Allowance{MassDelete, address(change.Object)}] {
			derived[change.Object] = MassDelete
		}
	}
	for i := range d.plan.Steps {
		step := &d.plan.Steps[i]
		for _, hazard := range d.order.Steps[i].Hazards {
			step.Hazards = append(step.Hazards, hazard.Kind)
		}
		for _, id := range step.Objects {
			if kind, ok := derived[id]; ok && !step.Wait {
				step.Hazards = append(step.Hazards, kind)
			}
		}
		if d.plan.skips(*step) {
			step.Hazards = append(step.Hazards, SkippedWait)
		}
		slices.Sort(step.Hazards)
		step.Hazards = slices.Compact(step.Hazards)
	}
}

func (o *object) stepID(state int) StepID {
	if batch := o.path[state].Batch; batch != "" {
		return StepID(batch)
	}
	return StepID(o.path[state].Name + " " + string(o.ID))
}

// lead is the move that does a step's work.
func (d *draft) lead(step graph.Step) (o *object, lead *provider.Step) {
	for _, m := range step.Moves {
		o = d.byID[m.Object]
		if lead = &o.path[m.State]; lead.Run != nil {
			break
		}
	}
	return o, lead
}

func (d *draft) noteTakeover(change Change) {
	var fields []string
	for _, diff := range change.Diffs {
		if change.Action == Adopt && diff.Kind != provider.Tag && diff.Kind != provider.Bookkeeping {
			fields = append(fields, diff.Field)
		}
	}
	if len(fields) > 0 {
		d.plan.Hazards = append(d.plan.Hazards, Hazard{
			Kind: Takeover, Objects: []ObjectID{change.Object},
			Reason: "adopting it changes " + strings.Join(fields, ", "),
		})
	}
}

// noteMassDelete counts declared names, so neither side of a replacement counts as removed.
// Nor do validation records, which only follow their domains.
func (d *draft) noteMassDelete() {
	if d.goal.Mode != ModeConverge {
		return
	}
	total := 0
	for _, b := range d.bound {
		for _, l := range b.lineages {
			if (l.Survivor != nil || len(l.Retiring) > 0) && !b.isProof(l.Key) {
				total++
			}
		}
	}
	var removed []ObjectID
	for _, change := range d.plan.Changes {
		if o := d.byID[change.Object]; change.Action == Delete && !o.binding.isProof(o.Key) {
			removed = append(removed, address(change.Object))
		}
	}
	slices.Sort(removed)
	if hazard, ok := massDelete(slices.Compact(removed), total, d.config.MassDeletePercent); ok {
		d.plan.Hazards = append(d.plan.Hazards, hazard)
	}
}
