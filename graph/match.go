package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Match pairs declared objects with live generations. It compares what was
// observed and never a hash, so only a real difference causes a replacement.
//
// Taken lists the physical names that others hold. The result has the declared
// objects in their order, then the ones that are no longer declared, sorted.
func Match(stack string, declared []Declared, live []Generation, taken []string) ([]*Lineage, error) {
	m := &matcher{
		stack: stack, lineages: map[Key]*Lineage{}, candidates: map[Key][]*Generation{}, progress: map[Key]progress{},
		byID: map[string]*Generation{}, retirees: map[string]*Retiree{}, taken: map[string]bool{},
	}
	for _, name := range taken {
		m.taken[strings.ToLower(name)] = true
	}
	if err := m.gather(declared, live); err != nil {
		return nil, err
	}
	for _, lineage := range m.all {
		if err := m.settle(lineage); err != nil {
			return nil, err
		}
	}
	m.spreadHolds()
	return m.all, nil
}

type progress uint8

const (
	settling progress = iota + 1
	settled
)

type matcher struct {
	stack      string
	all        []*Lineage
	lineages   map[Key]*Lineage // also under former names
	candidates map[Key][]*Generation
	progress   map[Key]progress
	byID       map[string]*Generation
	retirees   map[string]*Retiree
	taken      map[string]bool
}

func (m *matcher) gather(declared []Declared, live []Generation) error {
	for i := range declared {
		lineage := &Lineage{Key: declared[i].Key, Declared: &declared[i]}
		m.all = append(m.all, lineage)
		keys := []Key{lineage.Key}
		if former := declared[i].RenamedFrom; former != "" {
			keys = append(keys, Key{lineage.Kind, former})
		}
		for _, key := range keys {
			if m.lineages[key] != nil {
				return fmt.Errorf("graph: %s is declared twice, or is also a former name", key)
			}
			m.lineages[key] = lineage
		}
		m.taken[strings.ToLower(declared[i].Naming.Pinned)] = true
	}
	for i := range live {
		g := &live[i]
		if g.ID == "" || m.byID[g.ID] != nil {
			return fmt.Errorf("graph: the ID %q of %s is empty or not unique", g.ID, g.Key)
		}
		m.byID[g.ID], m.taken[strings.ToLower(g.PhysicalName)] = g, true
		if m.lineages[g.Key] == nil {
			m.lineages[g.Key] = &Lineage{Key: g.Key}
			m.all = append(m.all, m.lineages[g.Key])
		}
		key := m.lineages[g.Key].Key
		m.candidates[key] = append(m.candidates[key], g)
	}
	slices.SortFunc(m.all[len(declared):], func(a, b *Lineage) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return nil
}

// settle decides a lineage after its owner's, which is how replacement spreads.
func (m *matcher) settle(l *Lineage) error {
	switch m.progress[l.Key] {
	case settled:
		return nil
	case settling:
		return fmt.Errorf("graph: %s is among its own owners", l.Key)
	}
	m.progress[l.Key] = settling
	var owner *Lineage
	if l.Declared != nil && l.Declared.Owner != (Key{}) {
		if owner = m.lineages[l.Declared.Owner]; owner == nil || owner.Declared == nil {
			return fmt.Errorf("graph: %s belongs to %s, which is not declared", l.Key, l.Declared.Owner)
		}
		if err := m.settle(owner); err != nil {
			return err
		}
	}
	for _, g := range m.candidates[l.Key] {
		if holder := m.byID[g.Owner]; holder != nil && m.progress[m.lineages[holder.Key].Key] == 0 {
			if err := m.settle(m.lineages[holder.Key]); err != nil {
				return err
			}
		}
	}
	m.choose(l, owner)
	m.progress[l.Key] = settled
	return nil
}

func (m *matcher) choose(l, owner *Lineage) {
	// One whose owner stays beats one that has none, or soon will have none.
	unowned := func(g *Generation) int {
		if m.byID[g.Owner] == nil || m.retirees[g.Owner] != nil && owner == nil {
			return 1
		}
		return 0
	}
	candidates := m.candidates[l.Key]
	slices.SortFunc(candidates, func(a, b *Generation) int {
		return cmp.Or(unowned(a)-unowned(b), cmp.Compare(b.Preference, a.Preference), cmp.Compare(a.PhysicalName, b.PhysicalName), cmp.Compare(a.ID, b.ID))
	})
	for _, g := range candidates {
		retiree := &Retiree{Generation: g, Why: l.String() + " is no longer declared"}
		if l.Declared != nil {
			misfit := m.misfit(l.Declared, g, owner)
			switch {
			case misfit != "":
				retiree.Why, retiree.Surplus = l.String()+" is replaced because "+misfit, g.Failed
			case l.Survivor != nil:
				retiree.Why, retiree.Surplus = l.String()+" has another generation that fits", true
			default:
				l.Survivor, l.PhysicalName = g, g.PhysicalName
				continue
			}
			if above := m.retirees[g.Owner]; above != nil && above.Surplus {
				retiree.Surplus = true
			}
			if !retiree.Surplus {
				retiree.Hold = l.Declared.Hold
			}
		}
		l.Retiring, m.retirees[g.ID] = append(l.Retiring, retiree), retiree
	}
	if l.Declared != nil && l.Survivor == nil {
		ownerName := ""
		if owner != nil {
			ownerName = owner.PhysicalName
		}
		l.PhysicalName = physicalName(m.stack, l.Declared, ownerName, m.taken)
		m.taken[l.PhysicalName] = true
	}
}

// misfit says why a generation cannot be the declared object, or nothing if it can.
func (m *matcher) misfit(d *Declared, g *Generation, owner *Lineage) string {
	if g.Failed {
		return "it has failed"
	}
	var changed []string
	for _, want := range d.Fixed {
		var got Field
		if at := slices.IndexFunc(g.Fixed, func(f Field) bool { return f.Name == want.Name }); at >= 0 {
			got = g.Fixed[at]
		}
		if got.Value != want.Value {
			changed = append(changed, want.Name)
		}
	}
	if d.Naming.Pinned != "" && d.Naming.Pinned != g.PhysicalName {
		changed = append(changed, "PhysicalName")
	}
	if len(changed) > 0 {
		return strings.Join(changed, " and ") + " changed"
	}
	holder := m.byID[g.Owner]
	switch {
	case owner == nil || holder == nil || holder == owner.Survivor:
		return ""
	case m.lineages[holder.Key] == owner:
		return m.retirees[holder.ID].Why
	}
	return fmt.Sprintf("it moves from %s to %s", holder.Key, owner.Key)
}

// spreadHolds gives all retirees under one topmost retiring owner the earliest hold that any has.
func (m *matcher) spreadHolds() {
	top := func(r *Retiree) *Retiree {
		for range len(m.retirees) {
			above := m.retirees[r.Owner]
			if above == nil {
				break
			}
			r = above
		}
		return r
	}
	var retirees []*Retiree
	for _, l := range m.all {
		retirees = append(retirees, l.Retiring...)
	}
	for _, r := range retirees {
		top(r).Hold = top(r).Hold.earlier(r.Hold)
	}
	for _, r := range retirees {
		r.Hold = top(r).Hold
	}
}
