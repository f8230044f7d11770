package interlock

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/sealed"
	"github.com/interlock/interlock/provider"
)

// planning is one provider's view of a draft.
type planning struct {
	sealed.Mark
	draft   *draft
	binding *binding
}

func objectID(providerName string, key graph.Key, suffix string) ObjectID {
	if suffix != "" {
		suffix = "@" + suffix
	}
	return ObjectID(providerName + "/" + string(key.Kind) + "/" + key.Name + suffix)
}

func (b *binding) id(key graph.Key, suffix string) ObjectID { return objectID(b.name, key, suffix) }

func (p planning) ID(key graph.Key, suffix string) graph.ID { return p.binding.id(key, suffix) }
func (p planning) Lineages() []*graph.Lineage               { return p.binding.lineages }
func (p planning) Secret(name provider.Secret) string       { return p.draft.secrets.values[name] }

func (p planning) Wanted(l *graph.Lineage) provider.Object {
	o := provider.Object{ID: p.ID(l.Key, ""), Key: l.Key, Role: provider.Wanted, PhysicalName: l.PhysicalName}
	if l.Survivor != nil {
		o.LiveID = l.Survivor.ID
	} else if len(l.Retiring) > 0 {
		o.Why = l.Retiring[0].Why
	}
	return o
}

func (p planning) Retiring(l *graph.Lineage, r *graph.Retiree) provider.Object {
	o := provider.Object{ID: p.ID(l.Key, r.PhysicalName), Key: l.Key, Role: provider.Retiring, LiveID: r.ID, PhysicalName: r.PhysicalName, Why: r.Why}
	if r.Hold != "" {
		o.Role = provider.Held
	}
	return o
}

func (p planning) Resolve(value provider.Value) provider.Resolved {
	ref, ok := value.Ref()
	if !ok {
		return provider.Resolved{Text: value.String(), Known: true, Needs: p.NeedsOf(value.String())}
	}
	id, live := p.draft.target(ref)
	resolved := provider.Resolved{Text: ref.String(), Needs: []graph.Need{{Condition: provider.Usable(id)}}}
	if live != nil && live.Outputs[ref.Output] != "" {
		resolved.Text, resolved.Known = live.Outputs[ref.Output], true
	}
	return resolved
}

func (p planning) NeedsOf(text string) []graph.Need {
	var needs []graph.Need
	for _, id := range p.draft.sources[strings.ToLower(text)] {
		needs = append(needs, graph.Need{Condition: provider.Usable(id)})
	}
	return needs
}

// target is the generation that a reference means: the wanted one, unless a hold
// keeps the traffic on an older one. Live is nil if it does not exist yet.
func (d *draft) target(ref provider.Ref) (id ObjectID, live *provider.Live) {
	b := d.bound.named(ref.Provider)
	if b == nil || b.lineage[ref.Key()] == nil {
		return refID(ref), nil
	}
	l := b.lineage[ref.Key()]
	if at := slices.IndexFunc(l.Retiring, func(r *graph.Retiree) bool { return r.Hold == graph.HoldBeforeShift }); at >= 0 {
		held := l.Retiring[at]
		if l.Survivor == nil || l.Survivor.Preference <= held.Preference {
			return b.id(l.Key, held.PhysicalName), b.live[held.ID]
		}
	}
	if l.Survivor != nil {
		live = b.live[l.Survivor.ID]
	}
	return refID(ref), live
}

func refID(ref provider.Ref) ObjectID { return objectID(ref.Provider, ref.Key(), "") }

// indexOutputs finds objects by the text of their outputs. Text that a survivor
// has is not going away, so it does not hold back a retiree that has it too. Host
// names come back from other services in another case.
func (d *draft) indexOutputs() {
	d.sources = map[string][]ObjectID{}
	staying := map[string]ObjectID{}
	for _, b := range d.bound {
		for _, l := range b.lineages {
			for _, r := range l.Retiring {
				for _, text := range b.live[r.ID].Outputs {
					text = strings.ToLower(text)
					d.sources[text] = append(d.sources[text], b.id(l.Key, r.PhysicalName))
				}
			}
			if l.Survivor != nil {
				for _, text := range b.live[l.Survivor.ID].Outputs {
					staying[strings.ToLower(text)] = b.id(l.Key, "")
				}
			}
		}
	}
	for text, id := range staying {
		d.sources[text] = []ObjectID{id}
	}
	delete(d.sources, "")
}

func (p planning) Referenced(key graph.Key, output provider.Output) bool {
	return p.draft.referenced[provider.Ref{Provider: p.binding.name, Kind: key.Kind, Name: key.Name, Output: output}]
}

func (d *draft) indexReferences() {
	d.referenced = map[provider.Ref]bool{}
	for _, b := range d.bound {
		for i := range b.declarations {
			for _, value := range b.declarations[i].Values {
				if ref, ok := value.Ref(); ok {
					d.referenced[ref] = true
				}
			}
		}
	}
}

func (p planning) HasZone(host string) bool                  { return p.draft.zones.Hold(host) }
func (p planning) HasAddress(host string) bool               { return p.draft.zones.HasAddress(host) }
func (p planning) Pointers(target string) []provider.Pointer { return p.draft.zones.Pointers(target) }
func (p planning) Followed(host string) []graph.Need         { return p.draft.zones.Followed(host) }
func (p planning) Resolves(host string) []graph.Need         { return p.draft.zones.Resolves(host) }
