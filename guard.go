package interlock

import "github.com/interlock/interlock/provider"

// checkRefusals looks only at the steps in the plan, so that a part can go around them.
func (d *draft) checkRefusals() error {
	var problems provider.Problems
	for _, o := range d.objects {
		var found provider.Problems
		for _, step := range o.path[:o.taken] {
			if step.Refusal != nil {
				found = append(found, *step.Refusal)
			}
		}
		if why, protected := o.protected(); protected {
			found.Add(o.binding.pathOf(o.Key), "it is protected, and would be deleted: "+why,
				"keep it, or first apply it as it is now without Protect")
		}
		if o.Role == provider.Foreign && o.taken > 0 {
			found.Add(string(o.ID), "the provider has steps for an object that the stack does not own", "give it a role")
		}
		problems = append(problems, o.binding.attribute(found)...)
	}
	return problems.Err()
}

// protected goes by both the Spec and what was last applied, so lifting it takes an apply of its own.
func (o *object) protected() (why string, protected bool) {
	r := o.retiree()
	if o.Role != provider.Retiring || o.taken == 0 || r == nil || r.Surplus {
		return "", false
	}
	declaration := o.binding.declared[o.Key]
	return r.Why, o.binding.live[r.ID].Protected || declaration != nil && declaration.Protect
}
