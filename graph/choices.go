package graph

import (
	"iter"
	"slices"
)

// choiceWork bounds the options that are tried and fail in one layout.
const choiceWork = 1 << 18

// choice is a rule that several sets of edges would satisfy: a need with more
// than one giver, or a slot that two objects both pass through.
type choice struct {
	source  iter.Seq[[]edge]
	options [][]edge // those drawn from source so far
	drained bool
	parties func() []int // the objects whose paths decide the options

	attempt
}

// attempt is what a choice has learnt since the choices before it last changed.
type attempt struct {
	next     int
	mark     int   // the number of edges before this choice's own
	culprits []int // earlier choices that ruled options out
	blamed   []int
	refusal  *RefusalError
}

// require makes one of the options hold: now if there is only one, else in decideChoices.
func (l *layout) require(options iter.Seq[[]edge], parties func() []int) {
	c := &choice{source: options, parties: parties}
	_, several := c.option(1)
	switch {
	case slices.ContainsFunc(c.options, func(edges []edge) bool { return len(edges) == 0 }):
	case several:
		l.choices = append(l.choices, c)
	default:
		for _, e := range c.options[0] {
			l.link(e)
		}
	}
}

// option draws on demand, since there can be very many and the first usually does.
func (c *choice) option(i int) ([]edge, bool) {
	if i >= len(c.options) && !c.drained {
		c.options, c.drained = c.options[:0], true
		for edges := range c.source {
			if c.options = append(c.options, edges); len(c.options) >= 2*i {
				c.drained = false
				break
			}
		}
	}
	if i >= len(c.options) {
		return nil, false
	}
	return c.options[i], true
}

// decideChoices picks an option for every choice so that no cycle forms. At a dead
// end it jumps back to the latest choice that had a part in it. A dead end that no
// choice had a part in is a conflict, and the search goes on without it.
func (l *layout) decideChoices() []conflict {
	var conflicts []conflict
	abandoned := map[int]bool{}
	for i := 0; i < len(l.choices); {
		c := l.choices[i]
		c.mark = len(l.edges)
		if abandoned[i] || l.advance(i) {
			i++
			continue
		}
		c.blamed = append(c.blamed, c.parties()...)
		if c.culprits = distinct(c.culprits); len(c.culprits) == 0 || l.failedOptions > choiceWork {
			c.refusal.GaveUp = l.failedOptions > choiceWork
			conflicts = append(conflicts, conflict{c.refusal, c.blamed})
			abandoned[i] = true
			continue
		}
		last := len(c.culprits) - 1
		culprit := c.culprits[last]
		back := l.choices[culprit]
		back.culprits = append(back.culprits, c.culprits[:last]...)
		back.blamed = distinct(append(back.blamed, c.blamed...))
		if back.refusal == nil {
			back.refusal = c.refusal
		}
		for _, undone := range l.choices[culprit+1 : i+1] {
			undone.attempt = attempt{}
		}
		l.truncate(back.mark)
		i = culprit
	}
	return conflicts
}

// advance adds the edges of the next option of choice i that closes no cycle.
func (l *layout) advance(i int) bool {
	c := l.choices[i]
	for c.refusal == nil || l.failedOptions <= choiceWork {
		edges, ok := c.option(c.next)
		if !ok {
			break
		}
		c.next++
		cycle := l.insertAll(edges, i)
		if cycle == nil {
			return true
		}
		l.failedOptions++
		l.truncate(c.mark)
		if c.refusal == nil || len(cycle) < len(c.refusal.Links) {
			c.refusal = l.cycleConflict(cycle).refusal
		}
		for _, e := range cycle {
			c.blamed = l.blame(c.blamed, e.cause)
			if e.chosenBy > 0 && e.chosenBy-1 != i {
				c.culprits = append(c.culprits, e.chosenBy-1)
			}
		}
		c.blamed = distinct(c.blamed)
	}
	return false
}

func (l *layout) insertAll(edges []edge, choice int) (cycle []edge) {
	for _, e := range edges {
		e.chosenBy = choice + 1
		if cycle := l.insert(e); cycle != nil {
			return cycle
		}
	}
	return nil
}
