package classic

import (
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// planner turns a Spec and an observation into objects with steps. It does no I/O.
type planner struct {
	provider.Planning
	*observer
	provider.Description
	lineages map[graph.Key]*graph.Lineage
	queue    certificateQueue
	problems provider.Problems
}

func (o *observer) describe(planning provider.Planning) (*provider.Description, error) {
	p := &planner{Planning: planning, observer: o, lineages: map[graph.Key]*graph.Lineage{}}
	p.Limits = map[graph.Quota]int{}
	for _, l := range planning.Lineages() {
		p.lineages[l.Key] = l
	}
	live := map[string]*liveDoor{}
	for _, d := range o.doors {
		live[strings.ToLower(d.ID.Name())] = d
	}
	declared := val.Map(o.spec.FrontDoors, func(f FrontDoor) string { return f.Name })
	for _, name := range val.LowerSet(slices.AppendSeq(declared, maps.Keys(live))) {
		p.newDoor(name, live[name]).describe()
	}
	for _, d := range o.migrated {
		p.keepRecords(d)
	}
	return &p.Description, p.problems.Err()
}

// object starts the description of a wanted object, or of the one generation of any other.
func (p *planner) object(key graph.Key) *object {
	l := p.lineages[key]
	if l.Declared != nil {
		return &object{Object: p.Wanted(l)}
	}
	return &object{Object: p.Retiring(l, l.Retiring[0])}
}

// object builds a provider's object, a step at a time.
type object struct {
	provider.Object
	// standing is what holds after the steps so far, and reached what stays true from some step on.
	standing, reached graph.Facts
}

func (o *object) startAt(facts graph.Facts) { o.Live, o.standing = facts, facts }

// add returns the step, until the next is added. Its own facts hold in that state only.
func (o *object) add(name string, step provider.Step) *provider.Step {
	step.Name, step.Facts = name, step.With(o.standing, o.reached)
	o.Paths = [][]provider.Step{append(slices.Concat(o.Paths...), step)}
	return &o.Paths[0][len(o.Paths[0])-1]
}

// reach notes a condition that the next step brings about for good.
func (o *object) reach(condition graph.Condition) { o.reached = o.reached.With(gives(condition)) }

func gives(conditions ...graph.Condition) graph.Facts { return graph.Facts{Gives: conditions} }

func needs(conditions ...graph.Condition) graph.Facts {
	return graph.Facts{Needs: val.Map(conditions, func(c graph.Condition) graph.Need { return graph.Need{Condition: c} })}
}

func (o *object) hazard(kind graph.HazardKind, reason string, hosts ...string) []graph.Hazard {
	return []graph.Hazard{{Kind: kind, Objects: []graph.ID{o.ID}, Hosts: hosts, Reason: reason}}
}
