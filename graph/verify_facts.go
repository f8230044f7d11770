package graph

import (
	"fmt"
	"slices"
	"strings"
)

// period is the time between two moments in which an object is in one state.
type period struct {
	object     ID
	begin, end int
}

func (m *mover) period(state int) period {
	p := period{m.object.ID, beforeAll, afterAll}
	if state > 0 {
		p.begin = m.steps[state-1]
	}
	if state < len(m.steps) {
		p.end = m.steps[state]
	}
	return p
}

type supply struct {
	condition Condition
	given     []period
	asked     []demand
}

// demand is a period of need. One that lingers has no end, and is over after any of its waits.
type demand struct {
	period
	waits []int
}

type tenancy struct {
	period
	owner string
}

type occupancy struct {
	slot    Slot
	tenants []tenancy
}

// census lists who gives, needs and holds whatever a moving object mentions.
type census struct {
	supplies    []*supply
	byCondition map[Condition]*supply
	slots       []*occupancy
	bySlot      map[Slot]*occupancy
}

func (v *verifier) checkFacts() error {
	c := &census{byCondition: make(map[Condition]*supply, len(v.moving)), bySlot: make(map[Slot]*occupancy, len(v.moving))}
	for _, m := range v.moving {
		for state := range len(m.steps) + 1 {
			facts := m.factsAt(state)
			c.open(facts)
			c.count(facts, m.period(state), func(need Need) demand { return v.demand(m, state, need) })
		}
	}
	for _, object := range v.resting {
		always := period{object.ID, beforeAll, afterAll}
		c.count(&object.Live, always, func(Need) demand { return demand{period: always} })
	}
	for _, s := range c.supplies {
		if err := v.checkSupply(s); err != nil {
			return err
		}
	}
	for _, o := range c.slots {
		if err := v.checkOccupancy(o); err != nil {
			return err
		}
	}
	return nil
}

func (c *census) open(facts *Facts) {
	condition := func(name Condition) {
		if c.byCondition[name] == nil {
			s := &supply{condition: name}
			c.byCondition[name], c.supplies = s, append(c.supplies, s)
		}
	}
	for _, name := range facts.Gives {
		condition(name)
	}
	for _, need := range facts.Needs {
		condition(need.Condition)
	}
	for _, claim := range facts.Claims {
		if c.bySlot[claim.Slot] == nil {
			o := &occupancy{slot: claim.Slot}
			c.bySlot[claim.Slot], c.slots = o, append(c.slots, o)
		}
	}
}

func (c *census) count(facts *Facts, during period, demandOf func(Need) demand) {
	for _, name := range facts.Gives {
		if s := c.byCondition[name]; s != nil {
			if n := len(s.given); n == 0 || !s.given[n-1].join(during) {
				s.given = append(s.given, during)
			}
		}
	}
	for _, need := range facts.Needs {
		if s := c.byCondition[need.Condition]; s != nil {
			s.asked = append(s.asked, demandOf(need))
		}
	}
	for _, claim := range facts.Claims {
		if o := c.bySlot[claim.Slot]; o != nil {
			o.admit(tenancy{during, claim.Owner})
		}
	}
}

// admit joins a tenancy to the one that it continues, if the object has one.
func (o *occupancy) admit(next tenancy) {
	for i := len(o.tenants) - 1; i >= 0 && o.tenants[i].object == next.object; i-- {
		if o.tenants[i].owner == next.owner && o.tenants[i].join(next.period) {
			return
		}
	}
	o.tenants = append(o.tenants, next)
}

// join adds the object's next state to a period.
func (p *period) join(next period) bool {
	if p.object != next.object || p.end != next.begin && p.end != next.end {
		return false
	}
	p.end = next.end
	return true
}

// demand returns the time for which a state's need lasts. One that lingers, and
// that no step waits out, lasts to the end of the run.
func (v *verifier) demand(m *mover, state int, need Need) demand {
	d := demand{period: m.period(state)}
	if d.end == afterAll || need.Linger <= 0 || slices.ContainsFunc(m.factsAt(state+1).Needs, func(n Need) bool { return n.Condition == need.Condition }) {
		return d
	}
	for _, wait := range v.waits[Move{m.object.ID, state}] {
		if v.plan.Steps[wait].Linger.For >= need.Linger && v.precedes(d.end, wait) {
			d.waits = append(d.waits, wait)
		}
	}
	d.end = afterAll
	return d
}

func (v *verifier) checkSupply(s *supply) error {
	live := false
	for _, giver := range s.given {
		if giver.begin == beforeAll && giver.end == afterAll {
			return nil
		}
		live = live || giver.begin == beforeAll
	}
	lasting := false // a need from the start to the end is covered, and so is every other
	for _, need := range s.asked {
		if lasting || !live && need.begin == beforeAll {
			continue
		}
		if v.canStarve(need, s.given) {
			return fmt.Errorf("%s can be left without %q", need.object, s.condition)
		}
		lasting = need.begin == beforeAll && need.end == afterAll && len(need.waits) == 0
	}
	return nil
}

// canStarve builds the smallest run in which the need has begun and every giver
// that has begun has also ended. The need is safe exactly if there is no such
// run, or if the need has ended in it too.
func (v *verifier) canStarve(need demand, givers []period) bool {
	run, idle := append(v.run[:0], need.begin), append(v.idle[:0], givers...)
	defer func() { v.run, v.idle = run, idle }()
	for i := 0; i < len(run); i++ {
		before := func(moment int) bool { return v.precedes(moment, run[i]) }
		if before(need.end) || slices.ContainsFunc(need.waits, before) {
			return false
		}
		waiting := idle[:0]
		for _, giver := range idle {
			switch {
			case !before(giver.begin):
				waiting = append(waiting, giver)
			case giver.end == afterAll:
				return false
			default:
				run = append(run, giver.end)
			}
		}
		idle = waiting
	}
	return true
}

func (v *verifier) checkOccupancy(o *occupancy) error {
	slices.SortStableFunc(o.tenants, func(a, b tenancy) int { return strings.Compare(a.owner, b.owner) })
	leftBefore := func(a, b tenancy) bool { return a.end != afterAll && v.precedes(a.end, b.begin) }
	others := 0 // the tenants before this index have other owners
	for i, b := range o.tenants {
		if b.owner != o.tenants[others].owner {
			others = i
		}
		for _, a := range o.tenants[:others] {
			clashAlready := a.begin == beforeAll && b.begin == beforeAll
			if !clashAlready && !leftBefore(a, b) && !leftBefore(b, a) {
				return fmt.Errorf("%s and %s can hold %s at once", a.object, b.object, o.slot)
			}
		}
	}
	return nil
}
