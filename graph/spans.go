package graph

import "time"

// span is a stretch of an object's states over which one fact holds. State 0 is
// the live one, and state n is the nth of the path.
type span struct {
	object      int
	first, last int
	from, to    int // the nodes that begin and end it, or atStart and never
}

type needSpan struct {
	span
	linger time.Duration
}

type claimSpan struct {
	span
	owner   string
	serving []*Claim // in the span's last state
}

type conditionSpans struct {
	condition Condition
	givers    []span
	needers   []needSpan
}

type slotSpans struct {
	slot    Slot
	holders []claimSpan
}

// factIndex holds the conditions and slots that some moving object touches, in
// order of first mention. No other can go wrong.
type factIndex struct {
	conditions  []*conditionSpans
	byCondition map[Condition]*conditionSpans
	slots       []*slotSpans
	bySlot      map[Slot]*slotSpans
}

func (l *layout) collectFacts() {
	l.facts = factIndex{
		byCondition: make(map[Condition]*conditionSpans, len(l.moving)),
		bySlot:      make(map[Slot]*slotSpans, len(l.moving)),
	}
	for _, o := range l.moving {
		t := l.tracks[o]
		l.facts.add(&l.in.Objects[o].Live, t.stateSpan(o, 0), true)
		for s := range t.path {
			l.facts.add(&t.path[s].Facts, t.stateSpan(o, s+1), true)
		}
	}
	moving := l.moving
	for o := range l.in.Objects {
		if len(moving) > 0 && moving[0] == o {
			moving = moving[1:]
			continue
		}
		l.facts.add(&l.in.Objects[o].Live, span{object: o, from: atStart, to: never}, false)
	}
}

func (t track) stateSpan(object, state int) span {
	s := span{object: object, first: state, last: state, from: atStart, to: never}
	if state > 0 {
		s.from = t.nodes[state-1]
	}
	if state < len(t.nodes) {
		s.to = t.nodes[state]
	}
	return s
}

// extend lengthens s by next, if next is the same object's same or following state.
func (s *span) extend(next span) bool {
	if s.object != next.object || s.last < next.first-1 {
		return false
	}
	s.last, s.to = next.last, next.to
	return true
}

// add records one state. An object's states arrive in order, so the span to
// lengthen is always the last of its list.
func (x *factIndex) add(facts *Facts, state span, moving bool) {
	for _, condition := range facts.Gives {
		if c := x.condition(condition, moving); c != nil {
			if n := len(c.givers); n == 0 || !c.givers[n-1].extend(state) {
				c.givers = append(c.givers, state)
			}
		}
	}
	for _, need := range facts.Needs {
		if c := x.condition(need.Condition, moving); c != nil {
			c.addNeed(need, state)
		}
	}
	for i := range facts.Claims {
		if s := x.slot(facts.Claims[i].Slot, moving); s != nil {
			s.addClaim(&facts.Claims[i], state)
		}
	}
}

// addClaim looks at all of the object's spans, since a state can name two owners for one slot.
func (s *slotSpans) addClaim(claim *Claim, state span) {
	var held *claimSpan
	for i := len(s.holders) - 1; held == nil && i >= 0 && s.holders[i].object == state.object; i-- {
		if h, last := &s.holders[i], s.holders[i].last; h.owner == claim.Owner && h.extend(state) {
			if held = h; last != state.last {
				h.serving = h.serving[:0]
			}
		}
	}
	if held == nil {
		s.holders = append(s.holders, claimSpan{span: state, owner: claim.Owner})
		held = &s.holders[len(s.holders)-1]
	}
	if claim.Serving {
		held.serving = append(held.serving, claim)
	}
}

// addNeed keeps the linger of the last state that has the need.
func (c *conditionSpans) addNeed(need Need, state span) {
	if n := len(c.needers); n > 0 {
		last := &c.needers[n-1]
		repeated := last.last == state.last
		if last.extend(state) {
			if !repeated || need.Linger > last.linger {
				last.linger = need.Linger
			}
			return
		}
	}
	c.needers = append(c.needers, needSpan{state, need.Linger})
}

func (x *factIndex) condition(name Condition, create bool) *conditionSpans {
	c := x.byCondition[name]
	if c == nil && create {
		c = &conditionSpans{condition: name}
		x.byCondition[name] = c
		x.conditions = append(x.conditions, c)
	}
	return c
}

func (x *factIndex) slot(name Slot, create bool) *slotSpans {
	s := x.bySlot[name]
	if s == nil && create {
		s = &slotSpans{slot: name}
		x.bySlot[name] = s
		x.slots = append(x.slots, s)
	}
	return s
}
