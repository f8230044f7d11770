package frontdoor

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

// claimTop marks the profiles and firewalls that the stack owns, shares or adopts.
func (o *observer) claimTop() error {
	var problems provider.Problems
	for _, r := range o.top {
		if err := r.Tags.CheckFormat(o.stack, r.ID); err != nil {
			return err
		}
		name, _ := naming.Split(r.Name)
		r.ours = r.Tags[tagging.StackKey] == o.stack && o.covers(r.id.Parent()) && !r.migrating()
		if shared := r.kind == profileKind && o.shares(r.id); shared && r.ours {
			problems.Add("Options.SharedProfiles", fmt.Sprintf("the stack owns the profile %q", r.Name), "take it out of the list")
		} else if shared || r.ours {
			r.key = keyOf(r.kind, name)
		}
	}
	for _, f := range o.spec.Firewalls {
		o.claimDeclared(keyOf(firewallKind, f.Name), o.firewallID(f.ResourceGroup, f.Name).Key(), f.Adopt, &problems)
	}
	for _, p := range o.spec.Profiles {
		o.claimDeclared(keyOf(profileKind, p.Name), o.profileID(p.ResourceGroup, p.Name).Key(), p.Adopt, &problems)
	}
	return problems.Err()
}

func (o *observer) claimDeclared(key graph.Key, id string, adopt bool, problems *provider.Problems) {
	d := o.declared[key]
	var found *resource
	for _, r := range o.top {
		// A firewall that was released after an upgrade has a successor's name.
		name, _ := naming.Split(r.Name)
		if r.id.Key() == id || adopt && found == nil && keyOf(r.kind, name) == key && r.id.Parent().Key() == o.groupOf(d) {
			found = r
		} else if r.key == key && r.id.Parent().Key() != o.groupOf(d) {
			problems.Add(d.Path+".ResourceGroup", fmt.Sprintf("the stack has %s, and never replaces it by itself", r.ID), "keep the resource group, or give the new one another name")
			return
		}
	}
	switch owned := slices.ContainsFunc(o.top, func(r *resource) bool { return r.key == key }); {
	case owned:
	case found == nil && (adopt || !d.managed()):
		problems.Add(d.Path+".Name", fmt.Sprintf("there is no %s in its resource group", key), "correct the name, or take Adopt or Shared out to create one")
	case found == nil:
	case found.migrating():
		problems.Add(d.Path, found.ID+" is from a migration that has not been finished", "call classic.Provider.CommitMigration first")
	case found.Tags[tagging.StackKey] != "":
		problems.Add(d.Path+".Name", fmt.Sprintf("%s belongs to %s", found.ID, found.Tags.Owner()), "choose another name, share it, or have that stack release it")
	case !adopt:
		problems.Add(d.Path+".Name", found.ID+" exists, and belongs to no stack", "choose another name, or set Adopt")
	default:
		found.key, found.ours, found.adopted = key, true, true
	}
}

func (o *observer) groupOf(d *declaration) string {
	if f, ok := d.settings.(*Firewall); ok {
		return o.groupID(f.ResourceGroup).Key()
	}
	return o.groupID(d.profile.ResourceGroup).Key()
}

// claimContents goes by names, since the objects inside a profile have no tags.
func (o *observer) claimContents() error {
	var problems provider.Problems
	claimed := map[graph.Key]bool{}
	for _, profile := range o.top {
		profile.walk(func(r *resource) {
			if r.parent != nil {
				o.claim(r, profile)
				claimed[r.key] = true
			}
			if d := o.declared[r.key]; d != nil && d.adoption != "" && r.ours && !marked(r) && !profile.ours && profile.Tags[tagging.StackKey] != "" {
				problems.Add(d.Path+".Adoption", fmt.Sprintf("%s belongs to %s, which owns the profile", r.ID, profile.Tags.Owner()), "declare an object of your own, or change it in that stack")
			}
		})
	}
	for _, d := range o.declarations {
		if (d.adoption == Adopt || d.adoption == Borrow) && !claimed[d.Key] {
			problems.Add(d.Path+".Adoption", fmt.Sprintf("there is no %s without another stack's mark", d.Key), "correct the name, or take Adoption out to create one")
		}
	}
	return problems.Err()
}

func (o *observer) claim(r, profile *resource) {
	name, mark := naming.Split(r.Name)
	parent := r.parent.key.Name
	if parent == "" {
		// Another owner's endpoint may still hold routes of ours that have left the Spec.
		parent = profile.key.Name + "/" + r.parent.Name
	}
	key := keyOf(r.kind, parent, name)
	declared := o.declared[key]
	switch {
	case r.kind == secretKind && isServiceOwned(r):
	case r.kind == originKind || r.kind == ruleKind:
		r.ours = r.parent.ours
	case mark != "":
		r.ours = mark == naming.Mark(o.stack)
	case profile.ours:
		r.ours = r.parent.ours
	case declared != nil:
		r.ours = declared.adoption == Adopt || declared.adoption == AdoptAndDelete
	}
	if borrowed := o.declared[keyOf(r.kind, parent, r.Name)]; borrowed != nil && borrowed.adoption == Borrow {
		r.ours, r.key = false, borrowed.Key
	} else if r.ours {
		r.key, r.adopted = key, profile.adopted && declared != nil
	}
}

func marked(r *resource) bool {
	_, mark := naming.Split(r.Name)
	return mark != ""
}

func isServiceOwned(secret *resource) bool {
	_, err := readSecret(secret.document, nil)
	return errors.Is(err, errServiceOwned)
}

// generations lists what the stack owns. One that is being deleted cannot survive.
func (o *observer) generations() (all []provider.Live, err error) {
	for _, top := range o.top {
		top.walk(func(r *resource) {
			if !r.ours || err != nil {
				return
			}
			g := graph.Generation{Key: r.key, ID: r.id.Key(), PhysicalName: r.Name, Failed: r.in("Deleting")}
			if r.parent != nil && r.parent.ours {
				g.Owner = r.parent.id.Key()
			}
			if g.Fixed, err = fixedOf(r); r.kind == ruleSetKind {
				g.Preference = o.preferRuleSet(r)
			}
			all = append(all, provider.Live{Generation: g, Outputs: r.outputs(), Adopted: r.adopted, Protected: r.Tags[tagging.ProtectKey] != "", Release: o.release(r)})
		})
	}
	return all, err
}

func fixedOf(r *resource) ([]graph.Field, error) {
	switch r.kind {
	case domainKind:
		return Domain{Host: strings.ToLower(r.Properties.HostName)}.fixed(), nil
	case secretKind:
		secret, err := readSecret(r.document, nil)
		return secret.fixed(), err
	case firewallKind:
		firewall, err := readFirewall(r.document)
		return []graph.Field{{Name: "Tier", Value: string(firewall.Tier)}}, err
	}
	return nil, nil
}
