package graph

import (
	"fmt"
	"slices"
	"time"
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
	condition    Condition
	given, asked []period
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
			c.count(facts, m.period(state), func(need Need) int { return v.lapse(m, state, need) })
		}
	}
	for _, object := range v.resting {
		c.count(&object.Live, period{object.ID, beforeAll, afterAll}, func(Need) int { return afterAll })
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

func (c *census) count(facts *Facts, during period, lapse func(Need) int) {
	for _, name := range facts.Gives {
		if s := c.byCondition[name]; s != nil {
			if n := len(s.given); n == 0 || !s.given[n-1].join(during) {
				s.given = append(s.given, during)
			}
		}
	}
	for _, need := range facts.Needs {
		if s := c.byCondition[need.Condition]; s != nil {
			s.asked = append(s.asked, period{during.object, during.begin, lapse(need)})
		}
	}
	for _, claim := range facts.Claims {
		if o := c.bySlot[claim.Slot]; o != nil {
			if n := len(o.tenants); n == 0 || o.tenants[n-1].owner != claim.Owner || !o.tenants[n-1].join(during) {
				o.tenants = append(o.tenants, tenancy{during, claim.Owner})
			}
		}
	}
}

// join adds the object's next state to a period.
func (p *period) join(next period) bool {
	if p.object != next.object || p.end != next.begin && p.end != next.end {
		return false
	}
	p.end = next.end
	return true
}

// lapse returns the moment at which a state's need ends. One that lingers, and
// that no step waits out, lasts to the end of the run.
func (v *verifier) lapse(m *mover, state int, need Need) int {
	end := m.period(state).end
	if end == afterAll || need.Linger <= 0 || slices.ContainsFunc(m.factsAt(state+1).Needs, func(n Need) bool { return n.Condition == need.Condition }) {
		return end
	}
	lapse, shortest := afterAll, time.Duration(0)
	for _, wait := range v.waits[Move{m.object.ID, state}] {
		length := v.plan.Steps[wait].Linger.For
		if length >= need.Linger && v.precedes(end, wait) && (lapse == afterAll || length < shortest) {
			lapse, shortest = wait, length
		}
	}
	return lapse
}

func (v *verifier) checkSupply(s *supply) error {
	live := false
	for _, giver := range s.given {
		if giver.begin == beforeAll && giver.end == afterAll {
			return nil
		}
		live = live || giver.begin == beforeAll
	}
	for _, need := range s.asked {
		if (live || need.begin != beforeAll) && v.canStarve(need, s.given) {
			return fmt.Errorf("%s can be left without %q", need.object, s.condition)
		}
	}
	return nil
}

// canStarve builds the smallest run in which the need has begun and every giver
// that has begun has also ended. The need is safe exactly if there is no such
// run, or if the need has ended in it too.
func (v *verifier) canStarve(need period, givers []period) bool {
	run := []int{need.begin}
	happened := func(moment int) bool {
		return moment != afterAll && slices.ContainsFunc(run, func(step int) bool { return v.precedes(moment, step) })
	}
	idle := slices.Clone(givers)
	for {
		at := slices.IndexFunc(idle, func(giver period) bool { return happened(giver.begin) })
		if at < 0 {
			return true
		}
		end := idle[at].end
		if end == afterAll || need.end != afterAll && v.precedes(need.end, end) {
			return false
		}
		run, idle = append(run, end), slices.Delete(idle, at, at+1)
	}
}

func (v *verifier) checkOccupancy(o *occupancy) error {
	if !slices.ContainsFunc(o.tenants, func(t tenancy) bool { return t.owner != o.tenants[0].owner }) {
		return nil
	}
	leftBefore := func(a, b tenancy) bool { return a.end != afterAll && v.precedes(a.end, b.begin) }
	for i, a := range o.tenants {
		for _, b := range o.tenants[i+1:] {
			clashAlready := a.begin == beforeAll && b.begin == beforeAll
			if a.owner != b.owner && !clashAlready && !leftBefore(a, b) && !leftBefore(b, a) {
				return fmt.Errorf("%s and %s can hold %s at once", a.object, b.object, o.slot)
			}
		}
	}
	return nil
}
